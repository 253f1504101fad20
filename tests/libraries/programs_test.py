"""How programs reach the stand-ins, and what the user is told of them."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from rig import BUILD, CommandTest, built, main

TESTS = BUILD / "tests/bin/libraries_tests"
PROPERTY = 'extern "C" int cublasGetProperty(int, int*);\n'


def compile_cxx(text, output, *flags):
    command = [os.environ.get("CXX", "c++"), "-xc++", "-", "-xnone", "-o", output, *flags]
    subprocess.run(command, input=text, text=True, check=True)


class LibrariesTest(CommandTest):
    def run_python(self, script):
        return self.warpsight(
            "run", "--functional", "--no-log", sys.executable, "-c", f"from ctypes import *\n{script}"
        )


class Loading(LibrariesTest):
    """The library in vendor/ plays NVIDIA's. Its minor version is 1, and the stand-in's 99."""

    def vendor(self, major):
        Path("vendor").mkdir(exist_ok=True)
        soname = f"libcublas.so.{major}"
        Path("versions").write_text(f"{soname} {{ global: *; }};")
        text = PROPERTY + f"int cublasGetProperty(int part, int* value) {{ *value = part ? 1 : {major}; return 0; }}"
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{soname},--version-script=versions"]
        compile_cxx(text, f"vendor/{soname}", *flags)
        return f"vendor/{soname}"

    def test_a_linked_program_gets_the_version_that_it_asks_for_despite_its_own_search_path(self):
        text = """#include <cstdio>
            int main() { int major, minor; cublasGetProperty(0, &major); cublasGetProperty(1, &minor);
                         printf("%d.%d", major, minor); }"""
        for major, tags in ((12, "--disable-new-dtags"), (13, "--disable-new-dtags"), (13, "--enable-new-dtags")):
            compile_cxx(PROPERTY + text, "program", self.vendor(major), f"-Wl,{tags},-rpath,$ORIGIN/vendor")
            self.assertEqual(subprocess.check_output("./program", text=True), f"{major}.1")
            self.assertEqual(self.warpsight("run", "--no-log", "./program").stdout, f"{major}.99")

    def test_they_also_win_from_a_folder_with_a_blank_in_its_name(self):
        shutil.copytree(BUILD / "lib/warpsight", "a b/lib/warpsight", symlinks=True)
        Path("a b/bin").mkdir()
        moved = shutil.copy(BUILD / "bin/warpsight", "a b/bin")
        text = PROPERTY + "int main() { int minor; cublasGetProperty(1, &minor); return minor; }"
        compile_cxx(text, "program", self.vendor(12), "-Wl,--disable-new-dtags,-rpath,$ORIGIN/vendor")
        done = subprocess.run([moved, "run", "--no-log", "./program"], capture_output=True, check=False)
        self.assertEqual(done.returncode, 99, done.stderr)

    def test_outside_a_run_each_soname_finds_its_code_and_leaves_the_driver_to_the_system(self):
        done = subprocess.run(
            ["ldd", BUILD / "lib/warpsight/libcublasLt.so.13"], capture_output=True, text=True, check=True
        )
        self.assertRegex(done.stdout, "libwarpsight_stand_ins.so => /")
        self.assertNotIn("warpsight/libcuda.so.1", done.stdout)

    def test_they_need_no_name_that_a_real_driver_lacks(self):
        listed = subprocess.check_output(["nm", "-Du", BUILD / "lib/warpsight/libwarpsight_stand_ins.so"], text=True)
        needed = re.findall(r" U (\w+)$", listed, re.MULTILINE)  # The C library's names end in a version.
        self.assertIn("cuInit", needed)
        self.assertEqual([name for name in needed if not name.startswith(("cu", "dl"))], [])

    def test_dlopen_gives_the_stand_in_by_name_or_by_path(self):
        shutil.copy(self.vendor(12), "vendor/libcublas.so.12.9.1.4")
        self.vendor(13)
        names = ["libcublas.so.12", "./vendor/libcublas.so.12.9.1.4", "./vendor/libcublas.so.13", "libcublas.so"]
        done = self.run_python(f"""
for name in {names}:
    version = c_int()
    CDLL(name).cublasGetVersion_v2(None, byref(version))
    print(version.value)
print("vendor" in open("/proc/self/maps").read())""")
        self.assertEqual(done.stdout.split(), ["129900", "129900", "139900", "139900", "False"])

    def test_dlopen_of_anything_else_still_searches_the_callers_own_path(self):
        shutil.move(self.vendor(11), "vendor/libother.so")
        text = '#include <dlfcn.h>\nextern "C" int finds() { return dlopen("libother.so", RTLD_NOW) != nullptr; }'
        compile_cxx(text, "caller.so", "-shared", "-fPIC", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/vendor")
        self.assertEqual(self.run_python("print(CDLL('./caller.so').finds())").stdout, "1\n")


class Answers(LibrariesTest):
    def test_kernels_are_marked_and_the_log_has_one_note(self):
        statistics = self.simulate(TESTS, "--gtest_filter=Blas.Ger*:Blas.Geam*")
        self.assertGreater(len(statistics["kernels"]), 1)
        for kernel in statistics["kernels"]:
            self.assertRegex(kernel["name"], "^stand_in::")
        self.assertEqual(self.warpsight("stats", "a.h5").stdout.count("their time is not that of NVIDIA's"), 1)

    def test_any_other_function_is_refused_once_by_name(self):
        calls = {"cublasZtrsm_v2_64": "libcublas.so.13", "cudnnBackendExecute": "libcudnn.so.9"}
        calls["nvmlDeviceGetPowerUsage"] = "libnvidia-ml.so.1"
        done = self.run_python(f"for name, library in 2 * list({calls}.items()): print(CDLL(library)[name]())")
        self.assertEqual(done.stdout.split(), 2 * ["15", "3000", "3"])
        for name in calls:
            self.assertEqual(done.stderr.count(f"does not support {name};"), 1, done.stderr)
        self.assertNotIn("their time", done.stderr)

    def test_a_program_may_still_fork_after_it_has_counted_the_gpus(self):
        done = self.run_python("""
import os
nvml, count, device, name = CDLL("libnvidia-ml.so.1"), c_uint(), c_void_p(), create_string_buffer(96)
print(nvml.nvmlDeviceGetCount_v2(byref(count)), nvml.nvmlInit_v2(), nvml.nvmlDeviceGetCount_v2(byref(count)), count.value)
print(nvml.nvmlDeviceGetHandleByIndex_v2(1, byref(device)), nvml.nvmlDeviceGetHandleByIndex_v2(0, byref(device)), flush=True)
if os.fork() == 0:
    print(nvml.nvmlDeviceGetName(device, name, 4), nvml.nvmlDeviceGetName(device, name, 96), name.value.decode())
else:
    os.wait()""")
        self.assertEqual(done.stdout.splitlines(), ["1 0 0 1", "2 0", "7 0 NVIDIA H100 80GB HBM3"])

    def test_a_handle_of_cudnn_keeps_its_stream(self):
        done = self.run_python("""
cudnn, handle, stream = CDLL("libcudnn.so.9"), c_void_p(), c_void_p()
print(cudnn.cudnnCreate(byref(handle)), cudnn.cudnnSetStream(handle, c_void_p(2)))
print(cudnn.cudnnGetStream(handle, byref(stream)), stream.value, cudnn.cudnnDestroy(handle), cudnn.cudnnGetVersion())""")
        self.assertEqual(done.stdout.split(), ["0", "0", "0", "2", "0", "99900"])


class Assembling(LibrariesTest):
    @unittest.skipUnless(shutil.which("ptxas"), "there is no ptxas")
    def test_nvidias_assembler_takes_each_kind_of_kernel_without_serializing_it(self):
        tests = "--gtest_filter=*.WideTiles*:*.Fp8*:*Gelu*:*Tf32*:*.Dot*:*Norm*:*Extremes*:*.Hgemm*"
        for gpu in ("h100", "rtx2060"):
            Path(gpu).mkdir()
            self.warpsight("run", "--gpu", gpu, "--functional", "--no-log", TESTS, tests, KEEP_PTX_IN=gpu)
        texts = sorted(Path().glob("*/*.ptx"))
        for instruction in ("wgmma.mma_async", "stmatrix", "mma.sync", "cp.async.cg", "fma.rn"):
            self.assertTrue(any(instruction in path.read_text() for path in texts), instruction)
        for path in texts:
            target = re.search(r"\.target (\w+)", path.read_text())[1]
            done = subprocess.run(["ptxas", f"-arch={target}", path], capture_output=True, text=True, check=False)
            self.assertEqual((done.returncode, done.stdout + done.stderr), (0, ""), path)


class Headers(LibrariesTest):
    def test_a_program_built_with_nvcc_gets_the_right_results(self):
        program = built(Path(__file__).resolve().with_name("linked.cu"), "-arch=sm_90")
        self.assertEqual(self.warpsight("run", "--no-log", "--strict", program).stdout, "PASS\n")


if __name__ == "__main__":
    main()
