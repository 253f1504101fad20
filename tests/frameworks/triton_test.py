# environments: pypi torch torch90
"""Triton's kernels, its autotuner and its benchmarks."""

from pathlib import Path

from python_rig import PythonTest
from rig import main

# The second candidate does a sixteenth of the others' work.
TUNED = """
import torch, triton, triton.language as tl

@triton.autotune([triton.Config({"ROUNDS": rounds}) for rounds in (256, 16, 257)], key=[])
@triton.jit
def double(x, out, ROUNDS: tl.constexpr):
    value = tl.load(x + tl.arange(0, 128))
    for _ in range(ROUNDS):
        value = tl.abs(tl.sqrt(value * value))
    tl.store(out + tl.arange(0, 128), 2 * value)

x = torch.arange(128.0).cuda()
out = torch.empty_like(x)
milliseconds = triton.testing.do_bench(lambda: double[(1,)](x, out))
assert torch.allclose(out.cpu(), 2 * torch.arange(128.0), rtol=1e-3)
print(double.best_config.kwargs["ROUNDS"], milliseconds, triton.runtime.driver.active.get_current_target().arch)
"""


class Triton(PythonTest):
    def test_each_candidate_runs_once_and_the_fastest_wins_in_every_run(self):
        for script in ("program.py", "twin.py"):
            done = self.python(
                TUNED, run=["--max-kernels", 20], script=script, TRITON_CACHE_AUTOTUNING="1", TRITON_CACHE_DIR="users"
            )
            rounds, milliseconds, architecture = done.stdout.split()[:3]
            self.assertEqual((rounds, architecture), ("16", "90"))
            # Three trials, the launch that they were for, and one that do_bench times without them.
            launches = self.launches("double")
            self.assertEqual(len(launches), 5)
            self.assertLess(float(milliseconds) * 1e-3 * 1.98e9, launches[0]["cycles"])
            self.assertEqual({launch["range"] for launch in launches}, {"benchmark"})
            self.assert_line_shown(f"{script}:9")
            self.assert_line_shown("value = tl.abs(")
        self.assertTrue(any("each candidate once" in note for note in self.messages("note")))
        self.assertFalse(any("host's clock" in note for note in self.messages("note")))
        self.assertFalse(Path("users").exists())
        self.assert_cached_only_by_us("triton")


if __name__ == "__main__":
    main()
