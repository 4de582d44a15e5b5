"""The programs that the benchmark runs, and their inputs."""

import os
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
MAVEN_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
JAVAC = ["-m", "jdk.compiler/com.sun.tools.javac.Main"]

Arguments = list[str | Path]


class Supplies:
    """Jars and sources, fetched or unpacked once into a cache folder."""

    def __init__(self, jdk: Path, cache: Path) -> None:
        self.jdk = jdk
        self.cache = cache

    def jar(self, coordinates: str) -> str:
        """A jar from Maven Central: GROUP:ARTIFACT:VERSION[:jar:CLASSIFIER]."""
        _, artifact, version, *rest = coordinates.split(":")
        path = self.cache / "jars" / ("-".join([artifact, version, *rest[1:]]) + ".jar")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            options = ["--batch-mode", "--quiet", "--strict-checksums", f"-DoutputDirectory={path.parent}"]
            subprocess.run(["mvn", *options, MAVEN_COPY, f"-Dartifact={coordinates}"], cwd=path.parent, check=True)
        return str(path)

    def sources(self, prefix: str, package: str = "") -> list[Path]:
        """The JDK's sources under a prefix of src.zip. A `package` is moved to `copy.`, away from the JDK's own."""
        release = (self.jdk / "lib/src.zip").stat().st_size
        folder = self.cache / f"sources-{release}" / prefix.replace("/", "-")
        if not folder.exists():
            partial = folder.with_name(folder.name + "-partial")
            shutil.rmtree(partial, ignore_errors=True)
            with zipfile.ZipFile(self.jdk / "lib/src.zip") as archive:
                for name in archive.namelist():
                    if name.startswith(prefix + "/") and name.endswith(".java"):
                        path = Path(archive.extract(name, partial))
                        if package:
                            path.write_bytes(path.read_bytes().replace(package.encode(), f"copy.{package}".encode()))
            partial.rename(folder)
        return sorted(path for path in folder.rglob("*.java") if path.name != "module-info.java")

    def list_file(self, name: str, files: list[Path]) -> str:
        path = self.cache / f"{name}.files"
        path.write_text("".join(f'"{file}"\n' for file in files))
        return f"@{path}"


def hello_jar(supplies: Supplies) -> Arguments:
    classes, jar = supplies.cache / "hello", supplies.cache / "hello.jar"
    subprocess.run([supplies.jdk / "bin/javac", "-d", classes, INPUTS / "Hello.java"], check=True)
    subprocess.run([supplies.jdk / "bin/jar", "cfe", jar, "Hello", "-C", classes, "."], check=True)
    return ["-jar", jar]


def javac_module(supplies: Supplies) -> Arguments:
    files = supplies.sources("java.xml")
    patch = f"java.xml={os.path.commonpath(files)}"
    return [*JAVAC, "-nowarn", "-d", ".", "--patch-module", patch, supplies.list_file("javac-module", files)]


def ecj(supplies: Supplies) -> Arguments:
    files = supplies.list_file("ecj", supplies.sources("jdk.dynalink", package="jdk.dynalink"))
    options = ["-21", "-nowarn", "-proc:none", "--add-exports", "java.base/jdk.internal.reflect=ALL-UNNAMED", "-d", "."]
    return ["-jar", supplies.jar("org.eclipse.jdt:ecj:3.43.0"), *options, files]


def h2(supplies: Supplies) -> Arguments:
    options: Arguments = ["-url", "jdbc:h2:mem:shop", "-showResults", "-script", INPUTS / "shop.sql"]
    return ["-cp", supplies.jar("com.h2database:h2:2.3.232"), "org.h2.tools.RunScript", *options]


def clojure(supplies: Supplies) -> Arguments:
    jars = ["clojure:1.12.0", "spec.alpha:0.5.238", "core.specs.alpha:0.4.74"]
    path = os.pathsep.join(supplies.jar(f"org.clojure:{jar}") for jar in jars)
    return ["-cp", path, "clojure.main", INPUTS / "routes.clj"]


def groovy(supplies: Supplies) -> Arguments:
    return ["-cp", supplies.jar("org.apache.groovy:groovy:4.0.28"), "groovy.ui.GroovyMain", INPUTS / "ledger.groovy"]


def google_java_format(supplies: Supplies) -> Arguments:
    jar = supplies.jar("com.google.googlejavaformat:google-java-format:1.28.0:jar:all-deps")
    return ["-jar", jar, *supplies.sources("java.base/java/util/regex")]


# The arguments of each job's `java`. A job runs in an empty folder; what it writes there is part of its output.
JOBS: dict[str, Callable[[Supplies], Arguments]] = {
    "hello-jar": hello_jar,
    "hello-source": lambda _: [INPUTS / "Hello.java"],
    "javac-file": lambda _: [*JAVAC, "-d", ".", INPUTS / "Inventory.java"],
    "javac-module": javac_module,
    "ecj": ecj,
    "h2": h2,
    "rhino": lambda supplies: ["-jar", supplies.jar("org.mozilla:rhino:1.7.15"), INPUTS / "text.js"],
    "clojure": clojure,
    "groovy": groovy,
    "google-java-format": google_java_format,
}
