"""--plugin: compiling, the cache, sweeps, and what a plug-in's author is told of each kind of mistake."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

from rig import BUILD, FILES, SOURCE, CommandTest, built, main

LAUNCH = FILES / "two_kernels.toml"
KIT = BUILD / "lib/warpsight/api"
START = "namespace warpsight::timing {\nnamespace {\n"
END = "}\n}\n"
SCHEDULER = f"""#include "engine/api/warp_policy.h"
#include "weight.h"
{START}
struct Mine : WarpPolicy {{
  explicit Mine(PolicyContext& context)
      : step(context.setting({{"step", "What a pick counts", 1, 1, 9}})),
        picks(context.metrics, "picks", "times", "Picks"), tally(context.tally) {{}}
  WarpId pick(const SchedulerView& warps) override {{
    const WarpId warp = warps.oldest(warps.ready);
    tally.add(picks, warps.kernel[warp], step * weight);
    return warp;
  }}
  unsigned step;
  Counter picks;
  Tally& tally;
}};
const Registration<WarpPolicy, Mine> mine{{"mine", "Counts its picks"}};
{END}"""
MINE = ["--set", "sm.scheduler=mine"]


class PluginTest(CommandTest):
    def setUp(self):
        super().setUp()
        # Faster to compile, and what these tests ask does not depend on it.
        os.environ |= {"XDG_CACHE_HOME": str(Path("cache").resolve()), "CXXFLAGS": "-O0"}
        Path("my idea.cpp").write_text(SCHEDULER)
        Path("weight.h").write_text("constexpr int weight = 1;\n")

    def refusal(self, plugin, *words, status=2, **variables):
        return self.warpsight("run", "--no-log", "--plugin", plugin, *words, LAUNCH, status=status, **variables).stderr

    def picks_per_instruction(self, plugin, *words):
        totals = self.simulate("--plugin", plugin, *MINE, *words, LAUNCH)["totals"]
        return totals["mine.picks"] / totals["sm.warp_instructions"]


class Building(PluginTest):
    def test_it_is_compiled_once_and_again_when_a_header_changes(self):
        os.environ["CXX"] = self.stand_in("counting", 'echo >>compiled; exec c++ "$@"')
        self.addCleanup(os.environ.pop, "CXX")
        self.assertEqual(self.picks_per_instruction("my idea.cpp"), 1)
        (first,) = self.stats("a.h5")["host"]["plugins"]
        self.assertEqual(first["name"], "my idea.cpp")
        self.assertEqual(self.picks_per_instruction("my idea.cpp", "--plugin", "./my idea.cpp"), 1)
        self.assertEqual(Path("compiled").read_text(), "\n")
        Path("weight.h").write_text("constexpr int weight = 2;\n")
        self.assertEqual(self.picks_per_instruction("my idea.cpp"), 2)
        self.assertNotEqual(self.stats("a.h5")["host"]["plugins"][0]["hash"], first["hash"])

    def test_a_library_of_ones_own_loads_unless_it_is_stale(self):
        flags = ["-std=c++20", "-shared", "-fPIC", "-I", KIT / "include"]
        subprocess.run(["c++", *flags, "my idea.cpp", "-o", "idea.so"], check=True)
        self.assertEqual(self.picks_per_instruction("idea.so", "--set", "policies.mine.step=3"), 3)
        self.assertIn("mine.picks", self.warpsight("metrics", "--plugin", "idea.so", *MINE).stdout)
        self.assertIn("policies.mine.step", self.warpsight("gpus", "--plugin", "idea.so", "--policies").stdout)
        library = Path("idea.so").read_bytes()
        Path("old.so").write_bytes(library.replace(b"api-stamp:", b"api-stamp:-")[: len(library)])
        self.assertIn("old.so: this plug-in is stale", self.refusal("old.so"))

    def test_a_copied_policy_needs_only_a_name_of_its_own(self):
        shutil.copy(SOURCE / "engine/timing/policies/warp/gto.cpp", "copy.cpp")
        self.assertIn('"gto" of copy.cpp has a name that is taken by a built-in one', self.refusal("copy.cpp"))
        Path("copy.cpp").write_text(Path("copy.cpp").read_text().replace('"gto"', '"mine"'))
        self.assertEqual(self.simulate("--plugin", "copy.cpp", *MINE, LAUNCH)["totals"], self.simulate(LAUNCH)["totals"])

    def test_the_first_releases_example_is_a_plugin_too(self):
        plugin = SOURCE / "tests/compatibility/v1/youngest.cpp"
        self.assertIn("youngest.overtakes", self.simulate("--plugin", plugin, "--set", "sm.scheduler=youngest", LAUNCH)["totals"])

    def test_what_is_no_plugin_is_refused_by_name(self):
        Path("broken.cpp").write_text("\nint x = ;\n")
        self.assertRegex(self.refusal("broken.cpp"), r"(?s)broken.cpp:2.*broken.cpp: this plug-in does not compile")
        Path("plain.cpp").write_text("int x;\n")
        self.assertIn("plain.cpp: this library is no Warpsight plug-in", self.refusal("plain.cpp"))
        self.assertIn("weight.h: a plug-in is a shared library, or a C++ file", self.refusal("weight.h"))
        self.assertIn("absent.cpp", self.refusal("absent.cpp"))
        self.assertIn("there is no `no-such-compiler`", self.refusal("my idea.cpp", CXX="no-such-compiler"))

    def test_a_policy_without_its_plugin_points_to_the_option(self):
        self.assertIn("--plugin", self.warpsight("run", "--no-log", *MINE, LAUNCH, status=2).stderr)


class Mistakes(PluginTest):
    def test_each_names_the_plugin_and_leaves_a_log(self):
        shutil.copy(FILES / "mistakes.cpp", "bad.cpp")
        for name, status, said in (
            ("throws", 2, 'the warp scheduler "throws" of bad.cpp failed: no idea'),
            ("unready", 2, 'the warp scheduler "unready" of bad.cpp picked warp 31'),
            ("crashes", 1, "the plug-in bad.cpp crashed"),
        ):
            for target in [LAUNCH], [built("locality.cu"), "streams"]:
                words = ["--threads", 2, "--plugin", "bad.cpp", "--set", f"sm.scheduler={name}", *target]
                self.assertIn(said, self.warpsight("run", "-o", "a.h5", *words, status=status).stderr)
                self.assertNotEqual(self.stats("a.h5")["status"], "finished")
        self.assertIn("bad.cpp: this plug-in cannot be loaded: too soon", self.refusal("bad.cpp", THROW_AT_ONCE="1"))


class Observers(PluginTest):
    def test_each_level_sees_what_the_chip_counts_and_changes_nothing(self):
        plain = self.simulate("--set", "l2.size=5MiB", built("locality.cu"), "scan")["totals"]
        report = self.simulate("--plugin", FILES / "observers.cpp", "--set", "l2.size=5MiB", built("locality.cu"), "scan")
        totals = report["totals"]
        self.assertEqual({name: totals[name] for name in plain}, plain)
        for own, chips in (
            ("warps.issued", "sm.warp_instructions"),
            ("warps.loads", "l1.load_requests"),
            ("first.sectors", "l1.load_sectors"),
            ("second.write_sectors", "l2.write_sectors"),
            ("channels.row_hits", "dram.row_hits"),
        ):
            self.assertGreater(totals[own], 0, own)
            self.assertEqual(totals[own], totals[chips], own)
        lines = self.stats("a.h5", "--by", "line")["lines"]
        self.assertEqual(sum(line["metrics"].get("warps.loads", 0) > 0 for line in lines), 2)


class Sweeps(PluginTest):
    def sweep(self):
        said = self.warpsight("sweep", "study.toml", "-o", "out").stderr
        with open("out/results.csv") as file:
            return said, [int(row["mine.picks"]) / int(row["sm.warp_instructions"]) for row in csv.DictReader(file)]

    def test_points_need_no_compiler_and_run_again_when_the_plugin_changes(self):
        Path("study.toml").write_text(f"""plugins = ["my idea.cpp"]
            options = {MINE}
            benchmark = [{{ name = "a", command = ["{LAUNCH}"], env = {{ CXX = "false", XDG_CACHE_HOME = "/dev/null" }} }}]
            vary = {{ "policies.mine.step" = [1, 2] }}""")
        self.assertEqual(self.sweep()[1], [1, 2])
        self.assertNotIn("Running", self.sweep()[0])
        Path("weight.h").write_text("constexpr int weight = 3;\n")
        self.assertEqual(self.sweep()[1], [3, 6])


main()
