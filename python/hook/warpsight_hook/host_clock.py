"""A script that times its kernels by the host's clock measures the simulator.

Our libcuda finds that out for other programs by watching the C library's clocks, but an interpreter reads those all
the time, and so do the frameworks. So this looks for the calls in the script's own text.
"""

import ast
import functools
import sys
from pathlib import Path

from . import host

_CLOCKS = {
    *(f"time.{clock}{unit}" for clock in ("time", "perf_counter", "monotonic") for unit in ("", "_ns")),
    *(f"timeit.{name}" for name in ("timeit", "repeat", "Timer", "default_timer")),
}


def _clock_lines(tree: ast.AST) -> list[int]:
    meanings = {}
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            meanings.update({name.asname or name.name: prefix + name.name for name in node.names})

    def meaning(node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{meaning(node.value)}.{node.attr}"
        return meanings.get(node.id, "") if isinstance(node, ast.Name) else ""

    return sorted(
        node.lineno for node in ast.walk(tree) if isinstance(node, ast.Call) and meaning(node.func) in _CLOCKS
    )


@functools.cache
def install() -> None:
    script = Path(getattr(sys.modules["__main__"], "__file__", ""))
    if script.suffix != ".py" or not script.is_file() or "site-packages" in script.parts:
        return
    lines = _clock_lines(ast.parse(script.read_bytes()))
    if lines:
        host.note(
            f"{script.name}:{lines[0]} reads the host's clock. That is host time, which shows how long the simulation "
            "took; for the GPU's time, use events (such as torch.cuda.Event) or this run's statistics"
        )
