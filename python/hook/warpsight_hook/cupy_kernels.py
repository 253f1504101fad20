"""CuPy. Its PTX reaches us through NVRTC."""

import hashlib
import os
import tempfile
from typing import Any

from . import caches, cubins, host


def prepare() -> None:
    caches.redirect("CUPY_CACHE_DIR", "cupy")
    cubins.run_any_ptx_of("cupy")


def install() -> None:
    from cupy.cuda import compiler

    program = compiler._NVRTCProgram
    initialize, compile_program, compile_with_nvcc = program.__init__, program.compile, compiler.compile_using_nvcc

    def from_kept_source(self: object, src: Any, name: Any = "default_program", *rest: object, **named: object) -> None:
        initialize(self, src, _keep(src) if isinstance(src, str) else name, *rest, **named)

    def with_lines(self: object, options: tuple[str, ...] = (), *rest: object, **named: object) -> object:
        has_lines = {"-lineinfo", "--generate-line-info", "-G", "--device-debug"}.intersection(options)
        return compile_program(self, tuple(options) if has_lines else (*options, "-lineinfo"), *rest, **named)

    def with_ptx(source: str, *rest: object, **named: Any) -> Any:
        if named.get("separate_compilation"):
            return compile_with_nvcc(source, *rest, **named)
        ptx = compile_with_nvcc(source, *rest, **{**named, "code_type": "ptx"})
        if named.get("code_type") == "ptx":
            return ptx
        return cubins.carrying(compile_with_nvcc(source, *rest, **named), ptx.decode())

    program.__init__, program.compile, compiler.compile_using_nvcc = from_kept_source, with_lines, with_ptx
    host.note("CuPy compiles with -lineinfo, and into Warpsight's cache, which also keeps the CUDA that it writes")


def _keep(source: str) -> str:
    """CuPy deletes the file that it compiles, and the log needs its text whenever the kernel is launched."""
    text = source.encode()
    folder = caches.folder("cupy/sources")
    path = folder / f"cupy_{hashlib.sha256(text).hexdigest()[:16]}.cu"
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            draft.write(text)
        os.replace(draft.name, path)
    return str(path)
