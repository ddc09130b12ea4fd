"""`mx.io`: batches, and iterators over arrays."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from mxops.base import attributes
from mxops.base.errors import naming
from mxops.base.types import Array, Shape
from mxops.mxnet import ndarray
from mxops.mxnet._parts import unserved
from mxops.mxnet._parts.arrays import NDArray

__all__ = ["DataBatch", "DataDesc", "DataIter", "NDArrayIter"]
__getattr__ = unserved.lookup("mxnet.io")


class DataDesc(collections.namedtuple("DataDesc", ["name", "shape"])):
    """An input's name and shape, as a pair that also has a dtype and a layout."""

    dtype: DTypeLike
    layout: str

    def __new__(cls, name: str, shape: Shape, dtype: DTypeLike = np.float32, layout: str = "NCHW") -> DataDesc:
        self = super().__new__(cls, name, shape)
        self.dtype, self.layout = dtype, layout
        return self

    def __repr__(self) -> str:
        return f"DataDesc[{self.name},{self.shape},{self.dtype},{self.layout}]"


@dataclasses.dataclass(eq=False)
class DataBatch:
    """Lists of arrays for one `forward`. The last `pad` rows only fill the batch up."""

    data: Sequence[NDArray]
    label: Sequence[NDArray] | None = None
    pad: int | None = None
    index: object = None
    bucket_key: object = None
    provide_data: Sequence[DataDesc] | None = None
    provide_label: Sequence[DataDesc] | None = None

    def __str__(self) -> str:
        labels = [label.shape for label in self.label] if self.label else None
        return f"DataBatch: data shapes: {[data.shape for data in self.data]} label shapes: {labels}"


class DataIter:
    """The base of iterators. A subclass defines `next`, or else `iter_next` and the getters."""

    def __init__(self, batch_size: int = 0) -> None:
        self.batch_size = batch_size

    def __iter__(self) -> DataIter:
        return self

    def __next__(self) -> DataBatch:
        return self.next()

    def next(self) -> DataBatch:
        """The next batch."""
        if not self.iter_next():
            raise StopIteration
        return DataBatch(self.getdata(), self.getlabel(), self.getpad(), self.getindex())

    def reset(self) -> None:
        """Go back to the start."""

    def iter_next(self) -> bool:
        """Move on, and say whether there is a batch."""
        return False

    def getdata(self) -> Sequence[NDArray]:
        """The current batch's data."""
        return []

    def getlabel(self) -> Sequence[NDArray] | None:
        """The current batch's labels."""

    def getpad(self) -> int | None:
        """How many of the current batch's rows only fill it up."""

    def getindex(self) -> object:
        """What identifies the current batch."""


def _named_arrays(source: object, name: str) -> dict[str, Array]:
    """MXNet numbers the arrays of a list, and then sorts any names."""
    if isinstance(source, list):
        source = {name: source[0]} if len(source) == 1 else {f"_{at}_{name}": part for at, part in enumerate(source)}
    elif not isinstance(source, Mapping):
        source = {} if source is None else {name: source}
    return {key: ndarray.array(source[key])._data for key in sorted(source)}


class NDArrayIter(DataIter):
    """Batches of the rows of arrays. A last batch that is short is filled up from the start, or discarded."""

    def __init__(
        self,
        data: object,
        label: object = None,
        batch_size: int = 1,
        shuffle: bool = False,
        last_batch_handle: str = "pad",
        data_name: str = "data",
        label_name: str = "softmax_label",
        layout: str = "NCHW",
    ) -> None:
        with naming("NDArrayIter"):
            super().__init__(attributes.named("batch_size", attributes.at_least(1), batch_size))
            handle = attributes.named("last_batch_handle", attributes.choice("pad", "discard"), last_batch_handle)
            self._data, self._label = _named_arrays(data, data_name), _named_arrays(label, label_name)
            rows = {len(array) for array in (*self._data.values(), *self._label.values())}
            if not self._data or len(rows) != 1:
                raise ValueError(f"data is needed, and all arrays must have one number of rows, not {sorted(rows)}")
        self.num_data = rows.pop()
        self.provide_data, self.provide_label = (
            [DataDesc(name, (batch_size, *array.shape[1:]), array.dtype.type, layout) for name, array in arrays.items()]
            for arrays in (self._data, self._label)
        )
        self._end = self.num_data - (self.num_data % batch_size if handle == "discard" else 0)
        self._shuffles = shuffle
        self._order = np.arange(self.num_data)
        self.reset()

    def reset(self) -> None:
        if self._shuffles:
            np.random.shuffle(self._order)  # noqa: NPY002 (scripts seed the global generator)
        self._start = -self.batch_size

    hard_reset = reset

    def iter_next(self) -> bool:
        self._start += self.batch_size
        return self._start < self._end

    def _batch_of(self, arrays: Mapping[str, Array]) -> list[NDArray]:
        rows = self._order[np.arange(self._start, self._start + self.batch_size) % self.num_data]
        return [NDArray(array[rows]) for array in arrays.values()]

    def getdata(self) -> list[NDArray]:
        return self._batch_of(self._data)

    def getlabel(self) -> list[NDArray]:
        return self._batch_of(self._label)

    def getpad(self) -> int:
        return max(0, self._start + self.batch_size - self.num_data)
