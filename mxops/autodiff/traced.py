"""The traced value as a function sees it: an array's operators, attributes and methods."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import NoReturn

import numpy as np

from mxops.autodiff import operators
from mxops.autodiff.functions import elementwise, indexing, products, shapes
from mxops.autodiff.protocols import beside, call_function, call_ufunc, plain
from mxops.autodiff.tape import Function, Tracer, Value, twin, underlying
from mxops.autodiff.writes import assign, overwrite
from mxops.base.params import Params
from mxops.base.types import DType, Shape
from mxops.core.definition import Definition
from mxops.core.types import Result

NOT_PLAIN = (
    "a traced value cannot become a plain array or number, as in np.array([a, b]), np.asarray(x), float(x), "
    "math.sin(x) or plain[i] = x, since its gradient would be lost; build arrays with np.stack or np.where, "
    "use NumPy's or mxops's functions on it, or call mxops.block_grad to get a constant"
)


def _signs(function: Function, adapts: bool = True) -> tuple[Function, Function, Function]:
    """An operator, its reflection, and its form in place."""
    as_given = frozenset([int, np.ndarray])

    def direct(self: Traced, other: Value) -> Value:
        if adapts and type(other) is not Traced and type(other) not in as_given:
            other = beside(other, self)
        return function(self, other)

    def reflected(self: Traced, other: Value) -> Value:
        return function(beside(other, self) if adapts and type(other) not in as_given else other, self)

    def in_place(self: Traced, other: Value) -> Value:
        if type(underlying(self)) is not np.ndarray:
            # A scalar cannot change. Python then gives the name a new value.
            return NotImplemented
        result = direct(self, other)
        return overwrite(self, result) if result.shape == self.shape else result

    return direct, reflected, in_place


def _comparison(compare: Function) -> Function:
    return lambda self, other: compare(plain(self), plain(other))


def _methods(*functions: Function) -> list[Function]:
    def method(function: Function) -> Function:
        return lambda *args, **keywords: call_function(function, args, keywords)

    return list(map(method, functions))


def _as_one(numbers: tuple[Value, ...]) -> Value:
    """A shape or axes, given as one argument or as several."""
    return numbers[0] if len(numbers) == 1 and not isinstance(numbers[0], int | np.integer) else numbers


class Traced(Tracer):
    """What a differentiated argument is while `grad` or another transform runs its function.

    It has an ndarray's operators, indexing and usual methods, and NumPy's and mxops's functions take it. Comparisons,
    `bool` and `item` give plain values, to steer control flow. Whatever would lose its gradient raises `TypeError`.

    Examples
    --------
    >>> def first_square(x):
    ...     print(isinstance(x, mxops.Traced), x.shape)
    ...     return x[0] ** 2
    >>> mxops.grad(first_square)(np.array([3.0, 4.0]))
    True (2,)
    array([6., 0.])
    """

    __slots__ = ()

    def __mxops_call__(
        self, op: Definition, params: Params, inputs: Sequence[Value], _name: str | None
    ) -> list[Result]:
        return operators.call(op, params, inputs)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Value, **keywords: Value) -> Result:
        return call_ufunc(ufunc, method, inputs, keywords)

    def __array_function__(
        self, function: Function, _types: object, args: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Result:
        return call_function(function, args, keywords)

    @property
    def shape(self) -> Shape:
        return self._value.shape  # type: ignore[no-any-return]

    @property
    def dtype(self) -> DType:
        return self._value.dtype  # type: ignore[no-any-return]

    ndim = property(lambda self: len(self._value.shape))
    size = property(lambda self: math.prod(self._value.shape))
    itemsize = property(lambda self: self.dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    T = property(shapes.FUNCTIONS["transpose"])
    mT = property(shapes.FUNCTIONS["matrix_transpose"])
    real, imag = property(np.real), property(np.imag)

    def item(self, *position: int) -> float:
        """Return an element as a Python number, which is a constant.

        Parameters
        ----------
        *position : int
            Which one, if there are several.

        Returns
        -------
        float or int
            Its value.
        """
        value = self
        while isinstance(value, Tracer):
            value._tape.gave_out_number, value = True, value._value
        return plain(value).item(*position)

    def reshape(self, *shape: Value, order: str = "C") -> Result:
        return shapes.reshape(self, _as_one(shape), order)

    def transpose(self, *axes: Value) -> Result:
        return shapes.FUNCTIONS["transpose"](self, _as_one(axes) if axes else None)

    def copy(self, order: str = "C") -> Result:
        return shapes.FUNCTIONS["copy"](self, order) if isinstance(underlying(self), np.ndarray) else twin(self)

    def flatten(self, order: str = "C") -> Result:
        return twin(self.ravel(order))

    def tolist(self) -> Result:
        return [row.tolist() for row in self] if self.shape else self[()]

    def fill(self, value: Value) -> None:
        self[...] = value

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        overwrite(self, indexing.sort(self, axis, kind))

    astype, dot = elementwise.astype, products.dot
    sum, prod, mean, var, std = _methods(np.sum, np.prod, np.mean, np.var, np.std)
    max, min, cumsum, cumprod, trace = _methods(np.max, np.min, np.cumsum, np.cumprod, np.trace)
    ravel, squeeze, swapaxes, diagonal = _methods(np.ravel, np.squeeze, np.swapaxes, np.diagonal)
    take, repeat, clip, round, conj, conjugate = _methods(np.take, np.repeat, np.clip, np.round, np.real, np.real)
    all, any, argmax, argmin, argsort = _methods(np.all, np.any, np.argmax, np.argmin, np.argsort)
    nonzero, searchsorted = _methods(np.nonzero, np.searchsorted)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d value has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Result]:
        return (indexing.index(self, (position,)) for position in range(len(self)))

    def __contains__(self, value: Value) -> bool:
        return plain(value) in plain(self)

    def __getitem__(self, key: Value) -> Result:
        return indexing.index(self, indexing.read_key(key))

    def __setitem__(self, key: Value, values: Value) -> None:
        assign(self, indexing.read_key(key), values)

    def __copy__(self) -> Result:
        return self.copy("K")

    def __deepcopy__(self, _memo: object) -> Result:
        """A copy of its tape would lead to no argument."""
        return self.copy("K")

    def __bool__(self) -> bool:
        return bool(plain(self))

    def __index__(self) -> int:
        """An integer may be a count, as in `range(n)`."""
        return operator.index(plain(self)) if self.dtype.kind != "f" else self._refuse()

    def __round__(self, digits: int | None = None) -> Result:
        return round(plain(self)[()], digits)

    def __repr__(self) -> str:
        return f"Traced({self._value!r})"

    def __format__(self, spec: str) -> str:
        return format(plain(self), spec) if spec else repr(self)

    def _refuse(self, *_args: object, **_keywords: object) -> NoReturn:
        raise TypeError(NOT_PLAIN)

    __array__ = __float__ = __int__ = __complex__ = __reduce__ = _refuse
    __add__, __radd__, __iadd__ = _signs(elementwise.add)
    __sub__, __rsub__, __isub__ = _signs(elementwise.subtract)
    __mul__, __rmul__, __imul__ = _signs(elementwise.multiply)
    __truediv__, __rtruediv__, __itruediv__ = _signs(elementwise.divide)
    __pow__, __rpow__, __ipow__ = _signs(elementwise.power)
    __mod__, __rmod__, __imod__ = _signs(elementwise.remainder)
    __floordiv__, __rfloordiv__, __ifloordiv__ = _signs(np.floor_divide, adapts=False)
    __matmul__, __rmatmul__, __imatmul__ = _signs(products.matmul, adapts=False)
    __divmod__, __rdivmod__ = _signs(np.divmod, adapts=False)[:2]
    __neg__, __abs__, __pos__ = elementwise.negative, elementwise.absolute, elementwise.FUNCTIONS["positive"]
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
