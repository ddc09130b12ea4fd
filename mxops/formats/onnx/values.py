"""The builder: `op` calls an ONNX operator on values, and each value remembers the call that made it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike

from mxops.base.constants import as_operand
from mxops.base.shapes import PartialShape
from mxops.base.types import Array, DType

OPSET = 17
INT64 = np.dtype(np.int64)

# A number takes the dtype that the operator wants in its place. None leaves out an optional input.
Input: TypeAlias = "Value | float | Sequence[int] | None"
# One that is free is a value with one int64 item, so the same arithmetic serves both.
Extent: TypeAlias = "int | Value"

_ages = itertools.count()
_schema = functools.cache(lambda kind: onnx.defs.get_schema(kind, OPSET))


class Inexpressible(Exception):
    """ONNX has no way to say this. The message completes "OPERATOR ...", as in "with a projection"."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Inexpressible(otherwise)


@dataclass(eq=False, repr=False)
class Call:
    kind: str
    inputs: list[Value | None]
    attributes: Mapping[str, object]
    outputs: list[Value] = field(default_factory=list)
    # A call is younger than those that it reads, so sorting by this puts a graph in order.
    age: int = field(default_factory=_ages.__next__)


@dataclass(eq=False, repr=False)
class Value:
    """An input, a constant with its `items`, or the result of a `call`.

    A translator knows the shapes of its inputs and of constants, but not of what it has made of them.
    """

    dtype: DType
    shape: PartialShape = None
    items: Array | None = None
    call: Call | None = None
    name: str | None = None

    @property
    def ndim(self) -> int:
        return len(self.extents)

    @functools.cached_property
    def extents(self) -> tuple[Extent, ...]:
        if self.shape is None:
            raise Inexpressible("on data whose rank depends on a free extent")
        return tuple(op("Shape", self, start=at, end=at + 1) if n is None else n for at, n in enumerate(self.shape))

    def __add__(self, other: Input) -> Value:
        return op("Add", self, other)

    def __sub__(self, other: Input) -> Value:
        return op("Sub", self, other)

    def __rsub__(self, other: Input) -> Value:
        return op("Sub", other, self)

    def __mul__(self, other: Input) -> Value:
        return op("Mul", self, other)

    def __truediv__(self, other: Input) -> Value:
        """Integers are cut towards zero."""
        return op("Div", self, other)

    def __rtruediv__(self, other: Input) -> Value:
        return op("Div", other, self)

    def __mod__(self, other: Input) -> Value:
        return op("Mod", self, other)

    def __lt__(self, other: Input) -> Value:
        return op("Less", self, other)

    def __gt__(self, other: Input) -> Value:
        return op("Greater", self, other)

    def __and__(self, other: Input) -> Value:
        return op("And", self, other)

    def __invert__(self) -> Value:
        return op("Not", self)

    def __neg__(self) -> Value:
        return op("Neg", self)

    __radd__, __rmul__, __floordiv__, __rfloordiv__ = __add__, __mul__, __truediv__, __rtruediv__


def constant(items: ArrayLike, dtype: DTypeLike | None = None) -> Value:
    array = np.asarray(items, dtype)
    return Value(array.dtype, array.shape, array)


def type_code(dtype: DType) -> int:
    require(dtype.char not in "gG", f"on {dtype}")
    return int(onnx.helper.np_dtype_to_tensor_dtype(dtype))


def _type_name(dtype: DType) -> str:
    return f"tensor({onnx.TensorProto.DataType.Name(type_code(dtype)).lower()})"


def ops(kind: str, count: int, *inputs: Input, **attributes: object) -> list[Value]:
    """The first `count` results of a call. The operator's schema checks the dtypes, and gives those that are open."""
    schema = _schema(kind)
    formals = [schema.inputs[min(at, len(schema.inputs) - 1)] for at in range(len(inputs))]
    dtypes = {formal.type_str: x.dtype for formal, x in zip(formals, inputs, strict=True) if isinstance(x, Value)}
    call = Call(kind, [], attributes)
    for formal, x in zip(formals, inputs, strict=True):
        if x is not None and not isinstance(x, Value):
            x = constant(as_operand(x, dtypes.get(formal.type_str, INT64), f"an operand of {kind}"))
        if x is not None:
            require(_type_name(x.dtype) in formal.types, f"on {x.dtype}")
        call.inputs.append(x)
    for at in range(count):
        formal = schema.outputs[min(at, len(schema.outputs) - 1)]
        unbound = np.dtype(bool) if formal.types == {"tensor(bool)"} else INT64
        call.outputs.append(Value(dtypes.get(formal.type_str, unbound), call=call))
    return call.outputs


def op(kind: str, *inputs: Input, **attributes: object) -> Value:
    return ops(kind, 1, *inputs, **attributes)[0]


def cast(x: Value, dtype: DTypeLike) -> Value:
    dtype = np.dtype(dtype)
    if x.dtype == dtype:
        return x
    if x.items is not None:
        return constant(x.items.astype(dtype))
    require("c" not in (dtype.kind, x.dtype.kind), "on complex numbers")
    result = op("Cast", x, to=type_code(dtype))
    result.dtype, result.shape = dtype, x.shape
    return result
