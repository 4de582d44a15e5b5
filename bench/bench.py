"""Times whole processes of real programs beside HotSpot, and compares their outputs.

Each round runs a job once for every column, in an order that rotates. Figures are medians over the rounds. Peak memory
is the resident set that GNU time reports; starting that adds about a millisecond to every wall time.

  hotspot   HotSpot with its defaults
  unshared  HotSpot with -Xshare:off
  c1        HotSpot with -Xshare:off -XX:TieredStopAtLevel=1
  best      HotSpot with an AOT cache trained on this very job, with its defaults and with -XX:TieredStopAtLevel=1
            -XX:+UseSerialGC: whichever has the lower wall time. The caches are trained once, and kept.
  uncached  Carafe with -XX:-UseWarmCache, which turns off the shipped cache too
  first     Carafe with an empty per-user cache
  second    Carafe with the cache that one run has left
  warm      Carafe with the cache that ten runs, and the earlier rounds, have left
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from jobs import INPUTS, JOBS, Arguments, Supplies
from results import OURS, QUANTITIES, THEIRS, Results, chart, print_tables

UNTRAINED = {"hotspot": [], "unshared": ["-Xshare:off"], "c1": ["-Xshare:off", "-XX:TieredStopAtLevel=1"]}
TRAINED = {"trained": [], "trained-c1": ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]}


@dataclass
class Run:
    wall_ms: float
    cpu_ms: float
    peak_mb: float
    output: dict[str, bytes]


class JobError(Exception):
    pass


class Trial:
    """The runs of one job. All have the same path as their working folder, since some programs write it down."""

    def __init__(self, arguments: Arguments, scratch: Path) -> None:
        self.arguments = arguments
        self.scratch = scratch
        self.right: dict[str, bytes] | None = None

    def run(self, java: Arguments, cache: str = "unused") -> Run:
        folder, peak = self.scratch / "work", self.scratch / "peak"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        env = {**os.environ, "CARAFE_CACHE": str(self.scratch / cache), "LC_ALL": "C.UTF-8"}
        # A child of Python would count Python's memory as its own.
        timed: Arguments = ["time", "--quiet", "--format=%M", f"--output={peak}", *java, *self.arguments]
        with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                timed, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        if process.returncode != 0:
            said = (output["stderr"][:1500] + output["stdout"][-1500:]).decode(errors="replace")
            raise JobError(f"{shlex.join(map(str, java))} ended with status {process.returncode}\n{said}")
        return Run(wall * 1000, (usage.ru_utime + usage.ru_stime) * 1000, int(peak.read_text()) / 1024, output)

    def check(self, column: str, run: Run) -> Run:
        """The first run to be checked is HotSpot's, and gives the right output."""
        right = self.right = self.right or run.output
        if names := sorted(name for name in run.output | right if run.output.get(name) != right.get(name)):
            raise JobError(f"{len(names)} outputs of {column} differ from HotSpot's: {', '.join(names[:5])}")
        return run


def trained(trial: Trial, job: str, java: Arguments, supplies: Supplies) -> Arguments:
    """HotSpot's command with an AOT cache. It fails if it cannot use the cache, and so is never measured without."""
    # All checkouts share it, for as long as the command and the inputs are the same.
    digest = hashlib.sha256(repr([java, trial.arguments]).replace(str(INPUTS), "").encode()).hexdigest()[:8]
    inputs = [word for word in trial.arguments if isinstance(word, Path) and word.is_relative_to(INPUTS)]
    folder = supplies.once(
        f"trained/{job}-{digest}",
        lambda folder: trial.run([*java, f"-XX:AOTCacheOutput={folder}/job.aot"]),
        supplies.jdk / "release",
        *inputs,
    )
    # On some jobs it prints warnings about single stubs, which are no part of the program's output.
    return [*java, "-Xlog:disable", "-XX:AOTMode=on", f"-XX:AOTCache={folder}/job.aot"]


def medians(runs: list[Run]) -> dict[str, float]:
    return {quantity: round(median(getattr(run, quantity) for run in runs), 1) for quantity in QUANTITIES}


def measure(job: str, trial: Trial, supplies: Supplies, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    hotspot = supplies.jdk / "bin/java"
    commands: dict[str, Arguments] = {name: [hotspot, *UNTRAINED[name]] for name in args.against if name in UNTRAINED}
    if "best" in args.against:
        commands |= {name: trained(trial, job, [hotspot, *flags], supplies) for name, flags in TRAINED.items()}
    commands |= {name: [*args.java, *(["-XX:-UseWarmCache"] if name == "uncached" else [])] for name in args.columns}
    runs: dict[str, list[Run]] = {name: [] for name in commands}

    def take(name: str) -> None:
        """A first run is followed at once by its second."""
        if name not in ("first", "second"):
            for _ in range(args.warm_ups if name == "warm" and not runs[name] else 0):
                trial.check("a warm-up", trial.run(args.java, name))
            runs[name].append(trial.check(name, trial.run(commands[name], name)))
        elif name == "first" or "first" not in runs:
            shutil.rmtree(trial.scratch / "young", ignore_errors=True)
            for each in ["first", "second"] if "second" in runs else ["first"]:
                runs.get(each, []).append(trial.check(each, trial.run(args.java, "young")))

    order = list(commands)
    for _ in range(args.runs):
        for name in order:
            take(name)
        order = order[1:] + order[:1]
    figures = {name: medians(runs[name]) for name in runs}
    if "best" in args.against:
        figures["best"] = min((figures[name] for name in TRAINED), key=lambda figure: figure["wall_ms"])
    return figures


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, required=True, help="home of the reference JDK")
    parser.add_argument("--java", type=Path, required=True, help="the launcher under test")
    parser.add_argument("--cache", type=Path, required=True, help="where jars, sources and AOT caches are kept")
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--runs", type=int, default=5, help="rounds per job (default: 5)")
    parser.add_argument("--warm-ups", type=int, default=10, help="runs before `warm` is measured (default: 10)")
    parser.add_argument("--against", nargs="+", choices=THEIRS, default=list(THEIRS), help="HotSpot's columns")
    parser.add_argument("--columns", nargs="*", choices=OURS, default=list(OURS), help="Carafe's columns")
    parser.add_argument("--options", default="", help="for the launcher under test, as in --options=-Xint")
    parser.add_argument("--json", type=Path, help="write the figures to this file, after each job")
    parser.add_argument("--keep", action="store_true", help="start from that file's figures; --jobs may then be empty")
    parser.add_argument("--chart", type=Path, help="draw the wall times in this SVG file")
    parser.add_argument("--print", action="store_true", help="only print each command, to be run in an empty folder")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if args.keep and not (args.json and args.json.exists()):
        parser.error("--keep needs --json with a file that exists")
    args.java = [args.java.resolve(), *shlex.split(args.options)]
    return args


def main() -> int:
    args = parse_arguments()
    supplies = Supplies(args.jdk.resolve(), args.cache.resolve())
    jobs = {job: JOBS[job](supplies) for job in args.jobs}
    if args.print:
        for arguments in jobs.values():
            print(shlex.join(map(str, [*args.java, *arguments])))
        return 0

    results: Results = json.loads(args.json.read_text()) if args.keep else {}
    for job, arguments in jobs.items():
        print(f"Running {job}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                results[job] = measure(job, Trial(arguments, Path(scratch)), supplies, args)
            except JobError as error:
                print(f"FAILED {job}: {error}", flush=True)
                results.pop(job, None)
        if args.json:
            args.json.write_text(json.dumps(results, indent=1) + "\n")
    if results:
        print_tables(results)
        if args.chart:
            args.chart.write_text(chart(results))
    if failed := [job for job in jobs if job not in results]:
        print(f"FAILED, and not in the figures: {', '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
