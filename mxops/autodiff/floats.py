"""A traced Python float. NumPy lets such a number take the dtype of the array beside it."""

from collections.abc import Mapping, Sequence

import numpy as np

from mxops.autodiff.tape import Function, Value
from mxops.autodiff.traced import Traced
from mxops.core.types import Result


def is_python_float(value: object) -> bool:
    return type(value) is float or type(value) is TracedFloat


def as_python_float(value: Traced) -> Traced:
    return TracedFloat(value._value, value._tape, value._slot, value._is_borrowed)


def _adapted(values: Sequence[Value]) -> list[Value]:
    """Each traced float as an ordinary traced value, of the dtype that the other operands decide."""
    others = [value.dtype for value in values if hasattr(value, "dtype") and type(value) is not TracedFloat]
    dtype = np.result_type(*others, 0.0)
    adapted = list(values)
    for position, value in enumerate(values):
        if type(value) is TracedFloat:
            ordinary = Traced(value._value, value._tape, value._slot, False)
            adapted[position] = ordinary.astype(dtype if dtype.kind == "f" else value.dtype, copy=False)
    return adapted


def _sign(name: str) -> Function:
    def method(*operands: Value) -> Value:
        result = getattr(Traced, name)(*_adapted(operands))
        stays_float = all(type(value) is int or is_python_float(value) for value in operands)
        return as_python_float(result) if stays_float else result

    return method


class TracedFloat(Traced):
    """As a subclass, it is asked before the other operand. Python's arithmetic on numbers alone gives another."""

    __slots__ = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Value, **keywords: Value) -> Result:
        return super().__array_ufunc__(ufunc, method, *_adapted(inputs) if method == "__call__" else inputs, **keywords)

    def __array_function__(
        self, function: Function, types: object, args: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Result:
        if function is np.where or function is np.clip:
            args = [args[0], *_adapted(args[1:])] if function is np.where else _adapted(args)
        return super().__array_function__(function, types, args, keywords)

    __add__, __radd__, __sub__, __rsub__ = map(_sign, ("__add__", "__radd__", "__sub__", "__rsub__"))
    __mul__, __rmul__, __pow__, __rpow__ = map(_sign, ("__mul__", "__rmul__", "__pow__", "__rpow__"))
    __truediv__, __rtruediv__, __mod__, __rmod__ = map(_sign, ("__truediv__", "__rtruediv__", "__mod__", "__rmod__"))
    __neg__, __pos__, __abs__ = map(_sign, ("__neg__", "__pos__", "__abs__"))
