"""The operator table."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mxops.core.operator import Operator

_BY_NAME: dict[str, Operator] = {}


def register(op: Operator) -> Operator:
    for name in (op.name, *op.aliases):
        if _BY_NAME.setdefault(name, op) is not op:
            raise ValueError(f"two operators are called {name}")
    return op


def find_op(name: str) -> Operator | None:
    return _BY_NAME.get(name)


def get_op(name: str) -> Operator:
    """Return the table entry with this name or alias. An unknown name raises KeyError with near ones.

    >>> mxops.get_op("flip").name
    'reverse'
    """
    if not isinstance(name, str):
        raise TypeError(f"an operator's name must be a string, not {name!r}")
    if name not in _BY_NAME:
        import difflib  # only errors need it, and importing mxops should be quick

        near = difflib.get_close_matches(name, _BY_NAME)
        raise KeyError(f"there is no operator {name!r}" + (f"; did you mean {', '.join(near)}?" if near else ""))
    return _BY_NAME[name]


def list_ops() -> list[str]:
    """Return the main names of all operators, sorted.

    >>> "reverse" in mxops.list_ops(), "flip" in mxops.list_ops()
    (True, False)
    """
    return sorted({op.name for op in _BY_NAME.values()})
