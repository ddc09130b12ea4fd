"""`mx.nd`: making, loading and saving NDArrays. Every other name is looked up in the operator table."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mxops.formats.files import FilePath
from mxops.formats.mxnet.params_reading import load_params
from mxops.formats.mxnet.params_writing import save_params
from mxops.mxnet._parts import operators, unserved
from mxops.mxnet._parts.arrays import NDArray, adopt
from mxops.mxnet._parts.operators import Computed

__all__ = [
    *("NDArray", "arange", "array", "concatenate", "empty", "eye", "full", "linspace", "load", "moveaxis", "ones"),
    *("save", "waitall", "zeros"),
]
_from_table = operators.members(NDArray, "mxnet.ndarray")


def __getattr__(name: str) -> Computed:
    return _from_table(name)


def array(source_array: object, ctx: object = None, dtype: DTypeLike | None = None) -> NDArray:
    """A copy of the data. It is float32 by default, unless it is an NDArray already."""
    if dtype is None:
        dtype = source_array.dtype if isinstance(source_array, NDArray) else np.float32
    return NDArray(np.array(source_array, dtype, order="C"))


def full(
    shape: int | Sequence[int], val: float, ctx: object = None, dtype: DTypeLike | None = None, out: object = None
) -> Computed:
    """An array of one value."""
    return NDArray._call("_full", shape=shape, value=val, dtype=dtype, out=out)


def _dense(name: str, stype: object = None, **keywords: object) -> Computed:
    if stype not in (None, "default"):
        unserved.refuse("mxnet.ndarray", f"sparse{name.replace('_', '.')}")
    return NDArray._call(name, **keywords)


def zeros(
    shape: int | Sequence[int], ctx: object = None, dtype: DTypeLike | None = None, **options: object
) -> Computed:
    """An array of zeros."""
    return _dense("_zeros", shape=shape, dtype=dtype, **options)


def ones(shape: int | Sequence[int], ctx: object = None, dtype: DTypeLike | None = None, **options: object) -> Computed:
    """An array of ones."""
    return _dense("_ones", shape=shape, dtype=dtype, **options)


empty = zeros


def arange(*args: object, **keywords: object) -> Computed:
    """Values from `start` to `stop`, or from 0 to the only bound."""
    return NDArray._call("_arange", *args, **keywords)


def eye(*args: object, **keywords: object) -> Computed:
    """A matrix with ones on a diagonal."""
    return NDArray._call("_eye", *args, **keywords)


def linspace(
    start: float, stop: float, num: int, endpoint: bool = True, ctx: object = None, dtype: DTypeLike | None = None
) -> Computed:
    """Evenly spaced values."""
    return NDArray._call("_linspace", start=start, stop=stop, num=num, endpoint=endpoint, dtype=dtype)


def concatenate(arrays: Sequence[NDArray], axis: int = 0, always_copy: bool = True) -> Computed:
    """Join arrays along an axis."""
    return NDArray._call("concat", *arrays, dim=axis)


def moveaxis(tensor: NDArray, source: int | Sequence[int], destination: int | Sequence[int]) -> NDArray:
    """A copy with some axes at other places."""
    return NDArray(np.moveaxis(tensor._data, source, destination).copy())


def waitall() -> None:
    """Nothing to wait for: a call has its result when it returns."""


def load(fname: FilePath) -> dict[str, NDArray] | list[NDArray]:
    """The arrays of a `.params` file, by name if they have names. Sparse ones are made dense."""
    stored = load_params(fname)
    if isinstance(stored, list):
        return [adopt(value) for value in stored if value is not None]
    return {name: adopt(value) for name, value in stored.items() if value is not None}


def save(fname: FilePath, data: NDArray | Sequence[NDArray] | Mapping[str, NDArray]) -> None:
    """Write arrays as a `.params` file."""
    if isinstance(data, Mapping):
        save_params(fname, {name: np.asarray(value) for name, value in data.items()})
    else:
        save_params(fname, [np.asarray(value) for value in ([data] if isinstance(data, NDArray) else data)])
