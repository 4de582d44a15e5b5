"""Runs other people's software on HotSpot and on Carafe, cold and warm, and compares what it prints.

Each folder here has a program.sh with two functions. `prepare` fetches and builds, once, in a copy of the folder, which
is kept. `run` starts in an empty folder, with that copy as $HERE, and its standard output is compared. A line that
starts with `time:` is shown instead. support.sh has what they share. Servers listen on the loopback address only.
"""

import argparse
import contextlib
import difflib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FOLDER = Path(__file__).resolve().parent
sys.path.insert(0, str(FOLDER.parent.parent / "bench"))
from jobs import Supplies  # noqa: E402

PROGRAMS = sorted(script.parent.name for script in FOLDER.glob("*/program.sh"))
QUICK = ["native-libraries", "netty", "lucene"]
TIME_LIMIT_S = 900


def call(function: str, program: str, cwd: Path, variables: dict[str, str]) -> tuple[int, str, str]:
    """The status, output and errors of one of a program's functions. Whatever it has started is ended."""
    command = ["bash", "-euo", "pipefail", "-c", f'. "$0"; . "$1"; {function}']
    command += [str(FOLDER / "support.sh"), str(FOLDER / program / "program.sh")]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+", errors="replace") as errors:
        environment = {**os.environ, "LC_ALL": "C.UTF-8", **variables}
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(TIME_LIMIT_S)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        errors.seek(0)
        return process.wait(), output.read(), errors.read()


def prepared(program: str, supplies: Supplies) -> Path:
    def prepare(folder: Path) -> None:
        shutil.copytree(FOLDER / program, folder, dirs_exist_ok=True)
        home = str(supplies.jdk)
        status, output, errors = call("prepare", program, folder, {"JDK": home, "JAVA_HOME": home})
        if status != 0:
            sys.exit(f"Cannot prepare {program}:\n{output}{errors}")

    return supplies.once(program, prepare, FOLDER / program)


def check(program: str, supplies: Supplies, dist: Path, runs: list[str], scratch: Path) -> bool:
    here = prepared(program, supplies)
    expected: list[str] = []
    for run in ["HotSpot", *runs]:
        home = supplies.jdk if run == "HotSpot" else dist
        work = scratch / f"{program}-{run}"
        work.mkdir()
        variables = {
            "HERE": here,
            "JDK": supplies.jdk,
            "JAVA_HOME": home,
            "JAVA": home / "bin/java",
            "CARAFE_CACHE": scratch / "cache",
        }
        started = time.monotonic()
        status, output, errors = call("run", program, work, {name: str(path) for name, path in variables.items()})
        (work / "output.txt").write_text(output)
        times = [line for line in output.splitlines() if line.startswith("time:")]
        lines = [line for line in output.splitlines(True) if not line.startswith("time:")]
        print(f"{program:18}{run:8}{time.monotonic() - started:7.1f} s {len(lines):7} lines", *times, flush=True)
        if run == "HotSpot":
            expected = lines
        if status != 0 or not lines or lines != expected:
            sys.stdout.writelines(list(difflib.unified_diff(expected, lines, "HotSpot", run, n=0))[:40])
            print(f"{program} failed, with status {status}:\n{errors[-3000:]}")
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=f"of {', '.join(PROGRAMS)}; by default all")
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}")
    parser.add_argument("--runs", nargs="*", choices=["cold", "warm"], default=["cold", "warm"])
    parser.add_argument("--keep", action="store_true", help="keep the folders that the programs ran in")
    parser.add_argument("--jdk", type=Path, required=True)
    parser.add_argument("--dist", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True, help="for what is fetched and built")
    args = parser.parse_args()
    if unknown := set(args.programs) - set(PROGRAMS):
        parser.error(f"no such program: {', '.join(sorted(unknown))}")
    scratch = Path(tempfile.mkdtemp(prefix="ecosystem-"))
    supplies = Supplies(args.jdk.resolve(), args.cache.resolve())
    programs = args.programs or (QUICK if args.quick else PROGRAMS)
    passed = sum(check(program, supplies, args.dist.resolve(), args.runs, scratch) for program in programs)
    if args.keep:
        print(f"Kept {scratch}")
    else:
        shutil.rmtree(scratch)
    print(f"{passed} passed, {len(programs) - passed} failed")
    return 0 if passed == len(programs) else 1


if __name__ == "__main__":
    sys.exit(main())
