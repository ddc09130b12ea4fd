"""Row-sparse arrays: some whole rows of an array that is zero elsewhere."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from mxops.base import attributes
from mxops.base.arrays import is_native, is_scalar, read_array, require_writable
from mxops.base.constants import as_operand
from mxops.base.dtypes import ARITHMETIC, FLOATS, merge_dtypes, working_dtype
from mxops.base.errors import naming
from mxops.base.shapes import merge, read_shape
from mxops.base.signatures import Cache, signature
from mxops.base.types import Array, DType, Shape
from mxops.base.views import View
from mxops.kernels.blocks.spans import spans_meet
from mxops.kernels.copy.packing import packed, packed_copy
from mxops.kernels.sparse.add_rows import AddRows
from mxops.kernels.sparse.stored_rows import pick, unite

# The kernel for each layout of table that has passed the checks of `add_to`.
_updates = Cache[AddRows]()


def _read_row_numbers(indices: ArrayLike, extent: int) -> Array:
    numbers = read_array(indices, "indices")
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise TypeError(f"indices must be a vector of integers, not {numbers.dtype} of shape {numbers.shape}")
    if np.any(numbers[1:] <= numbers[:-1]):
        raise ValueError("indices must be ascending, with no row named twice")
    for number in numbers[[0, -1]].tolist() if numbers.size else ():
        if not 0 <= number < min(extent, 2**63):
            raise IndexError(f"indices holds {number}, which is out of range for {extent} rows")
    return numbers.astype(np.int64)


def _when_dense(function: Callable[..., object], is_reflected: bool = False) -> Callable[[RowSparse, object], object]:
    """An operator that NumPy's scalars leave to a `RowSparse`, and whose result is not sparse."""

    def method(rows: RowSparse, other: object) -> object:
        if not isinstance(other, np.generic):
            return NotImplemented
        return function(other, rows.toarray()) if is_reflected else function(rows.toarray(), other)

    return method


class RowSparse:
    """An array of `shape` that is zero except for row `indices[i]`, which is `data[i]`.

    The sum or difference of two is a new `RowSparse`, and so are a negation, and a product or quotient with a number.

    Parameters
    ----------
    data : array_like
        The stored rows.
    indices : array_like
        Their numbers, ascending and distinct.
    shape : tuple of int
        Of the whole array. Memory follows the stored rows, so the first extent may be huge.

    Examples
    --------
    >>> rows = mxops.RowSparse([[1.0, 2.0]], [2], (3, 2))
    >>> rows.toarray()
    array([[0., 0.],
           [0., 0.],
           [1., 2.]])
    >>> (rows + 0.5 * rows).data
    array([[1.5, 3. ]])
    """

    __slots__ = ("_data", "_indices", "_shape")
    # Above NumPy's scalars, which would make this dense to scale it, and below its arrays, which keep their operators.
    __array_priority__ = -1.0

    def __init__(self, data: ArrayLike, indices: ArrayLike, shape: Sequence[int]) -> None:
        with naming("RowSparse"):
            extents = cast(Shape, read_shape(shape))
            if not extents or None in extents:
                raise ValueError(f"shape must have at least one axis and no unknown extent, not {shape}")
            rows, numbers = packed(read_array(data, "data")), _read_row_numbers(indices, extents[0])
            merge(rows.shape, (len(numbers), *extents[1:]), "data")
        self._keep(rows, numbers, extents)

    @classmethod
    def _unchecked(cls, data: Array, indices: Array, shape: tuple[int, ...]) -> RowSparse:
        """For a kernel's own result."""
        rows = cls.__new__(cls)
        rows._keep(data, indices, shape)
        return rows

    def _keep(self, data: Array, indices: Array, shape: tuple[int, ...]) -> None:
        indices.setflags(write=False)  # kernels rely on the checks made above
        self._data, self._indices, self._shape = data, indices, shape

    def _checked(self, name: str) -> RowSparse:
        """Itself, once it is certain that nobody has reshaped `data` or unlocked and changed `indices`."""
        if self._indices.flags.writeable or self._data.shape != (len(self._indices), *self._shape[1:]):
            with naming(name):
                return RowSparse(self._data, self._indices, self._shape)
        return self

    @property
    def data(self) -> Array:
        """The stored rows."""
        return self._data

    @property
    def indices(self) -> NDArray[np.int64]:
        """The numbers of the stored rows; read-only."""
        return self._indices

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole array."""
        return self._shape

    @property
    def dtype(self) -> DType:
        """The dtype of `data`."""
        return self._data.dtype

    def __repr__(self) -> str:
        return f"<RowSparse of {self.dtype} and shape {self.shape}, with {len(self.indices)} stored rows>"

    def __reduce__(self) -> tuple[object, ...]:
        return RowSparse, (self.data, self.indices, self.shape)

    def toarray(self) -> Array:
        """Make the whole array dense.

        Returns
        -------
        ndarray
            A new array.
        """
        dense = np.zeros(self.shape, self.dtype)
        dense[self.indices] = self.data
        return dense

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a RowSparse cannot be made dense without a copy")
        return np.asarray(self.toarray(), dtype)

    def _combined(self, function: np.ufunc, other: object) -> RowSparse:
        if type(other) is int and other == 0:  # where `sum` starts
            return self._scaled(np.multiply, 1)
        if not isinstance(other, RowSparse):
            return NotImplemented  # type: ignore[no-any-return]
        with naming("RowSparse"):
            lhs, rhs = self._checked("the left operand"), other._checked("the right operand")
            merge(rhs.shape, lhs.shape, "the right operand")
            merge_dtypes(rhs.dtype, lhs.dtype, "the right operand")
            ARITHMETIC.require(lhs.dtype, "each operand")
        numbers, in_lhs, in_rhs = unite(lhs.indices, rhs.indices)
        rows = pick(lhs.data, in_lhs)
        with np.errstate(all="ignore"):
            function(rows, pick(rhs.data, in_rhs), out=rows)
        return RowSparse._unchecked(rows, numbers, lhs.shape)

    def _scaled(self, function: np.ufunc, number: object) -> RowSparse:
        """Rows that are not stored stay 0, whatever the number."""
        if isinstance(number, np.generic | np.ndarray):
            if number.ndim or number.dtype.kind not in "biuf" or self.dtype.kind != "f":
                return NotImplemented  # type: ignore[no-any-return]
        elif not is_scalar(number):
            return NotImplemented  # type: ignore[no-any-return]
        with naming("RowSparse"):
            rows = self._checked("the operand")
            (FLOATS if function is np.divide else ARITHMETIC).require(rows.dtype, "the operand")
            factor = rows._read_factor(number, "the number")
        with np.errstate(all="ignore"):
            data = function(rows.data, factor, dtype=factor.dtype).astype(rows.dtype, copy=False)
        return RowSparse._unchecked(data, rows.indices.copy(), rows.shape)

    def __add__(self, other: RowSparse) -> RowSparse:
        return self._combined(np.add, other)

    def __sub__(self, other: RowSparse) -> RowSparse:
        return self._combined(np.subtract, other)

    def __mul__(self, factor: float) -> RowSparse:
        return self._scaled(np.multiply, factor)

    def __truediv__(self, divisor: float) -> RowSparse:
        return self._scaled(np.divide, divisor)

    def __neg__(self) -> RowSparse:
        return RowSparse(np.negative(self._data), self._indices, self._shape)

    def __radd__(self, other: object) -> RowSparse | Array:
        return other + self.toarray() if isinstance(other, np.generic) else self._combined(np.add, other)

    def __rmul__(self, factor: float) -> RowSparse | Array:
        scaled = self._scaled(np.multiply, factor)
        return factor * self.toarray() if scaled is NotImplemented and isinstance(factor, np.generic) else scaled

    __rsub__, __rtruediv__, __rfloordiv__, __rmod__, __rdivmod__, __rpow__ = (
        _when_dense(function, is_reflected=True)
        for function in (operator.sub, operator.truediv, operator.floordiv, operator.mod, divmod, operator.pow)
    )
    __rand__, __ror__, __rxor__, __rlshift__, __rrshift__ = (
        _when_dense(function, is_reflected=True)
        for function in (operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift)
    )
    __lt__, __le__, __gt__, __ge__ = map(_when_dense, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = _when_dense(operator.eq), _when_dense(operator.ne)  # type: ignore[assignment]
    __hash__ = object.__hash__

    def add_to(self, table: Array, scale: float = 1) -> None:
        """Add `scale` times this array to `table` in place, touching only the stored rows.

        Parameters
        ----------
        table : ndarray
            Of this array's shape and dtype.
        scale : scalar, default 1
            The factor.

        Examples
        --------
        >>> table = np.ones((3, 2))
        >>> mxops.RowSparse([[1.0, 2.0]], [2], (3, 2)).add_to(table, scale=-0.5)
        >>> table[2]
        array([0.5, 0. ])
        """
        data = self._data
        key = signature(None, (self._shape, data.dtype), (table,))
        add_rows = _updates.get(key)
        is_float = type(scale) is float or (type(scale) is int and abs(scale) < 2**53)
        if add_rows is not None and is_float and data.dtype.kind == "f":
            factor: Array | float = float(scale)
        else:
            with naming("RowSparse.add_to"):
                factor = self._read_update(table, scale)
        if spans_meet(data, table):
            data = packed_copy(data)
        if add_rows is None:
            if not (is_native(table) and (table.ndim == 2 or table.flags.c_contiguous)):
                rows = packed(np.asarray(table)[self._indices])
                _plan_update(rows)(data, np.arange(len(rows), dtype=np.int64), factor, rows)
                table[self._indices] = rows
                return
            add_rows = _plan_update(table)
            _updates.put(key, add_rows)
        add_rows(data, self._indices, factor, table)

    def _read_update(self, table: Array, scale: float) -> Array:
        """Check `table`, and give `scale` the dtype that the update is computed in."""
        require_writable(table, "table")
        merge(table.shape, self.shape, "table")
        merge_dtypes(np.dtype(table.dtype.type), self.dtype, "table")
        ARITHMETIC.require(self.dtype, "table")
        return self._read_factor(scale, "scale")

    def _read_factor(self, number: object, name: str) -> Array:
        return as_operand(attributes.named(name, attributes.real, number), working_dtype(self.dtype), name)


def _plan_update(table: Array) -> AddRows:
    view = View.of(0, table)
    if view.ndim != 2:
        view = view.reshaped((view.shape[0], math.prod(view.shape[1:])))
    return AddRows(view, working_dtype(table.dtype))
