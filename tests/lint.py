"""The static checks of `./dev lint`, and the formatters of `./dev format`."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYOUT = [line for line in (ROOT / "jvm/layout.txt").read_text().splitlines() if line and not line.startswith("#")]
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)
# The C++ standard headers have no suffix. Any other header that is not one of these libraries' belongs to the OS.
PORTABLE_HEADER = re.compile(
    r"(?!csignal)\w+|(asmjit|Poco)/.*|(jni|jvmti|classfile_constants|ffi|zip|zlib|xxhash|mimalloc[\w-]*|\w+intrin|cpuid)\.h"
)
OS_FOLDERS = ("jvm/os/", "launcher/posix/", "launcher/windows/", "tools/posix/", "tools/windows/")
# The behaviour cases do these on purpose.
PROVOKED = "divzero fallthrough finally removal deprecation restricted serial try auxiliaryclass missing-explicit-ctor"

Command = list[str | Path]


def rank(path: str) -> int | None:
    if Path(path).parent == Path("jvm"):  # Part of the library itself, which stands on all the folders.
        return len(LAYOUT)
    return next((index for index, folder in enumerate(LAYOUT) if path.startswith(folder + "/")), None)


def include_fault(file: str, bracket: str, header: str) -> str | None:
    if bracket == "<":
        allowed = PORTABLE_HEADER.fullmatch(header) or file.startswith(OS_FOLDERS)
        return None if allowed else "a header of the operating system"
    if file.startswith("launcher/"):
        return None if header.startswith("launcher/") else "but the launcher knows the VM only through jni.h"
    own, other = rank(file), rank(header if header.startswith("jdk-lib/") else "jvm/" + header)
    if own is None or other is None:
        return "but one of the two is in no folder of jvm/layout.txt"
    return "which comes later in jvm/layout.txt" if other > own else None


def include_faults(files: list[Path]) -> Iterator[str]:
    for file in files:
        if file.parts[0] in ("jvm", "jdk-lib", "launcher"):
            for bracket, header in INCLUDE.findall(file.read_text(encoding="utf-8")):
                if fault := include_fault(file.as_posix(), bracket, header):
                    yield f"{file} includes {header}, {fault}"


def javac_commands(files: list[Path], jdk: Path, scratch: Path) -> Iterator[Command]:
    """One compilation per behaviour case, and one per folder elsewhere."""
    programs: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        case = next((folder for folder in file.parents if (folder / "run.sh").exists()), None)
        # Their own builds compile these, with their dependencies and the same checks.
        others = ["bench/peak", "tests/ecosystem", "jdk-lib/PatchedTool.java"]
        if "src/main/java" in file.as_posix() or any(map(file.is_relative_to, others)):
            continue
        # A case's after/ holds second versions of its classes.
        sources = [path for path in case.rglob("*.java") if "after" not in path.parts] if case else [file]
        programs[case or file.parent] += sources
    for index, (folder, sources) in enumerate(programs.items()):
        checks = ",-".join(["-Xlint:all", *(PROVOKED.split() if folder.is_relative_to("tests/cases") else [])])
        # Cases may use the unsupported API of sun.misc, as programs do.
        unsupported: Command = ["-XDignore.symbol.file"] if folder.is_relative_to("tests/cases") else []
        modular = any(source.name == "module-info.java" for source in sources)
        paths: Command = ["--module-source-path", folder / "src"] if modular else ["-sourcepath", "tests/cases"]
        options: Command = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-Werror", "-d", scratch / str(index)]
        yield [jdk / "bin/javac", checks, *unsupported, *options, *paths, *sorted(set(sources))]


def tidy_command(file: Path, build: Path, compilation: str) -> Command:
    compiler, *options = shlex.split(compilation)
    if "mingw" not in compiler:
        return ["clang-tidy", "--quiet", "-p", build, file]
    # Clang knows neither Debian's name for the cross compiler, nor its C++ library, nor all of its options.
    headers = subprocess.check_output([compiler, "-print-file-name=include/c++"], text=True).strip()
    options = [option for option in options[: options.index("-o")] if not option.startswith(("-fno-keep", "-Wa,"))]
    options += ["--target=x86_64-w64-mingw32", "-nostdinc++", "-isystem", headers]
    return ["clang-tidy", "--quiet", file, "--", *options, "-isystem", f"{headers}/x86_64-w64-mingw32"]


def with_files(command: Command, files: list[Path]) -> list[Command]:
    return [[*command, *files]] if files else []


def run(command: Command) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if result.returncode:
        print(result.stdout or f"{command[0]} failed\n", end="", flush=True)
    return result.returncode == 0


def project_files(paths: list[Path]) -> list[Path]:
    """The files under these paths that git has or would add."""
    command: Command = ["git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*command, *(path.resolve() for path in paths)], text=True).split("\0")
    return [Path(name) for name in names if (ROOT / name).is_file()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite files, and check nothing")
    parser.add_argument("--jdk", type=Path)
    parser.add_argument("--build", type=Path, action="append", help="a folder with compile_commands.json")
    parser.add_argument("paths", type=Path, nargs="*", help="files or folders; by default all")
    args = parser.parse_args()
    files = project_files(args.paths)
    if not files:
        parser.error("these paths hold no file of the project")
    os.chdir(ROOT)

    def having(*suffixes: str) -> list[Path]:
        return [file for file in files if file.suffix in suffixes]

    cpp, python = having(".cpp", ".h"), having(".py")
    if args.format:
        return int(not all(map(run, with_files(["clang-format", "-i"], cpp) + with_files(["ruff", "format"], python))))

    faults = list(include_faults(cpp))
    sys.stdout.writelines(fault + "\n" for fault in faults)
    # A file is checked as the first build that has it compiles it.
    built = {
        Path(entry["file"]): (build, entry["command"])
        for build in reversed(args.build)
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    shell = having(".sh") + [file for file in having("") if file.read_bytes().startswith(b"#!/usr/bin/env bash")]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        commands: list[Command] = [
            *with_files(["clang-format", "--dry-run", "--Werror"], cpp),
            *with_files(["shellcheck"], shell),
            *with_files(["ruff", "check"], python),
            *with_files(["ruff", "format", "--check"], python),
            *with_files(["mypy"], python),
            *javac_commands(having(".java"), args.jdk, Path(scratch)),
        ]
        commands += [tidy_command(file, *built[ROOT / file]) for file in cpp if ROOT / file in built]
        failures = list(pool.map(run, commands)).count(False) + len(faults)
    print(f"Checked {len(files)} files: {failures or 'no'} failed checks")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
