#!/usr/bin/env python3
"""Times the stand-in's matrix products on 20 shapes from GPT-2, a vision transformer and a ResNet.

On a card, against NVIDIA's library, whose results must also agree:
    tests/benchmarks/gemm.py --against /usr/local/cuda/lib64/libcublasLt.so.13
In the simulator, against the H100's peak rates:
    tests/benchmarks/gemm.py
"""

import argparse
import ctypes
import os
import random
import statistics
import struct
import sys
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
WORKSPACE_BYTES = 32 << 20
H100_SM_CYCLES, H100_DRAM_BYTES = 132 * 1.98e9, 3.35e12  # In a second.


class Precision(NamedTuple):
    data_type: int
    size: int
    result_type: int
    result_size: int
    compute_type: int
    peak: int  # Multiply-adds that an SM of the H100 does in a cycle.


PRECISIONS = {
    "fp32": Precision(0, 4, 0, 4, 68, 128),
    "tf32": Precision(0, 4, 0, 4, 77, 1024),
    "fp16": Precision(2, 2, 2, 2, 68, 2048),
    "bf16": Precision(14, 2, 14, 2, 68, 2048),
    "fp8": Precision(28, 1, 14, 2, 68, 4096),
}


class Shape(NamedTuple):
    """In cuBLAS's terms, as PyTorch passes it: m counts features, and n tokens."""

    name: str
    precision: str
    transposes: str
    m: int
    n: int
    k: int
    batches: int = 1
    bias: bool = False


SHAPES = [
    Shape("gpt2.qkv", "bf16", "TN", 2304, 2048, 768, bias=True),
    Shape("gpt2.projection", "bf16", "TN", 768, 2048, 768, bias=True),
    Shape("gpt2.up", "bf16", "TN", 3072, 2048, 768, bias=True),
    Shape("gpt2.down", "bf16", "TN", 768, 2048, 3072, bias=True),
    Shape("gpt2.up.input_gradient", "bf16", "NN", 768, 2048, 3072),
    Shape("gpt2.projection.weight_gradient", "bf16", "NT", 768, 768, 2048),
    Shape("gpt2.scores", "bf16", "TN", 512, 512, 64, 12),
    Shape("gpt2.values", "bf16", "NN", 64, 512, 512, 12),
    Shape("gpt2.up.fp8", "fp8", "TN", 3072, 2048, 768),
    Shape("gpt2.decode.up", "fp32", "NN", 3072, 1, 768, bias=True),
    Shape("gpt2.decode.logits", "fp16", "TN", 50257, 1, 768),
    Shape("gpt2.decode.down.16", "bf16", "TN", 768, 16, 3072, bias=True),
    Shape("gpt2.prompt.qkv.8", "fp32", "NN", 2304, 8, 768, bias=True),
    Shape("vit.up", "fp16", "TN", 3072, 1576, 768, bias=True),
    Shape("vit.qkv.tf32", "tf32", "TN", 2304, 788, 768, bias=True),
    Shape("vit.projection.fp32", "fp32", "TN", 768, 1576, 768, bias=True),
    Shape("vit.scores", "fp16", "TN", 197, 197, 64, 48),
    Shape("resnet.conv2", "fp32", "NN", 3136, 64, 576),
    Shape("resnet.conv5", "tf32", "NN", 49, 512, 4608),
    Shape("resnet.classes", "fp32", "TN", 1000, 32, 2048, bias=True),
]


class Library:
    """Calls a library's functions, which give 0 if all is well. Plain ints are passed as 64 bits."""

    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)

    def __call__(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, name)(*(c_int64(a) if isinstance(a, int) else a for a in arguments))
        if status != 0:
            raise RuntimeError(f"{name} gave {status}")

    def make(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self(name, byref(made), *arguments)
        return made


def encoded(value: float, data_type: int) -> bytes:
    """Of a value whose size is from 0.25 to 1, which is normal in every type."""
    if data_type == 28:
        half = struct.unpack("H", struct.pack("e", value))[0]
        return bytes([half >> 8 & 0x80 | (half >> 7 & 0xFF) - 64])
    return struct.pack("e", value) if data_type == 2 else struct.pack("f", value)[2 if data_type == 14 else 0 :]


def decoded(data: bytes, data_type: int) -> list[float]:
    if data_type == 14:
        return [struct.unpack("f", b"\0\0" + data[i : i + 2])[0] for i in range(0, len(data), 2)]
    return [value for (value,) in struct.iter_unpack("e" if data_type == 2 else "f", data)]


class Bench:
    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self.cuda = Library("libcuda.so.1")
        self.cuda("cuInit", 0)
        self.cuda("cuCtxSetCurrent", self.cuda.make("cuDevicePrimaryCtxRetain", 0))
        self.stream = self.cuda.make("cuStreamCreate", 1)
        self.workspace = self.cuda.make("cuMemAlloc_v2", WORKSPACE_BYTES)

    def random_array(self, count: int, data_type: int) -> c_void_p:
        """Zeros would draw less power, and so run at a higher clock."""
        source, period = random.Random(count), 4099
        values = (source.choice((-1, 1)) * source.uniform(0.25, 1) for _ in range(period))
        data = b"".join(encoded(value, data_type) for value in values) * (count // period + 1)
        address = self.cuda.make("cuMemAlloc_v2", len(data))
        self.cuda("cuMemcpyHtoD_v2", address, data, len(data))
        return address

    def measure(self, lt: Library, shape: Shape, choice: tuple[int, int] | None = None) -> tuple[float, list[float]]:
        """The seconds of one product in a graph, with warm caches, and the end of its result."""
        precision = PRECISIONS[shape.precision]
        handle = lt.make("cublasLtCreate")
        description = lt.make("cublasLtMatmulDescCreate", precision.compute_type, 0)

        def set_attribute(kind: str, target: object, attribute: int, value: "ctypes._SimpleCData") -> None:
            lt(f"cublasLt{kind}SetAttribute", target, attribute, byref(value), ctypes.sizeof(value))

        def matrix(rows: int, columns: int, data_type: int, turned: bool = False) -> tuple[c_void_p, c_void_p]:
            rows, columns = (columns, rows) if turned else (rows, columns)
            layout = lt.make("cublasLtMatrixLayoutCreate", data_type, rows, columns, rows)
            set_attribute("MatrixLayout", layout, 5, c_int(shape.batches))
            set_attribute("MatrixLayout", layout, 6, c_int64(rows * columns))
            return self.random_array(rows * columns * shape.batches, data_type), layout

        turned = [letter == "T" for letter in shape.transposes]
        a = matrix(shape.m, shape.k, precision.data_type, turned[0])
        b = matrix(shape.k, shape.n, precision.data_type, turned[1])
        d = matrix(shape.m, shape.n, precision.result_type)
        bias = self.random_array(shape.m, precision.result_type)
        set_attribute("MatmulDesc", description, 3, c_int(turned[0]))
        set_attribute("MatmulDesc", description, 4, c_int(turned[1]))
        if shape.bias:
            set_attribute("MatmulDesc", description, 7, c_int(4))
            set_attribute("MatmulDesc", description, 8, bias)

        preference = lt.make("cublasLtMatmulPreferenceCreate")
        set_attribute("MatmulPreference", preference, 1, c_size_t(WORKSPACE_BYTES))
        algorithm = (c_uint64 * 12)()  # The heuristic's result starts with it.
        layouts = (a[1], b[1], d[1], d[1])
        lt("cublasLtMatmulAlgoGetHeuristic", handle, description, *layouts, preference, 1, algorithm, byref(c_int()))
        if choice:
            lt("cublasLtMatmulAlgoInit", handle, *[0] * 6, choice[0], algorithm)
            set_attribute("MatmulAlgoConfig", algorithm, 2, c_int(choice[1]))

        def multiply() -> None:
            terms = (byref(c_float(1)), *a, *b, byref(c_float(0)), *d, *d)
            lt("cublasLtMatmul", handle, description, *terms, algorithm, self.workspace, WORKSPACE_BYTES, self.stream)

        self.cuda("cuCtxSynchronize")
        multiply()
        seconds = self.seconds_in_graph(multiply)
        total = shape.m * shape.n * shape.batches * precision.result_size
        tail = ctypes.create_string_buffer(min(total, 1 << 16))
        self.cuda("cuMemcpyDtoH_v2", tail, d[0].value + total - len(tail), len(tail))
        for address in (a[0], b[0], d[0], bias):
            self.cuda("cuMemFree_v2", address)
        return seconds, decoded(tail.raw, precision.result_type)

    def seconds_in_graph(self, work: Callable[[], None]) -> float:
        graph, milliseconds = c_void_p(), c_float()
        self.cuda("cuStreamBeginCapture_v2", self.stream, 0)
        for _ in range(self.repeats):
            work()
        self.cuda("cuStreamEndCapture", self.stream, byref(graph))
        executable = self.cuda.make("cuGraphInstantiateWithFlags", graph, 0)
        start, end = (self.cuda.make("cuEventCreate", 0) for _ in range(2))
        if self.repeats > 1:
            self.cuda("cuGraphLaunch", executable, self.stream)
        self.cuda("cuEventRecord", start, self.stream)
        self.cuda("cuGraphLaunch", executable, self.stream)
        self.cuda("cuEventRecord", end, self.stream)
        self.cuda("cuStreamSynchronize", self.stream)
        self.cuda("cuEventElapsedTime", byref(milliseconds), start, end)
        return milliseconds.value / 1000 / self.repeats


def roofline_seconds(shape: Shape) -> float:
    precision = PRECISIONS[shape.precision]
    traffic = (shape.m + shape.n) * shape.k * precision.size + shape.m * shape.n * precision.result_size
    arithmetic = shape.m * shape.n * shape.k / precision.peak / H100_SM_CYCLES
    return shape.batches * max(arithmetic, traffic / H100_DRAM_BYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", help="the names of the shapes to time; all by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--against", metavar="LIBRARY", help="the path of NVIDIA's libcublasLt")
    parser.add_argument("--try", dest="choices", nargs="+", default=[], metavar="ALGORITHM:SPLITS")
    args = parser.parse_args()
    simulated = "WARPSIGHT_SOCKET" in os.environ
    if simulated and args.against:
        parser.error("NVIDIA's library needs a card")
    if unknown := set(args.shapes) - {shape.name for shape in SHAPES}:
        parser.error(f"there is no shape called {', '.join(unknown)}")

    if not simulated and not args.against:
        warpsight = args.build / "bin/warpsight"
        os.execv(warpsight, [warpsight, "run", "--quiet", "--no-log", sys.executable, *sys.argv])

    bench = Bench(1 if simulated else 100)
    ours = Library(str(args.build / "lib/warpsight/libcublasLt.so.13"))
    theirs = Library(args.against) if args.against else None
    print(f"| shape | type | m, n, k | stand-in, µs | {'cuBLAS' if theirs else 'roofline'}, µs | ratio |")
    print("| --- | --- | --- | ---: | ---: | ---: |")
    ratios, wrong = [], []
    for shape in (shape for shape in SHAPES if shape.name in args.shapes or not args.shapes):
        seconds, result = bench.measure(ours, shape)
        other, expected = bench.measure(theirs, shape) if theirs else (roofline_seconds(shape), result)
        tolerance = 0.02 * max(map(abs, expected))
        if not all(abs(x - y) <= tolerance for x, y in zip(result, expected)):
            wrong.append(shape.name)
        ratios.append(seconds / other)
        size = f"{shape.m}, {shape.n}, {shape.k}" + (f" × {shape.batches}" if shape.batches > 1 else "")
        times = f"{seconds * 1e6:.1f} | {other * 1e6:.1f} | {ratios[-1]:.2f}"
        print(f"| `{shape.name}` | {shape.precision} {shape.transposes} | {size} | {times} |", flush=True)
        for choice in args.choices:
            algorithm, splits = map(int, choice.split(":"))
            try:
                print(f"  {choice} takes {bench.measure(ours, shape, (algorithm, splits))[0] * 1e6:.1f} µs", flush=True)
            except RuntimeError as error:
                print(f"  {choice}: {error}")
    print(f"| **geometric mean** | | | | | {statistics.geometric_mean(ratios):.2f} |")
    if wrong:
        sys.exit(f"the results differ for {', '.join(wrong)}")


if __name__ == "__main__":
    main()
