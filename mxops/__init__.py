"""MXNet's tensor operators over NumPy arrays: threaded, vectorised and differentiable.

The names here are the public interface. So are those in `contrib`, `linalg`, `optimizer` and `random`.
Everything else is private.
"""

import importlib as _importlib
import typing as _typing

from mxops import _built  # noqa: F401

# isort: split
from mxops import _moved  # noqa: F401
from mxops._arrays import *  # noqa: F403
from mxops._arrays import abs as abs
from mxops._arrays import max as max
from mxops._arrays import min as min
from mxops._arrays import slice as slice
from mxops._arrays import sum as sum
from mxops._version import __version__ as __version__
from mxops.core.table import defer as _defer

# The rest loads on first use, which keeps `import mxops` quick.
_defer("mxops._deferred")
_defer("mxops.ops.numpy_mode.table")
if _typing.TYPE_CHECKING:
    from mxops import contrib as contrib
    from mxops import linalg as linalg
    from mxops import optimizer as optimizer
    from mxops import random as random
    from mxops._deferred import *  # noqa: F403
    from mxops._deferred import round as round
    from mxops._upper import *  # noqa: F403
else:

    def _parts() -> _typing.Iterator[object]:
        return map(_importlib.import_module, ("mxops._arrays", "mxops._deferred", "mxops._upper"))

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return ["__version__", *(name for part in _parts() for name in part.__all__)]
        if name in ("contrib", "linalg", "optimizer", "random"):
            return _importlib.import_module(f"mxops.{name}")
        if name == "round":
            return globals().setdefault(name, _importlib.import_module("mxops._deferred").round)
        for part in () if name.startswith("_") else _parts():
            if name in part.__all__:
                return globals().setdefault(name, getattr(part, name))
        raise AttributeError(f"module 'mxops' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*__getattr__("__all__"), *globals(), "round"})
