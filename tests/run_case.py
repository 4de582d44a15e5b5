"""Runs behaviour cases and compares their output with what HotSpot gave.

A case is a folder cases/GROUP/NAME. Its run.sh runs in a scratch copy of the folder, with
  JAVA       the launcher under test, and JAVA_HOME its distribution
  LIBJVM     the VM's library in that distribution
  JDK        the reference JDK, for building inputs
  CASES      the folder of all cases
  Check.java the shared helper, if the case's sources use it
Its expected.txt is written by `./dev record FOLDER`. A line `# Modes: ...` in run.sh lists the modes to test; without
one they are default, interpreted and compiled.

A Windows distribution runs under Wine (see windows/wine.sh), and `cc` then builds for Windows. Where the Windows
HotSpot gives other output, that is in expected-windows.txt, written by `./dev record windows FOLDER`.
"""

import argparse
import contextlib
import difflib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
WINDOWS = CASES.parent / "windows"
TIME_LIMIT_S = 180
VM_OPTIONS = {
    "interpreted": "-Xint",
    "compiled": "-Xcomp -XX:FullThreshold=400 -XX:+VerifyGraphs",
    "stress": "-XX:+StressGC",
}
# The last two join our launcher to HotSpot's libjvm, and OpenJDK's launcher to ours.
MODES = ["default", *VM_OPTIONS, "hotspot-vm", "openjdk-launcher"]
OPTION_VARIABLES = {"CLASSPATH", "JDK_JAVA_OPTIONS", "JDK_JAVAC_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"}


def link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def mixed_home(dist: Path, jdk: Path, part: str, home: Path) -> Path:
    """A copy of the distribution with one part taken from the reference."""
    shutil.copytree(dist, home, copy_function=link_or_copy)
    shutil.rmtree(home / part)
    shutil.copytree(jdk / part, home / part, copy_function=link_or_copy)
    return home


def is_for_windows(dist: Path) -> bool:
    return (dist / "bin/java.exe").exists()


def prepare(mode: str, dist: Path, jdk: Path, scratch: Path) -> tuple[Path, Path]:
    """The home and the `java` of a mode."""
    home = dist
    if mode == "hotspot-vm":
        home = mixed_home(dist, jdk, "lib/server", scratch / "home")
    elif mode == "openjdk-launcher":
        home = mixed_home(dist, jdk, "bin", scratch / "home")
    java = home / "bin/java"
    if is_for_windows(dist):
        command = [str(WINDOWS / "java")]
    elif mode in VM_OPTIONS:
        command = [str(java)]
    else:
        return home, java
    # The option variables would announce themselves in the output.
    wrapper = scratch / "java"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(command)} {VM_OPTIONS.get(mode, "")} "$@"\n')
    wrapper.chmod(0o755)
    return home, wrapper


def outcome(case: Path, mode: str, dist: Path, jdk: Path) -> str:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        home, java = prepare(mode, dist, jdk, scratch)
        work = shutil.copytree(case, scratch / "case")
        if any("Check." in source.read_text(encoding="utf-8") for source in work.glob("*.java")):
            shutil.copy(CASES / "Check.java", work)
        env = {key: value for key, value in os.environ.items() if key not in OPTION_VARIABLES}
        env.update(JAVA=str(java), JAVA_HOME=str(home), JDK=str(jdk), CARAFE_CACHE=str(scratch / "cache"))
        env.update(LC_ALL="C.UTF-8", LIBJVM=str(home / "lib/server/libjvm.so"), CASES=str(CASES))
        if is_for_windows(dist):
            env.update(PATH=f"{WINDOWS}:{env['PATH']}", LIBJVM=str(home / "bin/server/jvm.dll"))
        with subprocess.Popen(
            ["bash", "run.sh"],
            cwd=work,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=TIME_LIMIT_S)[0]
                end = f"exit {process.returncode}"
            except subprocess.TimeoutExpired as timeout:
                output, end = timeout.output or b"", f"no end after {TIME_LIMIT_S} s"
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        if is_for_windows(dist):
            output = output.replace(b"\r\n", b"\n").replace(b"Z:" + bytes(work).replace(b"/", b"\\"), b"$PWD")
        text = output.decode(errors="backslashreplace").replace(str(home), "$JAVA_HOME").replace(str(work), "$PWD")
        return f"{text}[{end}]\n"


def record(case: Path, reference: Path, jdk: Path) -> bool:
    text = outcome(case, "default", reference, jdk)
    if not text.endswith("[exit 0]\n"):
        print(f"{case} fails under the reference:\n{text}")
        return False
    (case / ("expected-windows.txt" if is_for_windows(reference) else "expected.txt")).write_bytes(text.encode())
    return True


def check(case: Path, mode: str, dist: Path, jdk: Path) -> bool:
    if not (case / "expected.txt").exists():
        print(f"Nothing is expected yet: ./dev record {case}")
        return False
    special = case / "expected-windows.txt"
    expected = (special if is_for_windows(dist) and special.exists() else case / "expected.txt").read_bytes().decode()
    actual = outcome(case, mode, dist, jdk)
    difference = difflib.unified_diff(expected.splitlines(True), actual.splitlines(True), "expected", mode, n=1)
    sys.stdout.writelines(list(difference)[:80])
    return actual == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, required=True, help="home of the reference JDK")
    parser.add_argument("--dist", type=Path, required=True, help="the distribution to run")
    parser.add_argument("--record", action="store_true", help="write what it gives as the expected output")
    parser.add_argument("--mode", choices=MODES, default="default")
    parser.add_argument("folders", type=Path, nargs="+", help="cases, or folders of cases")
    args = parser.parse_args()

    jdk, dist = args.jdk.resolve(), args.dist.resolve()
    cases = sorted(script.parent for folder in args.folders for script in folder.rglob("run.sh"))
    if not cases:
        parser.error("these folders hold no run.sh")
    passed = [record(case, dist, jdk) if args.record else check(case, args.mode, dist, jdk) for case in cases]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
