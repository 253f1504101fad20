"""The versions of the frameworks that the hooks are tested with. docs/python.md has the same table."""

import re
import sys
import traceback
from pathlib import Path

from . import host

TESTED = {
    "torch": ("2.5", "2.16"),
    "triton": ("3.1", "3.9"),
    "numba": ("0.68", "0.68"),
    "cupy": ("14.2", "14.2"),
    "warp": ("1.11", "1.11"),
    "jax": ("0.10", "0.10"),
}


def installed(package: str) -> str:
    return str(getattr(sys.modules.get(package), "__version__", "of unknown version"))


def advice(package: str) -> str:
    if package not in TESTED:
        return "docs/python.md lists the versions that work"
    oldest, newest = TESTED[package]
    return f"Install {package} {oldest if oldest == newest else f'{oldest} to {newest}'}, as docs/python.md shows"


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def check(package: str) -> None:
    """A newer version is heard of only if a hook fails on it."""
    version = installed(package)
    if package in TESTED and [] < _numbers(version) < _numbers(TESTED[package][0]):
        host.warn(
            f"{package} {version} is older than any that Warpsight is tested with, and may fail. {advice(package)}"
        )


def report_failed_hook(hook: str, framework: str, error: Exception) -> None:
    package = framework.partition(".")[0]
    place = traceback.extract_tb(error.__traceback__)[-1]
    host.warn(
        f"Warpsight's hook {hook} failed on {package} {installed(package)}, which goes on without it "
        f"({Path(place.filename).name}:{place.lineno}: {type(error).__name__}: {error}). {advice(package)}"
    )
