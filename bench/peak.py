"""Times hot code beside default HotSpot, with JMH: kernels, programs in steady state, exceptions, JNI, intrinsics.

Others is a second group of kernels, written after the compiler had been tuned on the first.

Each benchmark runs in a VM of its own, on HotSpot and then on Carafe, with no warm cache unless --warm is given. A
figure is the median of the measured iterations. Both VMs use JMH's ordinary blackholes, not HotSpot's compiler ones.
For timing, HotSpot's heap is fixed at 1 GB and touched beforehand: a run is too short for it to finish growing, and the
page faults would count against it. Carafe's heap is as it is by default.

For tuning, --reuse takes HotSpot's times from the last run that measured them, so its ratios are only rough.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from jobs import INPUTS, Arguments, Supplies

SOURCES = Path(__file__).resolve().parent / "peak"
LIBRARIES = [
    "org.openjdk.jmh:jmh-core:1.37",
    "org.openjdk.jmh:jmh-generator-annprocess:1.37",
    "net.sf.jopt-simple:jopt-simple:5.0.4",
    "org.apache.commons:commons-math3:3.6.1",
    "com.fasterxml.jackson.core:jackson-annotations:2.21",
    "com.fasterxml.jackson.core:jackson-core:2.21.4",
    "com.fasterxml.jackson.core:jackson-databind:2.21.4",
    "com.h2database:h2:2.3.232",
    "org.mozilla:rhino:1.7.15",
]
# Milliseconds for each of the five iterations that warm up, and the five that are measured.
ITERATION_MS = {
    "Kernels": 200,
    "Programs": 2000,
    "Exceptions": 150,
    "Jni": 150,
    "Library": 150,
    "Platform": 300,
    "Others": 200,
}
ITERATIONS = "5"
TOUCHED_HEAP = ["-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch"]


def build(supplies: Supplies, class_path: str) -> Path:
    """With every lint on. The folder has the classes and the native library."""

    def make(folder: Path) -> None:
        javac: Arguments = [supplies.jdk / "bin/javac", "-cp", class_path, *SOURCES.glob("*.java")]
        subprocess.run([*javac, "-proc:none", "-Xlint:all,-classfile", "-Werror", "-d", folder], check=True)
        subprocess.run([*javac, "-proc:full", "-d", folder], check=True)
        headers = [f"-I{supplies.jdk}/include", f"-I{supplies.jdk}/include/linux"]
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", *headers, SOURCES / "crossings.c", "-o", folder / "crossings.so"],
            check=True,
        )

    return supplies.once("peak", make, SOURCES)


def benchmarks(pattern: str) -> list[str]:
    names = [
        f"{group}.{name}"
        for group in ITERATION_MS
        for name in re.findall(r"@Benchmark public \S+ (\w+)\(", (SOURCES / f"{group}.java").read_text())
    ]
    return [name for name in names if re.search(pattern, name)]


def jmh_command(java: Arguments, name: str, scale: float) -> Arguments:
    each = f"{round(ITERATION_MS[name.split('.')[0]] * scale)}ms"
    method = f"-f 0 -bm avgt -tu ns -foe true -wi {ITERATIONS} -w {each} -i {ITERATIONS} -r {each}"
    return [*java, "org.openjdk.jmh.Main", f"^peak.{name}$", *method.split()]


def nanoseconds(java: Arguments, name: str, scale: float, scratch: Path) -> float:
    command = [*jmh_command(java, name, scale), "-v", "SILENT", "-rf", "json", "-rff", "result"]
    env = {**os.environ, "CARAFE_CACHE": str(scratch / "cache")}
    done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{name} failed on {java[0]}:\n{done.stdout[-2000:]}{done.stderr[:2000]}")
    return float(median(json.loads((scratch / "result").read_text())[0]["primaryMetric"]["rawData"][0]))


def parked(java: Arguments) -> str:
    """What a million parked virtual threads take."""
    command = ["/usr/bin/time", "-f", "%M", *java, "peak.Platform"]
    env = {**os.environ, "CARAFE_CACHE": "off"}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    heap, millis = done.stdout.split()
    return f"{heap} MB of heap, {int(done.stderr.split()[-1]) // 1024} MB resident at most, started in {millis} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jdk", type=Path, required=True, help="home of the reference JDK")
    parser.add_argument("--java", type=Path, required=True, help="the launcher under test")
    parser.add_argument("--cache", type=Path, required=True, help="where jars and classes are kept")
    parser.add_argument("--only", default="", metavar="REGEX", help="for instance Jni, or Kernels.sort")
    parser.add_argument(
        "--scale", type=float, default=1, help="multiplies each iteration's length; HotSpot gets 1 at least"
    )
    parser.add_argument("--warm", action="store_true", help="measure Carafe's second run, with the warm cache on")
    parser.add_argument("--short", action="store_const", dest="scale", const=0.4, help="the same as --scale 0.4")
    parser.add_argument("--reuse", action="store_true", help="take HotSpot's saved times where there are any")
    parser.add_argument("--print", action="store_true", help="only print Carafe's commands, to profile them")
    parser.add_argument("options", nargs="*", metavar="-- OPTION", help="more options for Carafe")
    args = parser.parse_args()

    supplies = Supplies(args.jdk.resolve(), args.cache.resolve())
    libraries = os.pathsep.join(map(supplies.jar, LIBRARIES))
    built = build(supplies, libraries)
    options = [
        "-cp",
        f"{built}{os.pathsep}{libraries}",
        f"-Dpeak.library={built}/crossings.so",
        f"-Dpeak.inputs={INPUTS}",
    ]
    options += ["-Djmh.blackhole.autoDetect=false", "-Djmh.ignoreLock=true", "--enable-native-access=ALL-UNNAMED"]
    hotspot: Arguments = [supplies.jdk / "bin/java", *options]
    ours: Arguments = [args.java.absolute(), *options, *([] if args.warm else ["-XX:-UseWarmCache"]), *args.options]
    if args.print:
        for name in benchmarks(args.only):
            print(shlex.join(map(str, jmh_command(ours, name, args.scale))))
        return
    saved = supplies.cache / "peak-hotspot"
    saved.mkdir(exist_ok=True)
    speeds: dict[str, list[float]] = {}
    print(f"{'':28}{'HotSpot, ns':>16}{'Carafe, ns':>16}{'speed':>8}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in benchmarks(args.only):
            if not (args.reuse and (saved / name).exists()):
                (saved / name).write_text(
                    str(nanoseconds([*hotspot, *TOUCHED_HEAP], name, max(args.scale, 1), Path(scratch)))
                )
            their_time = float((saved / name).read_text())
            *_, our_time = (nanoseconds(ours, name, args.scale, Path(scratch)) for _ in range(2 if args.warm else 1))
            speeds.setdefault(name.split(".")[0], []).append(their_time / our_time)
            print(f"{name:28}{their_time:16,.1f}{our_time:16,.1f}{their_time / our_time:8.2f}", flush=True)
    for group, values in speeds.items():
        print(f"{group}: geometric mean {geometric_mean(values):.2f}, least {min(values):.2f}")
    if re.search(args.only, "Platform.parked"):
        print(f"A million parked virtual threads\n  HotSpot: {parked(hotspot)}\n  Carafe:  {parked(ours)}")


if __name__ == "__main__":
    main()
