#!/usr/bin/env python3
"""Compares each program's first finding, and what `explain` measures for it, with what the program's cure gains.

tests/findings/score.py [--warpsight FILE] [--work DIR] [FOLDER or FILE.cu]...

A program's second line names the finding, and a line that ends in "the cause" is where it should point. "not RULE" means
that the cure gains little, so that rule must claim little.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ESTIMATE_ERROR = 0.15
MEASURED_ERROR = 0.10


@dataclass
class Score:
    rule: str
    gain: float
    found: str
    estimate: float
    measured: float
    faults: list[str]


def compiled(source: Path, warpsight: Path, folder: Path) -> Path:
    texts = source.read_bytes() + (HERE / "slow.h").read_bytes()
    program = folder / f"{source.stem}-{hashlib.sha256(texts).hexdigest()[:12]}"
    if not program.exists():
        folder.mkdir(parents=True, exist_ok=True)
        flags = ["-O3", "-arch=sm_90", "-lineinfo", "-cudart", "shared", f"-L{warpsight.parents[1]}/lib/warpsight/stubs"]
        subprocess.run(["nvcc", f"-I{HERE}", source, "-o", program, *flags], check=True)
    program.touch()  # After a checkout, its source would look edited.
    return program


def score(source: Path, warpsight: Path, programs: Path) -> Score:
    def ask(*words: object) -> Any:
        return json.loads(subprocess.run([warpsight, *map(str, words)], check=True, stdout=subprocess.PIPE).stdout)

    lines = source.read_text().splitlines()
    rule = lines[1].removeprefix("// finding: ")
    line = next((number for number, text in enumerate(lines, 1) if text.endswith("// the cause")), None)
    program = compiled(source.resolve(), warpsight, programs)
    with tempfile.TemporaryDirectory() as folder:
        cycles = []
        for which in ("fixed", "slow"):
            log = Path(folder, f"{which}.h5")
            subprocess.run([warpsight, "run", "--quiet", "--threads", "1", "-o", log, program, which], check=True)
            report = ask("stats", log, "--json")
            cycles.append(sum(launch["cycles"] for launch in report["kernels"]))
        gain = 1 - cycles[0] / cycles[1]
        harmless = rule.startswith("not ")
        findings = [each for each in report["findings"] if not harmless or each["rule"] == rule.removeprefix("not ")]
        if not findings:
            return Score(rule, gain, "-", 0, 0, [] if harmless else ["no finding"])
        first = ask("explain", log, "--json", "--yes", "--finding", report["findings"].index(findings[0]) + 1)["findings"][0]

    faults = []
    if not harmless and (first["rule"] != rule or line not in (None, first["line"])):
        faults.append(f"want {rule} at line {line}")
    for name, error in (("share", ESTIMATE_ERROR), ("measured_share", MEASURED_ERROR)):
        if (first[name] - max(gain, 0) if harmless else abs(first[name] - gain)) > error:
            faults.append(f"{name} is off")
    found = first["rule"] + (f":{first['line']}" if first["line"] else "")
    return Score(rule, gain, found, first["share"], first["measured_share"], faults)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--warpsight", type=Path, default=HERE.parents[1] / "build/bin/warpsight")
    parser.add_argument("--work", type=Path, default=HERE.parents[1] / "build/tests/findings", help="gets the programs")
    parser.add_argument("paths", nargs="*", type=Path, default=[HERE / "tuned", HERE / "fresh"])
    arguments = parser.parse_args()
    sources = [each for path in arguments.paths for each in (sorted(path.glob("*.cu")) if path.is_dir() else [path])]
    print(f"{'program':18}{'first finding':24}{'cure':>6}{'estimate':>10}{'measured':>10}")
    passed = 0
    for source in sources:
        result = score(source, arguments.warpsight.resolve(), arguments.work.resolve())
        figures = f"{result.gain:6.0%}{result.estimate:10.0%}{result.measured:10.0%}"
        print(f"{source.stem:18}{result.found:24}{figures}  {'; '.join(result.faults)}".rstrip(), flush=True)
        passed += not result.faults
    print(f"{passed} of {len(sources)} pass")
    return int(passed != len(sources))


if __name__ == "__main__":
    sys.exit(main())
