"""The versions of the frameworks that the hooks are tested with. docs/python.md has the same table."""

import re
import sys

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


def is_too_old(package: str) -> bool:
    """A newer version is heard of only if a hook fails on it."""
    return package in TESTED and [] < _numbers(installed(package)) < _numbers(TESTED[package][0])
