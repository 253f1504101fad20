"""Stands in front of `ptxas` for a framework that runs it from C++: `python -m warpsight_hook.ptxas REAL ARGUMENT...`"""

import argparse
import subprocess
import sys
from pathlib import Path

from . import cubins, host


def main(command: list[str]) -> int:
    status = subprocess.run(command, check=False).returncode
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-o", "--output-file", type=Path)
    known, rest = parser.parse_known_args(command[1:])
    sources = [Path(word) for word in rest if not word.startswith("-") and Path(word).is_file()]
    if status == 0 and known.output_file and len(sources) == 1:
        known.output_file.write_bytes(cubins.carrying(known.output_file.read_bytes(), sources[0].read_text()))
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except OSError as error:
        host.fail(f"Warpsight's wrapper of ptxas failed: {error}")  # A framework would take it for a bad candidate.
