"""What NVIDIA's headers and manuals promise: every check of every program in files/cuda/, where check.h says how."""

import re

from rig import FILES, CommandTest, built, main

PRESETS = ["titanx", "v100", "rtx2060", "a100", "rtx3070", "h100"]


class Promises(CommandTest):
    def keep(self, source, *options):
        checks = re.findall(r"^(?:TEST|CASE)\((\w+)", source.read_text(), re.MULTILINE)
        program = built(source, "-cudart", "shared") if source.stem == "presets" else built(source)
        done = self.warpsight("run", "--no-log", "--quiet", "--threads", 1, *options, program, status=None)
        self.assertEqual(re.findall(r"^\w+: (?:PASS|FAIL).*", done.stdout, re.MULTILINE),
                         [f"{name}: PASS" for name in checks], done.stderr)  # fmt: skip
        self.assertIn(done.returncode, (0, 3), done.stderr)  # Some checks make a kernel fault.


def add_test(name, source, *options):
    setattr(Promises, f"test_{name}", lambda test: test.keep(source, *options))


for path in sorted((FILES / "cuda").glob("*.cu")):
    if path.stem == "presets":
        for preset in PRESETS:
            add_test(f"preset_{preset}", path, "--gpu", preset)
    else:
        add_test(path.stem, path)
for stem in ("host_register", "registered_use", "virtual_memory"):
    add_test(f"{stem}_untimed", FILES / "cuda" / f"{stem}.cu", "--functional")

main()
