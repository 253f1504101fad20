"""Python runs this as it starts, because `warpsight run` puts this folder first on PYTHONPATH.

It has no newer syntax, so that any Python on the way to the user's program still starts.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import warpsight_hook.imports

    warpsight_hook.imports.watch()
    os.environ["WARPSIGHT_PYTHON_HOOK"] = "1"  # Our libcuda warns if it finds none.

# The sitecustomize that this one hides runs next, and takes its name.
_ours = sys.modules.pop(__name__)
_folder = os.path.dirname(os.path.abspath(__file__))
_places = [(index, path) for index, path in enumerate(sys.path) if os.path.abspath(path) == _folder]
for _place in reversed(_places):
    del sys.path[_place[0]]
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, _ours)
    # PyTorch makes its workers' PYTHONPATH from sys.path.
    for _place in _places:
        sys.path.insert(*_place)
