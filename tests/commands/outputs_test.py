"""No command loses a file, widens its mode or breaks a link to it."""

import fcntl
import gzip
import os
import resource
import shutil
import subprocess
from pathlib import Path

from rig import WARPSIGHT, CommandTest, main, needs_viewer

RUN = ("run", "--quiet", "--threads", 1, "--set", "sm.count=2", "--max-cycles", 9000)
PROFILE = (
    '"ID","Kernel Name","Grid Size","Metric Name","Metric Unit","Metric Value"\n'
    '"0","first","(1, 1, 1)","gpc__cycles_elapsed.max","cycle","4000"\n'
)
LAUNCH = """ptx = "two_kernels.ptx"
buffers.p = {{ {buffer} }}
launch = [{{ kernel = "first", grid = 1, block = 32, args = ["p"] }}]
"""


class Outputs(CommandTest):
    def setUp(self):
        super().setUp()
        self.take("two_kernels.ptx")
        Path("k.toml").write_text(LAUNCH.format(buffer='type = "u32", count = 4096'))
        Path("save.toml").write_text(LAUNCH.format(buffer='type = "u32", count = 4096, save = "out.npy"'))
        Path("p.csv").write_text(PROFILE)
        Path("old.log.gz").write_bytes(gzip.compress(b"globalcyclecount: 100\nglobalinsncount: 32\n"))
        self.warpsight(*RUN, "--cold-caches", "-o", "a.h5", "k.toml")

    def check(self, name, *words):
        """The command writes the file `name`."""
        output, kept, log = Path(name), Path("kept"), Path("a.h5").read_bytes()
        for other in Path("a.h5" if output.suffix != ".h5" else "k.toml"), Path("p.csv"):
            shutil.copy(other, output)
            self.assertIn("is not replaced", self.warpsight(*words, status=2).stderr)
            self.assertEqual(output.read_bytes(), other.read_bytes())
        output.unlink()
        self.warpsight(*words)

        output.chmod(0o600)
        self.warpsight(*words)
        self.assertEqual(output.stat().st_mode & 0o777, 0o600)

        output.rename(kept)
        for link in output.symlink_to, output.hardlink_to:
            kept.write_bytes(b"")
            link(kept)
            self.warpsight(*words)
            self.assertTrue(output.samefile(kept))
            self.assertGreater(kept.stat().st_size, 0)
            self.assertEqual(kept.stat().st_mode & 0o777, 0o600)

            before = kept.read_bytes()
            failed = subprocess.run(
                [WARPSIGHT, *map(str, words)],
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)),
                capture_output=True,
                check=False,
            )
            self.assertGreater(failed.returncode, 0)
            self.assertEqual(kept.read_bytes(), before)
            output.unlink()
        self.assertEqual(list(Path().glob("*.part")), [])
        self.assertEqual(Path("a.h5").read_bytes(), log)

    def test_run(self):
        self.check("out.h5", *RUN, "-o", "out.h5", "k.toml")
        self.assertEqual(self.stats("kept")["status"], "finished")

    def test_a_launch_files_save(self):
        self.check("out.npy", *RUN, "--no-log", "save.toml")

    def test_export(self):
        self.check("out.json", "export", "a.h5", "-o", "out.json")

    def test_import(self):
        self.check("out.h5", "import", "old.log.gz", "-o", "out.h5")

    def test_share(self):
        self.check("out.h5", "share", "a.h5", "-o", "out.h5")

    def test_correlate(self):
        self.check("out.svg", "correlate", "a.h5", "p.csv", "-o", "out.svg")

    @needs_viewer
    def test_a_figures_data(self):
        self.check("out.csv", "plot", "a.h5", "-m", "sm.ipc", "-o", "out.csv")

    @needs_viewer
    def test_a_recipe(self):
        self.check("out.toml", "plot", "a.h5", "-m", "sm.ipc", "-o", "a.svg", "--save-recipe", "out.toml")

    @needs_viewer
    def test_one_figures_data_replaces_anothers(self):
        for metric in "sm.ipc", "cycles:bars", "roofline", "sm.ipc":
            self.warpsight("plot", "a.h5", "-m", metric, "-o", "out.csv")

    @needs_viewer
    def test_a_picture_replaces_no_log(self):
        before = Path("a.h5").read_bytes()
        for name in "a.pdf", "a.svg", "a.png":
            Path(name).symlink_to("a.h5")
            self.warpsight("plot", "a.h5", "-m", "sm.ipc", "-o", name, status=2)
        self.warpsight("view", "a.h5", "--screenshot", "a.png", status=2)
        self.assertEqual(Path("a.h5").read_bytes(), before)

    @needs_viewer
    def test_nothing_is_drawn_if_the_recipe_cannot_be_saved(self):
        self.warpsight("plot", "a.h5", "-o", "a.svg", "--save-recipe", "r.toml")
        for source, recipe in ("a.h5", "a.h5"), ("r.toml", "r.toml"), ("a.h5", "b.svg"), ("a.h5", "none/r.toml"):
            self.warpsight("plot", source, "-o", "b.svg", "--save-recipe", recipe, status=2)
            self.assertFalse(Path("b.svg").exists())

    def test_no_input_is_replaced(self):
        self.warpsight(*RUN, "--no-log", "save.toml")
        Path("again.toml").write_text(LAUNCH.format(buffer='load = "out.npy", save = "./out.npy"'))
        for words in (*RUN, "--no-log", "again.toml"), ("share", "a.h5", "-o", "a.h5"):
            self.assertIn("one of the command's inputs", self.warpsight(*words, status=2).stderr)

    def test_repair_keeps_the_mode_and_the_links(self):
        killed = Path(__file__).parents[1] / "compatibility/v1/transpose/killed.h5"
        shutil.copyfile(killed, "one.h5")
        Path("one.h5").chmod(0o640)
        Path("two.h5").hardlink_to("one.h5")
        Path("link.h5").symlink_to("one.h5")
        self.assertIn("repaired", self.warpsight("repair", "link.h5").stdout)
        self.assertIn("needs no repair", self.warpsight("repair", "two.h5").stdout)
        self.assertTrue(Path("link.h5").is_symlink())
        self.assertEqual(Path("one.h5").stat().st_mode & 0o777, 0o640)

    def test_a_default_name_follows_no_link(self):
        Path("k.h5").symlink_to("planted")
        self.warpsight(*RUN, "k.toml")
        self.assertEqual((Path("planted").exists(), Path("k-2.h5").exists()), (False, True))

    def test_a_readers_lock_is_no_writer(self):
        """On NFS, the flock that h5py takes is a lock on every byte."""
        for kind in fcntl.LOCK_SH, fcntl.LOCK_EX:
            with open("a.h5", "r+b") as log:
                fcntl.lockf(log, kind)
                self.warpsight(*RUN, "-o", "a.h5", "k.toml")

    def test_the_log_and_its_folder_are_synced_when_the_run_ends(self):
        if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True, check=False).returncode:
            self.skipTest("strace does not work here")
        words = ["strace", "-y", "-e", "trace=fsync,pwrite64", "-o", "calls", WARPSIGHT, *RUN, "-o", "b.h5", "k.toml"]
        subprocess.run(list(map(str, words)), env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}, check=True)
        calls = [line for line in Path("calls").read_text().splitlines() if line.startswith(("fsync", "pwrite"))]
        self.assertRegex(calls[-2], r"^fsync\(\d+<.*/b\.h5>")
        self.assertIn(f"<{Path.cwd()}>", calls[-1])


main()
