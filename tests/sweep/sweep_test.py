"""Runs `warpsight sweep` as a user would. SlurmSweeps needs with_slurm.sh round it."""

import csv
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

WARPSIGHT = Path(os.environ["WARPSIGHT"])

PTX = """.version 8.0
.target sm_80
.address_size 64
.visible .entry touch(.param .u64 x) {
  .reg .b64 %rd<2>;
  .reg .b32 %r<2>;
  ld.param.u64 %rd1, [x];
  ld.global.u32 %r1, [%rd1];
  st.global.u32 [%rd1+4], %r1;
  ret;
}
"""
LAUNCH = """ptx = "touch.ptx"
buffers.x = {{ type = "u32", count = 64, fill = 0 }}
[[launch]]
grid = [{blocks}]
block = [32]
args = ["x"]
"""
TWO_BY_SIX = """baseline = "stock"
options = ["--cold-caches", "--set", "sm.count=2"]
[[benchmark]]
name = "one, 'small'"
command = ["one.toml"]
[[benchmark]]
name = "=eight"
command = ["./eight.toml"]
[[config]]
name = "stock"
[[config]]
name = "slow L1"
set = { "l1.latency" = 132 }
[vary]
sm.scheduler = ["gto", "lrr", "two_level"]
"""


def shell_benchmark(name, script, extra=""):
    return f"[[benchmark]]\nname = '{name}'\ncommand = ['sh', '-c', '''{script}''']\n{extra}\n"


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.1)


class SweepTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name) / 'it\'s a "path" $HOME é'
        self.folder.mkdir()
        self.write("touch.ptx", PTX)
        self.write("one.toml", LAUNCH.format(blocks=1))
        self.write("eight.toml", LAUNCH.format(blocks=8))
        self.write("sweep.toml", TWO_BY_SIX)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def command(self, *options, out="out", program=WARPSIGHT):
        return [
            program,
            "sweep",
            self.folder / "sweep.toml",
            "-o",
            self.folder / out,
            *options,
        ]

    def sweep(self, *options, status=0, **where):
        done = subprocess.run(self.command(*options, **where), capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def rows(self, out="out"):
        with open(self.folder / out / "results.csv", newline="") as file:
            return list(csv.DictReader(file))

    def statuses(self):
        return [row["status"] for row in self.rows()]

    def copy_of_build(self):
        tree = self.folder / "installed"
        (tree / "bin").mkdir(parents=True)
        shutil.copytree(
            WARPSIGHT.parent.parent / "lib/warpsight",
            tree / "lib/warpsight",
            symlinks=True,
        )
        return Path(shutil.copy(WARPSIGHT, tree / "bin"))


class LocalSweeps(SweepTest):
    def test_every_combination_gets_a_row_and_a_log(self):
        self.sweep()
        rows = self.rows()
        self.assertEqual(
            list(rows[0])[:6],
            ["benchmark", "config", "sm.scheduler", "status", "cycles", "log"],
        )
        self.assertEqual([row["sm.scheduler"] for row in rows], ["gto", "lrr", "two_level"] * 4)
        self.assertEqual([row["sm.blocks_completed"] for row in rows], ["1"] * 6 + ["8"] * 6)
        self.assertEqual(rows[6]["benchmark"], "'=eight")  # Not a formula in a spreadsheet.
        self.assertGreaterEqual(int(rows[3]["cycles"]) - int(rows[0]["cycles"]), 100)
        shown = subprocess.check_output([WARPSIGHT, "stats", "--json", self.folder / "out" / rows[4]["log"]])
        self.assertEqual(
            (json.loads(shown)["cycles"], json.loads(shown)["gpu"]),
            (int(rows[4]["cycles"]), "h100"),
        )
        points = json.loads((self.folder / "out/points.json").read_text())
        self.assertEqual([index for index, point in enumerate(points) if point["baseline"]], [0, 6])
        self.assertEqual(points[4]["label"], "slow L1, sm.scheduler=lrr")

    def test_only_what_has_changed_runs_again(self):
        text = TWO_BY_SIX.partition("[vary]")[0]
        self.write("sweep.toml", text)
        self.sweep()
        self.write("sweep.toml", "\ufeff" + text.replace("\n", "\r\n"))
        self.write("touch.ptx", PTX)
        self.assertNotIn("Running", self.sweep())
        self.write("sweep.toml", text.replace("132", "64"))
        self.assertIn("Running 2 of 4", self.sweep())
        (self.folder / "out" / self.rows()[0]["log"]).unlink()
        self.assertIn("Running 1 of 4", self.sweep())
        self.write("touch.ptx", PTX.replace("+4", "+8"))
        self.assertIn("Running 4 of 4", self.sweep())
        program = self.copy_of_build()
        self.assertNotIn("Running", self.sweep(program=program))
        with open(program, "ab") as file:
            file.write(b"another build")
        self.assertIn("Running 4 of 4", self.sweep(program=program))

    def test_a_large_build_is_known_by_its_contents_and_not_its_time(self):
        self.write("sweep.toml", shell_benchmark("good", "true"))
        program = self.copy_of_build()
        os.truncate(program, program.stat().st_size + (64 << 20))  # as debug information does
        self.assertIn("Running 1 of 1", self.sweep(program=program))
        os.utime(program, (1, 1))
        self.assertNotIn("Running", self.sweep(program=program))

    def test_a_point_gets_its_inputs_and_a_failure_stops_no_other(self):
        (self.folder / "data").mkdir()
        self.write("data/a b.txt", "file ")
        self.write("typed.txt", "input ")
        inputs = "files = ['data/a b.txt']\nstdin = 'typed.txt'\nenv = { WORD = \"it's $HOME\" }"
        self.write(
            "sweep.toml",
            shell_benchmark("bad", "exit 7") + shell_benchmark("good", 'cat data/* -; echo "$WORD"', inputs),
        )
        self.assertIn("bad on default: failed with status 7", self.sweep("--jobs", "1", status=1))
        self.assertEqual(self.statuses(), ["failed", "finished"])
        self.assertEqual(
            (self.folder / "out/good/default/stdout.txt").read_text(),
            "file input it's $HOME\n",
        )
        self.assertIn("Running 1 of 2", self.sweep(status=1))
        self.write("data/a b.txt", "other ")
        self.assertIn("Running 2 of 2", self.sweep(status=1))

    def test_each_point_saves_its_arrays_in_its_own_folder(self):
        self.write("one.toml", LAUNCH.format(blocks=1).replace("fill = 0", 'fill = 7, save = "x.npy"'))
        self.write("sweep.toml", TWO_BY_SIX.partition("[vary]")[0])
        self.sweep("--jobs", "2")
        folders = {(self.folder / "out" / row["log"]).parent for row in self.rows()[:2]}
        self.assertEqual({file.parent for file in self.folder.rglob("x.npy")}, folders)

    def test_a_missing_program_fails_only_its_own_points(self):
        self.write("sweep.toml", TWO_BY_SIX.partition("[vary]")[0].replace("./eight", "./nine"))
        self.assertIn("sweep.toml:8: =eight will fail: there is no file", self.sweep(status=1))
        self.assertEqual(self.statuses(), ["finished", "finished", "failed", "failed"])

    def test_a_stopped_sweep_resumes(self):
        waiter = shell_benchmark("waits", "touch began; test -e ../../../go || sleep 100")
        self.write(
            "sweep.toml",
            shell_benchmark("first", "true") + waiter + shell_benchmark("last", "true"),
        )
        with subprocess.Popen(self.command("--jobs", "1"), stderr=subprocess.DEVNULL) as process:
            wait_for((self.folder / "out/waits/default/began").exists)
            self.assertIn("another `warpsight sweep` is using", self.sweep(status=2))
            process.send_signal(signal.SIGTERM)
        self.assertEqual(
            (process.returncode, self.statuses()),
            (3, ["finished", "interrupted", "pending"]),
        )
        self.write("go", "")
        self.assertIn("Running 2 of 3", self.sweep())

    def test_mistakes_are_refused_before_anything_runs(self):
        for old, new, message in [
            (
                '"lrr"',
                '"lr"',
                'sweep.toml:15: --set sm.scheduler=lr: sm.scheduler is "lr"',
            ),
            (
                "l1.latency",
                "l1.latncy",
                'sweep.toml:11: --set l1.latncy=132: there is no setting "l1.latncy"',
            ),
            ('eight.toml"]', 'eight.toml"]\nstdin = "absent"', "sweep.toml:9: there is no file"),
            (
                "--cold-caches",
                "--cold",
                "sweep.toml:2: `warpsight run` has no option --cold",
            ),
            (
                "--cold-caches",
                "--no-log",
                "sweep.toml:2: --no-log cannot be used in a sweep",
            ),
            (
                'baseline = "stock"',
                'baseline = "stok"',
                'sweep.toml:1: no [[config]] is called "stok"',
            ),
            (
                "slow L1",
                "stock",
                "sweep.toml:12: each [[config]] needs a name of its own",
            ),
            ("[vary]", "[varry]", 'did you mean "vary"'),
        ]:
            self.write("sweep.toml", TWO_BY_SIX.replace(old, new))
            self.assertIn(message, self.sweep(status=2))
        self.assertFalse((self.folder / "out").exists())

    def test_a_users_own_files_are_not_replaced(self):
        self.write("sweep.toml", shell_benchmark("mine", "true"))
        (self.folder / "out/mine/default").mkdir(parents=True)
        self.write("out/mine/default/thesis.tex", "kept")
        self.write("out/results.csv", "kept")
        self.assertIn("results.csv: no sweep wrote this", self.sweep(status=2))
        (self.folder / "out/results.csv").unlink()
        self.assertIn("is in the way", self.sweep(status=2))
        self.assertEqual((self.folder / "out/mine/default/thesis.tex").read_text(), "kept")


def queue(*options):
    return subprocess.check_output(["squeue", "--noheader", "--array", *options], text=True).splitlines()


class SlurmSweeps(SweepTest):
    def test_gives_the_local_table_with_the_build_that_submitted(self):
        program = self.copy_of_build()
        self.sweep(
            "--slurm",
            "--partition=closed",
            "--account=lab",
            "--time=9",
            "--mem=300M",
            program=program,
        )
        self.assertEqual(queue("--format=%P %a %l %m"), ["closed lab 9:00 300M"] * 12)
        self.assertEqual(len(set(queue("--format=%F"))), 2)  # The site's arrays hold 8.
        shutil.rmtree(program.parent.parent)
        self.assertNotIn("Submitted", self.sweep("--slurm"))
        self.assertEqual(self.statuses(), ["queued"] * 12)

        subprocess.run(["scancel", queue("--format=%i")[0]], check=True)
        subprocess.run(["scontrol", "update", "PartitionName=closed", "State=UP"], check=True)
        wait_for(lambda: not queue())
        self.assertIn("Submitted 1 of 12", self.sweep("--slurm"))
        wait_for(lambda: not queue())
        self.assertIn("12 finished", self.sweep("--slurm"))
        self.sweep(out="local")
        self.assertEqual(self.rows(), self.rows("local"))
        if WARPSIGHT.with_name("warpsight-gui").exists():
            figure = self.folder / "speedup.svg"
            subprocess.run([WARPSIGHT, "plot", self.folder / "out", "-m", "1/cycles:bars", "-o", figure], check=True)
            for label in "=eight", "slow L1, sm.scheduler=lrr", "geomean":
                self.assertIn(label, figure.read_text())

    def test_a_plugin_reaches_the_nodes_as_it_was_when_submitted(self):
        shutil.copy(Path(__file__).parents[1] / "compatibility/v1/youngest.cpp", self.folder)
        start = 'options = ["--plugin", "youngest.cpp", "--set", "sm.scheduler=youngest"]\n'
        self.write("sweep.toml", start + '[[benchmark]]\nname = "eight"\ncommand = ["eight.toml"]\n')
        os.environ["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.sweep("--slurm")
        shutil.rmtree(self.folder / "cache")
        wait_for(lambda: not queue())
        self.assertIn("1 finished", self.sweep("--slurm"))
        self.assertIn("youngest.overtakes", self.rows()[0])

    def test_a_cancelled_run_is_submitted_again_and_a_failed_one_on_request(self):
        waiter = shell_benchmark("waits", "touch began; test -e ../../../go || sleep 100")
        self.write("sweep.toml", shell_benchmark("bad", "exit 7") + waiter)
        self.sweep("--slurm")
        wait_for(lambda: (self.folder / "out/waits/default/began").exists() and len(queue()) == 1)
        subprocess.run(["scancel", queue("--format=%i")[0]], check=True)
        wait_for(lambda: not queue())
        self.write("go", "")
        self.assertIn("Submitted 1 of 2", self.sweep("--slurm", status=1))
        self.assertEqual(self.statuses(), ["failed", "queued"])
        self.assertIn("Submitted 1 of 2", self.sweep("--slurm", "--retry-failed"))
        wait_for(lambda: not queue())
        self.sweep("--slurm", status=1)
        self.assertEqual(self.statuses(), ["failed", "finished"])


if __name__ == "__main__":
    unittest.main()
