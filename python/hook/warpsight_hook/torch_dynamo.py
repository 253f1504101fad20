"""Keeps `torch.compile` from compiling this package's functions, which PyTorch may call in the midst of compiled code."""

import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_waiting: list[CodeType] = []


def never_compiled(function: Function) -> Function:
    _waiting.append(function.__code__)
    # Importing the compiler takes seconds, so this waits until the program does.
    if hasattr(sys.modules.get("torch._dynamo.eval_frame"), "skip_code"):
        install()
    return function


def install() -> None:
    while _waiting:
        sys.modules["torch._dynamo.eval_frame"].skip_code(_waiting.pop())
