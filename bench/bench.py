"""Times whole processes of real programs beside HotSpot, and compares their outputs.

Each round runs a job once on every VM, in an order that rotates. Figures are medians over the rounds. Peak memory is
the resident set that GNU time reports; starting that adds about a millisecond to every wall time.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from jobs import JOBS, Arguments, Supplies

REFERENCES = {"hotspot": [], "c1": ["-Xshare:off", "-XX:TieredStopAtLevel=1"]}
QUANTITIES = {"wall ms": "wall_ms", "CPU ms": "cpu_ms", "peak MB": "peak_mb"}


@dataclass
class Run:
    wall_ms: float
    cpu_ms: float
    peak_mb: float
    status: int
    output: dict[str, bytes]


def measure(command: Arguments, env: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as name, tempfile.NamedTemporaryFile("r") as peak:
        folder = Path(name)
        # A child of Python would count Python's memory as its own.
        timed: Arguments = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        with (folder / "stdout").open("wb") as stdout, (folder / "stderr").open("wb") as stderr:
            start = time.perf_counter()
            process = subprocess.Popen(
                timed, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        cpu = usage.ru_utime + usage.ru_stime
        return Run(wall * 1000, cpu * 1000, int(peak.read()) / 1024, process.returncode, output)


def fault_of(run: Run, right: Run) -> str | None:
    if run.status != 0:
        return f"status {run.status}\n{run.output['stderr'].decode(errors='replace')[:1500]}"
    names = sorted(name for name in run.output | right.output if run.output.get(name) != right.output.get(name))
    return f"{len(names)} outputs differ from HotSpot's: {', '.join(names[:5])}" if names else None


def run_job(arguments: Arguments, vms: dict[str, Arguments], rounds: int, env: dict[str, str]) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {vm: [] for vm in vms}
    order = list(vms)
    for _ in range(rounds):
        for vm in order:
            runs[vm].append(measure([*vms[vm], *arguments], env))
        order = order[1:] + order[:1]
    return runs


def print_row(title: str, groups: list[list[str]]) -> None:
    print(f"{title:19}" + " |".join("".join(f"{cell:>9}" for cell in group) for group in groups), flush=True)


def report(results: dict[str, dict[str, list[Run]]], references: list[str]) -> None:
    for title, field in QUANTITIES.items():
        print()
        print_row(title, [["carafe"], *([vm, "ratio"] for vm in references)])
        ratios: dict[str, list[float]] = {vm: [] for vm in references}
        for job, runs in results.items():
            figure = {vm: median(getattr(run, field) for run in runs[vm]) for vm in runs}
            for vm in references:
                ratios[vm].append(figure["carafe"] / figure[vm])
            cells = ([f"{figure[vm]:.0f}", f"{ratios[vm][-1]:.2f}"] for vm in references)
            print_row(job, [[f"{figure['carafe']:.0f}"], *cells])
        print_row("geometric mean", [[""], *(["", f"{geometric_mean(ratios[vm]):.2f}"] for vm in references)])
    print("\nA ratio is Carafe's figure over the other's: less is better.")
    for vm in references:
        print(f"{vm}: HotSpot with {' '.join(REFERENCES[vm]) or 'its defaults'}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, required=True, help="home of the reference JDK")
    parser.add_argument("--java", type=Path, required=True, help="the launcher under test")
    parser.add_argument("--cache", type=Path, required=True, help="where jars and sources are kept")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--runs", type=int, default=5, help="rounds per job (default: 5)")
    parser.add_argument("--against", nargs="+", choices=REFERENCES, default=list(REFERENCES))
    parser.add_argument("--options", default="", help="for the launcher under test, as in --options=-Xint")
    parser.add_argument("--print", action="store_true", help="only print each command, to be run in an empty folder")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    return args


def main() -> int:
    args = parse_arguments()
    supplies = Supplies(args.jdk.resolve(), args.cache.resolve())
    vms: dict[str, Arguments] = {vm: [supplies.jdk / "bin/java", *REFERENCES[vm]] for vm in args.against}
    vms["carafe"] = [args.java.resolve(), *shlex.split(args.options)]
    jobs = {job: JOBS[job](supplies) for job in args.jobs}
    if args.print:
        for arguments in jobs.values():
            print(shlex.join(map(str, [*vms["carafe"], *arguments])))
        return 0

    results = {}
    for job, arguments in jobs.items():
        print(f"Running {job}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as cache:
            runs = run_job(arguments, vms, args.runs, {**os.environ, "CARAFE_CACHE": cache, "LC_ALL": "C.UTF-8"})
        right = runs[args.against[0]][0]
        faults = [f"{job} on {vm}: {fault}" for vm in vms for run in runs[vm] if (fault := fault_of(run, right))]
        if faults:
            print(f"FAILED {faults[0]}", flush=True)
        else:
            results[job] = runs
    if results:
        report(results, args.against)
    if failed := [job for job in jobs if job not in results]:
        print(f"FAILED, and not in the figures: {', '.join(failed)}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
