#!/usr/bin/env python3
"""Runs launch files on a real card, for measure.py: run_launches.py CUBINS REPEATS FILE...

CUBINS is a folder with each file's assembled PTX. Needs NumPy. It knows only the keys that the validation suites use,
and its random values have the launch file's range but are not Warpsight's.
"""

import ctypes
import math
import re
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path

import numpy as np

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
SCALARS = {"u32": ctypes.c_uint32, "u64": ctypes.c_uint64, "f32": ctypes.c_float}
DRIVER = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    if status := getattr(DRIVER, name)(*arguments):
        sys.exit(f"{name} failed with error {status}")


def made(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


def contents(buffer, zeros):
    kind, bits = re.fullmatch(r"(\D+)(\d+)", buffer["type"]).groups()
    element = np.dtype(f"{'i' if kind == 's' else kind[-1]}{int(bits) // 8}")
    count = math.prod(buffer["count"])
    if buffer.get("fill") != "random" or (zeros and element.kind == "f"):
        return np.zeros(count, element)
    generator, (least, greatest) = np.random.default_rng(buffer["seed"]), buffer["range"]
    if element.kind != "f":
        return generator.integers(least, greatest, count, element, endpoint=True)
    values = least + (greatest - least) * generator.random(count, np.float32)
    return (values.view(np.uint32) >> 16).astype(np.uint16) if kind == "bf" else values.astype(element)


def upload(values):
    size = ctypes.c_size_t(values.nbytes)
    pointer = made("cuMemAlloc_v2", size)
    call("cuMemcpyHtoD_v2", pointer, ctypes.c_void_p(values.ctypes.data), size)
    return pointer


@contextmanager
def prepared(path, cubins, zeros=False):
    """Gives a function that queues the launch. With `zeros`, no buffer of real numbers is filled."""
    described = tomllib.loads(path.read_text())
    (launch,) = described["launch"]
    module = made("cuModuleLoad", bytes(cubins / f"{path.stem}.cubin"))
    kernel = made("cuModuleGetFunction", module, launch["kernel"].encode())
    shared_bytes = launch.get("shared_bytes", 0)
    call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes)

    buffers = {name: upload(contents(buffer, zeros)) for name, buffer in described["buffers"].items()}
    declaration = (path.parent / described["ptx"]).read_text().partition(".entry")[2].partition(")")[0]
    types = re.findall(r"\.param \.(\w+)", declaration)
    values = [buffers.get(value) or SCALARS[kind](value) for value, kind in zip(launch["args"], types, strict=True)]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    grid, block = ((launch[key] + [1, 1])[:3] for key in ("grid", "block"))

    def queue():
        if "cluster" in launch:
            launch_clusters(kernel, grid, block, (launch["cluster"] + [1, 1])[:3], shared_bytes, pointers)
        else:
            call("cuLaunchKernel", kernel, *grid, *block, shared_bytes, None, pointers, None)

    yield queue
    for pointer in buffers.values():
        call("cuMemFree_v2", pointer)


class Configuration(ctypes.Structure):
    """CUlaunchConfig."""

    _fields_ = (
        ("sizes", ctypes.c_uint * 7),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.c_void_p),
        ("attribute_count", ctypes.c_uint),
    )


def launch_clusters(kernel, grid, block, cluster, shared_bytes, pointers):
    cluster_dimension = 4
    attribute = (ctypes.c_uint * 18)(cluster_dimension, 0, *cluster)
    configuration = Configuration((*grid, *block, shared_bytes), None, ctypes.addressof(attribute), 1)
    call("cuLaunchKernelEx", ctypes.byref(configuration), kernel, pointers, None)


def start():
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))


def main():
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    start()
    for name in sys.argv[3:]:
        with prepared(Path(name), Path(sys.argv[1])) as queue:
            for _ in range(int(sys.argv[2])):
                queue()
                call("cuCtxSynchronize")


if __name__ == "__main__":
    main()
