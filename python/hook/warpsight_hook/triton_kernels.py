"""Triton: its cubins carry their PTX, and its benchmarks run once."""

import dataclasses
import functools
import gc
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import caches, cubins, host, trials


def prepare() -> None:
    caches.redirect("TRITON_CACHE_DIR", "triton")
    os.environ.pop("TRITON_CACHE_MANAGER", None)  # It would lead to a cache that is shared with real GPUs.


def install() -> None:
    import triton
    from triton.backends import backends

    _carry_ptx(backends["nvidia"].compiler)
    _target_simulated_gpu(backends["nvidia"].driver)
    # conda-forge's Triton looks for ptxas on PATH, where it is only once the environment is activated.
    of_environment = Path(sys.prefix, "bin/ptxas")
    if (
        of_environment.exists()
        and not Path(triton.__file__).with_name("backends").joinpath("nvidia/bin/ptxas").exists()
    ):
        os.environ.setdefault("TRITON_PTXAS_PATH", str(of_environment))
    _key_by_files(triton.compiler.ASTSource)
    triton.compiler.compile = _leaving_no_cycles(triton.compiler.compile)
    for module in (triton.testing, triton.runtime.autotuner):  # Triton 3.1's autotuner has imported them already.
        for name in ("do_bench", "do_bench_cudagraph", "do_bench_proton", "do_bench_cudagraph_proton"):
            if hasattr(module, name):
                setattr(module, name, _run_once(getattr(module, name)))
    if hasattr(triton.runtime.Autotuner, "check_disk_cache"):
        triton.runtime.Autotuner.check_disk_cache = _tune_anew


def _carry_ptx(backend: Any) -> None:
    add_stages, backend_hash = backend.add_stages, backend.hash

    def add_our_stages(self: object, stages: dict[str, Any], *arguments: object, **options: object) -> None:
        add_stages(self, stages, *arguments, **options)
        assemble = stages["cubin"]
        stages["cubin"] = lambda ptx, metadata: cubins.carrying(assemble(ptx, metadata), ptx)

    backend.add_stages = add_our_stages
    # For a script that names its own cache after the import.
    backend.hash = lambda self: backend_hash(self) + "-warpsight"


def _target_simulated_gpu(driver: Any) -> None:
    told_target = driver.get_current_target

    def simulated_target(self: object) -> object:
        target = told_target(self)
        return dataclasses.replace(target, arch=cubins.architecture(target.arch))

    driver.get_current_target = simulated_target


def _key_by_files(source: Any) -> None:
    """Triton's key is a kernel's text and line, so a copy of a script would get PTX that cites the original."""
    source_hash = source.hash

    def hash_with_file(self: Any) -> str:
        host.note("Triton hands over PTX with each kernel, and compiles into Warpsight's cache")
        key = source_hash(self) + self.fn.fn.__code__.co_filename
        return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()

    source.hash = hash_with_file


def _leaving_no_cycles(compile_kernel: Callable[..., object]) -> Callable[..., object]:
    """The compiler's garbage keeps the launch's tensors alive, so later ones would lie elsewhere than with a warm cache."""

    @functools.wraps(compile_kernel)
    def compile_and_collect(*arguments: object, **options: object) -> object:
        kernel = compile_kernel(*arguments, **options)
        gc.collect()
        return kernel

    return compile_and_collect


def _run_once(benchmark: Callable[..., object]) -> Callable[..., object]:
    signature = inspect.signature(benchmark)

    @functools.wraps(benchmark)
    def once(*arguments: object, **options: object) -> object:
        host.note("Triton's autotuner and do_bench run each candidate once, and go by its simulated time")
        given = signature.bind(*arguments, **options).arguments
        time = trials.milliseconds(given["fn"], given.get("grad_to_none"))
        quantiles = given.get("quantiles")
        if quantiles is not None:
            return time if len(quantiles) == 1 else [time] * len(quantiles)
        return [time] if given.get("return_mode") == "all" else time

    return once


def _tune_anew(_autotuner: object, _key: object, _configs: object, benchmark: Callable[[], None]) -> bool:
    """A stored choice may be for another simulated GPU, and would make a second run differ from the first."""
    benchmark()
    return False
