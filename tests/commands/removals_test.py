"""Takes each barrier, wait and proxy fence out of our own kernels in turn. The checks must report each that matters.

The instruction is blanked in the program's PTX, so nothing is compiled again. Whether a removal matters is not the
checks' to say: all do but those listed here with their reasons. Triton's kernels have many spare barriers, so there a
removal matters if it changes the result. SEED=N tries others of those.
"""

import os
import random
import re
from pathlib import Path

from rig import SOURCE, CommandTest, built, main

ORDERING = re.compile(
    rb"(?:\bbar(?:rier)?(?:\.cta|\.warp)?\.sync|barrier\.cluster\.wait|cp\.async(?:\.bulk)?\.wait_(?:group|all)"
    rb"|wgmma\.wait_group|fence\.proxy\.async|mbarrier\.try_wait)[^;]*;"
)


def without(text, found):
    """The same bytes with one instruction less. A wait on an mbarrier becomes one that always passes."""
    passes = re.match(rb"mbarrier\S+\s+(\S+),", found[0])
    left = b"setp.eq.u32 %s, 0, 0;" % passes[1] if passes else b""
    return text[: found.start()] + left.ljust(len(found[0])) + text[found.end() :]


def source_line(text, found):
    """By the last `.loc` before it; for an inlined function, the line that calls it."""
    pattern = rb"\.loc\s+\d+ (\d+) \d+(?:, function_name \S+, inlined_at \d+ (\d+))?"
    place = re.findall(pattern, text[: found.start()])[-1]
    return int(place[1] or place[0])


class Removals(CommandTest):
    def check(self, *words):
        return self.warpsight("run", "--no-log", "--quiet", "--functional", "--check", "races,async", "--max-instructions",
                              3_000_000, *words, status=None)  # fmt: skip

    def remove_each(self, original, mutant, *words, spare=()):
        """`spare` holds the lines of source whose instructions order nothing."""
        text = original.read_bytes()
        mutant.write_bytes(text)
        mutant.chmod(0o755)
        self.assertEqual(self.check(*words).returncode, 0)
        module = max(re.finditer(rb"\.version[^\0]*", text), key=lambda found: len(found[0]))
        removals = list(ORDERING.finditer(text, *module.span()))
        self.assertTrue(removals)
        # Unrolled copies of one line stand in for each other, so they go together.
        by_line = {}
        for found in removals:
            by_line.setdefault((source_line(text, found), found[0].split()[0].decode()), []).append(found)
        for (line, instruction), copies in by_line.items():
            changed = text
            for found in copies:
                changed = without(changed, found)
            mutant.write_bytes(changed)
            with self.subTest(line=line, instruction=instruction):
                self.assertEqual(bool(re.search(r"\[(races|async)\]", self.check(*words).stderr)), line not in spare)

    def in_program(self, path, *arguments, flags=("-arch=compute_90",), spare=()):
        program = built(SOURCE / path, *flags, "-lineinfo", "-cudart", "shared", "--no-compress")
        self.remove_each(program, Path("mutant"), "./mutant", *arguments, spare=spare)

    def test_workloads_and_kernels(self):
        for name in "workloads/reduction", "workloads/sgemm_tiled", "kernels/prefix_sum", "kernels/radix_pass":
            with self.subTest(name):
                self.in_program(f"tests/validation/{name}.cu", "small")

    def test_a_barrier_that_orders_nothing_may_go(self):
        """After the transform's last stage, each thread reads only what it wrote itself."""
        path = "tests/validation/kernels/fft.cu"
        last = (SOURCE / path).read_text().splitlines().index("  __syncthreads();") + 1
        self.in_program(path, "small", spare=[last])

    def test_a_product_with_multicast_and_mbarriers(self):
        self.in_program(
            "tests/programs/cuda/pipelined_gemm.cu", flags=("-gencode", "arch=compute_90a,code=compute_90a", "-lcuda")
        )

    def test_samples(self):
        for name in "histogram", "transpose", "pipeline":
            with self.subTest(name):
                # Stores of one value are no fault, so the data must differ.
                launch = (SOURCE / "samples" / name / "after.toml").read_text().replace("fill = 1", 'fill = "random"')
                Path("run.toml").write_text(launch.replace("grid = [4, 4]", "grid = [1]"))
                self.remove_each(SOURCE / "samples" / name / f"{name}.ptx", Path(f"{name}.ptx"), "run.toml")

    def test_tuned_kernels(self):
        choice = random.Random(os.environ.get("SEED", "1"))
        mattered = 0
        for name in "tuned/matmul_one_stage", "held_out/product_64x64", "held_out/windowed_attention":
            launch = SOURCE / "tests/validation" / f"{name}.toml"
            one_block = re.sub(r"grid = \[.*\]", "grid = [1]", launch.read_text())
            Path("run.toml").write_text(one_block.replace("\nout = { ", '\nout = { save = "out.npy", '))
            ptx, text = Path(launch.with_suffix(".ptx").name), launch.with_suffix(".ptx").read_bytes()
            ptx.write_bytes(text)
            self.assertEqual(self.check("run.toml").returncode, 0)
            right = Path("out.npy").read_bytes()
            removals = list(ORDERING.finditer(text))
            for found in choice.sample(removals, min(len(removals), 12)):
                ptx.write_bytes(without(text, found))
                said = self.check("run.toml").stderr
                if Path("out.npy").read_bytes() != right:
                    mattered += 1
                    self.assertRegex(said, r"\[(races|async)\]", f"{name}: {found}")
        self.assertGreater(mattered, 0)


main()
