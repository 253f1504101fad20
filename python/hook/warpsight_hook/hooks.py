"""The hooks: a framework's module, and the module of this package that changes it. They run in this order."""

# Our module's `prepare()` runs just before the framework's module is first imported, so it must not import that.
BEFORE_IMPORT: list[tuple[str, str]] = []

# Our module's `install()` runs just after.
AFTER_IMPORT: list[tuple[str, str]] = [
    # Compilers
    # PyTorch's operators
    # Names
    ("torch", "torch_names"),
    ("torch._dynamo.eval_frame", "torch_dynamo"),
    # Libraries
]
