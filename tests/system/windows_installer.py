"""The installer's whole life under Wine: install, use, upgrade, uninstall."""

import os
import sys
import unittest
import zipfile
from pathlib import Path

from support import BUILD, ROOT, InScratchFolder, java_of, make_helper, make_jar, run, screenshot, wait_until

DRIVE = Path(os.environ["WINEPREFIX"]) / "drive_c"
HOME = DRIVE / "Program Files/Carafe"
ENVIRONMENT = r"HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
EXTENSION = r"HKLM\Software\Classes\.jar"
# Longer than NSIS's strings, and with a variable that has to stay one.
LONG_PATH = r"%SystemRoot%\system32;%SystemRoot%" + "".join(rf";C:\tools\folder-{number}" for number in range(500))


def set_value(key: str, name: str, value: str, kind: str = "REG_SZ") -> None:
    run("wine", "reg", "add", key, *(["/v", name] if name else ["/ve"]), "/t", kind, "/d", value, "/f")


def get_value(key: str, name: str) -> str:
    answer = run("wine", "reg", "query", key, *(["/v", name] if name else ["/ve"]))
    return answer.strip().split("    ")[-1]


def registry() -> set[tuple[str, str]]:
    """The machine's software settings and environment, as pairs of a key and a line about it."""
    entries: set[tuple[str, str]] = set()
    for root in (r"HKLM\Software", ENVIRONMENT):
        run("wine", "reg", "export", root, "all.reg", "/y")
        for section in Path("all.reg").read_text(encoding="utf-16").split("\n\n"):
            lines = section.splitlines()
            if "NetworkCards" not in section:  # Wine adds these when another test first asks about the network.
                entries.update((lines[0], line) for line in lines)
    return entries


class Installer(InScratchFolder):
    setup: Path

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        run(sys.executable, ROOT / "installer/package.py", BUILD, "packages", limit_s=300)
        cls.setup = next(Path("packages").glob("*.exe")).resolve()
        make_jar("probe.jar", "Probe")
        os.environ.pop("JAVA_HOME", None)
        set_value(ENVIRONMENT, "Path", LONG_PATH, "REG_EXPAND_SZ")

    def install(self, *options: str, status: int = 0) -> None:
        run("wine", self.setup, "/S", *options, status=status)

    def uninstall(self, home: Path = HOME) -> None:
        run("wine", home / "uninstall.exe", "/S")
        # The uninstaller goes on as a copy of itself.
        wait_until(lambda: not (home / "uninstall.exe").exists(), "the uninstaller to go")
        wait_until(lambda: "Un.exe" not in (tasks := run("wine", "tasklist")) and "Un_" not in tasks, "its copy to end")

    def test_over_another_java(self) -> None:
        set_value(EXTENSION, "", "jarfile")
        set_value(ENVIRONMENT, "JAVA_HOME", r"%SystemDrive%\other", "REG_EXPAND_SZ")
        self.addCleanup(run, "wine", "reg", "delete", EXTENSION, "/f")
        self.addCleanup(run, "wine", "reg", "delete", ENVIRONMENT, "/v", "JAVA_HOME", "/f")
        before = registry()

        self.install("/JAVA_HOME=1")
        self.assertEqual(get_value(ENVIRONMENT, "Path"), r"C:\Program Files\Carafe\bin;" + LONG_PATH)
        self.assertEqual(get_value(ENVIRONMENT, "JAVA_HOME"), r"C:\Program Files\Carafe")
        home = run("wine", "cmd", "/c", "java", "-jar", "probe.jar", "properties", "java.home", "java.vm.name")
        self.assertEqual(home, "C:\\Program Files\\Carafe\nCarafe 64-Bit Server VM\n")
        self.assertTrue((HOME / "legal/carafe/libzip.txt").exists())
        self.double_click()
        self.upgrade()

        self.uninstall()
        self.assertFalse(HOME.exists())
        self.assertEqual(registry() ^ before, set())

    def double_click(self) -> None:
        make_jar("my app.jar", "Window")
        double_click = [*make_helper("child"), "unheard"]
        run(*double_click, 'start.exe "my app.jar"')
        self.see_window("double-click")

        Path("broken.jar").write_text("This is no archive.")
        run(*double_click, "start.exe broken.jar")
        dialog = make_helper("dialog")
        self.assertIn("Invalid or corrupt jarfile", run(*dialog, "read"))
        screenshot("double-click-broken")
        run(*dialog, "close")
        wait_until(lambda: "javaw" not in run("wine", "tasklist"), "javaw to end")

    def upgrade(self) -> None:
        installed = registry()
        release = (HOME / "release").read_text()
        (HOME / "release").write_text("of an earlier version")
        program = self.start(*java_of(HOME), "-jar", "probe.jar", "wait")
        assert program.stdout
        program.stdout.readline()
        self.install(status=3)
        self.assertEqual((HOME / "release").read_text(), "of an earlier version")
        program.communicate("\n")

        self.install()
        self.assertEqual((HOME / "release").read_text(), release)
        self.assertEqual(registry() ^ installed, set())

    def test_elsewhere_and_with_the_users_changes(self) -> None:
        before = registry()
        home = DRIVE / "Ява"
        self.install("/PATH=0", r"/D=C:\Ява")
        self.assertEqual(get_value(ENVIRONMENT, "Path"), LONG_PATH)
        self.assertEqual(run(*java_of(home), "-jar", "probe.jar", "variable", "JAVA_HOME"), "null\n")
        (home / "lib/notes.txt").touch()
        set_value(EXTENSION, "", "archiver")

        self.uninstall(home)
        self.assertEqual(sorted(path.name for path in home.rglob("*")), ["lib", "notes.txt"])
        self.assertEqual(get_value(EXTENSION, ""), "archiver")
        run("wine", "reg", "delete", EXTENSION, "/f")
        self.assertEqual(registry() ^ before, set())

    def test_zip(self) -> None:
        with zipfile.ZipFile(next(Path("packages").glob("*.zip"))) as archive:
            archive.extractall("unpacked")
        home = next(Path("unpacked").resolve().iterdir())
        self.assertEqual(run(*java_of(home), "-jar", "probe.jar", "echo", "zipped"), "zipped\n")


if __name__ == "__main__":
    unittest.main()
