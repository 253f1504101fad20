"""Helps the simulator to the PTX of a framework's machine code."""

import ctypes
import importlib.util
import os

from . import host


def carrying(cubin: bytes, ptx: str) -> bytes:
    """The cubin with one more section, from which the simulator takes the PTX. For frameworks that run `ptxas`."""
    carry = host.client()["warpsight_carry_ptx"]
    carry.restype = ctypes.c_size_t
    arguments = cubin, ctypes.c_size_t(len(cubin)), ptx.encode()
    result = ctypes.create_string_buffer(carry(*arguments, None))
    carry(*arguments, result)
    return result.raw


def architecture(told: int) -> int:
    """What to compile for, such as 90. A kernel that is compiled now need not agree with a library's PTX."""
    simulated = ctypes.c_int(told)
    host.client().warpsight_architecture(ctypes.byref(simulated))
    if simulated.value != told:
        host.note(f"Triton compiles for the simulated GPU's sm_{simulated.value}, and not for sm_{told}")
    return simulated.value


def run_any_ptx_of(package: str) -> None:
    """For a package whose compiled libraries choose their kernels by their PTX's version, and not by the GPU's.

    Otherwise the program is told the capability of that PTX, and compiles the user's kernels for the wrong GPU.
    """
    spec = importlib.util.find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or ():
        for spelling in {folder, os.path.realpath(folder)}:
            host.client().warpsight_suit_any_capability(os.fsencode(spelling))
