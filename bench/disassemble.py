"""Turns the output of `java -XX:PrintCode=TEXT`, on standard input, into assembly. Needs objdump.

With the data of `perf record` for the same run, each instruction has its samples.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter

OBJDUMP = "objdump -D -b binary -m i386:x86-64 -M intel --no-show-raw-insn".split()


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("perf_data", nargs="?")
    data = parser.parse_args().perf_data
    samples = Counter(output_of("perf", "script", "-i", data, "-F", "ip").split() if data else [])
    for name, start, code in re.findall(r"== code of (.*) at (\d+)\n((?:[0-9a-f]{2})+)", sys.stdin.read()):
        print(name)
        with tempfile.NamedTemporaryFile() as file:
            file.write(bytes.fromhex(code))
            file.flush()
            listing = output_of(*OBJDUMP, f"--adjust-vma={start}", file.name)
        for address, instruction in re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.MULTILINE):
            print(f"{samples[address] or '':>7} {address} {instruction}")


if __name__ == "__main__":
    main()
