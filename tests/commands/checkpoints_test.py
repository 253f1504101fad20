"""A run that is stopped anywhere and resumed gives the log of an unbroken one. SEED=N tries other stopping points."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
from long_runs import SAMPLES, SMALL_GPU, LongRunTest, settings
from rig import SOURCE, WARPSIGHT, built, main


class CheckpointTest(LongRunTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(f"{os.environ.get('SEED', '1')} {self.id()}")

    def counts(self, log):
        """All but what depends on the host: every table of `stats`, each sample, address map and span."""
        found = {}
        for by in "line", "buffer", "range":
            found |= self.stats(log, "--by", by)
        found["host"] = {key: found["host"][key] for key in ("messages", "repeatable")}
        with h5py.File(log) as file:
            for name in ["samples/end_cycle", "blocks", *(f"metrics/{name}" for name in file["metrics"])]:
                found[name] = file[name][:].tobytes()
            stored = file["store/bytes"][:].tobytes()
            events = [json.loads(line) for line in file["events"][:].tobytes().splitlines()]
            for kind in "addresses", "pipeline":  # Where one batch ends and the next begins depends on the host.
                batches = [event for event in events if event["event"] == kind and event.get("level", 0) == 0]
                found[kind] = b"".join(stored[batch["offset"]:batch["offset"] + batch["size"]] for batch in batches)
        return found

    def assert_same_logs(self, log, other):
        first, second = self.counts(log), self.counts(other)
        self.assertEqual([key for key in first if first[key] != second[key]], [])

    def assert_resumes(self, *words, stops=4):
        """Stops a run at random cycles, each time going on from the last checkpoint, with any number of threads."""
        whole = self.run_small("-o", "whole.h5", *words)
        cycles = self.stats("whole.h5")["cycles"]
        first, *later = sorted(self.random.sample(range(cycles // 8, cycles * 7 // 8), stops))
        self.run_small("-o", "a.h5", "--checkpoint-every", self.random.randrange(1, 4000), "--max-cycles", first, *words)
        reached = set()
        for stop in later:
            self.warpsight("run", "--resume", "a.h5", "--max-cycles", stop, "--threads", self.random.choice([1, 2]))
            reached.add(int(Path("a.h5.checkpoint/cycle").read_text()))
        self.assertGreater(max(reached), 0, "it must not simply begin again")
        resumed = self.warpsight("run", "--resume", "a.h5", "--threads", 1)
        self.assertIn(f"resuming at cycle {max(reached):,}", resumed.stderr)
        self.assert_same_logs("whole.h5", "a.h5")
        self.assertFalse(Path("a.h5.checkpoint").exists())
        return whole.stdout, resumed.stdout

    def assert_refused(self, cause, *words):
        before = {path: path.read_bytes() for path in [Path("a.h5"), *Path("a.h5.checkpoint").glob("*")]}
        self.assertIn(cause, self.warpsight("run", "--resume", "a.h5", *words, status=2).stderr)
        self.assertEqual({path: path.read_bytes() for path in before}, before)


class Programs(CheckpointTest):
    def test_a_program_sees_what_it_saw_and_the_log_is_that_of_an_unbroken_run(self):
        whole, resumed = self.assert_resumes(built("long_run.cu"), 3, stops=8)
        self.assertEqual(resumed, whole)

    def test_managed_memory_is_where_it_was(self):
        settings = ["managed.block_bytes=64KiB", "managed.capacity=128KiB", "managed.eviction=least_used",
                    "managed.first_ns=0", "managed.setup_ns=0", "managed.unmap_ns=0", "tlb.l2_entries=2"]
        whole, resumed = self.assert_resumes(*(f"--set={setting}" for setting in settings), built("paging.cu"))
        self.assertEqual(resumed, whole)

    def test_built_in_policies_keep_their_state(self):
        for chosen in (
            ["sm.scheduler=two_level", "l2.replacement=fifo", "l2.prefetcher=next_line", "launch.placement=round_robin"],
            ["sm.scheduler=warp_limiting", "l2.replacement=srrip", "l1.bypass=dead_pc", "l2.bypass=dead_pc"],
            ["sm.scheduler=lrr", "l1.prefetcher=next_line", "l1.indexing=modulo", "dram.scheduler=fcfs"],
        ):
            with self.subTest(chosen):
                self.assert_resumes(*settings(*chosen), built("long_run.cu"), 2, stops=3)

    def test_the_sample_plugins_keep_their_state(self):
        plugins = [word for path in sorted(SAMPLES.glob("*.cpp")) for word in ("--plugin", path)]
        chosen = settings("sm.scheduler=cache_conscious", "launch.placement=partition", "l2.replacement=signature")
        self.assert_resumes(*plugins, *chosen, built("long_run.cu"), 2, stops=3)

    def test_untimed_launches_resume_too(self):
        whole, resumed = self.assert_resumes("--kernels", "stream_through,parent,nothing", built("long_run.cu"), 3)
        self.assertEqual(resumed, whole)

    def test_an_estimate_goes_on_with_the_samples_that_it_had(self):
        self.assert_resumes("--estimate", built("long_run.cu"), 8)
        self.assertIn("estimated", [kernel["timing"] for kernel in self.stats("a.h5")["kernels"]])

    def test_a_program_that_does_otherwise_is_refused_and_the_log_is_unharmed(self):
        program = built("long_run.cu")
        self.run_small("-o", "a.h5", "--checkpoint-every", "1h", "--max-kernels", 42, program, 3)
        for change, cause in {
            "grid": "stream_through with other sizes or arguments",
            "argument": "stream_through with other sizes or arguments",
            "kernel": "where it had come to",
            "data": "copies other data",
            "pinned": "has put other data in pinned",
            "end": "makes other calls",
        }.items():
            with self.subTest(change):
                self.assert_refused(cause, program, 3, change)
        self.assert_refused("the GPU is not as it was", "--set", "l1.latency=40")
        self.assert_refused("--cold-caches is not as it was", "--cold-caches")
        self.warpsight("run", "--resume", "a.h5")
        self.assertEqual(self.stats("a.h5")["status"], "finished")

    def test_a_signal_leaves_a_checkpoint_and_a_kill_the_one_before(self):
        program = built("long_run.cu")
        self.run_small("-o", "whole.h5", program, 3)
        self.run_small("-o", "a.h5", "--checkpoint-every", "1h", program, 3, status=3, SIGNAL=f"{signal.SIGTERM:d} 0")
        self.assertEqual(self.stats("a.h5")["status"], "interrupted")
        self.warpsight("run", "--resume", "a.h5", "--checkpoint-every", 1, status=-9, SIGNAL="9 1")
        self.assertGreater(int(Path("a.h5.checkpoint/cycle").read_text()), 0)
        self.warpsight("repair", "a.h5")
        self.warpsight("run", "--resume", "a.h5")
        self.assert_same_logs("whole.h5", "a.h5")


class Files(CheckpointTest):
    def test_a_launch_file_saves_the_same_arrays(self):
        self.assert_resumes("--detail", "0:", self.sums())
        np.testing.assert_array_equal(np.load("x.npy"), 1 + 12 * np.arange(4096))

    def test_a_launch_file_that_has_changed_is_refused(self):
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 6, self.sums())
        self.sums(fill=2)
        self.assert_refused("its input is not as it was")
        self.sums(repeat=5)
        self.assert_refused("where it had come to a launch")
        self.assertFalse(Path("x.npy").exists())

    def test_a_trace_resumes(self):
        shutil.copy(SOURCE / "tests/fuzz/seeds/trace/version4.traceg", "kernel-1.traceg")
        Path("kernelslist.g").write_text("MemcpyHtoD,0x00007f0000000000,4096\nkernel-1.traceg\n" * 8)
        self.assert_resumes("kernelslist.g")

    def test_a_log_that_has_run_into_its_budget_goes_on_alike(self):
        self.assert_resumes("--log-budget", "100KiB", "--sample-interval", 16, self.sums(repeat=300), stops=2)

    def test_gpgpusims_report_has_every_kernel_once(self):
        whole, resumed = self.assert_resumes("--report", "gpgpusim", self.sums(), stops=2)
        self.assertEqual(*([line for line in out.splitlines() if line.startswith("gpu_")] for out in (whole, resumed)))

    def test_a_full_disk_costs_only_the_checkpoints_that_do_not_fit(self):
        self.sums()
        with open("sums.toml", "a") as launches:
            launches.write('[buffers.large]\ntype = "u32"\ncount = 4000000\nfill = "random"\n')
        self.run_small("-o", "whole.h5", "sums.toml")
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 3, "sums.toml")
        last = Path("a.h5.checkpoint/state").read_bytes()
        done = subprocess.run(
            [WARPSIGHT, "run", "--resume", "a.h5", "--max-kernels", "8"],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8 << 20, 8 << 20)),
            capture_output=True,
            text=True,
            check=True,
        )
        self.assertEqual(done.stderr.count("the last checkpoint stays"), 1)
        self.assertEqual(Path("a.h5.checkpoint/state").read_bytes(), last)
        Path("a.h5.checkpoint/state.part").write_bytes(last[:1000])  # As `kill -9` leaves it.
        with open("a.h5.checkpoint/journal", "ab") as journal:
            journal.write(b"half an entry")
        self.warpsight("run", "--resume", "a.h5")
        self.assert_same_logs("whole.h5", "a.h5")
        self.assertFalse(Path("a.h5.checkpoint").exists())

    def test_a_damaged_checkpoint_is_refused(self):
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 3, self.sums())
        state = Path("a.h5.checkpoint/state")
        whole = state.read_bytes()
        for damaged, cause in (
            (whole[:-50], "damaged"),
            (whole[:100] + bytes(8) + whole[108:], "damaged"),
            (whole.replace(b"checkpoint 1", b"checkpoint 9", 1), "format version 9"),
        ):
            state.write_bytes(damaged)
            self.assert_refused(cause)

    def test_the_command_of_a_copied_checkpoint_is_shown_and_not_run(self):
        self.run_small("-o", "b.h5", "--checkpoint-every", 1, "--max-kernels", 3, self.sums())
        shutil.copy("b.h5", "a.h5")
        shutil.copytree("b.h5.checkpoint", "a.h5.checkpoint")
        self.assert_refused("type: warpsight run --resume a.h5 --threads 1")
        self.warpsight("run", "--resume", "a.h5", *SMALL_GPU, "sums.toml")
        self.assertEqual(len(self.stats("a.h5")["kernels"]), 12)

    def test_it_resumes_from_any_folder(self):
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 3, self.sums())
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
        self.warpsight("run", "--resume", "../a.h5")
        self.assertEqual(len(self.stats("../a.h5")["kernels"]), 12)

    def test_only_an_unfinished_run_with_checkpoints_resumes(self):
        self.run_small("-o", "a.h5", "--checkpoint-every", 1, "--max-kernels", 3, self.sums())
        self.run_small("-o", "a.h5", "--max-kernels", 3, "sums.toml")
        self.assert_refused("it has no checkpoint")
        self.run_small("-o", "a.h5", "sums.toml")
        self.assertIn("nothing to resume", self.warpsight("run", "--resume", "a.h5").stderr)

    def test_a_plugin_that_cannot_be_saved_is_refused_by_name(self):
        plugin = SOURCE / "tests/compatibility/v1/youngest.cpp"
        options = ["--plugin", plugin, "--set", "sm.scheduler=youngest", "--checkpoint-every", "1h", "-o", "a.h5"]
        self.assertIn('"youngest" of youngest.cpp cannot be saved', self.run_small(*options, self.sums(), status=2).stderr)
        self.assertFalse(Path("a.h5").exists())

    def test_an_interval_is_cycles_or_a_time(self):
        for text in "0", "10m", "-5s", "soon":
            self.assertIn("such as 90s", self.run_small("--checkpoint-every", text, self.sums(), status=2).stderr)
        for text in "1e6", "2,000", "1.5 h", "90S":
            self.run_small("-o", "a.h5", "--checkpoint-every", text, self.sums(repeat=1))


if __name__ == "__main__":
    main()
