#!/usr/bin/env python3
"""Runs the wrong programs of tests/commands/files/checks on a card, by themselves and under compute-sanitizer.

    sanitizer.py PROGRAM... > h100-sanitizer.csv

Build each program with nvcc, -lineinfo and the flags on its first line.
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

TOOLS = {
    "memcheck": ["--track-stream-ordered-races", "all", "--report-api-errors", "explicit"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}


def output_of(words):
    try:
        return subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=20, check=False).stdout
    except subprocess.TimeoutExpired:
        return None


def on_card(program, case):
    said = output_of([program, case])
    found = re.search(r": (right|wrong|error)", said or "")
    return "hang" if said is None else found[1] if found else "crash"


def under(tool, program, case):
    """Whether the tool reports an error or a warning."""
    said = output_of(["compute-sanitizer", "--tool", tool, *TOOLS[tool], program, case]) or ""
    summary = re.search(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)", said)
    return "?" if not summary else "yes" if summary[1] != "0" else "no"


def row(program, case):
    return ",".join([case, on_card(program, case), *(under(tool, program, case) for tool in TOOLS)])


def main():
    cases = [(program, case) for program in sys.argv[1:] for case in output_of([program]).split()]
    print("case,card", *TOOLS, sep=",")
    with ThreadPoolExecutor(16) as pool:
        for line in pool.map(lambda pair: row(*pair), cases):
            print(line, flush=True)


if __name__ == "__main__":
    main()
