"""Applies the rules of this build to made-up files, so that a link which goes the wrong way fails here too."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "cmake/check_includes.cmake"
AFTER_THE_STORE = ["analysis", "report", "live", "remote", "import", "profile"]
FORBIDDEN = {
    "support": ["logformat/schema/records.h", "engine/base/units.h"],
    "logformat/schema": ["logformat/store/writer.h", "logformat/reader.h"],
    "logformat/store": ["logformat/tables.h", *(f"logformat/{room}/any.h" for room in AFTER_THE_STORE)],
    "logformat/analysis": ["logformat/remote/remote.h", "logformat/report/stats.h", "engine/base/units.h"],
    "engine/timing": ["engine/ptx/module.h", "engine/exec/machine.h", "engine/trace/code.h"],
    "engine/timing/policies": ["engine/exec/machine.h"],
    "engine/api": ["engine/timing/gpu.h", "engine/config/load.h", "logformat/schema/catalog.h", "support/files.h"],
    "engine/cuda/client": ["support/descriptor.h", "engine/exec/machine.h"],
}
if os.environ["WARPSIGHT_GUI"] != "OFF":
    FORBIDDEN |= {folder: ["engine/base/units.h"] for folder in ("gui", "gui/model", "gui/views")}


def check(files):
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        command = [os.environ["CMAKE"], f"-DROOT={root}", f"-DRULES={os.environ['RULES']}", "-P", SCRIPT]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Includes(unittest.TestCase):
    def test_each_wrong_include_is_named_with_its_line(self):
        for folder, headers in FORBIDDEN.items():
            with self.subTest(folder):
                done = check({f"{folder}/new.h": "// 5 µs; [a\n\n" + "".join(f'#include "{h}"\n' for h in headers)})
                self.assertNotEqual(done.returncode, 0)
                for line, header in enumerate(headers, 3):
                    self.assertRegex(done.stderr, rf"{folder}/new.h:{line}: error: \S+ may not include {header}")

    def test_other_spellings_are_refused_too(self):
        for line in ("#  include <engine/exec/machine.h>", '#include "../exec/machine.h"  // Why; [not'):
            done = check({"engine/timing/new.cpp": line + "\n", "engine/exec/machine.h": ""})
            self.assertIn("new.cpp:1: error: warpsight_timing may not include engine/exec/machine.h", done.stderr)

    def test_what_is_linked_passed_on_or_borrowed_is_allowed(self):
        done = check(
            {
                "logformat/report/new.h": '#include "logformat/reader.h"\n#include "support/text.h"\n',
                "engine/timing/new.h": '#include <sys/types.h>\n#include "engine/isa/instruction.h"\n',
                "engine/api/new.h": '#include "engine/base/units.h"\n#include "engine/config/gpu_config.h"\n',
            }
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))


if __name__ == "__main__":
    unittest.main()
