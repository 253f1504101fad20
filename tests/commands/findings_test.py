"""Slow programs get the right first finding, with an estimate and a measurement close to what their cures gain."""

import shutil
import sys
import unittest

from rig import BUILD, SOURCE, WARPSIGHT, main

sys.path.insert(0, str(SOURCE / "tests/findings"))
from score import HERE, score

# With fresh/ and explain_test.py, these have every rule. The others are left to score.py, for the time that they take.
TUNED = ["harmless_rows", "linked_lists", "one_flag", "one_sum", "tiny_blocks", "wide_types"]


@unittest.skipUnless(shutil.which("nvcc"), "there is no nvcc")
class SlowPrograms(unittest.TestCase):
    def test_each_is_diagnosed(self):
        for source in [*sorted((HERE / "fresh").glob("*.cu")), *(HERE / "tuned" / f"{name}.cu" for name in TUNED)]:
            with self.subTest(source.stem):
                result = score(source, WARPSIGHT, BUILD / "tests/findings")
                self.assertEqual(result.faults, [], result)


if __name__ == "__main__":
    main()
