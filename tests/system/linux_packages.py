"""The Linux packages, in a minimal Debian or Ubuntu that has no JDK and no checkout. Needs root rights."""

import os
import platform
import shutil
import unittest
from pathlib import Path

from support import BUILD, JDK, PROGRAMS, ROOT, InScratchFolder, run

PACKAGES = ROOT / "build/packages"
HOME = "/usr/lib/jvm/carafe"
# Compiles, packs and runs a program with the tools on PATH.
WORK = """cd "$(mktemp -d)" && javac -d out /in/Probe.java && jar cfe app.jar Probe -C out . &&
          java -jar app.jar properties user.name java.vm.name"""
WORK_DONE = "nobody\nCarafe 64-Bit Server VM\n"


def in_root(script: str, user: str = "root") -> str:
    """The mounts end with the command."""
    environment = ["env", "-i", "PATH=/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8", "DEBIAN_FRONTEND=noninteractive"]
    isolated = ["unshare", "--mount", "sh", "-c", 'mount --rbind /proc root/proc && exec "$@"', "sh"]
    return run(*isolated, "chroot", f"--userspec={user}", "root", *environment, "sh", "-ec", script, limit_s=600)


class Packages(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        release = platform.freedesktop_os_release()["VERSION_CODENAME"]
        archives = run("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Codename: {release}").split()
        run("debootstrap", "--variant=minbase", release, "root", archives[0], limit_s=1200)
        Path("root/in").mkdir()
        shutil.copy(PROGRAMS / "Probe.java", "root/in")
        for suffix in ("deb", "rpm", "tar.gz"):
            shutil.copy(max(PACKAGES.glob(f"*.{suffix}"), key=os.path.getmtime), f"root/in/carafe.{suffix}")

    def install_deb(self) -> None:
        self.addCleanup(in_root, "dpkg --purge carafe")
        in_root("dpkg --install /in/carafe.deb")

    def test_deb(self) -> None:
        self.install_deb()
        self.assertEqual(in_root(WORK, "nobody"), WORK_DONE)
        self.assertIn("Carafe", in_root("zcat /usr/share/man/man1/java.1.gz"))
        self.assertEqual(run("desktop-file-validate", "root/usr/share/applications/carafe.desktop"), "")
        licenses = {path.stem for path in Path(f"root{HOME}/legal/carafe").iterdir()}
        self.assertLessEqual({"asmjit", "libffi", "libzip", "mimalloc", "poco", "xxhash", "zlib"}, licenses)

        in_root("dpkg --purge carafe")
        self.assertEqual(in_root("find /usr /etc /var/lib/dpkg -iname '*carafe*' -o -name 'java*'"), "")

    def test_deb_leaves_the_choice_of_java_to_the_user(self) -> None:
        in_root("update-alternatives --install /usr/bin/java java /usr/bin/true 1")
        self.addCleanup(in_root, "update-alternatives --remove java /usr/bin/true")
        self.install_deb()
        self.assertEqual(in_root("readlink -f /usr/bin/java"), "/usr/bin/true\n")

        in_root(f"update-alternatives --set java {HOME}/bin/java; echo '# mine' >>{HOME}/conf/net.properties")
        in_root("dpkg --install /in/carafe.deb")
        self.assertEqual(in_root("readlink -f /usr/bin/java"), f"{HOME}/bin/java\n")
        self.assertEqual(in_root(f"tail -n 1 {HOME}/conf/net.properties"), "# mine\n")

    def test_rpm(self) -> None:
        """Debian stands in for a system that uses RPM, so the dependencies are only read."""
        required = run("rpm", "--query", "--requires", "--package", "root/in/carafe.rpm")
        self.assertIn("libc.so.6", required)
        self.assertNotRegex(required, "libjvm|libX11")
        rpm = ["rpm", "--root", str(Path("root").resolve()), "--nodeps"]
        run(*rpm, "--install", "root/in/carafe.rpm")
        self.assertEqual(in_root(WORK, "nobody"), WORK_DONE)
        run(*rpm, "--erase", "carafe")
        self.assertEqual(in_root("find /usr /etc -iname '*carafe*' -o -name 'java*'"), "")

    def test_tarball(self) -> None:
        folder = "/tmp/mes outils préférés"
        in_root(f"mkdir '{folder}' && tar -xf /in/carafe.tar.gz -C '{folder}' --strip-components=1", "nobody")
        self.assertEqual(in_root(f"PATH='{folder}/bin':$PATH; {WORK}", "nobody"), WORK_DONE)


class Checkout(InScratchFolder):
    def test_clone(self) -> None:
        """It builds on this machine, from the last commit."""
        run("git", "clone", "--quiet", ROOT.as_uri(), "un dépôt")
        run("un dépôt/dev", "build", limit_s=1800)
        run("un dépôt/build/release/dist/bin/javac", "-d", "out", PROGRAMS / "Probe.java")
        run(JDK / "bin/jar", "cfe", "app.jar", "Probe", "-C", "out", ".")
        self.assertRegex(run("un dépôt/dev", "run", "-jar", "app.jar", "echo", "cloned"), "\ncloned\n$")

    def test_maven_takes_an_installed_home_as_a_toolchain(self) -> None:
        home = Path("installed").resolve()
        run("cmake", "--install", BUILD, "--prefix", home)
        Path("src/main/java").mkdir(parents=True)
        shutil.copy(PROGRAMS / "Probe.java", "src/main/java")
        shutil.copy(PROGRAMS / "pom.xml", ".")
        Path("toolchains.xml").write_text(
            "<toolchains><toolchain><type>jdk</type><provides><version>25</version></provides>"
            f"<configuration><jdkHome>{home}</jdkHome></configuration></toolchain></toolchains>"
        )
        log = run("mvn", "--batch-mode", "--toolchains", "toolchains.xml", "compiler:compile", limit_s=600)
        self.assertIn(f"JDK[{home}]", log)
        self.assertEqual(run(home / "bin/java", "-cp", "target/classes", "Probe", "echo", "built"), "built\n")


if __name__ == "__main__":
    unittest.main()
