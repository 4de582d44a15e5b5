"""java.exe and javaw.exe, under Wine."""

import os
import shutil
import unittest
import zipfile
from pathlib import Path

from support import (
    DIST,
    HOTSPOT_OPTIONS,
    TIME_LIMIT_S,
    WINDOWS_JDK,
    InScratchFolder,
    in_ascii,
    java_of,
    make_helper,
    make_jar,
    run,
    screenshot,
    windows_path,
)

JAVA = java_of(DIST)


class Console(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        make_jar("probe.jar", "Probe")

    def test_quotes_and_wildcards_are_as_with_hotspot(self) -> None:
        Path("in").mkdir()
        for name in ("a.txt", "b.txt", "in/c.txt"):
            Path(name).touch()
        start = make_helper("child")
        words = (
            r"""a "b c" "" d"e f"g \"h\" i\\j k\\"l m" "n\\" o\\\"p "q""r" *.txt "*.txt" ?.txt in\*.txt *.none "open"""
        )
        ours, theirs = (
            run(*start, "line", f'"{windows_path(home / "bin/java.exe")}" {options} -jar probe.jar echo\t{words}')
            for home, options in ((DIST, ""), (WINDOWS_JDK, " ".join(HOTSPOT_OPTIONS)))
        )
        self.assertIn("\na.txt\nb.txt\n*.txt\n", theirs)
        self.assertEqual(ours, theirs)

    def test_class_path_wildcard(self) -> None:
        self.assertEqual(run(*JAVA, "-cp", r"absent;.\*", "Probe", "echo", "found"), "found\n")

    def test_text_outside_the_code_page(self) -> None:
        Path("папка 東").mkdir()
        shutil.copy("probe.jar", "папка 東/größe.jar")
        jar = r"папка 東\größe.jar"
        self.assertEqual(run(*JAVA, "-jar", jar, "echo", "Жук 東京", "😀"), in_ascii("Жук 東京", "😀"))
        self.assertEqual(run(*JAVA, "-Dword=東京", "-jar", jar, "properties", "word"), in_ascii("東京"))

    def test_home_outside_the_code_page(self) -> None:
        home = shutil.copytree(DIST, Path("Ява 東").resolve())
        found = run(*java_of(home), "-jar", "probe.jar", "properties", "java.home")
        self.assertEqual(found, in_ascii(windows_path(home)))

    def test_argfiles_in_any_encoding(self) -> None:
        for encoding, word in (("utf-8", "東京"), ("utf-8-sig", "東京"), ("utf-16", "東京"), ("cp1252", "größe")):
            with self.subTest(encoding):
                Path("слова").write_bytes(f"-jar probe.jar\r\necho {word}\r\n".encode(encoding))
                self.assertEqual(run(*JAVA, "@слова"), in_ascii(word))

    def test_only_the_encoding_of_names_changes(self) -> None:
        names = ["native.encoding", "stdin.encoding", "stdout.encoding", "stderr.encoding", "file.encoding"]
        for arguments in (["properties", *names], ["accent"]):
            expected = run(*java_of(WINDOWS_JDK), *HOTSPOT_OPTIONS, "-jar", "probe.jar", *arguments)
            self.assertEqual(run(*JAVA, "-jar", "probe.jar", *arguments), expected)

    def test_tool(self) -> None:
        self.assertIn("Key and Certificate", run("wine", os.path.join(windows_path(DIST), "bin", "KEYTOOL.EXE"), "-h"))

    def test_ctrl_c_runs_the_hooks(self) -> None:
        line = f'"{windows_path(DIST / "bin/java.exe")}" -jar probe.jar wait'
        self.assertEqual(run(*make_helper("child"), "ctrl-c", line), "waiting\nhook ran\nstatus 130\n")

    def test_ctrl_break_prints_the_threads_and_goes_on(self) -> None:
        line = f'"{windows_path(DIST / "bin/java.exe")}" -jar probe.jar wait'
        self.assertRegex(run(*make_helper("child"), "ctrl-break", line), r'(?s)"main".*Probe.main.*status 0\n$')


class WithNowhereToPrint(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        make_jar("probe.jar", "Probe")
        make_helper("child")
        make_helper("dialog")

    def javaw(self, arguments: str) -> list[str]:
        return ["wine", "child.exe", "unheard", f'"{windows_path(DIST / "bin/javaw.exe")}" {arguments}']

    def check(self, name: str, arguments: str, *causes: str) -> None:
        program = self.start(*self.javaw(arguments))
        text = run("wine", "dialog.exe", "read")
        screenshot(f"dialog-{name}")
        run("wine", "dialog.exe", "close")
        program.communicate(timeout=TIME_LIMIT_S)
        self.assertEqual(program.returncode, 1)
        for cause in causes:
            self.assertIn(cause, text)

    def test_damaged_jar(self) -> None:
        Path("сломан.jar").write_bytes(Path("probe.jar").read_bytes()[:-30])
        self.check("damaged", "-jar сломан.jar", "could not start", "Invalid or corrupt jarfile сломан.jar")

    def test_no_main_class(self) -> None:
        with zipfile.ZipFile("библиотека.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n")
        self.check("no-main", "-jar библиотека.jar", "no main manifest attribute, in библиотека.jar")

    def test_newer_java(self) -> None:
        code = Path("Probe/Probe.class").read_bytes()
        with zipfile.ZipFile("future.jar", "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Main-Class: Probe\n")
            jar.writestr("Probe.class", code[:7] + b"\x63" + code[8:])
        self.check("newer", "-jar future.jar", "more recent version of the Java Runtime (class file version 99.0)")

    def test_main_throws(self) -> None:
        self.check("throws", "-jar probe.jar", "program failed", "no settings in 東京", "Caused by", "the disk is full")

    def test_bad_option(self) -> None:
        self.check("option", "-Xnonsense -jar probe.jar", "-Xnonsense")

    def test_own_exit_status_and_output_get_no_dialog(self) -> None:
        run(*self.javaw("-jar probe.jar chatter"), status=7)
        run(*self.javaw("-version"))

    def test_no_dialog_where_it_can_print(self) -> None:
        self.assertIn("Unable to access jarfile", run(*java_of(DIST, "javaw"), "-jar", "absent.jar", status=1))


if __name__ == "__main__":
    unittest.main()
