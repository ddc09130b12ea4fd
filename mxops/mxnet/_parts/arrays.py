"""NDArray: a NumPy array that counts the writes to it.

Its memory is never handed out, so every write goes through this module, and a predictor that has copied a weight can
tell from the count whether its copy still holds.
"""

from __future__ import annotations

import dataclasses
import random
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mxops.base.params import Params
from mxops.base.types import Array, Shape
from mxops.core.call.execution import execute
from mxops.core.call.sparse_inputs import to_dense
from mxops.core.operator import Operator
from mxops.core.table import invoke
from mxops.core.types import Result
from mxops.mxnet._parts.operators import Computed, Tensor
from mxops.mxnet.context import Context, cpu

SEEDS = random.Random()


@dataclasses.dataclass(eq=False, slots=True)
class Writes:
    """Shared by an array and its views."""

    count: int = 0


def _in_place(name: str) -> Callable[[NDArray, object], NDArray]:
    def method(self: NDArray, other: object) -> NDArray:
        result: NDArray = self._binary(name, self, other)
        return result.copyto(self)

    return method


def _read_index(index: object) -> object:
    """MXNet's indices are mostly floats."""
    if isinstance(index, NDArray):
        index = index._data
    return np.asarray(index).astype(np.intp) if isinstance(index, np.ndarray | list) else index


def _read_key(key: object) -> tuple[Computed, ...]:
    """With an Ellipsis, NumPy gives even one item as a view."""
    indices = tuple(map(_read_index, key if isinstance(key, tuple) else (key,)))
    return indices if any(index is ... for index in indices) else (*indices, ...)


class NDArray(Tensor):
    """MXNet's array. Make one with `mx.nd.array`."""

    __slots__ = ("_data", "_writes")
    _mxnet_name = "ndarray.NDArray"
    _broadcasts = True
    _options = ("out", "name")
    stype = "default"
    context = ctx = cpu()

    def __init__(self, data: Array, writes: Writes | None = None) -> None:
        self._data = data
        self._writes = writes or Writes()

    @classmethod
    def _apply(
        cls, op: Operator, params: Params, inputs: Sequence[Computed], spelling: str, options: dict[str, Computed]
    ) -> Computed:
        for name, value in zip(op.inputs_for(params), inputs, strict=True):
            if value is None:
                raise TypeError(f"{spelling}: the input {name} is missing")
        if op.always_draws:
            params = _for_drawing(params, options.get("out"), has_inputs=bool(inputs))
        arrays = execute(op, params, [value._data for value in inputs], None, "write")
        for position in op.written_states(params):
            inputs[position]._writes.count += 1
        results = [adopt(array.copy() if op.returns_view else array) for array in arrays]
        if (out := options.get("out")) is not None:
            targets = [out] if isinstance(out, NDArray) else out
            if [target.shape for target in targets] != [result.shape for result in results]:
                raise ValueError(f"{spelling}: out must have the shape {', '.join(str(r.shape) for r in results)}")
            results = [result.copyto(target) for result, target in zip(results, targets, strict=True)]
        return results if len(results) > 1 else results[0]

    @property
    def shape(self) -> Shape:
        return tuple(self._data.shape)

    @property
    def size(self) -> int:
        return self._data.size

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def dtype(self) -> type[np.generic]:
        scalar_type: type[np.generic] = self._data.dtype.type
        return scalar_type

    @property
    def T(self) -> Computed:
        return self if self.ndim < 2 else self.transpose()

    def __repr__(self) -> str:
        return f"\n{self._data}\n<NDArray {'x'.join(map(str, self.shape))} @{self.context}>"

    def __reduce__(self) -> tuple[type[NDArray], tuple[Array]]:
        return NDArray, (self.asnumpy(),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("an NDArray does not share its memory with NumPy")
        return np.array(self._data, dtype)

    def __bool__(self) -> bool:
        return self.size > 0 and bool(self.asscalar())

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[NDArray]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, key: object) -> NDArray:
        """As in MXNet, a part is a view only if it lies in one piece."""
        part = self._data[_read_key(key)]
        is_view = part.flags.c_contiguous and np.may_share_memory(part, self._data)
        return NDArray(np.atleast_1d(part), self._writes) if is_view else adopt(part)

    def __setitem__(self, key: object, value: object) -> None:
        try:
            self._data[_read_key(key)] = value._data if isinstance(value, NDArray) else value
        finally:
            self._writes.count += 1

    __iadd__, __isub__, __imul__ = _in_place("add"), _in_place("subtract"), _in_place("multiply")
    __itruediv__, __imod__ = _in_place("divide"), _in_place("modulo")

    def asnumpy(self) -> Array:
        """A copy as a NumPy array."""
        return self._data.copy()

    def asscalar(self) -> np.generic:
        """The only item."""
        if self.size != 1:
            raise ValueError(f"an NDArray of shape {self.shape} is not a scalar")
        item: np.generic = self._data.flat[0]
        return item

    def astype(self, dtype: DTypeLike, copy: bool = True) -> Computed:
        """The items in another dtype."""
        return self.cast(dtype=np.dtype(dtype)) if copy or np.dtype(dtype) != self._data.dtype else self

    def reshape(self, *extents: Computed, shape: Computed = None, reverse: bool = False) -> NDArray:
        """A view with another shape, in which MXNet's special codes hold."""
        if shape is None:
            shape = extents[0] if len(extents) == 1 else extents
        (view,) = invoke("Reshape", [self._data], {"shape": shape, "reverse": reverse})
        return NDArray(self._data.reshape(view.shape), self._writes)

    def copy(self) -> NDArray:
        """A copy."""
        return NDArray(self.asnumpy())

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Write into an array of the same shape, in its dtype. For a context, make a copy."""
        if isinstance(other, Context):
            return self.copy()
        if not isinstance(other, NDArray):
            raise TypeError(f"copyto takes an NDArray or a context, not {type(other).__name__}")
        if other.shape != self.shape:
            raise ValueError(f"an array of shape {self.shape} cannot be written to one of shape {other.shape}")
        other[...] = self
        return other

    def as_in_context(self, context: Context) -> NDArray:
        """This array, or a copy if the context is another one."""
        return self if context == self.context else self.copy()

    def detach(self) -> NDArray:
        """A view of the whole."""
        return NDArray(self._data, self._writes)

    def wait_to_read(self) -> None:
        """Nothing to wait for: a call has its result when it returns."""


def _for_drawing(params: Params, out: object, *, has_inputs: bool) -> Params:
    changes: dict[str, object] = {"seed": SEEDS.getrandbits(63)}
    if not has_inputs and not vars(params).get("shape"):
        changes["shape"] = out.shape if isinstance(out, NDArray) else 1
    return dataclasses.replace(params, **changes)


def adopt(result: Result) -> NDArray:
    """An NDArray of an array that nobody else holds. As in MXNet, it has at least one axis."""
    return NDArray(np.require(np.atleast_1d(to_dense(result)), requirements=["C", "W"]))


def as_ndarray(value: object, dtype: DTypeLike = np.float32) -> NDArray:
    """`value` in that dtype: itself if it is such an NDArray already, or else a copy."""
    if isinstance(value, NDArray):
        if value._data.dtype == dtype:
            return value
        value = value._data
    return NDArray(np.array(value, dtype, order="C"))
