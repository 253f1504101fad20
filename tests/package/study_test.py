"""The worked study builds its paper and runs its notebook, from nothing but what is in its folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import warpsight
from rig import SOURCE, CommandTest, main


def output_of(*words):
    return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout


class Study(CommandTest):
    def test_from_the_plug_in_to_the_paper(self):
        if not shutil.which("pdflatex"):
            self.skipTest("there is no pdflatex")
        made = shutil.ignore_patterns(*(SOURCE / "samples/study/.gitignore").read_text().replace("/", "").split())
        os.chdir(shutil.copytree(SOURCE / "samples/study", "my study", ignore=made))
        self.warpsight("build", "--sweeps")
        self.assertRegex(self.warpsight("build", "--sweeps").stdout, r"(?m)^0 built, \d+ up to date$")
        self.assertRegex(output_of("pdfinfo", "-meta", "figures/speedup.pdf"), r"Plug-ins: limit\S* \w{16}")
        self.check_paper()
        self.check_notebook()
        self.check_manual()

    def check_paper(self):
        for _ in range(2):
            printed = output_of("pdflatex", "-halt-on-error", "paper")
        self.assertNotRegex(printed, "Overfull|undefined")
        self.assertRegex(output_of("pdfinfo", "paper.pdf"), r"Pages: +2\n")
        self.assertNotIn("Type 3", output_of("pdffonts", "paper.pdf"))
        text = " ".join(output_of("pdftotext", "-raw", "paper.pdf", "-").split())
        for part in "Pareto front", "ready or held", "Warps that may load", "Warp schedulers", "Reusing geomean":
            self.assertIn(part, text)

        points = warpsight.open_sweep("results/schedulers").results.query("benchmark in ('kmeans', 'spmv', 'lookup')")
        logs = np.log(points["kernel_seconds"]).groupby(points["config"]).mean()
        gain = np.exp(logs["gto"] - logs["limit4"]) - 1
        self.assertGreater(gain, 0.2, "the paper's claim")
        self.assertIn(f"run {100 * gain:,.0f}% faster", text)

    def check_notebook(self):
        notebook = nbformat.read("explore.ipynb", as_version=4)
        # The kernel is started as `python`, and keeps its files out of the user's home.
        scratch = {
            name: str(Path(".jupyter").resolve()) for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
        }
        os.environ.update(scratch, PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
        nbclient.NotebookClient(notebook, timeout=300).execute()
        shown = [
            kind for cell in notebook.cells for output in cell.get("outputs", []) for kind in output.get("data", {})
        ]
        self.assertEqual((shown.count("image/png"), shown.count("text/markdown")), (2, 1))

    def check_manual(self):
        """The examples of the package's page, with the study's results under the names that they use."""
        Path("manual").mkdir()
        os.chdir("manual")
        Path("results").symlink_to("../results/schedulers")
        for name, config in ("spmv", "gto"), ("before", "gto"), ("after", "limit2"):
            shutil.copy(warpsight.open_sweep("results").log("spmv", config), f"{name}.h5")
        examples = re.findall(r"```python\n(.*?)```", (SOURCE / "docs/notebooks.md").read_text(), re.DOTALL)
        output_of(sys.executable, "-c", "\n".join(examples))
        self.assertTrue(Path("ipc.recipe.toml").exists())


main()
