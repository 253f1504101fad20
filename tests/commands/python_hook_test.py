"""Python's start-up hook, with made-up frameworks. tests/frameworks has the real ones."""

import sys
from pathlib import Path

from python_rig import PythonTest, write
from rig import BUILD, main

HOOK = BUILD / "lib/warpsight/python"
LAUNCH = """
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
module, kernel, context = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
PTX = ".version 8.0\\n.target sm_90\\n.address_size 64\\n.visible .entry idle() { ret; }"

def launch(image):
    if cuda.cuModuleLoadData(ctypes.byref(module), image) == 0:
        cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"idle")
        cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, None, None)
        cuda.cuCtxSynchronize()
"""
# An ELF file whose only section is the null one.
EMPTY_CUBIN = """
import struct
cubin = b"\\x7fELF\\2\\1\\1".ljust(16, b"\\0") + struct.pack("<HHIQQQIHHHHHH", 2, 190, 1, 0, 0, 64, 0, 64, 0, 0, 64, 1, 0)
cubin += bytes(64)
"""


class StartUp(PythonTest):
    def test_the_sitecustomize_that_ours_hides_still_runs_once(self):
        write("own/sitecustomize.py", "print('customized'); mine = 7")
        done = self.python("import sitecustomize; print(sitecustomize.mine)", PYTHONPATH=str(Path("own").resolve()))
        self.assertEqual(done.stdout.split()[:2], ["customized", "7"])

    def test_its_errors_are_still_shown(self):
        write("own/sitecustomize.py", "import nowhere")
        self.assertIn("No module named 'nowhere'", self.python("", PYTHONPATH="own").stderr)

    def test_a_program_with_no_framework_loads_only_the_table(self):
        listing = "import sys; print(*sys.modules)"
        hooked = set(self.python(listing).stdout.splitlines()[0].split())
        plain = set(self.python(listing, interpreter=["-E"]).stdout.splitlines()[0].split())
        ours = {"warpsight_hook", "warpsight_hook.hooks", "warpsight_hook.imports"}
        self.assertEqual(hooked - plain - {"sitecustomize"}, ours)

    def test_it_writes_no_bytecode_beside_itself(self):
        self.python("import warpsight_hook.host", PYTHONDONTWRITEBYTECODE="")
        self.assertEqual(list(HOOK.rglob("*.pyc")), [])

    def test_a_script_that_replaces_the_search_path_keeps_both_it_and_the_hook(self):
        write("own/mine.py", "")
        write("program.py", "import mine, sys; print('warpsight_hook' in sys.modules)")
        done = self.warpsight("run", "--no-log", "sh", "-c", f"PYTHONPATH=own {sys.executable} program.py")
        self.assertEqual(done.stdout.split()[0], "True")

    def test_a_python_that_skips_the_hook_is_reported(self):
        self.python(LAUNCH)
        self.assertEqual(self.messages("warning"), [])
        self.python(f"import os, sys; os.execv(sys.executable, [sys.executable, '-I', '-c', {LAUNCH!r}])")
        self.assertRegex(self.messages("warning")[0], "without Warpsight's hook.* -I")

    def test_a_script_that_never_reaches_the_gpu_hears_of_builds_for_the_cpu(self):
        self.python("")
        self.assertRegex(self.messages("warning")[0], "no CUDA call.*for the CPU alone")


class Hooks(PythonTest):
    def fake_numba(self, version="0.68.1"):
        write("numba/__init__.py", f"import os; __version__ = {version!r}; cache = os.environ['NUMBA_CACHE_DIR']")
        write("numba/cuda/__init__.py", "")
        write("numba/cuda/dispatcher.py", "")

    def test_a_framework_gets_our_cache_in_place_of_the_users_in_every_process(self):
        self.fake_numba()
        program = """
            import multiprocessing

            def show():
                import numba
                print(numba.cache, type(numba.__loader__).__name__, flush=True)

            if __name__ == "__main__":
                worker = multiprocessing.get_context("spawn").Process(target=show)
                worker.start()
                worker.join()
                show()
        """
        lines = self.python(program, NUMBA_CACHE_DIR="/the/users").stdout.splitlines()
        self.assertEqual(lines[:2], [f"{Path('home/.cache/warpsight/numba').resolve()} SourceFileLoader"] * 2)

    def test_a_hook_that_fails_is_named_with_the_version_and_the_program_goes_on(self):
        self.fake_numba("9.9")
        done = self.python("import numba.cuda.dispatcher; print('on')")
        self.assertEqual(done.stdout.split()[0], "on")
        self.assertRegex(self.messages("warning")[0], r"hook numba_kernels failed on numba 9\.9.*ImportError.*Install")

    def test_a_version_that_is_too_old_is_reported(self):
        self.fake_numba("0.42.0")
        self.python("import numba")
        self.assertRegex(self.messages("warning")[0], r"numba 0\.42\.0 is older.*Install")

    def test_a_module_of_the_users_that_has_a_frameworks_name_is_left_alone(self):
        write("warp.py", "size = 32")
        self.python(LAUNCH + "import warp; assert warp.size == 32")
        self.assertEqual(self.messages("warning"), [])

    def test_the_hosts_clock_is_mentioned_only_if_the_script_reads_it(self):
        self.fake_numba()
        start = f"import numba.cuda, logging, time\nfrom time import perf_counter as now\n{LAUNCH}"
        self.python(
            start + "for _ in range(2): logging.warning('this reads clocks'); time.sleep(0); launch(PTX.encode())"
        )
        self.assertEqual((len(self.launches()), self.messages("note")), (2, []))
        self.python(start + "before = now(); launch(PTX.encode()); print(now() - before)")
        self.assertRegex(self.messages("note")[0], rf"^program\.py:{start.count(chr(10)) + 1} reads the host's clock")


class Cubins(PythonTest):
    def test_one_that_carries_ptx_runs_in_a_later_run(self):
        self.python(
            LAUNCH + EMPTY_CUBIN + "from warpsight_hook import cubins\n"
            "open('kept.cubin', 'wb').write(cubins.carrying(cubin, PTX))"
        )
        self.python(LAUNCH + "launch(open('kept.cubin', 'rb').read())")
        self.assertEqual(len(self.launches("idle")), 1)

    def test_one_without_gets_advice_that_needs_no_nvcc(self):
        self.python(LAUNCH + EMPTY_CUBIN + "launch(cubin)")
        (advice,) = self.messages("warning")
        self.assertRegex(advice, "no PTX.*cache")
        self.assertNotIn("-gencode", advice)


class Notices(PythonTest):
    def test_a_text_is_told_once_whichever_processes_say_it(self):
        done = self.python("""
            import os, subprocess, sys
            say = "from warpsight_hook import host; host.note('größe'); host.warn('careful')"
            exec(say)
            for _ in range(2):
                subprocess.run([sys.executable, "-c", say], env={**os.environ, "PYTHONPATH": ":".join(sys.path)})
        """)
        self.assertEqual(self.messages("note"), ["größe"])
        self.assertEqual(self.messages("warning").count("careful"), 1)
        self.assertEqual(done.stderr.count("warning: careful"), 1)
        self.assertTrue(self.stats("a.h5")["host"]["repeatable"])

    def test_a_failure_ends_the_run_though_the_program_catches_everything(self):
        program = """
            from warpsight_hook import host
            print("before")
            try:
                host.fail("no good")
            except BaseException:
                print("after")
        """
        done = self.python(program, status=2)
        self.assertIn("no good", done.stderr)
        self.assertEqual(done.stdout.split(), ["before"])


if __name__ == "__main__":
    main()
