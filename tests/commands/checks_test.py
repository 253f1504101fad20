"""The checks report each wrong program of files/checks at its line, say nothing of its twin, and change no result."""

import re
from pathlib import Path

from rig import FILES, SOURCE, CommandTest, built, main

MODES = {"timed": [], "functional": ["--functional"]}
# Those that the default checks cannot be sure of, or that lie in global memory.
ONLY_IF_ASKED = {
    "global-race", "missing-fence", "global-in-block", "atomic-scope", "fence-scope", "missing-acquire", "in-place",
    "lock-without-fence", "missing-grid-sync", "wgmma-wait", "copy-source-changed", "bulk-store-read-back",
    "bulk-store-exit", "use-after-reuse", "overrun-by-a-row",
}  # fmt: skip


def program(name):
    return built(f"checks/{name}.cu", "-lineinfo", "-cudart", "shared")


def marks(name):
    """Each case's check, and the line that its report must name; None where the mistake is in a call of the host's."""
    found = {}
    for number, text in enumerate((FILES / "checks" / f"{name}.cu").read_text().splitlines(), 1):
        for case, check in re.findall(r"// FAULT ([\w-]+) (\w+)", text):
            found[case] = check, None if re.search(r"<<<|check\(", text) else number
    return found


def line_of(name, case):
    return marks(name)[case][1]


class ChecksTest(CommandTest):
    def run_checked(self, *words, status=None):
        return self.warpsight("run", "--no-log", "--quiet", "--threads", 1, *words, status=status)

    def reports(self, *words, status=None, log="a.h5"):
        self.warpsight("run", "--quiet", "-o", log, *words, status=status)
        return [message for message in self.stats(log)["host"]["messages"] if "check" in message]


class WrongPrograms(ChecksTest):
    def finds_each(self, name, mode):
        self.assertEqual(sorted(self.run_checked(program(name)).stdout.split()), sorted(marks(name)))
        for case, (check, line) in marks(name).items():
            if check in ("unseen", "error") or (case, mode) == ("expects-too-few", "functional"):
                continue
            with self.subTest(case):
                said = self.run_checked("--check", "all", *MODES[mode], program(name), case, status=3).stderr
                self.assertIn(f"{name}.cu:{line}" if line else "stream" if check == "streams" else "(kernel ", said)
                # A use after free is a fault if the card would have no page there.
                if check != "fault" and "has been freed" not in said:
                    self.assertIn(f"[{check}]", said)

    def passes_twins(self, name, mode):
        twins = [f"{case}-fixed" for case in marks(name)]
        done = self.run_checked("--check", "all", *MODES[mode], program(name), *twins, status=0)
        self.assertEqual(done.stdout.splitlines(), [f"{twin}: right" for twin in twins])
        self.assertEqual(done.stderr, "")

    def test_idioms_that_only_look_wrong_are_passed(self):
        for options in [], ["--check", "all"]:
            for mode in MODES.values():
                done = self.run_checked(*options, *mode, program("idioms"), status=0)
                self.assertNotIn("wrong", done.stdout)
                self.assertEqual(done.stderr, "")

    def test_too_few_expected_bytes_show_without_timing_as_a_use_before_the_wait(self):
        done = self.run_checked("--functional", "--check", "async", program("subtle"), "expects-too-few", status=3)
        self.assertIn("tile is used while a bulk copy may be writing it", done.stderr)


for source in "classic", "subtle":
    for timing in MODES:
        for method in WrongPrograms.finds_each, WrongPrograms.passes_twins:
            setattr(WrongPrograms, f"test_{source}_{timing}_{method.__name__}",
                    lambda test, run=method, name=source, mode=timing: run(test, name, mode))  # fmt: skip


class Defaults(ChecksTest):
    def test_they_find_races_in_shared_memory_and_all_that_is_certain_of_async_and_bounds(self):
        for name in "classic", "subtle":
            for case, (check, line) in marks(name).items():
                if check in ("races", "async", "bounds") and case not in ONLY_IF_ASKED:
                    with self.subTest(case):
                        said = self.run_checked("--functional", program(name), case).stderr
                        self.assertIn(f"{name}.cu:{line}" if line and case != "expects-too-few" else f"[{check}]", said)

    def test_a_report_leads_the_summary_and_leaves_the_status_alone(self):
        words = program("classic"), "cp-async-wait"
        done = self.warpsight("run", "--no-log", *words, status=0)
        self.assertRegex(done.stderr, r"the checks found 1 mistake.*\n  classic.cu:\d+: tile .*\nwarpsight: finished")
        self.run_checked("--strict", *words, status=3)
        self.run_checked("--check", "async", *words, status=3)
        self.assertEqual(self.run_checked("--check", "races,bounds", *words, status=0).stderr, "")
        self.assertEqual(self.run_checked("--check", "none", "--strict", *words, status=0).stderr, "")

    def test_no_check_changes_a_counter(self):
        words = program("subtle"), "stage-not-freed", "cluster-race", "lock-without-fence", "ragged-sum"
        found = []
        for options in ["--check", "none"], [], ["--check", "all"]:
            self.reports(*options, *words)
            found.append({key: value for key, value in self.stats("a.h5").items() if key != "host"})
        self.assertEqual(found[0], found[1])
        self.assertEqual(found[0], found[2])

    def test_reports_and_their_counts_do_not_depend_on_threads_or_samples(self):
        launch = self.racy_transpose()
        for mode in MODES.values():
            first = self.reports("--threads", 1, *mode, launch, status=0)
            self.assertGreater(first[0]["count"], 64)
            self.assertEqual(self.reports("--threads", 3, "--sample-interval", 37, *mode, launch), first)

    def test_a_launch_that_is_rehearsed_counts_once(self):
        launch = self.racy_transpose(launches=8)
        once = self.reports("--functional", "--max-kernels", 1, launch)[0]["count"]
        self.assertEqual(self.reports("--functional", launch)[0]["count"], 8 * once)
        first_timed = self.reports("--max-kernels", 1, launch)
        self.assertEqual(self.reports("--estimate", "--max-kernels", 1, launch), first_timed)

    def racy_transpose(self, launches=1):
        text = (SOURCE / "samples/transpose/transpose.ptx").read_text()
        Path("racy.ptx").write_text(re.sub(r"bar\.sync\s+0;", "", text))
        launch = '[[launch]]\nkernel = "transpose<33>"\ngrid = [8, 8]\nblock = [32, 8]\nargs = ["in", "out", 256]\n'
        buffers = 'in = { type = "f32", count = 65536, fill = "iota" }\nout = { type = "f32", count = 65536 }\n'
        Path("racy.toml").write_text(f'ptx = "racy.ptx"\n[buffers]\n{buffers}{launch * launches}')
        return "racy.toml"


class Reports(ChecksTest):
    def test_each_names_both_accesses_their_threads_the_buffer_and_a_remedy(self):
        (report,) = self.reports("--check", "races", program("classic"), "missing-syncthreads", status=3)
        line = line_of("classic", "missing-syncthreads")
        store, load = sorted(report["accesses"], key=lambda access: access["line"])
        self.assertEqual((report["kind"], report["check"], report["buffer"]), ("warning", "races", "tile"))
        self.assertEqual((store["line"], load["line"]), (line - 2, line))
        self.assertEqual(store["thread"][0] + load["thread"][0], 255)  # Each reads what its mirror image wrote.
        self.assertEqual(store["what"], f"4-byte store to tile+{4 * store['thread'][0]}")
        self.assertEqual((load["kernel"], load["block"]), (0, [0, 0, 0]))
        self.assertIn("__syncthreads()", report["remedy"])
        self.assertIn(report["remedy"], self.warpsight("stats", "a.h5").stdout)

    def test_like_reports_are_one_and_the_run_goes_on(self):
        (report,) = self.reports(program("classic"), "overrun-write", "overrun-write", "shared-race-fixed", status=0)
        self.assertEqual(report["count"], 2)
        self.assertEqual(len(self.stats("a.h5")["kernels"]), 3)

    def test_a_use_after_free_is_not_called_an_overrun(self):
        said = self.run_checked(program("classic"), "use-after-free").stderr
        self.assertIn("after it was freed", said)
        self.assertNotIn("overrun", said)

    def test_a_copy_for_sharing_names_no_buffer_or_file(self):
        self.reports(program("classic"), "missing-syncthreads")
        self.warpsight("share", "a.h5", "-o", "b.h5")
        self.assertNotRegex(str(self.stats("b.h5")["host"]["messages"]), "tile|classic")

    def test_suppressions_take_lines_kernels_and_buffers(self):
        words = "--check", "all", "--suppress", "meant.txt", program("classic"), "missing-syncthreads"
        line = line_of("classic", "missing-syncthreads")
        for text, status in {
            f"\ufeff# Why\r\n\r\nraces classic.cu:{line}  # It is meant\r\n": 0,
            "all kernel:missing_sync*": 0,
            "races classic.cu buffer:tile": 0,
            f"races classic.cu:{line + 1}": 3,
            "races lassic.cu": 3,
            "async classic.cu": 3,
            "races classic.cu buffer:other": 3,
        }.items():
            with self.subTest(text):
                Path("meant.txt").write_text(text)
                self.assertEqual("warning" in self.run_checked(*words, status=None).stderr, status == 3)

    def test_mistakes_in_options_are_named(self):
        Path("meant.txt").write_text("races a.cu\nrace b.cu\n")
        for words, message in {
            ("--check", "race", "true"): 'not "race"',
            ("--check", "none,races", "true"): "none cannot go with",
            ("--suppress", "meant.txt", "true"): "meant.txt:2:",
            ("--check", "all", "--estimate", "true"): "--estimate",
            ("--check", "all", FILES / "trace_empty_blocks"): "cannot go with a trace",
        }.items():
            self.assertIn(message, self.run_checked(*words, status=2).stderr)


class LongRuns(ChecksTest):
    def test_a_resumed_run_keeps_its_reports_and_invents_none(self):
        words = "--check", "all", program("subtle"), "tile-reused", "ragged-sum-fixed", "uninitialised-index-fixed"
        whole = self.reports(*words, status=3, log="whole.h5")
        self.reports("--checkpoint-every", 1, "--max-kernels", 3, *words, status=3)
        self.warpsight("run", "--resume", "a.h5", status=3)
        self.assertEqual(self.stats("a.h5")["host"]["messages"], whole)

    def test_a_capture_is_checked_like_its_program(self):
        self.run_checked("--capture", "0=one", program("subtle"), "tile-reused")
        self.assertIn("[races]", self.run_checked("--check", "all", "./one", status=3).stderr)


main()
