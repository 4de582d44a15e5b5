"""Loads the collector, beside HotSpot's G1 (its default), Parallel and ZGC, each with its default sizes.

Each round runs a workload once on every collector, in an order that rotates. Figures are medians over the rounds. Wall
time and peak resident memory are of the whole process. The percentiles and the longest stall are of short batches of
operations, which the workload times once it has its data. Carafe starts with an empty per-user cache.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from jobs import Arguments, Supplies, spring_boot

from bench import JobError, Trial

SOURCES = Path(__file__).resolve().parent / "memory"
WORKLOADS = ["churn", "trees", "arrays", "threads", "weak-maps", "service"]
COLLECTORS = {"g1": "-XX:+UseG1GC", "parallel": "-XX:+UseParallelGC", "zgc": "-XX:+UseZGC"}
HEADS = ["wall ms", "CPU ms", "peak MB", "p50 ms", "p99 ms", "p99.9 ms", "stall ms"]
COMPARED = ["wall ms", "peak MB", "stall ms"]

Figures = dict[str, float]


def arguments_for(workload: str, supplies: Supplies) -> Arguments:
    def build(folder: Path) -> None:
        javac: Arguments = [supplies.jdk / "bin/javac", "-Xlint:all", "-Werror", "-d", folder]
        subprocess.run([*javac, *SOURCES.glob("*.java")], check=True)

    classes = supplies.once("memory", build, SOURCES)
    if workload != "service":
        return ["-cp", classes, "Workloads", workload]
    *options, _, jar = spring_boot(supplies)
    options += ["-cp", jar, f"-Dloader.path={classes}", "-Dloader.main=Service"]
    return [*options, "org.springframework.boot.loader.launch.PropertiesLauncher", workload]


def measure(trial: Trial, commands: dict[str, Arguments], runs: int) -> dict[str, Figures]:
    rows: dict[str, list[list[float]]] = {name: [] for name in commands}
    checksums = set()
    order = list(commands)
    for number in range(runs):
        for name in order:
            run = trial.run(commands[name], f"cache-{number}")
            checksum, *micros = run.output["stdout"].split()
            checksums.add(checksum)
            rows[name].append([run.wall_ms, run.cpu_ms, run.peak_mb, *(int(each) / 1000 for each in micros)])
        order = order[1:] + order[:1]
    if len(checksums) != 1:
        raise JobError(f"the checksums differ: {checksums}")
    return {name: dict(zip(HEADS, map(median, zip(*each, strict=True)), strict=True)) for name, each in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, required=True, help="home of the reference JDK")
    parser.add_argument("--java", type=Path, required=True, help="the launcher under test")
    parser.add_argument("--cache", type=Path, required=True, help="where jars and classes are kept")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--against", nargs="*", choices=COLLECTORS, default=list(COLLECTORS))
    parser.add_argument("--runs", type=int, default=3, help="rounds per workload (default: 3)")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the work, and most workloads' data")
    parser.add_argument("--options", default="", help="for the launcher under test, as in --options=-Xmx1g")
    args = parser.parse_args()

    supplies = Supplies(args.jdk.resolve(), args.cache.resolve())
    commands: dict[str, Arguments] = {name: [supplies.jdk / "bin/java", COLLECTORS[name]] for name in args.against}
    commands["carafe"] = [args.java.absolute(), *shlex.split(args.options)]
    results: list[dict[str, Figures]] = []
    print(f"{'':20}" + "".join(f"{head:>10}" for head in HEADS))
    for workload in args.only:
        with tempfile.TemporaryDirectory() as scratch:
            trial = Trial([*arguments_for(workload, supplies), str(args.scale)], Path(scratch))
            try:
                results.append(measure(trial, commands, args.runs))
            except JobError as error:
                sys.exit(f"FAILED {workload}: {error}")
        for name, figures in results[-1].items():
            cells = "".join(f"{value:10.{0 if head in HEADS[:3] else 2}f}" for head, value in figures.items())
            print(f"{workload:10}{name:10}{cells}", flush=True)
    for name in args.against:
        means = {head: geometric_mean(row["carafe"][head] / row[name][head] for row in results) for head in COMPARED}
        print(f"Carafe over {name}, geometric mean: " + ", ".join(f"{h.split()[0]} {r:.2f}" for h, r in means.items()))


if __name__ == "__main__":
    main()
