"""JAX. XLA runs `ptxas` from its CUDA folder, so it gets a folder in which that is ours."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from . import caches, cubins, host

_XLA_FLAGS = [
    "--xla_gpu_enable_libnvptxcompiler=false",
    "--xla_gpu_enable_libnvjitlink=false",
    "--xla_gpu_enable_llvm_module_compilation_parallelism=false",  # nvlink would drop the PTX.
    "--xla_gpu_generate_line_info=true",
    "--xla_disable_hlo_passes=conv-rewriter",  # So XLA writes convolutions itself, and does not call cuDNN.
]
# XLA's autotuner tries candidates in an order that differs between runs. Its untuned products are far slower than those
# that it would choose, so they go to cuBLAS.
_UNTUNED_FLAGS = ["--xla_gpu_autotune_level=0", "--xla_gpu_enable_triton_gemm=false"]


def prepare_libraries() -> None:
    for package in ("jax_plugins", "jax_cuda12_plugin", "jax_cuda13_plugin"):
        cubins.run_any_ptx_of(package)


def show_gpu() -> None:
    """JAX looks for /dev/nvidia0."""
    from jax._src import hardware_utils

    hardware_utils.has_visible_nvidia_gpu = lambda: True


def prepare() -> None:
    """JAX imports its CUDA plug-in as it starts its backends, when the script has made its own settings."""
    import jax
    from jax._src import lib

    lib.cuda_path = str(_cuda_folder(_find_toolkit(lib.cuda_path)))
    users = os.environ.get("XLA_FLAGS", "")
    tunes = re.search(r"autotune_level[= ][1-9]", users)
    os.environ["XLA_FLAGS"] = " ".join([*_XLA_FLAGS, *([] if tunes else _UNTUNED_FLAGS), users]).strip()
    # It wants CUPTI, cuFFT and cuSPARSE, none of which can run here.
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    jax.config.update("jax_enable_compilation_cache", False)
    host.note("JAX hands over PTX with each kernel, keeps no cache on disk, and convolves without cuDNN")
    if not tunes:
        host.note("XLA does not autotune, and leaves matrix products to cuBLAS")


def install() -> None:
    """The plug-in loads all of NVIDIA's libraries ahead of need. Their PTX, for other GPUs, would set the capability."""
    for name in ("jax_plugins.xla_cuda12", "jax_plugins.xla_cuda13"):
        if hasattr(sys.modules.get(name), "_load_nvidia_libraries"):
            vars(sys.modules[name])["_load_nvidia_libraries"] = lambda: None


def _find_toolkit(of_jax: "str | None") -> Path:
    on_path = shutil.which("ptxas")
    for folder in (
        of_jax,
        os.environ.get("CUDA_HOME"),
        on_path and Path(on_path).resolve().parents[1],
        "/usr/local/cuda",
    ):
        if folder and Path(folder, "bin/ptxas").is_file():
            return Path(folder).absolute()
    host.fail("JAX needs NVIDIA's ptxas, and there is none. Install JAX with it: pip install 'jax[cuda13]'")


def _cuda_folder(toolkit: Path) -> Path:
    command = shlex.join([sys.executable, "-S", "-m", f"{__package__}.ptxas", str(toolkit / "bin/ptxas")])
    folder = caches.folder(f"jax/{hashlib.sha256(os.fsencode(command)).hexdigest()[:16]}")
    if not (folder / "bin/ptxas").exists():
        draft = folder.with_suffix(f".{os.getpid()}")
        (draft / "bin").mkdir(parents=True, exist_ok=True)
        for part in (*toolkit.iterdir(), *(toolkit / "bin").iterdir()):
            if part not in (toolkit / "bin", toolkit / "bin/ptxas"):
                (draft / part.relative_to(toolkit)).symlink_to(part)
        (draft / "bin/ptxas").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (draft / "bin/ptxas").chmod(0o755)
        try:
            draft.rename(folder)
        except OSError:  # Another run was quicker.
            shutil.rmtree(draft)
    return folder
