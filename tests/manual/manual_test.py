"""manual_test.py BUILD pages|help|slurm [PAGE...] runs the commands of the manual, as a reader would type them.

Those are the lines of each ```sh block, and the examples of each --help. Each page has a scratch folder that looks like
the checkout, and inputs.py makes the files that a line takes for granted. Parts in [brackets] are left out.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from inputs import ROOT, Inputs, Missing, profile, samples, write_script

BUILD = Path(sys.argv[1]).resolve()
WARPSIGHT = BUILD / "bin/warpsight"
SKIPPED = 77

# These rebuild or measure the project, or need root, a GPU, a network or PyTorch. What they name must exist.
ONLY_CHECKED = re.compile(
    r"\./quickstart|\.ci/|ninja |cmake --preset|sudo |micromamba |packaging/get_nvcc|export PATH=|"
    r"warpsight run .*samples/transformer/|"
    r"(\w+=\S+ )*(build[\w-]*/(tests/)?bin/(?!warpsight )|tests/\S+\.(py|sh)|docs/\S+\.sh)"
)
TOOLS = {r"^nvcc |run .*\.cu\b": "nvcc", r"\| man ": "man", r"^cpack ": "dpkg-shlibdeps"}


def commands_of_page(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [line for line in "".join(blocks).replace("\\\n", "").splitlines() if line and not line.startswith("#")]


def examples_in_help():
    def help_of(*words):
        return subprocess.check_output([WARPSIGHT, *words, "--help"], text=True)

    listed = (ROOT / "docs/commands.md").read_text()
    for command in ["", *re.findall(r"^  ([a-z]+)  ", help_of(), re.MULTILINE)]:
        examples = help_of(*command.split()).partition("\nExamples:\n")[2].partition("\n\n")[0].splitlines()
        assert examples, f"`warpsight {command} --help` has no example"
        assert not command or f"`{command}`" in listed, f"docs/commands.md lacks `{command}`"
        yield f"warpsight {command} --help", [example.strip() for example in examples]


def check_names(words):
    presets = [preset["name"] for preset in json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"]]
    targets = subprocess.check_output(["ninja", "-C", BUILD, "-t", "targets", "all"], text=True)
    for before, word in pairwise(["", *words]):
        if before == "--preset":
            assert word in presets, f"there is no preset {word}"
        elif re.fullmatch(r"build/(tests/)?bin/\w+|\w+_(tests|benchmark)", word):
            assert f"\n{Path(word).name}:" in targets, f"the build has no target {word}"
        elif re.fullmatch(r"(\./quickstart|(\.ci|docs|engine|packaging|samples|tests)/[\w./-]+)", word):
            assert (ROOT / word).exists(), f"there is no {word}"


class Reader:
    """Somebody in a checkout, with build/bin on the PATH."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(ROOT / "samples", folder / "samples")
        for name in "configs", "docs", "tests":
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").mkdir()
        for name in "cmake_install.cmake", "CPackConfig.cmake":
            (folder / "build" / name).symlink_to(BUILD / name)
        # This machine is the server, and the profiler repeats what it measured on a card.
        write_script(folder / ".tools/ssh", 'while [ "${1#-}" != "$1" ]; do shift; done\nshift\nexec "$@"')
        write_script(folder / ".tools/ncu", 
            f"if [ \"$2\" = PmSampling ]; then cat <<'END'\n{samples()}END\nelse cat <<'END'\n{profile()}END\nfi")
        self.environment = {
            key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "WARPSIGHT"))
        }
        self.environment |= {
            "PATH": f"{folder}/.tools:{WARPSIGHT.parent}:{os.environ['PATH']}",
            "HOME": str(folder),
            "WARPSIGHT_RUNTIME_DIR": str(folder / ".runs"),
        }
        self.inputs = Inputs(folder, BUILD, self.environment)

    def type(self, line):
        line = re.sub(r"\s+#.*|\s&$", "", line)
        while "[" in line and "'" not in line:
            line = re.sub(r" ?\[[^][]*\](\.\.\.)?", "", line)
        words = shlex.split(line)
        if ONLY_CHECKED.match(line):
            return check_names(words)
        for pattern, tool in TOOLS.items():
            if re.search(pattern, line) and not shutil.which(tool):
                raise Missing(tool)
        if words[0] == "cpack":
            line += " -B packages -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip"
        if words[:2] == ["warpsight", "view"] and "--screenshot" not in words:
            line += " --screenshot window.png"
        if words[:2] == ["warpsight", "ctl"]:
            return self.steer(line, words[2].removeprefix("server:"))
        for before, word in pairwise(words):
            if before not in ("-o", ">"):
                self.inputs.supply(word.removeprefix("server:"))
        return self.shell(line)

    def shell(self, line):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"exit status {done.returncode}\n{done.stdout}"
        return done.stdout

    def steer(self, line, log):
        path = self.folder / log
        path.parent.mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        command = [WARPSIGHT, "run", "--paused", "-o", path, self.inputs.launch]
        with subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as run:
            while not path.exists() and run.poll() is None:
                time.sleep(0.01)
            try:
                return self.shell(line)
            finally:
                run.terminate()


def check_tutorial(printed):
    """Each of 32,768 loads from a column takes 31 extra passes, and padding ends that."""
    assert "Bank conflicts at transpose.cu:13" in printed
    assert re.search(rf"shared\.bank_conflicts +{32768 * 31:,} +0 ", printed)
    assert 25 < float(re.search(r"^kernel cycles: .*\(-([\d.]+)%\)", printed, re.MULTILINE)[1]) < 50, "not by about a third"


def follow(title, lines, missing):
    """Returns whether all went well. What follows a line that needs a missing tool may need its result, and is skipped."""
    with tempfile.TemporaryDirectory() as scratch:
        reader, printed = Reader(Path(scratch)), ""
        try:
            for line in lines:
                print(f"{title}: {line}", flush=True)
                printed += reader.type(line) or ""
            if title == "tutorial.md":
                check_tutorial(printed)
        except Missing as tool:
            missing.add(str(tool))
        except AssertionError as error:
            print(f"FAILED in {title}: {error}", flush=True)
            return False
    return True


def main(part, only):
    pages = [(page.name, commands_of_page(page)) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]]
    sources = (pages if part != "help" else []) + (list(examples_in_help()) if part != "pages" else [])
    missing, results = set(), []
    for title, lines in sources:
        chosen = [line for line in lines if ("--slurm" in line) == (part == "slurm")]
        if chosen and (not only or title in only):
            results.append(follow(title, chosen, missing))
    if not results or not all(results):
        return 1
    if missing:
        print(f"skipped: some commands need {', '.join(sorted(missing))}")
    return SKIPPED if missing else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[2], sys.argv[3:]))
