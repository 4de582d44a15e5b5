"""The programs that the benchmark runs, and their inputs."""

import hashlib
import os
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"
MAVEN_OPTIONS = ["--batch-mode", "--quiet", "--strict-checksums"]
JAVAC = ["-m", "jdk.compiler/com.sun.tools.javac.Main"]

Arguments = list[str | Path]


class Supplies:
    """Jars and sources, fetched or unpacked once into a cache folder."""

    def __init__(self, jdk: Path, cache: Path) -> None:
        self.jdk = jdk
        self.cache = cache

    def once(self, name: str, make: Callable[[Path], object], *inputs: Path) -> Path:
        """A folder that `make` fills, again only if it failed or if the files at or under `inputs` have changed."""
        files = sorted(file for path in inputs for file in [path, *path.rglob("*")] if file.is_file())
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]
        folder = self.cache / (f"{name}-{digest}" if inputs else name)
        if not folder.exists():
            partial = folder.with_name(folder.name + "-partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            make(partial)
            partial.rename(folder)
        return folder

    def maven(self, folder: Path, *arguments: str) -> None:
        env = {**os.environ, "JAVA_HOME": str(self.jdk), "MAVEN_OPTS": "--sun-misc-unsafe-memory-access=allow"}
        subprocess.run(["mvn", *MAVEN_OPTIONS, *arguments], cwd=folder, env=env, check=True)

    def artifact(self, coordinates: str) -> Path:
        """A file from Maven Central: GROUP:ARTIFACT:VERSION[:TYPE[:CLASSIFIER]]."""
        _, artifact, version, *rest = coordinates.split(":")
        path = self.cache / "jars" / ("-".join([artifact, version, *rest[1:]]) + "." + (rest[0] if rest else "jar"))
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            options = [f"-Dartifact={coordinates}", f"-DoutputDirectory={path.parent}"]
            self.maven(path.parent, f"{DEPENDENCY_PLUGIN}:copy", *options)
        return path

    def jar(self, coordinates: str) -> str:
        return str(self.artifact(coordinates))

    def sources(self, prefix: str, package: str = "") -> list[Path]:
        """The JDK's sources under a prefix of src.zip. A `package` is moved to `copy.`, away from the JDK's own."""

        def unpack(folder: Path) -> None:
            with zipfile.ZipFile(self.jdk / "lib/src.zip") as archive:
                for name in archive.namelist():
                    if name.startswith(prefix + "/") and name.endswith(".java"):
                        path = Path(archive.extract(name, folder))
                        if package:
                            path.write_bytes(path.read_bytes().replace(package.encode(), f"copy.{package}".encode()))

        release = (self.jdk / "lib/src.zip").stat().st_size
        folder = self.once(f"sources-{release}/{prefix.replace('/', '-')}", unpack)
        return sorted(path for path in folder.rglob("*.java") if path.name != "module-info.java")

    def list_file(self, name: str, files: list[Path]) -> str:
        path = self.cache / f"{name}.files"
        path.write_text("".join(f'"{file}"\n' for file in files))
        return f"@{path}"


def hello_jar(supplies: Supplies) -> Arguments:
    def build(folder: Path) -> None:
        subprocess.run([supplies.jdk / "bin/javac", "-d", folder, INPUTS / "Hello.java"], check=True)
        subprocess.run([supplies.jdk / "bin/jar", "cfe", "hello.jar", "Hello", "Hello.class"], cwd=folder, check=True)

    return ["-jar", supplies.once("hello", build, INPUTS / "Hello.java") / "hello.jar"]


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


def kotlinc(supplies: Supplies) -> Arguments:
    library = supplies.jar("org.jetbrains.kotlin:kotlin-stdlib:2.2.21")
    others = [
        "org.jetbrains.kotlin:kotlin-compiler:2.2.21",
        "org.jetbrains.kotlin:kotlin-script-runtime:2.2.21",
        "org.jetbrains.kotlin:kotlin-reflect:1.6.10",
        "org.jetbrains.kotlinx:kotlinx-coroutines-core-jvm:1.8.0",
        "org.jetbrains:annotations:13.0",
    ]
    path = os.pathsep.join([*map(supplies.jar, others), library])
    options: Arguments = ["-no-stdlib", "-no-reflect", "-cp", library, "-d", ".", INPUTS / "Calculator.kt"]
    return ["-cp", path, "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", *options]


def maven(supplies: Supplies) -> Arguments:
    """What the `mvn` script of this release runs, on a repository that an earlier build has filled."""
    release = supplies.artifact("org.apache.maven:apache-maven:3.9.11:zip:bin")

    def build_in(folder: Path) -> Arguments:
        home, project = folder / "apache-maven-3.9.11", folder / "project"
        return [
            "--enable-native-access=ALL-UNNAMED",
            *("-cp", next((home / "boot").glob("*.jar"))),
            f"-Dclassworlds.conf={home}/bin/m2.conf",
            f"-Dmaven.home={home}",
            f"-Dlibrary.jansi.path={home}/lib/jansi-native",
            f"-Dmaven.multiModuleProjectDirectory={project}",
            "org.codehaus.plexus.classworlds.launcher.Launcher",
            *(f"-Dmaven.repo.local={folder}/repository", *MAVEN_OPTIONS, "--file", str(project), "package"),
        ]

    def install(folder: Path) -> None:
        shutil.unpack_archive(release, folder)
        shutil.copytree(INPUTS / "word-count", folder / "project")
        subprocess.run([supplies.jdk / "bin/java", *build_in(folder)], cwd=folder, check=True)

    return [*build_in(supplies.once("maven", install, INPUTS / "word-count")), "--offline"]


def spring_boot(supplies: Supplies) -> Arguments:
    def build(folder: Path) -> None:
        shutil.copytree(INPUTS / "shop-service", folder, dirs_exist_ok=True)
        supplies.maven(folder, "package")

    folder = supplies.once("spring-boot", build, INPUTS / "shop-service")
    # Tomcat leaves empty folders behind.
    return ["-Djava.io.tmpdir=.", "-jar", folder / "target/shop-service-1.jar"]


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
    "kotlinc": kotlinc,
    "maven": maven,
    "spring-boot": spring_boot,
}
