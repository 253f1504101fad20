"""Tables and macros, and `warpsight build`."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from rig import main, needs_viewer
from sweep_rig import BENCHMARKS, SweepFigureTest, geomean

NUMBERS = """figure.logs = ["seeds"]
number = [{}]
"""


@needs_viewer
class Tables(SweepFigureTest):
    def setUp(self):
        super().setUp()
        self.use("seeds")

    def typeset(self, body):
        if not shutil.which("pdflatex"):
            self.skipTest("there is no pdflatex")
        preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=30in\pagestyle{empty}"
        Path("t.tex").write_text(preamble + r"\begin{document}" + body + r"\end{document}")
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "t.tex"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout)
        return subprocess.check_output(["pdftotext", "-layout", "t.pdf", "-"], text=True)

    def macros(self, *entries):
        Path("n.toml").write_text(NUMBERS.format(", ".join(entries)))
        return dict(re.findall(r"\\newcommand\{\\(\w+)\}\{(.*)\}%", self.text("tex", "n.toml")))

    def test_all_three_kinds_have_the_figures_numbers(self):
        value = geomean(self.speedups("b_1", "slow"))
        words = "seeds", "-m", "speedup", "--errors", "none", "--digits", 3
        self.assertIn(f"\nb\\_1 & 1.000 & {value:.3f} & ", self.text("tex", *words))
        self.assertIn(f"\n| b\\_1 | 1.000 | {value:.3f} | ", self.text("md", *words))
        self.assertAlmostEqual(self.groups(*words)["b_1"]["slow"], value, 6)

    def test_metrics_stand_side_by_side_and_a_share_is_a_percentage(self):
        lines = self.text(
            "md", "seeds", "-m", "speedup", "-m", "sm.occupancy", "--config", "slow", "--where", "seed=0"
        ).splitlines()
        self.assertIn("|  | Speed-up over stock | Occupancy (%) |", lines)
        self.assertIn(
            f"| a | {self.speedups('a', 'slow')[0]:.2f} | {100 * self.column('sm.occupancy', 'a', 'slow')[0]:.1f} |",
            lines,
        )

    def test_means_of_two_kinds_each_follow_their_suite(self):
        groups = self.groups(
            "seeds", "-m", "speedup", "-m", "sm.ipc", "--suite", "S=b_1,c & d", "--suite", "T=a", "--benchmark", "T,S"
        )
        self.assertEqual(list(groups), ["a", "b_1", "c & d", "S geomean", "S mean", "geomean", "mean"])

    def test_latex_sets_any_name_as_it_is(self):
        self.text("tex", "seeds", "-m", "speedup", "--rename", r"a=[x] \end{y} <1> | α--", "--rename", "slow=*^~")
        page = self.typeset(r"\input{out}")
        for text in "c&d", "50%#1", r"[x]\end{y}<1>|α--", "±":
            self.assertIn(text, page.replace(" ", ""))

    def test_a_table_replaces_no_paper(self):
        for name in "paper.tex", "README.md":
            Path(name).write_text("mine")
            self.assertIn("not replaced", self.warpsight("plot", "seeds", "-m", "speedup", "-o", name, status=2).stderr)
            self.assertEqual(Path(name).read_text(), "mine")

    def test_the_gpus_table_has_the_baseline_and_what_is_varied(self):
        table = self.text("md", "seeds", "-m", "settings")
        for row in "| SMs | 4 at 1980 MHz", "| L2 | 1 MiB, 16-way", "| dram.latency | 140, 272, 2000 |":
            self.assertIn(row, table)
        self.assertNotIn("| seed", table)
        chosen = self.text(
            "md", "seeds", "-m", "settings", "--setting", "dram.latency=Latency", "--config", "stock,slow"
        )
        self.assertIn("| Setting | stock | slow |\n| :--- | :--- | :--- |\n| Latency | 272 | 2000 |\n", chosen)
        self.assertIn("Not validated against hardware", chosen)
        self.assertIn(".tex, .md or .csv", self.refusal("seeds", "-m", "settings"))

    def test_numbers_become_macros(self):
        values = {name: geomean(self.speedups(name, "stock", "slow")) for name in BENCHMARKS}
        mean, best = geomean(values.values()), max(values, key=values.get)
        entry = '{{ name = "{}", metric = "{}", config = "slow", {} }}'.format
        macros = self.macros(
            entry("Slower", "cycles", 'form = "gain", digits = 1'),
            entry("Most", "cycles", 'pick = "highest"'),
            entry("Where", "cycles", 'pick = "highest", of = "benchmark"'),
            entry("Loss", "speedup", 'form = "gain", digits = 0'),
            '{ name = "Cache", setting = "l2.size" }',
        )
        expected = {
            "Slower": rf"{100 * (mean - 1):.1f}\%",
            "Most": rf"{values[best]:.2f}\ensuremath{{\times}}",
            "Where": best.replace("_", r"\_").replace("&", r"\&"),
            "Loss": rf"\ensuremath{{-}}{100 * (1 - 1 / mean):.0f}\%",
            "Cache": "1~MiB",
        }
        self.assertEqual(macros, expected)
        self.assertIn(f"{100 * (mean - 1):.1f}% slower", self.typeset(r"\input{out}\Slower{} slower"))

    def test_every_bar_can_be_a_macro(self):
        text = self.text("tex", "seeds", "-m", "speedup", "--macros")
        self.assertIn(rf"\newcommand{{\SpeedupBOneSlow}}{{{geomean(self.speedups('b_1', 'slow')):.2f}", text)
        self.assertIn("%", self.typeset(r"\input{out}\SpeedupGeomeanSlowGain"))

    def test_a_number_that_is_not_there_is_an_error(self):
        for entry, cause in [
            ('name = "X", metric = "speedup"', "the number X: `config` must name one of"),
            ('name = "X", metric = "speedup", config = "slow", benchmark = "z"', 'no benchmark or suite "z"'),
            ('name = "L2", metric = "speedup"', "n.toml:2: a number needs a name of letters only"),
        ]:
            Path("n.toml").write_text(NUMBERS.format(f"{{ {entry} }}"))
            self.assertIn(cause, self.refusal("n.toml", output="none.tex"))

    def test_a_mean_that_lacks_a_benchmark_says_so_in_the_text(self):
        index = Path("seeds/points.json")
        index.write_text(
            json.dumps([point for point in json.loads(index.read_text()) if not point["log"].startswith("a/slow")])
        )
        self.macros('{ name = "Mean", metric = "speedup", config = "slow" }')
        self.assertIn("(of 2 benchmarks in 3)", self.typeset(r"\input{out}\Mean"))
        self.assertIn("of 2 benchmarks in 3", self.text("tex", "seeds", "-m", "speedup", "--macros"))


@needs_viewer
class Build(SweepFigureTest):
    def setUp(self):
        super().setUp()
        self.use("seeds")
        Path("common.toml").write_text('figure.logs = ["seeds"]\nselect.rename = { slow = "Slow", unused = "x" }')
        Path("speed.recipe.toml").write_text(
            'base = "common.toml"\nchart.metric = "speedup"\nfigure.outputs = ["f/s.pdf", "f/s.csv"]'
        )
        Path("more").mkdir()
        Path("more/gpu.toml").write_text(f'figure.logs = ["../seeds/{self.points[0]["log"]}"]\nchart.kind = "settings"')
        Path("not_a_recipe.toml").write_text('base = "h100"')

    def built(self, *options, status=0):
        return re.findall(
            r"^(?:built|out of date:) (.*)", self.warpsight("build", *options, status=status).stdout, re.MULTILINE
        )

    def test_only_what_is_out_of_date_is_built(self):
        everything = ["more/gpu.tex", "f/s.pdf", "f/s.csv"]
        self.assertEqual(self.built("--check", status=1), everything)
        self.assertFalse(Path("f").exists())
        self.assertEqual(self.built(), everything)
        self.assertIn(",Slow,", Path("f/s.csv").read_text())
        self.assertEqual(self.built() + self.built("--check"), [])

        Path("common.toml").write_text('figure.logs = ["seeds"]')
        self.assertEqual(self.built(), ["f/s.pdf", "f/s.csv"])
        Path("f/s.pdf").unlink()
        self.assertEqual(self.built(), ["f/s.pdf"])
        os.utime(f"seeds/{self.points[-1]['log']}", (1, 1))
        written = Path("f/s.pdf").stat().st_mtime_ns
        self.assertEqual(self.built(), ["f/s.pdf", "f/s.csv"])
        self.assertEqual(Path("f/s.pdf").stat().st_mtime_ns, written, "the same bytes are not written again")
        self.assertEqual(self.built("--force"), everything)

    def test_each_output_records_its_logs_and_build_but_no_path(self):
        Path("all.toml").write_text(
            'base = "common.toml"\nchart.metric = "speedup"\nfigure.outputs = ["a.pdf", "a.svg", "a.png", "a.tex", "a.md", "a.csv"]'
        )
        self.built()
        build = re.search(r"build \w{12}", self.stats(f"seeds/{self.points[0]['log']}")["host"]["build"])[0]
        records = [Path(f"a.{ending}").read_text() for ending in ("svg", "tex", "md", "csv")]
        records.append(subprocess.check_output(["pdfinfo", "-meta", "a.pdf"], text=True))
        for record in records:
            self.assertIn(build, record)
            self.assertEqual(len(re.findall(r"[0-9a-f]{16} seeds/.*\.h5", record)), len(self.points))
            self.assertNotIn(str(Path.cwd()), record)
        self.assertIn(b"Description\0", Path("a.png").read_bytes()[:200])

    def test_a_bad_recipe_is_named_and_the_others_are_built(self):
        Path("gone.toml").write_text('figure.logs = ["gone.h5"]\nchart.metric = "cycles"')
        Path("typo.toml").write_text('figure.logs = ["seeds"]\nchart.metrc = "cycles"')
        Path("twice.toml").write_text('figure = { logs = ["seeds"], outputs = ["f/s.csv"] }\nchart.metric = "cycles"')
        Path("out.toml").write_text('figure = { logs = ["seeds"], outputs = ["../out.pdf"] }\nchart.metric = "cycles"')
        done = self.warpsight("build", status=2)
        for cause in (
            "gone.toml: gone.h5",
            "typo.toml:2",
            "f/s.csv is also an output of speed",
            "out.toml: this leads out",
        ):
            self.assertIn(cause, done.stderr)
        self.assertIn("3 built, 0 up to date, 4 failed", done.stdout)
        self.assertFalse(Path("gone.pdf").exists())

    def test_a_saved_recipe_builds_the_file_that_it_was_saved_with(self):
        self.warpsight("plot", "seeds", "-m", "speedup", "-o", "mine.svg", "--save-recipe", "mine.toml")
        self.assertIn("grey/mine.svg", self.built("-o", "grey", "--greyscale"))
        self.assertNotIn("#0072b2", Path("grey/mine.svg").read_text())
        self.built("-o", "grey")
        self.assertEqual(Path("grey/mine.svg").read_bytes(), Path("mine.svg").read_bytes())

    def test_a_folder_with_no_recipe_is_an_error(self):
        Path("empty").mkdir()
        self.assertIn("no recipes", self.warpsight("build", "empty", status=2).stderr)
        self.assertIn("NAME.sweep.toml", self.warpsight("build", "--sweeps", status=2).stderr)


main()
