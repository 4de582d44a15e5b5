"""Swing and splash screens, on either system."""

import unittest

from support import DIST, TIME_LIMIT_S, InScratchFolder, java_of, make_jar, run, screenshot, wait_for_color

BLUE = bytes.fromhex("2040C0")


class Desktop(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        run("sh", "-c", "ppmmake '#2040C0' 200 100 | pnmtopng >blåue.png")
        make_jar("plain.jar", "Window")
        make_jar("splash.jar", "Window", "SplashScreen-Image: blåue.png\n", "blåue.png")

    def check(self, name: str, splash: bool, *arguments: str) -> None:
        program = self.start(*java_of(DIST), *arguments)
        if splash:
            wait_for_color(BLUE, name)
        self.see_window("swing")
        self.assertEqual(program.communicate(timeout=TIME_LIMIT_S)[0], f"splash {str(splash).lower()}\n")
        self.assertEqual(program.returncode, 0)
        self.assertNotIn(BLUE * 10, screenshot("empty"))

    def test_splash_of_the_manifest(self) -> None:
        self.check("splash-manifest", True, "-jar", "splash.jar")

    def test_splash_of_the_option(self) -> None:
        self.check("splash-option", True, "-splash:blåue.png", "-jar", "plain.jar")

    def test_missing_splash_stops_nothing(self) -> None:
        self.check("", False, "-splash:absent.png", "-jar", "plain.jar")


if __name__ == "__main__":
    unittest.main()
