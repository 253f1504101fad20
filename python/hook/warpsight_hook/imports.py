"""Runs the hooks as their frameworks are imported. Every Python program loads this, so it imports next to nothing."""

import sys

from . import hooks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.abc import Loader
    from importlib.machinery import ModuleSpec
    from types import ModuleType


def run_hooks(table: list[tuple[str, str]], imported: str, usual: str) -> None:
    for framework, ours in table:
        if framework != imported:
            continue
        module, _, function = ours.partition(":")
        try:
            getattr(__import__(f"{__package__}.{module}", fromlist=[usual]), function or usual)()
        except Exception as error:  # noqa: BLE001 - the program may not need what the hook was for
            from . import host

            host.report_failed_hook(ours, framework, error)


def finish_import(name: str) -> None:
    from . import host

    host.check_version(name)
    run_hooks(hooks.AFTER_IMPORT, name, "install")


class HookedLoader:
    """Stands for a module's own loader until that module runs."""

    def __init__(self, spec: "ModuleSpec", loader: "Loader", waiting: set[str]) -> None:
        self._spec, self._loader, self._waiting = spec, loader, waiting

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "ModuleType") -> None:
        name = self._spec.name
        self._spec.loader = module.__loader__ = self._loader
        run_hooks(hooks.BEFORE_IMPORT, name, "prepare")
        self._loader.exec_module(module)
        if name in self._waiting:
            self._waiting.remove(name)
            finish_import(name)


class FrameworkFinder:
    """Finds nothing itself, but gives the modules that have hooks a loader that runs them."""

    def __init__(self) -> None:
        self.waiting = {framework for framework, _ in hooks.BEFORE_IMPORT + hooks.AFTER_IMPORT}

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in self.waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            # A user's warp.py, or a folder with no __init__.py, merely has a framework's name.
            if spec.loader is not None and ("." in name or spec.submodule_search_locations is not None):
                spec.loader = HookedLoader(spec, spec.loader, self.waiting)  # type: ignore[assignment]
            return spec
        return None


def watch() -> None:
    if any(isinstance(finder, FrameworkFinder) for finder in sys.meta_path):
        return
    finder = FrameworkFinder()
    sys.meta_path.insert(0, finder)
    # A .pth file runs earlier than we do, and may have imported a framework.
    for name in sorted(finder.waiting.intersection(sys.modules)):
        finder.waiting.remove(name)
        run_hooks(hooks.BEFORE_IMPORT, name, "prepare")
        finish_import(name)
