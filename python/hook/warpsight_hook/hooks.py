"""The hooks: a framework's module, and the module of this package that changes it. They run in this order.

"ours:function" names another function than the usual one.
"""

# Our module's `prepare()` runs just before the framework's module is first imported, so it must not import that.
BEFORE_IMPORT: list[tuple[str, str]] = [
    ("triton", "triton_kernels"),
    ("torch", "torch_compile:prepare_torch"),
    ("torch._inductor", "torch_compile"),
    ("numba", "numba_kernels"),
    ("cupy", "cupy_kernels"),
    ("jaxlib", "jax_kernels:prepare_libraries"),
    ("jax_plugins.xla_cuda12", "jax_kernels"),
    ("jax_plugins.xla_cuda13", "jax_kernels"),
]

# Our module's `install()` runs just after.
AFTER_IMPORT: list[tuple[str, str]] = [
    # Compilers
    ("triton", "triton_kernels"),
    ("torch._dynamo.device_interface", "torch_compile:target_simulated_gpu"),
    ("torch._inductor.config", "torch_compile:forget_tuned_kernels"),
    ("torch._inductor.codecache", "torch_compile:forget_tuned_products"),
    ("torch._inductor.runtime.benchmarking", "torch_compile"),
    ("numba.cuda.dispatcher", "numba_kernels"),
    ("cupy.cuda.compiler", "cupy_kernels"),
    ("warp", "warp_kernels"),
    ("jax_plugins.xla_cuda12", "jax_kernels"),
    ("jax_plugins.xla_cuda13", "jax_kernels"),
    ("jax._src.hardware_utils", "jax_kernels:show_gpu"),
    *((name, "launch_lines") for name in ("numba.cuda", "cupy", "warp", "jax")),
    *((name, "host_clock") for name in ("torch", "numba.cuda", "cupy", "warp", "jax", "cuda.bindings", "pycuda")),
    # PyTorch's operators
    ("torch", "torch_cudnn"),
    ("torch", "torch_host"),
    # Names
    ("torch", "torch_names"),
    ("torch._dynamo.eval_frame", "torch_dynamo"),
]
