"""Of a large module that is compiled into a program, only the kernels that are launched are parsed and logged."""

import shutil
import subprocess
from pathlib import Path

from rig import CommandTest, main

# The table's initializer makes the PTX longer than 1 MiB.
PROGRAM = """#include "table.h"
__device__ __noinline__ int twice(int value) { return 2 * value; }
__global__ void unused(int* result) { *result = table[0]; }
__global__ void first(int* result) { *result = table[threadIdx.x + 3]; }
__global__ void second(int* result) { *result = twice(*result); }
int main() {
  int* result;
  cudaMallocManaged(&result, 4);
  first<<<1, 1>>>(result);
  second<<<1, 1>>>(result);
  cudaDeviceSynchronize();
  return *result != 2 * 123;
}
"""


class LargeModules(CommandTest):
    def lines_of_a_run(self, *flags):
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        Path("table.h").write_text(f"__device__ unsigned char table[] = {{{'123,' * 300_000}}};")
        Path("large.cu").write_text(PROGRAM)
        subprocess.run(["nvcc", "-arch=sm_90", *flags, "large.cu", "-o", "large"], check=True)
        self.simulate("./large")
        return self.warpsight("stats", "a.h5", "--by", "line").stdout

    def test_each_kernel_is_a_ptx_file_of_its_own(self):
        lines = self.lines_of_a_run()
        self.assertIn(".k2.ptx:", lines)
        self.assertIn(".k3.ptx:", lines)
        self.assertNotIn(".k1.ptx:", lines)

    def test_its_source_is_still_found(self):
        self.assertIn("void first(int* result)", self.lines_of_a_run("-lineinfo"))


main()
