"""Fails if CTest's JUnit report has a skipped test, unless it needs other people's data that this clone lacks."""

import sys
from pathlib import Path
from xml.etree import ElementTree

OUTSIDE_DATA = "../shared"


def main(report: str) -> int:
    skipped = [
        case.get("name", "")
        for case in ElementTree.parse(report).iter("testcase")
        if case.get("status") != "run"
        and (Path(OUTSIDE_DATA).is_dir() or OUTSIDE_DATA not in case.findtext("system-out", ""))
    ]
    for name in skipped:
        print(f"skipped: {name}", file=sys.stderr)
    return 1 if skipped else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
