"""Runs each NAME_test.py here with the Python of each environment on its line `# environments: ...`.

A test is a unittest program that can import tests/commands/rig.py. FRAMEWORK_ENVIRONMENT tells it where it runs.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from environments import ENVIRONMENTS, Unavailable

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"


def environments_of(test: Path) -> list[str]:
    line = re.search(r"^# environments: (.+)", test.read_text(), re.MULTILINE)
    if not line or not set(line[1].split()) <= set(ENVIRONMENTS):
        sys.exit(f"{test}: it needs a line `# environments: ...` with some of: {', '.join(ENVIRONMENTS)}")
    return line[1].split()


def passes(test: Path, name: str, folder: Path) -> bool:
    """A skipped test does not, since each environment has all that its tests need."""
    variables = {
        "WARPSIGHT": str(BUILD / "bin/warpsight"),
        **os.environ,
        "FRAMEWORK_ENVIRONMENT": name,
        "PYTHONPATH": str(HERE.parent / "commands"),
        "XDG_CACHE_HOME": str(BUILD / "frameworks/cache"),
    }
    start = time.monotonic()
    status = subprocess.run([folder / "bin/python", "-B", test], env=variables, check=False).returncode
    print(f"{test.name} in {name}: {'FAILED' if status else 'passed'}, {time.monotonic() - start:.0f} s", flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="./quickstart frameworks", description=__doc__.partition("\n")[0])
    parser.add_argument("names", nargs="*", metavar="ENVIRONMENT", help=f"of {', '.join(ENVIRONMENTS)}; default: all")
    parser.add_argument("--test", action="append", metavar="NAME", help="only NAME_test.py; may be repeated")
    parser.add_argument("--installed", type=Path, metavar="FOLDER", help="use FOLDER/ENVIRONMENT as it is")
    options = parser.parse_args()
    if unknown := set(options.names) - set(ENVIRONMENTS):
        parser.error(f"{min(unknown)} is not one of: {', '.join(ENVIRONMENTS)}")
    tests = [test for test in sorted(HERE.glob("*_test.py")) if not options.test or test.stem[:-5] in options.test]

    failed, ran = [], 0
    for name in options.names or ENVIRONMENTS:
        its_tests = [test for test in tests if name in environments_of(test)]
        folder = (options.installed or BUILD / "frameworks").absolute() / name
        try:
            if its_tests and not options.installed:
                print(f"Preparing {folder}", flush=True)
                ENVIRONMENTS[name].install(folder)
            failed += [f"{test.name} in {name}" for test in its_tests if not passes(test, name, folder)]
        except (Unavailable, subprocess.CalledProcessError, FileNotFoundError) as error:
            failed.append(f"the environment {name}: {error}")
        ran += len(its_tests)
    if failed or not ran:
        sys.exit("Failed:\n  " + "\n  ".join(failed) if failed else "No test matches.")
    print(f"All {ran} passed.")


if __name__ == "__main__":
    main()
