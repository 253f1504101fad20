"""For tests that run a Python program, with the interpreter that runs the test."""

import sys
import textwrap
from pathlib import Path

from rig import CommandTest


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    text = textwrap.dedent(text)
    if not Path(path).exists() or Path(path).read_text() != text:  # Numba's cache goes by the file's time.
        Path(path).write_text(text)


class PythonTest(CommandTest):
    """Each test has a home folder of its own, so it starts with no kernel in any cache."""

    def python(self, text, *arguments, run=(), interpreter=(), script="program.py", status=0, **variables):
        write(script, text)
        variables = {"HOME": str(Path("home").resolve()), "XDG_CACHE_HOME": "", **variables}
        command = [sys.executable, *interpreter, script, *arguments]
        return self.warpsight("run", "--threads", 1, "-o", "a.h5", *run, *command, status=status, **variables)

    def messages(self, kind):
        return [each["text"] for each in self.stats("a.h5")["host"]["messages"] if each["kind"] == kind]

    def launches(self, name=""):
        return [kernel for kernel in self.stats("a.h5")["kernels"] if name in kernel["name"]]

    def assert_line_shown(self, text):
        """Time was counted on a line with this text, so the log has both the lines and their source."""
        self.assertIn(text, self.warpsight("stats", "a.h5", "--by", "line").stdout)

    def assert_cached_only_by_us(self, framework):
        files = {path.relative_to("home").parts[:3] for path in Path("home").rglob("*") if path.is_file()}
        self.assertIn((".cache", "warpsight", framework), files)
        self.assertEqual({parts[:2] for parts in files}, {(".cache", "warpsight")})
