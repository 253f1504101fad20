"""Someone else's file starts no ssh and leads nowhere outside its folder, until the user allows it."""

import json
import shutil
import subprocess
from pathlib import Path

from rig import FILES, CommandTest, main, needs_viewer

RUN = ("run", "--quiet", "--threads", 1, "--set", "sm.count=2")
LAUNCH = """ptx = "{ptx}"
buffers.p = {{ {buffer} }}
launch = [{{ kernel = "first", grid = 1, block = 32, args = ["p"] }}]
"""
WORDS = 'type = "u32", count = 4096'
RECIPE = 'version = 1\n[figure]\nlogs = ["{}"]\n[[track]]\nkind = "kernels"\n'


class Reach(CommandTest):
    def setUp(self):
        super().setUp()
        Path("given").mkdir()
        Path("mine").mkdir()
        for folder in "given", "mine":
            shutil.copy(FILES / "two_kernels.ptx", f"{folder}/k.ptx")
        Path("mine/k.toml").write_text(LAUNCH.format(ptx="k.ptx", buffer=WORDS + ', save = "x.npy"'))
        self.warpsight(*RUN, "-o", "mine/a.h5", "mine/k.toml")
        Path("given/door").symlink_to("../mine")
        self.home = {"XDG_CONFIG_HOME": str(Path("config").resolve())}

    def ways_to(self, name):
        link = Path("given", "link-" + name)
        link.symlink_to(f"../mine/{name}")
        return f"../mine/{name}", str(Path("mine", name).resolve()), f"door/{name}", link.name

    def check(self, name, given, text_for, command, *words):
        for path in self.ways_to(name):
            with self.subTest(path):
                Path(given).write_text(text_for(path))
                refusal = self.warpsight(command, *words, status=2, **self.home).stderr
                self.assertIn(f"add --allow {Path('mine').resolve()}\n", refusal)
                self.warpsight(command, "--allow", "mine", *words, **self.home)

    def test_a_launch_files_ptx_and_arrays(self):
        words = "run", "--no-log", "--quiet", "given/k.toml"
        self.check("k.ptx", "given/k.toml", lambda path: LAUNCH.format(ptx=path, buffer=WORDS), *words)
        self.check("x.npy", "given/k.toml", lambda path: LAUNCH.format(ptx="k.ptx", buffer=f'load = "{path}"'), *words)
        self.warpsight(*words, WARPSIGHT_ALLOW=f"/none:{Path('mine').resolve()}")

    def test_a_launch_file_saves_nothing_outside(self):
        for path in self.ways_to("new.npy"):
            Path("given/k.toml").write_text(LAUNCH.format(ptx="k.ptx", buffer=f'{WORDS}, save = "{path}"'))
            self.warpsight(*RUN, "--no-log", "given/k.toml", status=2)
            self.assertFalse(Path("mine/new.npy").exists())
            self.warpsight(*RUN, "--no-log", "--save-to", ".", "given/k.toml")

    def test_a_gpu_files_base_may_lie_anywhere(self):
        Path("given/gpu.toml").write_text('base = "../mine/common.toml"\n')
        Path("mine/common.toml").write_text("sm.count = 3\n")
        self.assertEqual(json.loads(self.warpsight("gpus", "given/gpu.toml", "--json").stdout)["sm_count"], 3)

    def test_a_trace_list(self):
        shutil.copy(FILES / "trace_empty_blocks/kernel-1.traceg", "mine")
        self.check("kernel-1.traceg", "given/kernelslist.g", lambda path: path + "\n", "run", "--no-log", "given")

    def test_ptx_takes_no_stray_source_into_the_log(self):
        Path("mine/settings.py").write_text('TOKEN = "made-up-secret"\n')
        Path("given/k.toml").write_text(LAUNCH.format(ptx="k.ptx", buffer=WORDS))
        ptx = Path("given/k.ptx").read_text().replace("\nld.param", "\n.loc 1 1 1\nld.param")
        for path in self.ways_to("settings.py"):
            Path("given/k.ptx").write_text(ptx + f'.file 1 "{path}"\n')
            self.assertIn("add --allow", self.warpsight(*RUN, "-o", "a.h5", "given/k.toml").stderr)
            self.assertNotIn(b"made-up-secret", Path("a.h5").read_bytes())
            self.warpsight(*RUN, "-o", "a.h5", "--allow", "mine", "given/k.toml")
            self.assertIn("made-up-secret", self.warpsight("stats", "a.h5", "--by", "line").stdout)

    @needs_viewer
    def test_a_recipes_logs(self):
        self.check("a.h5", "given/r.toml", RECIPE.format, "plot", "given/r.toml", "-o", "a.csv")
        self.warpsight("plot", "given/r.toml", "mine/a.h5", "-o", "a.csv", **self.home)

    @needs_viewer
    def test_a_recipe_that_the_user_saved_finds_its_logs(self):
        self.warpsight("plot", "mine/a.h5", "-o", "a.csv", "--save-recipe", "given/r.toml", **self.home)
        self.warpsight("plot", "given/r.toml", "-o", "a.csv", **self.home)
        self.warpsight("plot", "given/r.toml", "-o", "a.csv", status=2, XDG_CONFIG_HOME=str(Path("other").resolve()))

    @needs_viewer
    def test_a_sweep_folders_logs(self):
        def index(path):
            return json.dumps([{"benchmark": "b", "label": "l", "log": path, "baseline": True}])

        self.check("a.h5", "given/points.json", index, "plot", "given", "-o", "a.csv")

    @needs_viewer
    def test_no_file_starts_ssh(self):
        ssh = {"WARPSIGHT_SSH": self.stand_in("ssh", f"touch '{Path.cwd()}/called'"), **self.home}
        for name in "./me@mock-host:x.h5", "given/../me@mock-host:x.h5", "me@mock-host:x.h5":
            Path("r.toml").write_text(RECIPE.format(name))
            Path("points.json").write_text(json.dumps([{"benchmark": "b", "label": "l", "log": name}]))
            self.warpsight("plot", ".", "-o", "a.csv", status=2, **ssh)
            refusal = self.warpsight("plot", "r.toml", "-o", "a.csv", status=2, **ssh).stderr
        self.warpsight("view", "mine/a.h5", "--layout", "r.toml", "--screenshot", "a.png", **ssh)
        self.assertFalse(Path("called").exists())
        self.assertIn("--allow 'me@mock-host:'", refusal)
        self.warpsight("plot", "r.toml", "-o", "a.csv", "--allow", "me@mock-host:", status=None, **ssh)
        self.assertTrue(Path("called").exists())


class Ssh(CommandTest):
    def words_for(self, name):
        ssh = self.stand_in("ssh", f"echo \"$*\" >'{Path.cwd()}/asked'; exit 255")
        self.warpsight("stats", name, status=1, WARPSIGHT_SSH=ssh)
        return Path("asked").read_text().split()

    def test_an_ipv6_address_stands_in_brackets(self):
        self.assertIn("me@2001:db8::1", self.words_for("me@[2001:db8::1]:a.h5"))
        self.assertIn("2001:db8::1", self.words_for("[2001:db8::1]:runs/a:b.h5"))
        self.assertIn("box", self.words_for("box:a[1]:b.h5"))

    def test_settings_for_logging_in_are_turned_off(self):
        if not shutil.which("ssh"):
            self.skipTest("there is no ssh")
        Path("config").write_text("Host box\n RequestTTY force\n RemoteCommand tmux attach\n LocalForward 8888 x:80\n")
        # With -G, ssh only prints its settings.
        settings = subprocess.check_output(["ssh", "-G", "-F", "config", *self.words_for("box:a.h5")], text=True)
        for setting in "requesttty force", "tmux", "8888":
            self.assertNotIn(setting, settings)


main()
