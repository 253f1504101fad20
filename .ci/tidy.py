#!/usr/bin/env python3
"""Runs clang-tidy on the given .cpp files, a folder at a time.

Nearly all of clang-tidy's time goes into the headers of the standard library, Qt and GoogleTest. Files of one folder
that share their flags are therefore checked as one translation unit, so their file-local names must differ.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build").resolve()


def flags_of(command: str) -> tuple[str, ...]:
    """The compiler's arguments without the files, and without GCC's precompiled header, which Clang cannot read."""
    flags: list[str] = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in ("-o", "-c"):
            next(words)
        elif word == "-include":
            flags += ["-Xclang", word, "-Xclang", next(words)]
        elif not word.startswith(("-W", "-fno-tree-", "-fvect-", "-flto", "-fno-fat-lto")):
            flags.append(word)
    return tuple(flags)


def group_files(files: list[Path]) -> list[tuple[tuple[str, ...], list[Path]]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    for unity, command in list(commands.items()):
        if unity.parent.name == "Unity":
            commands.update(
                {Path(name).resolve(): command for name in re.findall(r'#include "(.*)"', unity.read_text())}
            )
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for file in files:
        # A fuzz target, say, is not in every build. Any test's flags will do for it.
        built = file in commands
        command = commands[file] if built else next(text for path, text in commands.items() if "tests" in path.parts)
        text = file.read_text()
        alone = not built or "HWY_TARGET_INCLUDE" in text or "int main(" in text
        groups[file if alone else file.parent, flags_of(command)].append(file)
    return sorted(((flags, members) for (_, flags), members in groups.items()), key=lambda group: -len(group[1]))


def check(flags: tuple[str, ...], files: list[Path]) -> bool:
    unit = files[0]
    if len(files) > 1:
        unit = BUILD / "lint" / "-".join(files[0].relative_to(Path.cwd()).parts)
        unit.parent.mkdir(exist_ok=True)
        unit.write_text("".join(f'#include "{file}"\n' for file in files))
    command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", str(unit), "--", "-w", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    groups = group_files([Path(name).resolve() for name in sys.argv[1:]])
    with ThreadPoolExecutor(int(os.environ.get("LINT_JOBS", len(os.sched_getaffinity(0))))) as pool:
        passed = list(pool.map(lambda group: check(*group), groups))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
