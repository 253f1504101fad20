# environments: small
"""NVIDIA's compilers as programs use them at run time: every cubin must run, with the registers that it was given."""

import subprocess
import sysconfig
from pathlib import Path

from python_rig import PythonTest, write
from rig import BUILD, main

WHEELS = Path(sysconfig.get_path("purelib"), "nvidia/cu13")
START = """
import numpy as np
from cuda.core import Device, LaunchConfig, Linker, LinkerOptions, ObjectCode, Program, ProgramOptions, launch
from cuda.core import LegacyPinnedMemoryResource

device = Device()
device.set_current()
TRIPLE = "__device__ __noinline__ int triple(int x) { return 3 * x; }"
FILL = '__device__ int triple(int); extern "C" __global__ void fill(int* out) { out[threadIdx.x] = triple(threadIdx.x); }'

def compiled(source, kind, **options):
    return Program(source, "c++", ProgramOptions(arch="sm_90", **options)).compile(kind)

def check(code):
    buffer = LegacyPinnedMemoryResource().allocate(128)
    stream = device.create_stream()
    kernel = code.get_kernel("fill")
    launch(stream, LaunchConfig(grid=1, block=32), kernel, int(buffer.handle))
    stream.sync()
    assert list(np.from_dlpack(buffer).view(np.int32)) == list(range(0, 96, 3))
"""


class FoundWithDlsym(PythonTest):
    def test_a_cubin_from_nvrtc_runs_now_and_from_a_file_later(self):
        self.python(
            START + "code = compiled(TRIPLE + FILL, 'cubin'); check(code); open('a.cubin', 'wb').write(code.code)"
        )
        self.python(START + "check(ObjectCode.from_cubin('a.cubin'))")
        self.assertEqual(len(self.launches("fill")), 1)

    def test_every_kind_of_input_of_nvjitlink_runs(self):
        program = """
def part(source, kind):
    return compiled(source, kind, relocatable_device_code=True, link_time_optimization=kind == "ltoir" or None)

for kinds in (("ptx", "ptx"), ("ltoir", "ltoir"), ("ltoir", "ptx"), ("cubin", "cubin"), ("ptx", "cubin")):
    options = LinkerOptions(arch="sm_90", link_time_optimization="ltoir" in kinds or None)
    check(Linker(*map(part, (FILL, TRIPLE), kinds), options=options).link("cubin"))
"""
        self.python(START + program)
        self.assertEqual(len(self.launches("fill")), 5)

    def test_tritons_cubin_runs(self):
        program = """
import triton, triton.language as tl
from triton.backends.compiler import GPUTarget

@triton.jit
def fill(out):
    tl.store(out + tl.arange(0, 32), 3 * tl.arange(0, 32))

kernel = triton.compile(triton.compiler.ASTSource(fill, {"out": "*i32"}), GPUTarget("cuda", 90, 32), {"num_warps": 1})
plain_launch = launch
launch = lambda *arguments: plain_launch(*arguments, 0, 0)  # Triton adds two pointers to scratch memory.
check(ObjectCode.from_cubin(kernel.asm["cubin"]))
"""
        self.python(START + program)
        self.assert_line_shown("tl.store(out")
        self.assert_cached_only_by_us("triton")

    def test_a_runtime_that_is_opened_by_its_path_is_ours(self):
        program = f"""
            import ctypes
            count = ctypes.c_int()
            assert ctypes.CDLL("{WHEELS}/lib/libcudart.so.13").cudaGetDeviceCount(ctypes.byref(count)) == 0
            assert count.value == 1
        """
        self.python(program)


class Linked(PythonTest):
    def test_a_cubin_from_nvjitlink_runs(self):
        source = """
            #include <cuda.h>
            #include <nvJitLink.h>
            #include <nvrtc.h>
            #include <string>
            int main() {
              const char *compiling[] = {"-arch=sm_90", "-rdc=true"}, *linking[] = {"-arch=sm_90"};
              nvrtcProgram program; nvJitLinkHandle link; size_t size; CUcontext context; CUmodule module; CUfunction idle;
              nvrtcCreateProgram(&program, "extern \\"C\\" __global__ void idle() {}", "idle.cu", 0, nullptr, nullptr);
              nvrtcCompileProgram(program, 2, compiling);
              nvrtcGetCUBINSize(program, &size);
              std::string cubin(size, 0);
              nvrtcGetCUBIN(program, cubin.data());
              nvJitLinkCreate(&link, 1, linking);
              nvJitLinkAddData(link, NVJITLINK_INPUT_ANY, cubin.data(), cubin.size(), "idle");
              if (nvJitLinkComplete(link) || nvJitLinkGetLinkedCubinSize(link, &size)) return 1;
              cubin.resize(size);
              nvJitLinkGetLinkedCubin(link, cubin.data());
              nvJitLinkDestroy(&link);
              cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context);
              return cuModuleLoadData(&module, cubin.data()) || cuModuleGetFunction(&idle, module, "idle") ||
                     cuLaunchKernel(idle, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr) || cuCtxSynchronize();
            }
        """
        write("jit.cpp", source)
        libraries = [
            WHEELS / "lib/libnvrtc.so.13",
            WHEELS / "lib/libnvJitLink.so.13",
            BUILD / "lib/warpsight/libcuda.so.1",
        ]
        subprocess.run(
            ["g++", "-std=c++17", "jit.cpp", f"-I{WHEELS}/include", *libraries, f"-Wl,-rpath,{WHEELS}/lib"], check=True
        )
        self.assertEqual(len(self.simulate("./a.out")["kernels"]), 1)


if __name__ == "__main__":
    main()
