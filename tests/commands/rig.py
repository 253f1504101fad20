"""What the tests of whole commands share. Each test runs in an empty folder of its own.

WARPSIGHT=build/bin/warpsight /usr/bin/python3 tests/commands/NAME_test.py [CLASS[.TEST]]
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WARPSIGHT = Path(os.environ["WARPSIGHT"]).resolve()
BUILD = WARPSIGHT.parents[1]
FILES = Path(__file__).resolve().parent / "files"
SOURCE = FILES.parents[2]
SKIPPED = 77

needs_viewer = unittest.skipIf(os.environ.get("WARPSIGHT_GUI") == "OFF", "built without the viewer")
needs_plain_build = unittest.skipIf(os.environ.get("WARPSIGHT_SANITIZE"), "a sanitizer's own memory hides ours")


def built(source, *flags):
    """The program made from a file of files/, with the flags of its `// nvcc:` line. It is kept in the build folder."""
    if not shutil.which("nvcc"):
        raise unittest.SkipTest("there is no nvcc")
    source = FILES / source
    first_line = source.read_text().partition("\n")[0]
    own = shlex.split(first_line.removeprefix("// nvcc:")) if first_line.startswith("// nvcc:") else []
    flags = [*(flags or ["-arch=sm_90", "-lineinfo", "-cudart", "shared"]), *own]
    texts = [path.read_bytes() for path in (source, *sorted(source.parent.glob("*.h")))]
    program = BUILD / "tests/commands" / hashlib.sha256(repr((texts, flags)).encode()).hexdigest()[:16] / source.stem
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        draft = program.with_suffix(f".{os.getpid()}")
        subprocess.run(["nvcc", "-w", source, "-o", draft, *flags, f"-L{BUILD}/lib/warpsight/stubs"], check=True)
        draft.rename(program)
    program.touch()  # After a checkout, its source would look edited.
    return program


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(scratch.name)

    def warpsight(self, *words, status=0, **variables):
        """Runs a command, which must end with `status` unless that is None."""
        done = subprocess.run(
            [WARPSIGHT, *map(str, words)],
            env={**os.environ, "QT_QPA_PLATFORM": "offscreen", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def stats(self, log, *options):
        return json.loads(self.warpsight("stats", log, "--json", *options).stdout)

    def simulate(self, *words, log="a.h5"):
        """The statistics of a run."""
        self.warpsight("run", "--threads", 1, "--quiet", "-o", log, *words)
        return self.stats(log)

    def peak_mib(self, *words):
        """The most memory that any process of a command held."""
        process = subprocess.Popen([WARPSIGHT, *map(str, words)], env={**os.environ, "QT_QPA_PLATFORM": "offscreen"})
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 0)
        return usage.ru_maxrss / 1024

    def take(self, *names):
        for name in names:
            shutil.copy(FILES / name, name)

    def stand_in(self, name, text):
        """A shell script in bin/ that stands in for a command; returns its path."""
        path = Path("bin", name).resolve()
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return str(path)


def main():
    result = unittest.main(exit=False).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
