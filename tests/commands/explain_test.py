"""Waits are charged to their causes, what-ifs change only the timing, and `explain` measures them."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from rig import FILES, SOURCE, WARPSIGHT, CommandTest, built, main


def line_of(mark):
    lines = (FILES / "causes.cu").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// {mark}"))


class Causes(CommandTest):
    def run_kernel(self, *words, options=(), log="a.h5"):
        return self.simulate(*options, built("causes.cu"), *words, log=log)

    def explain(self, *options, log="a.h5"):
        return json.loads(self.warpsight("explain", log, "--yes", "--json", *options).stdout)

    def states_by_line(self, state, log="a.h5"):
        lines = self.stats(log, "--by", "line")["lines"]
        return {row["line"]: row["metrics"].get("sm.warp_states", {}).get(state, 0) for row in lines}


class Charging(Causes):
    def test_a_barrier_counts_for_the_line_that_the_last_warp_runs(self):
        total = self.run_kernel("alone")["totals"]["sm.warp_states"]["barrier"]
        waits = self.states_by_line("barrier")
        self.assertEqual(sum(waits.values()), total)
        self.assertGreater(waits[line_of("alone")], 0.9 * total)
        self.assertLess(waits[line_of("barrier")], 0.02 * total)

    def test_a_drain_counts_for_its_store(self):
        total = self.run_kernel("scatter")["totals"]["sm.warp_states"]["drain"]
        self.assertGreater(total, 0)
        self.assertEqual(self.states_by_line("drain")[line_of("scatter")], total)

    def test_neither_the_samples_nor_the_threads_change_what_a_line_is_charged(self):
        self.run_kernel("medley")
        self.run_kernel("medley", options=["--sample-interval", 7, "--threads", 3], log="b.h5")
        self.assertEqual(*(self.stats(log, "--by", "line")["lines"] for log in ("a.h5", "b.h5")))


class Ideals(Causes):
    def test_none_changes_what_the_program_computes(self):
        program = built("causes.cu")
        refusal = self.warpsight("run", "--no-log", "--ideal", "magic", program, status=2).stderr
        kinds = refusal.partition("choose one of: ")[2].strip().split(", ")
        listed = re.findall(r"^\| `(\w+)(?:=N)?` \|", (SOURCE / "docs/what-if.md").read_text().partition("## The changes")[2], re.MULTILINE)
        self.assertEqual(listed, kinds)
        expected = self.warpsight("run", "--no-log", program, "medley").stdout
        for kind in [*kinds, "more_warps=16"]:
            with self.subTest(kind):
                self.assertEqual(self.warpsight("run", "--no-log", "--ideal", kind, program, "medley").stdout, expected)

    def test_they_give_the_same_result_on_any_number_of_threads(self):
        ideals = [word for kind in ("balanced", "full_warps", "no_contention") for word in ("--ideal", kind)]
        one = self.run_kernel("medley", options=ideals)
        three = self.run_kernel("medley", options=[*ideals, "--threads", 3], log="b.h5")
        self.assertEqual(one["kernels"], three["kernels"])

    def test_coalescing_leaves_four_sectors_for_each_store_and_the_log_says_what_it_is(self):
        report = self.run_kernel("scatter", options=["--ideal", f"coalesced@causes.cu:{line_of('scatter')}"])
        self.assertEqual(report["totals"]["l1.store_sectors"], 4 * report["totals"]["l1.store_requests"])
        self.assertIn("what-if", report["host"]["messages"][0]["text"])
        self.run_kernel("scatter", log="b.h5")
        self.assertIn("what-if", self.warpsight("diff", "b.h5", "a.h5").stdout)

    def test_one_holds_only_in_the_launches_that_it_is_for(self):
        report = self.run_kernel("scatter", 2, options=["--ideal", "coalesced", "--ideal-in", 1])
        self.assertEqual([launch["metrics"]["l1.store_sectors"] for launch in report["kernels"]], [16 * 256, 16 * 32])

    def test_a_line_with_no_code_is_named(self):
        done = self.warpsight("run", "--no-log", "--ideal", "free@auses.cu:23", built("causes.cu"), "scatter")
        self.assertIn('no timed launch has code for "free@auses.cu:23"', done.stderr)

    def test_mistakes_say_what_to_write(self):
        for text, cause in {"free@k.cu": "spmv.cu:18", "fused@k.cu:3": "whole launch", "more_warps=0": "from 1"}.items():
            self.assertIn(cause, self.warpsight("run", "--no-log", "--ideal", text, "true", status=2).stderr)


class Explain(Causes):
    def test_nothing_runs_until_the_user_agrees(self):
        shutil.copy(built("causes.cu"), "causes")
        script = self.stand_in("wrapper", "touch ran; exec ./causes alone")
        self.simulate(script)
        Path("ran").unlink()
        self.assertIn(script, self.warpsight("explain", "a.h5", status=2).stderr)
        self.assertFalse(Path("ran").exists())
        self.assertIn("Measured: saves", self.warpsight("explain", "a.h5", "--yes").stdout)
        self.assertTrue(Path("ran").exists())

    def test_a_share_is_of_all_launches_though_a_few_are_simulated(self):
        shares = []
        for launches in (2, 30):
            self.run_kernel("alone", launches, log=f"{launches}.h5")
            finding = self.explain("--finding", "serial_section", log=f"{launches}.h5")["findings"][0]
            self.assertEqual(len(finding["simulated_launches"]), min(launches, 4))
            shares.append(finding)
        for key in ("share", "measured_share"):
            self.assertAlmostEqual(shares[0][key], shares[1][key], delta=0.03)

    def test_a_sample_from_a_capture_agrees_with_the_whole_run(self):
        ideal = f"parallel@causes.cu:{line_of('alone')}"
        before = self.run_kernel("both", 8)["kernel_cycles"]
        after = self.run_kernel("both", 8, options=["--ideal", ideal], log="b.h5")["kernel_cycles"]
        self.assertAlmostEqual(self.explain("--ideal", ideal)["what_if"]["measured_share"], 1 - after / before, delta=0.02)

    def test_a_setting_is_measured_exactly_and_against_the_log_itself(self):
        before = self.run_kernel("both", 2, options=["--set", "shared.latency=30"])["kernel_cycles"]
        after = self.run_kernel("both", 2, options=["--set", "shared.latency=60"], log="b.h5")["kernel_cycles"]
        answer = self.explain("--set", "shared.latency=60", "--keep", "kept")["what_if"]
        self.assertAlmostEqual(answer["measured_share"], 1 - after / before, places=6)
        self.assertEqual(answer["log_before"], str(Path("a.h5").resolve()))
        self.assertEqual(self.stats(answer["log_after"])["kernel_cycles"], after)

    def test_estimated_launches_count_as_their_samples_do(self):
        self.run_kernel("alone", 40, options=["--estimate"])
        self.run_kernel("alone", 2, log="b.h5")
        shares = [self.explain("--finding", 1, log=log)["findings"][0]["measured_share"] for log in ("a.h5", "b.h5")]
        self.assertAlmostEqual(*shares, delta=0.03)

    def test_copies_between_launches_are_a_finding_with_a_measured_share(self):
        self.run_kernel("copies", 6)
        finding = self.explain()["findings"][0]
        self.assertEqual(finding["rule"], "copies")
        self.assertAlmostEqual(finding["measured_share"], finding["share"], delta=0.03)

    def test_a_starved_consumer_gains_from_copies_that_are_there_in_time(self):
        program = built(SOURCE / "tests/programs/cuda/pipelined_gemm.cu", "-lineinfo", "-cudart", "shared")
        self.simulate("--set", "xbar.latency=400", program)
        finding = self.explain("--finding", 1)["findings"][0]
        self.assertEqual(finding["rule"], "starved_pipeline")
        self.assertAlmostEqual(finding["share"], finding["measured_share"], delta=0.15)

    def test_a_line_of_ptx_is_found_in_a_capture_that_numbers_its_modules_otherwise(self):
        self.simulate(built("two_modules.cu", "-cudart", "shared", "-lcuda"))
        lines = [row for row in self.stats("a.h5", "--by", "line")["lines"] if row["kernel"] == 1]
        slowest = max(lines, key=lambda row: row["metrics"].get("sm.stalls_caused", 0))
        answer = self.explain("--ideal", f"l1_hits@{slowest['file']}:{slowest['line']}")["what_if"]
        self.assertEqual((answer["simulated_launches"], answer["notes"]), ([1], []))
        self.assertGreater(answer["measured_share"], 0)

    def test_kept_captures_spare_the_program_a_second_run(self):
        shutil.copy(built("causes.cu"), "causes")
        self.simulate("./causes", "alone")
        self.explain("--keep", "kept")
        Path("causes").unlink()
        self.assertGreater(self.explain("--keep", "kept", "--ideal", "free")["what_if"]["measured_share"], 0)
        gone = json.loads(self.warpsight("explain", "a.h5", "--yes", "--json", status=1).stdout)["findings"][0]
        self.assertIsNone(gone["measured_share"])
        self.assertIn("causes", gone["problem"])

    def test_a_launch_files_saved_arrays_stay_as_they_are(self):
        shutil.copytree(SOURCE / "tests/compatibility/v1", "v1")
        self.simulate("v1/launch.toml")
        before = {path: path.stat().st_mtime_ns for path in Path("v1").iterdir()}
        self.assertGreater(self.explain("--ideal", "l1_hits")["what_if"]["measured_share"], 0)
        self.assertEqual({path: path.stat().st_mtime_ns for path in Path("v1").iterdir()}, before)

    def test_a_trace_is_timed_again_from_its_file(self):
        self.simulate(FILES / "trace_empty_blocks")
        self.assertGreaterEqual(self.explain("--ideal", "free")["what_if"]["measured_share"], 0)

    def test_a_cancel_stops_the_program_and_leaves_nothing(self):
        shutil.copy(built("causes.cu"), "causes")
        self.simulate(self.stand_in("wrapper", "if [ -e wait ]; then echo $$ > pid; exec sleep 600; fi; exec ./causes alone"))
        Path("wait").touch()
        Path("tmp").mkdir()
        words = [WARPSIGHT, "explain", "a.h5", "--yes", "--progress"]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": "tmp"}) as process:
            while not (Path("pid").exists() and Path("pid").read_text()):
                self.assertRegex(process.stderr.readline(), r"^progress 0\.000 ")
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 3)
        self.assertFalse(Path("/proc", Path("pid").read_text().strip()).exists())
        self.assertEqual(list(Path("tmp").glob("warpsight-explain*")), [])

    def test_a_log_on_another_machine_is_measured_there(self):
        self.run_kernel("alone", log="a b.h5")
        remote = {"WARPSIGHT_SSH": self.stand_in("shell", 'shift; exec sh -c "$*"'), "WARPSIGHT_REMOTE": str(WARPSIGHT)}
        self.assertIn("--yes", self.warpsight("explain", "far:a b.h5", status=2, **remote).stderr)
        there = self.warpsight("explain", "far:a b.h5", "--yes", "--json", **remote).stdout
        self.assertEqual(json.loads(there), self.explain(log="a b.h5"))

    def test_what_cannot_be_measured_says_why(self):
        self.run_kernel("alone", log="whole.h5")
        self.warpsight("share", "whole.h5", "-o", "shared.h5")
        for words, cause in (
            (["shared.h5"], "does not record a command"),
            (["whole.h5", "--finding", "tail"], 'no finding "tail"'),
            (["whole.h5", "--ideal", "free@causes.cu:1"], "no timed launch has code there"),
            (["whole.h5", "--kernels", "other"], 'no launch matches "other"'),
        ):
            self.assertIn(cause, self.warpsight("explain", "--yes", *words, status=2).stderr)
        self.assertIn("l2.size", self.warpsight("explain", "whole.h5", "--yes", "--set", "l2.siz=1", status=1).stdout)
        launch = self.stats("whole.h5")["kernels"][0]
        self.run_kernel("alone", options=["--max-cycles", launch["end_cycle"] - 2000], log="cut.h5")
        self.assertIn("ran to its end", self.warpsight("explain", "cut.h5", "--yes", status=1).stdout)


if __name__ == "__main__":
    main()
