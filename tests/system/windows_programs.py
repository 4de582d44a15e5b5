"""Real programs give the output of the Windows HotSpot, with an empty cache and with a filled one."""

import os
import unittest
from pathlib import Path

from support import DIST, HOTSPOT_OPTIONS, JDK, WINDOWS_JDK, InScratchFolder, java_of, run

# isort: split
from jobs import JOBS, Supplies


class Programs(InScratchFolder):
    def check(self, job: str) -> None:
        supplies = Supplies(JDK, Path(os.environ["CARAFE_DEV_CACHE"]) / "bench")
        arguments = [str(word).replace(".jar:", ".jar;") for word in JOBS[job](supplies)]
        expected = run(*java_of(WINDOWS_JDK), *HOTSPOT_OPTIONS, *arguments)
        self.assertGreater(len(expected), 50)
        os.environ["CARAFE_CACHE"] = f"кэш/{job}"
        self.assertEqual(run(*java_of(DIST), *arguments), expected)
        self.assertGreater(sum(pack.stat().st_size for pack in Path("кэш", job).iterdir()), 100_000)
        self.assertEqual(run(*java_of(DIST), *arguments), expected)

    def test_h2(self) -> None:
        self.check("h2")

    def test_rhino(self) -> None:
        self.check("rhino")

    def test_clojure(self) -> None:
        self.check("clojure")


if __name__ == "__main__":
    unittest.main()
