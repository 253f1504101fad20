"""A sweep changes no input, wipes no point that Slurm holds, and hides no warning. Slurm is a stand-in here."""

import csv
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from rig import CommandTest, built, main

TWO = '[vary]\n"l1.latency" = [32, 64]\n'
LAUNCH = """ptx = "two_kernels.ptx"
buffers.p = {{ type = "u32", count = {count} }}
launch = [{{ kernel = "first", grid = 1, block = 2, args = ["p"] }}]
"""
KERNEL = 'options = ["--set", "sm.count=2"]\n[[benchmark]]\nname = "b"\ncommand = ["k.toml"]\n'


def shell(script, more=""):
    return f"[[benchmark]]\nname = 'b'\ncommand = ['sh', '-c', '{script}']\n{more}\n"


class SweepTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.ptx")
        Path("k.toml").write_text(LAUNCH.format(count=128))

    def sweep(self, text, *options, status=0, **variables):
        Path("s.toml").write_text(text)
        return self.warpsight("sweep", "s.toml", "-o", "out", "--jobs", 1, *options, status=status, **variables).stderr

    def statuses(self):
        return [row["status"] for row in csv.DictReader(Path("out/results.csv").read_text().splitlines())]


class Inputs(SweepTest):
    def test_each_point_changes_only_its_own_copy(self):
        Path("data").mkdir()
        for name in "top.txt", "data/changed", "data/removed", "data/read only":
            Path(name).write_text("original\n")
        script = "echo more >>top.txt; echo new >data/changed; rm data/removed; touch data/added"
        self.sweep(shell(script, "files = ['top.txt', 'data']") + TWO)
        self.assertEqual(sorted(os.listdir("data")), ["changed", "read only", "removed"])
        self.assertEqual({path.read_text() for path in (Path("top.txt"), *Path("data").iterdir())}, {"original\n"})
        for point in Path("out/b").iterdir():
            self.assertEqual((point / "top.txt").read_text(), "original\nmore\n")
            self.assertTrue((point / "data/read only").samefile("data/read only"))
        self.assertNotIn("Running", self.sweep(Path("s.toml").read_text()))

    def test_an_input_among_the_results_is_not_wiped(self):
        self.sweep(shell("echo kept >made.txt"))
        for key in "files = ['out/b/default/made.txt']", "stdin = 'out/results.csv'", "files = ['out']":
            self.assertIn("choose another -o", self.sweep(shell("true", key), status=2))
        self.assertEqual(Path("out/b/default/made.txt").read_text(), "kept\n")

    def test_modes_and_links_outlast_a_second_run(self):
        self.sweep(shell("true"))
        Path("out/results.csv").rename("table.csv")
        Path("out/results.csv").symlink_to("../table.csv")
        private = [Path(name) for name in ("table.csv", "out/points.json", "out/b/default", "out/b/default/default.h5")]
        for path in private:
            path.chmod(0o700)
        self.sweep(shell("exit 1"), status=1)
        self.assertIn("failed", Path("table.csv").read_text())
        self.assertEqual({path.stat().st_mode & 0o777 for path in private}, {0o700})

    def test_someone_elses_folder_leads_nowhere_else(self):
        Path("mine/default/.warpsight").mkdir(parents=True)
        Path("mine/default/thesis").write_text("kept")
        for link, target in (
            ("b", "mine"),
            ("b/default", "mine/default"),
            (".warpsight/builds", "mine"),
            (".warpsight/lock", "mine/new"),
            ("results.csv", "mine/default/thesis"),
            ("points.json", "mine/new"),
        ):
            shutil.rmtree("out", ignore_errors=True)
            Path("out/.warpsight").mkdir(parents=True)
            Path("out", link).parent.mkdir(exist_ok=True)
            Path("out", link).symlink_to(Path(target).resolve())
            self.sweep(shell("true"), status=2)
            self.assertEqual((os.listdir("mine"), Path("mine/default/thesis").read_text()), (["default"], "kept"))

    def test_a_kept_simulator_that_is_not_ours_is_not_run(self):
        self.sweep(shell("true"))
        next(Path("out/.warpsight/builds").glob("*/bin/warpsight")).write_text("#!/bin/sh\nexit 9\n")
        self.sweep(shell("true; true"))

    def test_what_the_sweep_allows_reaches_its_points(self):
        Path("sub").mkdir()
        Path("sub/k.toml").write_text(Path("k.toml").read_text().replace("two_", "../two_"))
        text = KERNEL.replace("k.toml", "sub/k.toml")
        self.assertIn("add --allow", self.sweep(text, status=1))
        self.sweep(text, "--allow", ".")
        self.sweep(text.replace('"--set"', '"--allow", ".", "--set"') + TWO)


class Warnings(SweepTest):
    def test_a_points_warning_is_shown_once_each_time(self):
        Path("k.toml").write_text(LAUNCH.format(count=32))
        for _ in range(2):
            said = self.sweep(KERNEL + TWO)
            self.assertRegex(said, "warning: b on l1.latency=32 and 1 more: .*ptx:8: an overrun of p")
            self.assertEqual(said.count("ptx:8: an overrun"), 1)

    def test_a_policys_setting_is_idle_only_if_no_point_that_it_is_meant_for_uses_it(self):
        varied = KERNEL + '[vary]\n"policies.warp_limiting.warps" = [2, 4]\n'
        self.assertEqual(self.sweep(varied).count("set sm.scheduler=warp_limiting"), 1)
        self.assertNotIn("warning", self.sweep(varied + '"sm.scheduler" = ["gto", "warp_limiting"]\n'))
        limit = '"policies.warp_limiting.warps" = 2'
        configs = f'[[config]]\nname = "forgot"\nset = {{ {limit} }}\n'
        configs += f'[[config]]\nname = "right"\nset = {{ {limit}, "sm.scheduler" = "warp_limiting" }}\n'
        self.assertIn("warning: forgot: policies", self.sweep(KERNEL + configs))

    def test_a_gpgpusim_limit_reaches_the_points(self):
        self.sweep(KERNEL + "[vary]\ngpgpu_max_cycle = [100, 0]\n")
        self.assertEqual(self.statuses(), ["limited", "finished"])


class Slurm(SweepTest):
    def slurm(self, sbatch="echo 7", squeue="echo 7_0 PENDING"):
        self.stand_in("scontrol", "echo 'MaxArraySize = 1001'")
        self.stand_in("sbatch", f"echo \"$*\" >>'{Path.cwd()}/calls'\n{sbatch}")
        self.stand_in("squeue", squeue)

    def submit(self, text=KERNEL, *options, **variables):
        """Returns how often sbatch has been called so far."""
        self.said = self.sweep(text, "--slurm", *options, PATH=f"{Path.cwd()}/bin:{os.environ['PATH']}", **variables)
        return len(Path("calls").read_text().splitlines())

    def task(self, script="out/.warpsight/slurm/array.sh", **variables):
        variables |= {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "0"}
        return subprocess.Popen(["sh", script], env=os.environ | variables, start_new_session=True)

    def test_a_requeued_task_keeps_its_point_and_starts_afresh(self):
        text = shell("echo once >>began; test -e ../../../go || sleep 100")
        self.slurm()
        self.submit(text)
        with self.task() as task:
            while not Path("out/b/default/began").exists() and task.poll() is None:
                time.sleep(0.02)
            os.killpg(task.pid, signal.SIGTERM)
        self.assertEqual((self.submit(text), self.statuses()), (1, ["queued"]))
        Path("go").touch()
        self.task(SLURM_RESTART_COUNT="1").wait()
        self.assertEqual((self.submit(text), self.statuses()), (1, ["finished"]))
        self.assertEqual(Path("out/b/default/began").read_text(), "once\n")

    def stopped_task(self, reason, command):
        """Submits a long_run.cu whose first attempt gets SIGTERM, as all processes of a job do, and runs that."""
        program = self.stand_in("program", f"exec '{built('long_run.cu')}' {command}")
        text = f'options = ["--set", "sm.count=4"]\n[[benchmark]]\nname = "b"\ncommand = ["{program}"]\n'
        self.slurm()
        self.submit(text)
        self.stand_in("scontrol", f"echo \"$*\" >>'{Path.cwd()}/asked'; test $1 = requeue || echo Reason={reason}")
        self.task(SIGNAL=f"-{signal.SIGTERM:d} 1", PATH=f"{Path.cwd()}/bin:{os.environ['PATH']}").wait()
        return text

    def test_a_task_that_runs_out_of_time_requeues_itself_and_resumes(self):
        text = self.stopped_task("TimeLimit", "3")
        self.assertIn("requeue 7_0", Path("asked").read_text())
        self.assertEqual(self.task(SLURM_RESTART_COUNT="1").wait(), 0)
        self.assertIn("resuming at cycle", Path("out/b/default/stderr.txt").read_text())
        self.submit(text)
        self.warpsight("sweep", "s.toml", "-o", "unbroken")
        self.assertEqual(Path("out/results.csv").read_text(), Path("unbroken/results.csv").read_text())

    def test_a_cancelled_task_resumes_when_it_is_submitted_again(self):
        text = self.stopped_task("None", "3")
        self.assertNotIn("requeue", Path("asked").read_text())
        self.slurm(squeue="echo 7_0 CANCELLED")
        self.assertEqual(self.submit(text), 2)
        self.assertEqual(self.task().wait(), 0)
        self.assertIn("resuming at cycle", Path("out/b/default/stderr.txt").read_text())

    def test_a_task_whose_program_does_otherwise_begins_again(self):
        text = self.stopped_task("TimeLimit", "3 ${SLURM_RESTART_COUNT:+data}")
        self.assertEqual(self.task(SLURM_RESTART_COUNT="1").wait(), 0)
        self.submit(text)
        self.assertEqual(self.statuses(), ["finished"])
        self.assertIn("began again: the program makes other calls", self.said)

    def test_squeues_variables_hide_nothing(self):
        self.slurm(squeue="env | grep -q '^SQUEUE_\\|^SLURM_CLUSTERS' || echo 7_0 SUSPENDED")
        self.submit()
        self.assertEqual(self.submit(SQUEUE_PARTITION="gpu", SQUEUE_STATES="R", SLURM_CLUSTERS="far"), 1)

    def test_a_task_that_is_over_is_submitted_again(self):
        self.slurm(squeue="echo 7_0 TIMEOUT")
        self.submit()
        self.assertEqual(self.submit(), 2)

    def test_another_clusters_queue_is_asked(self):
        self.slurm("echo 'A note of the site'; echo '7;far'", 'case "$*" in *=far*) echo "CLUSTER: far"; echo 7_0;; esac')
        self.submit(KERNEL, "--sbatch=--clusters=far")
        self.assertEqual(self.submit(), 1)

    def test_nothing_is_wiped_while_the_queue_cannot_be_seen(self):
        self.slurm(squeue="exit 1")
        self.submit()
        Path("out/b/default/partial").touch()
        self.submit(status=1)
        Path("bin/squeue").unlink()
        self.assertIn("without squeue", self.sweep(KERNEL, PATH=f"{Path.cwd()}/bin"))
        self.assertTrue(Path("out/b/default/partial").exists())

    def test_a_task_whose_id_was_lost_leaves_a_newer_one_alone(self):
        self.slurm(sbatch="echo 'Socket timed out' >&2; exit 1")
        self.submit(status=1)
        shutil.copy("out/.warpsight/slurm/array.sh", "lost.sh")
        self.slurm(sbatch="echo 8")
        self.submit()
        self.task("lost.sh").wait()
        self.assertFalse(Path("out/b/default/stderr.txt").exists())

    def test_as_many_are_submitted_as_the_limit_on_jobs_allows(self):
        self.slurm(
            'tasks=$(($(echo "$*" | sed "s/.*--array=0-\\([0-9]*\\).*/\\1/") + 1 + $(wc -l <queue)))\n'
            '[ $tasks -le 10 ] || { echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; }\n'
            'seq -f "$$_%g" 0 $((tasks - 1 - $(wc -l <queue))) >>queue; echo $$',
            "cat queue",
        )
        Path("queue").touch()
        text = KERNEL + f'[vary]\n"l1.latency" = {list(range(32, 44))}\n'
        for _ in range(2):
            self.submit(text)
            self.assertIn("no room for 2 more", self.said)
            self.assertEqual(self.statuses(), ["queued"] * 10 + ["pending"] * 2)

    def test_warnings_come_back(self):
        Path("k.toml").write_text(LAUNCH.format(count=32))
        self.slurm()
        self.submit()
        self.task().wait()
        self.submit()
        self.assertIn("warning: b on default: ", self.said)


main()
