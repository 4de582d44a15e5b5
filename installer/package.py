"""Packs a build into the packages of its system. Each is the home that `cmake --install` makes, and little more."""

import argparse
import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LINUX_HOME = "/usr/lib/jvm/carafe"
SUMMARY = "Java 25 runtime and development tools"
DESCRIPTION = "Carafe is a drop-in java: its own launchers and virtual machine\nunder the OpenJDK class library."
# Below that of any JDK, so that Carafe becomes `java` only where there is no other or the user chooses it.
PRIORITY = 0
# What only programs with windows or sound load. Their libraries are recommended, not required.
DESKTOP_LIBRARIES = ("awt_xawt", "jawt", "splashscreen", "jsound", "fontmanager")


def run(*command: str | Path, cwd: Path | None = None) -> str:
    result = subprocess.run(command, cwd=cwd, check=False, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}{result.stderr}{command[0]} failed")
    return result.stdout


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(mode)


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def install(build: Path, home: Path) -> None:
    run("cmake", "--install", build, "--prefix", home, "--strip")
    for file in files_in(home):
        file.chmod(0o755 if file.stat().st_mode & 0o100 else 0o644)


def pack_windows(build: Path, version: str, scratch: Path, out: Path) -> None:
    name = f"carafe-{version}"
    home = scratch / name
    install(build, home)
    run("cmake", "-E", "tar", "cf", out / f"{name}-windows-x64.zip", "--format=zip", name, cwd=scratch)

    removals = []
    for path in sorted(home.rglob("*"), reverse=True):
        relative = str(path.relative_to(home)).replace("/", "\\").replace("$", "$$")
        removals.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{relative}"\n')
    write(scratch / "remove.nsh", "".join(removals))
    names = {
        "VERSION": version,
        "HOME": home,
        "REGISTER": build / "installer/register.exe",
        "REMOVE_FILES": scratch / "remove.nsh",
        "OUTPUT": out / f"{name}-windows-x64-setup.exe",
    }
    definitions = (f"-D{key}={value}" for key, value in names.items())
    print(run("makensis", "-V2", "-INPUTCHARSET", "UTF8", *definitions, HERE / "windows/carafe.nsi"), end="")


class LinuxSystem:
    """The files that the .deb and the .rpm install, under `root`."""

    def __init__(self, home: Path, root: Path) -> None:
        self.root = root
        self.home = root / LINUX_HOME.lstrip("/")
        self.home.parent.mkdir(parents=True)
        home.rename(self.home)
        self.tools = sorted(path.name for path in (self.home / "bin").iterdir())
        for page in self.home.glob("man/man1/*.1"):
            page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
            page.unlink()
        write(root / "usr/share/applications/carafe.desktop", (HERE / "linux/carafe.desktop").read_text())
        write(root / "usr/share/icons/hicolor/scalable/apps/carafe.svg", (HERE / "carafe.svg").read_text())
        write(root / "usr/share/doc/carafe/copyright", f"The licences of Carafe's parts are in {LINUX_HOME}/legal.\n")
        self.settings = [*files_in(self.home / "conf"), *self.home.glob("lib/security/cacerts")]

    def installed(self, path: Path) -> str:
        return f"/{path.relative_to(self.root)}"

    def add_alternatives(self) -> str:
        lines = []
        for tool in self.tools:
            line = f"update-alternatives --install /usr/bin/{tool} {tool} {LINUX_HOME}/bin/{tool} {PRIORITY}"
            page = f"man/man1/{tool}.1.gz"
            if (self.home / page).exists():
                line += f" --slave /usr/share/{page} {tool}.1.gz {LINUX_HOME}/{page}"
            lines.append(line)
        return "\n".join(["mkdir -p /usr/share/man/man1", *lines])

    def remove_alternatives(self) -> str:
        return "\n".join(f"update-alternatives --remove {tool} {LINUX_HOME}/bin/{tool}" for tool in self.tools)

    def binaries(self, for_desktop: bool) -> list[Path]:
        files = [self.home / "bin/java", *self.home.glob("lib/**/*.so*")]
        return [file for file in files if (file.stem.removeprefix("lib") in DESKTOP_LIBRARIES) == for_desktop]


def debian_dependencies(system: LinuxSystem, scratch: Path, for_desktop: bool) -> list[str]:
    write(scratch / "debian/control", "")
    folders = (f"-l{system.home / folder}" for folder in ("lib", "lib/server"))
    binaries = system.binaries(for_desktop)
    answer = run("dpkg-shlibdeps", "-O", "--ignore-missing-info", *folders, *binaries, cwd=scratch)
    return answer.strip().removeprefix("shlibs:Depends=").split(", ") if answer else []


def pack_deb(system: LinuxSystem, version: str, scratch: Path, out: Path) -> None:
    control = system.root / "DEBIAN"
    control.mkdir()
    depends = debian_dependencies(system, scratch, for_desktop=False)
    desktop = [name for name in debian_dependencies(system, scratch, for_desktop=True) if not name.startswith("libc6")]
    sizes = {status.st_ino: status.st_size for status in map(Path.stat, files_in(system.root))}
    fields = {
        "Package": "carafe",
        "Version": version,
        "Architecture": "amd64",
        "Maintainer": "The Carafe project",
        "Section": "java",
        "Priority": "optional",
        "Installed-Size": sum(sizes.values()) // 1024,
        "Depends": ", ".join(depends),
        "Recommends": ", ".join([*desktop, "libfontconfig1", "fonts-dejavu-core"]),
        "Description": f"{SUMMARY}\n{DESCRIPTION}".replace("\n", "\n "),
    }
    write(control / "control", "".join(f"{name}: {value}\n" for name, value in fields.items()))
    write(control / "conffiles", "".join(system.installed(file) + "\n" for file in system.settings))
    write(control / "postinst", f"#!/bin/sh\nset -e\n{system.add_alternatives()}\n", 0o755)
    # An upgrade keeps the alternatives, and with them the user's choice.
    removal = f'#!/bin/sh\nset -e\n[ "$1" = remove ] || exit 0\n{system.remove_alternatives()}\n'
    write(control / "prerm", removal, 0o755)
    run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", system.root, out / f"carafe_{version}_amd64.deb")
    shutil.rmtree(control)


def pack_rpm(system: LinuxSystem, version: str, scratch: Path, out: Path) -> None:
    own_libraries = "|".join(file.name for file in system.home.glob("lib/**/*.so*"))
    entries = [f'%dir "{system.installed(path)}"' for path in [system.home, *system.home.rglob("*")] if path.is_dir()]
    for file in files_in(system.root):
        entries.append(f'{"%config(noreplace) " if file in system.settings else ""}"{system.installed(file)}"')
    desktop = ("X11.so.6", "Xext.so.6", "Xi.so.6", "Xrender.so.1", "Xtst.so.6", "asound.so.2", "fontconfig.so.1")
    lines = [
        "%global __os_install_post %{nil}",
        "%global _build_id_links none",
        "%global _binary_payload w6.gzdio",
        "%global __provides_exclude .*",
        f"%global __requires_exclude ^({own_libraries})",
        f"%global __requires_exclude_from /lib({'|'.join(DESKTOP_LIBRARIES)}).so$",
        f"Name: carafe\nVersion: {version}\nRelease: 1\nSummary: {SUMMARY}\nLicense: see {LINUX_HOME}/legal",
        *(f"Recommends: lib{name}()(64bit)" for name in desktop),
        "Requires(post): /usr/sbin/update-alternatives\nRequires(preun): /usr/sbin/update-alternatives",
        f"%description\n{DESCRIPTION}",
        f"%post\n{system.add_alternatives()}",
        f'%preun\n[ "$1" = 0 ] || exit 0\n{system.remove_alternatives()}',
        "%files\n%defattr(-,root,root)\n%dir /usr/share/doc/carafe",
        *entries,
    ]
    write(scratch / "carafe.spec", "\n".join(lines) + "\n")
    macros = [f"_topdir {scratch}/rpm", f"_rpmdir {out}", f"_rpmfilename carafe-{version}-1.x86_64.rpm"]
    options = ["--quiet", "--target=x86_64", f"--buildroot={system.root}", *(f"--define={macro}" for macro in macros)]
    run("rpmbuild", "-bb", *options, scratch / "carafe.spec")


def pack_linux(build: Path, version: str, scratch: Path, out: Path) -> None:
    name = f"carafe-{version}"
    install(build, scratch / name)
    run("tar", "--owner=0", "--group=0", "--sort=name", "-czf", out / f"{name}-linux-x64.tar.gz", name, cwd=scratch)
    system = LinuxSystem(scratch / name, scratch / "root")
    pack_deb(system, version, scratch, out)
    pack_rpm(system, version, scratch, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a CMake build folder")
    parser.add_argument("out", type=Path, help="where to leave the packages")
    args = parser.parse_args()
    build, out = args.build.resolve(), args.out.resolve()
    release = dict(line.split("=", 1) for line in (build / "dist/release").read_text().replace('"', "").splitlines())
    os.umask(0o022)
    out.mkdir(parents=True, exist_ok=True)
    pack = pack_windows if release["OS_NAME"] == "Windows" else pack_linux
    with tempfile.TemporaryDirectory() as scratch:
        pack(build, release["CARAFE_VERSION"], Path(scratch), out)


if __name__ == "__main__":
    main()
