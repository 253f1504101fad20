"""How a program was built decides what runs: the architectures in its fat binary, and the assembler's options."""

from pathlib import Path

from rig import CommandTest, built, main


def codes(*names):
    """nvcc's flags for each of `names`, such as sm_90 for a cubin and compute_80 for PTX."""
    return [f"-gencode=arch=compute_{name.partition('_')[2]},code={name}" for name in names]


class Architectures(CommandTest):
    def run_with(self, *names, gpu="h100", arguments=(), status=0):
        program = built("architecture.cu", *codes(*names))
        return self.warpsight("run", "--gpu", gpu, "-o", "a.h5", program, *arguments, status=status)

    def test_ptx_of_the_cubin_runs_without_remark(self):
        done = self.run_with("sm_80", "compute_80", "sm_90", "compute_90", "compute_120", gpu="rtx3070")
        self.assertEqual(done.stdout, "86 80\n")
        self.assertNotIn("warning", done.stderr)

    def test_old_ptx_alone_is_what_a_card_would_compile(self):
        self.assertEqual(self.run_with("sm_75", "compute_75").stdout, "90 75\n")

    def test_without_ptx_of_the_cubin_the_host_is_told_of_the_nearest(self):
        done = self.run_with("compute_75", "compute_80", "sm_90", "compute_120")
        self.assertEqual(done.stdout, "80 80\n")
        self.assertIn("-gencode arch=compute_90,code=compute_90", done.stderr)

    def test_only_newer_ptx_as_in_a_framework(self):
        self.assertEqual(self.run_with("sm_80", "sm_90", "compute_120").stdout, "120 120\n")

    def test_a_library_that_comes_too_late_to_agree_stops_the_run(self):
        library = built("architecture.cu", *codes("sm_90", "compute_120"), "-shared", "-Xcompiler=-fPIC")
        done = self.run_with("sm_90", "compute_90", arguments=[library], status=2)
        self.assertNotIn("120", done.stdout)
        self.assertIn("Rebuild with `-gencode arch=compute_90,code=compute_90`", done.stderr)

    def test_a_cubin_with_special_features_needs_its_own_ptx(self):
        self.assertIn("code=compute_90a", self.run_with("sm_90a", "compute_90", status=2).stderr)

    def test_instruction_that_the_card_lacks_is_named(self):
        Path("a.ptx").write_text(
            ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() { wgmma.fence.sync.aligned; ret; }\n"
        )
        Path("a.toml").write_text('ptx = "a.ptx"\n[[launch]]\ngrid = 1\nblock = 128\n')
        self.assertIn("wgmma", self.warpsight("run", "--gpu", "v100", "-o", "a.h5", "a.toml").stderr)
        self.assertIn("wgmma", self.warpsight("stats", "a.h5").stdout)
        self.assertNotIn("wgmma", self.warpsight("run", "--no-log", "a.toml").stderr)


class AssemblerOptions(CommandTest):
    def run_with(self, *flags):
        """What the program printed, and its first kernel's counters."""
        self.done = self.warpsight("run", "-o", "a.h5", built("crowded.cu", *flags))
        registers, local_bytes, square = self.done.stdout.split()
        return int(registers), int(local_bytes), float.fromhex(square), self.stats("a.h5")["kernels"][0]["metrics"]

    def test_none(self):
        registers, local_bytes, square, counters = self.run_with("-arch=sm_90")
        self.assertGreater(registers, 64)
        self.assertEqual((local_bytes, square), (0, 2**-11 + 2**-24))
        self.assertEqual(counters["l1.hit_rate"], 0.5)

    def test_register_limit_spills_with_a_cubin_or_without(self):
        for architecture in ("-arch=sm_90", "-arch=compute_90"):
            registers, local_bytes, _, counters = self.run_with(architecture, "-maxrregcount=32")
            self.assertEqual(registers, 32)
            self.assertGreaterEqual(local_bytes, 4 * (64 - 32))
            self.assertGreater(counters["l1.local_store_sectors"], 0)

    def test_loads_bypass_l1(self):
        self.assertFalse(self.run_with("-arch=sm_90", "-Xptxas=-dlcm=cg")[3].get("l1.hit_rate"))

    def test_products_are_not_fused(self):
        for flag in ("-fmad=false", "-Xptxas=-O0"):
            self.assertEqual(self.run_with("-arch=sm_90", flag)[2], 2**-11)

    def test_one_that_is_not_imitated_is_named(self):
        self.run_with("-arch=sm_90", "-Xptxas=--register-usage-level=9")
        self.assertIn("register-usage-level", self.done.stderr)


main()
