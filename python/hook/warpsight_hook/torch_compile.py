"""torch.compile. Its kernels are Triton's; this is about Inductor's own caches and benchmarks."""

import os
from collections.abc import Callable
from typing import Any

from . import caches, cubins, host, trials


def prepare_torch() -> None:
    caches.redirect("PYTORCH_KERNEL_CACHE_PATH", "torch")  # For the operators that PyTorch compiles with NVRTC.


def prepare() -> None:
    caches.redirect("TORCHINDUCTOR_CACHE_DIR", "inductor")
    caches.redirect("TRITON_CACHE_DIR", "triton")
    # Its workers would open the GPU too, at moments that differ from run to run.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    # These hold choices that were timed, perhaps on another simulated GPU. With them a second run would differ.
    for cache in ("FX_GRAPH", "AUTOGRAD", "FX_GRAPH_REMOTE", "AUTOGRAD_REMOTE", "AUTOTUNE_REMOTE"):
        os.environ[f"TORCHINDUCTOR_{cache}_CACHE"] = "0"


def forget_tuned_kernels() -> None:
    from torch._inductor import config

    config.autotune_local_cache = False


def forget_tuned_products() -> None:
    from torch._inductor.codecache import CacheBase

    of_this_process: dict[str, Any] = {}
    CacheBase.get_local_cache = lambda _self: dict(of_this_process)
    CacheBase.update_local_cache = lambda _self, cache: of_this_process.update(cache)


def target_simulated_gpu() -> None:
    from torch._dynamo.device_interface import CudaInterface

    told = CudaInterface.get_compute_capability
    CudaInterface.get_compute_capability = staticmethod(lambda device=None: cubins.architecture(told(device)))


def install() -> None:
    from torch._inductor.runtime.benchmarking import Benchmarker

    kinds = [Benchmarker]
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.benchmark_gpu = _run_once
        if hasattr(kind, "benchmark_gpu_with_cuda_graph"):
            kind.benchmark_gpu_with_cuda_graph = _run_once


def _run_once(_benchmarker: object, _callable: Callable[[], object], *_counts: object, **options: Any) -> object:
    host.note("torch.compile runs each candidate once, goes by its simulated time, and tunes anew in each run")
    time = trials.milliseconds(_callable, options.get("grad_to_none"))
    return [time] if options.get("return_mode") == "all" else time
