"""What the tests of whole systems share. CTest, or `./dev test packages`, sets the variables that it reads."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/system/programs"
BUILD = Path(os.environ["CARAFE_BUILD"])
DIST = BUILD / "dist"
JDK = Path(os.environ["CARAFE_JDK"])
# The Windows HotSpot, in tests under Wine.
WINDOWS_JDK = Path(os.environ.get("CARAFE_WINDOWS_JDK", ""))
# It warns of each function that Wine lacks.
HOTSPOT_OPTIONS = ["-XX:-PrintWarnings", "-XX:TieredStopAtLevel=1"]
ON_WINE = (DIST / "bin/java.exe").exists()
TIME_LIMIT_S = 90
ORANGE = bytes.fromhex("E08A2E")

sys.path.append(str(ROOT / "bench"))

Command = list[str | Path]


def run(*command: str | Path, status: int | None = 0, limit_s: int = TIME_LIMIT_S) -> str:
    """All that a command prints. It goes through a file, which a lingering child cannot hold us up with."""
    with tempfile.TemporaryFile() as file:
        result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, timeout=limit_s)
        file.seek(0)
        text = file.read().decode(errors="backslashreplace").replace("\r\n", "\n")
    assert status in (None, result.returncode), f"{command} gave status {result.returncode}:\n{text}"
    return text


def java_of(home: Path, name: str = "java") -> Command:
    return ["wine", home / f"bin/{name}.exe"] if ON_WINE else [home / "bin" / name]


def windows_path(path: Path) -> str:
    return run("winepath", "--windows", path).strip()


def in_ascii(*lines: str) -> str:
    """As Probe.java prints."""
    return "".join(c if c.isascii() else f"<{ord(c)}>" for line in lines for c in line + "\n")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + TIME_LIMIT_S
    while not condition():
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.1)


def screenshot(name: str) -> bytes:
    """The screen's RGB pixels. The picture is kept for people, in the build folder."""
    (BUILD / "screenshots").mkdir(exist_ok=True)
    script = 'xwd -root -silent | xwdtopnm -quiet | pnmdepth -quiet 255 | tee >(pnmtopng -quiet >"$0")'
    return subprocess.run(["bash", "-c", script, BUILD / f"screenshots/{name}.png"], stdout=subprocess.PIPE).stdout


def wait_for_color(color: bytes, name: str) -> None:
    wait_until(lambda: screenshot(name).count(color) > 10_000, f"{name} on the screen")


def make_jar(name: str, main: str, manifest: str = "", *files: str) -> None:
    Path("manifest").write_text(f"Main-Class: {main}\n{manifest}")
    quick = "-J-XX:TieredStopAtLevel=1"
    run(JDK / "bin/javac", quick, "-encoding", "UTF-8", "-d", main, PROGRAMS / f"{main}.java")
    run(JDK / "bin/jar", quick, "cfm", name, "manifest", *files, "-C", main, ".")


def make_helper(name: str) -> Command:
    run("x86_64-w64-mingw32-gcc-posix", "-municode", "-o", f"{name}.exe", ROOT / f"tests/windows/{name}.c")
    return ["wine", Path(f"{name}.exe").resolve()]


class InScratchFolder(unittest.TestCase):
    """The tests of a class share a working directory."""

    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.addClassCleanup(os.chdir, ROOT)
        os.chdir(folder.name)
        os.environ["CARAFE_CACHE"] = "off"

    def start(self, *command: str | Path) -> "subprocess.Popen[str]":
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def see_window(self, name: str) -> None:
        """Lets a running Window.java open its window, and close it."""
        Path("open").touch()
        wait_for_color(ORANGE, name)
        Path("close").touch()
        wait_until(Path("closed").exists, "the window to close")
        for file in ("open", "close", "closed"):
            Path(file).unlink()
