"""What jvm/os/windows does for the VM, under Wine."""

import unittest

from support import DIST, ROOT, InScratchFolder, java_of, make_jar, run

PLATFORM = [*java_of(DIST), "--enable-native-access=ALL-UNNAMED", "-jar", "platform.jar"]


class Runtime(InScratchFolder):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        make_jar("platform.jar", "Platform")

    def test_interrupt_ends_the_wait_for_a_child(self) -> None:
        self.assertEqual(run(*PLATFORM, "interrupt"), "interrupted\nchild 5\n")

    def test_a_thread_gets_its_whole_stack(self) -> None:
        self.assertEqual(run(*PLATFORM, "stack"), "true\n")

    def test_temporary_file(self) -> None:
        self.assertEqual(run(*PLATFORM, "temporary"), "true\n")

    def test_native_fault_is_reported(self) -> None:
        run("x86_64-w64-mingw32-gcc-posix", "-shared", "-o", "fault.dll", ROOT / "tests/windows/fault.c")
        report = run(*PLATFORM, "fault", status=0xC0000005 & 0xFF)
        self.assertRegex(report, r"(?s)^unwound to the launcher\n.*SIGSEGV.*Platform.main")


if __name__ == "__main__":
    unittest.main()
