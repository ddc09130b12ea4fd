"""The tape, and the values that record on it.

A value carries its tape, so there is no state for threads to share or for an exception to leave behind. Tapes nest: the
content of a value may be a value of an older tape. A call is recorded on the newest tape among its operands, and
computed by the same call on their contents, which records it on the next one.

A content never changes. Writing to a value gives it a new content and a new slot.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mxops.autodiff.snapshots import Snapshots
from mxops.base.types import DType, Shape
from mxops.kernels.blocks.spans import spans_meet
from mxops.sparse.storage import is_sparse

# Whatever NumPy's syntax works on: an array, a scalar or a traced value.
Value: TypeAlias = Any
Function: TypeAlias = Callable[..., Value]
# From a result to one operand: its slot, the rule, what the rule reads after the head, and the operand's form.
Edge: TypeAlias = tuple[int, Function, list[Value], Shape, DType]
# A result's slot and its edges; or None, a function that moves the gradients of a whole call, and its arguments.
Record: TypeAlias = tuple[Any, ...]

ESCAPED = "a traced value was kept after its function returned; return it from the function instead"

_levels = itertools.count()


class Origin(NamedTuple):
    """A view is `function(parent, *settings)`."""

    parent: Tracer
    function: Function
    settings: tuple[object, ...]


class Tracer:
    """The state of a traced value. It `is_borrowed` if its content lies in memory that the caller may write."""

    __slots__ = ("__weakref__", "_is_borrowed", "_origin", "_slot", "_tape", "_value", "_views")

    def __init__(self, value: Value, tape: Tape, slot: int, is_borrowed: bool) -> None:
        self._value, self._tape, self._slot, self._is_borrowed = value, tape, slot, is_borrowed
        self._origin: Origin | None = None
        self._views: list[weakref.ref[Tracer]] | None = None


class Tape:
    """The calls made during one run of a function. Values are known by their slots, so they need not stay alive."""

    def __init__(self, kind: type[Tracer]) -> None:
        self.kind, self.level = kind, next(_levels)
        self.is_recording = True
        self.gave_out_number = False
        self.records: list[Record] = []
        self.slots = itertools.count()
        self._snapshots = Snapshots()

    def trace(self, value: Value, is_borrowed: bool = False) -> Value:
        return self.kind(value, self, next(self.slots), is_borrowed)

    def close(self) -> None:
        self.is_recording, self._snapshots = False, Snapshots()

    def owns(self, value: object) -> bool:
        return isinstance(value, Tracer) and value._tape is self

    def kept(self, value: Value) -> Value:
        """An argument of a call as its gradient will read it: off this tape, and safe from later writes."""
        if isinstance(value, Tracer):
            if value._tape is not self:
                return self.kind(value._tape.kept(value), value._tape, value._slot, False)
            return self.kept(value._value) if value._is_borrowed else value._value
        if type(value) is np.ndarray:
            return self._snapshots.of(value)
        if isinstance(value, _UNCHANGING):
            return value
        if type(value) is tuple or type(value) is list:
            return type(value)(map(self.kept, value))
        return self._snapshots.of(value) if isinstance(value, np.ndarray) or is_sparse(value) else value


_UNCHANGING = (float, int, np.generic, slice, type(None))


def innermost(values: Iterable[object], name: str) -> Tape | None:
    """The tape that records a call on these values."""
    tape = None
    for value in values:
        if isinstance(value, Tracer) and (tape is None or value._tape.level > tape.level):
            tape = value._tape
    if tape is not None and not tape.is_recording:
        raise ValueError(f"{name}: {ESCAPED}")
    return tape


def underlying(value: Value) -> Value:
    """The plain value beneath every tape. It must be neither written nor handed out."""
    while isinstance(value, Tracer):
        value = value._value
    return value


def twin(value: Tracer) -> Value:
    """The same value, untouched by writes to this one."""
    return type(value)(value._value, value._tape, value._slot, value._is_borrowed)


def link_if_view(result: Tracer, parent: Tracer, function: Function, settings: tuple[object, ...]) -> None:
    """Where NumPy gave a view, a write to either value must show in the other."""
    mine, theirs = underlying(result), underlying(parent)
    if type(mine) is np.ndarray and type(theirs) is np.ndarray and spans_meet(mine, theirs):
        result._origin, result._is_borrowed = Origin(parent, function, settings), parent._is_borrowed
        if parent._views is None:
            parent._views = []
        parent._views.append(weakref.ref(result))
