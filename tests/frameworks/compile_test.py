# environments: pypi torch torch90
"""torch.compile."""

from python_rig import PythonTest
from rig import main

PROGRAM = """
import torch

def function(x):
    return (x.sin() * 2 + x).relu()

x = torch.linspace(-3, 3, 8192)
assert torch.allclose(torch.compile(function)(x.cuda()).cpu(), function(x), atol=1e-5)
"""


class Compile(PythonTest):
    def test_each_candidate_runs_once_and_a_second_run_is_the_same(self):
        self.python(PROGRAM, run=["--max-kernels", 20])
        first = [launch["cycles"] for launch in self.launches("triton_")]
        # Inductor has two candidates for an elementwise kernel of this size.
        self.assertEqual(len(first), 3)
        self.assertTrue(self.stats("a.h5")["host"]["repeatable"])
        self.assert_line_shown("tl.load(in_ptr0")
        self.assert_cached_only_by_us("inductor")
        self.python(PROGRAM)
        self.assertEqual([launch["cycles"] for launch in self.launches("triton_")], first)

    def test_kernels_from_worker_processes_run(self):
        warm = (
            "from torch._inductor.async_compile import AsyncCompile\nAsyncCompile.process_pool().submit(int).result()\n"
        )
        self.python(warm + PROGRAM, run=["--functional"], TORCHINDUCTOR_COMPILE_THREADS="2")
        self.assertTrue(self.launches("triton_"))


if __name__ == "__main__":
    main()
