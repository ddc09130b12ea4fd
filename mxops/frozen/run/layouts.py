"""Where each value lies. A shape keeps MXNet's order of axes, so that a layout is only a view's strides."""

import collections
import math
from collections.abc import Mapping, Sequence

from mxops.base.types import DType, Shape
from mxops.base.views import View
from mxops.core.definition import reshaped_view
from mxops.frozen.fused import FusedParams
from mxops.graph.run.tasks import Kind, Task
from mxops.ops.shape.joining import ConcatParams

_REORDERING = ("transpose", "SwapAxis")


def reshaped_in_place(view: View, shape: Shape) -> View | None:
    """The same items in the same order, if strides can show them so."""
    if not view.size or view.is_dense:
        return view.reshaped(shape)
    axes = [(extent, stride) for extent, stride in zip(view.shape, view.strides, strict=True) if extent != 1]
    strides, left, stride = [], 1, view.dtype.itemsize
    for extent in reversed(shape):
        if left == 1 and extent != 1:
            left, stride = axes.pop()
        while left % extent:
            more, outer = axes.pop()
            if outer != left * stride:
                return None
            left *= more
        strides.append(stride)
        left, stride = left // extent, stride * extent
    return view._replace(shape=shape, strides=tuple(reversed(strides)))


def _moved_last(rank: int, axis: int) -> list[int]:
    return [*range(axis % rank), *range(axis % rank + 1, rank), axis % rank]


def as_pixels(view: View, axis: int) -> View | None:
    """As (pixels, channels), if the channels along `axis` lie together and the pixels are evenly spaced."""
    channels, width = view.shape[axis], view.dtype.itemsize
    found = reshaped_in_place(view.transposed(_moved_last(view.ndim, axis)), (view.size // channels, channels))
    if found is None or (channels > 1 and found.strides[1] != width):
        return None
    pitch = found.strides[0] if found.shape[0] > 1 else channels * width
    return found._replace(strides=(pitch, width)) if pitch >= channels * width else None


def scratch_with_last(shape: Shape, dtype: DType, axis: int) -> View:
    order = _moved_last(len(shape), axis)
    return View.scratch(tuple(shape[each] for each in order), dtype).transposed(map(order.index, range(len(shape))))


def _channels_last(tasks: Sequence[Task], kinds: Sequence[Kind]) -> set[int]:
    """A convolution's result has its channels last. So has what follows, as far as that takes any strides."""
    found: set[int] = set()
    for task in tasks:
        op, params = task.op, task.params
        starts = isinstance(params, FusedParams) and params.layer.filters and params.layer.axis == 1
        ranks = {len(kinds[value].shape) for value in task.inputs if value in found}
        for value, kind in zip(task.outputs, task.output_kinds, strict=True):
            follows = len(kind.shape) in ranks and op.takes_strides and op.name not in _REORDERING
            is_dense_layer = isinstance(params, FusedParams) and params.layer.filters and not starts
            if value is not None and (starts or (follows and not is_dense_layer)) and math.prod(kind.shape[2:]) > 1:
                found.add(value)
    return found


class Homes:
    """The view that each value should be computed into: in a result, or in the concatenation that it is part of."""

    def __init__(self, tasks: Sequence[Task], kinds: Sequence[Kind], results: Mapping[int, View]) -> None:
        self._kinds, self._last = kinds, _channels_last(tasks, kinds)
        self._wished = {value: view for value, view in results.items() if value not in self._last}
        self.readers = collections.Counter([*results, *(value for task in tasks for value in task.inputs)])
        makers = {value: task.op for task in tasks for value in task.outputs}
        for task in reversed(tasks):
            out = task.outputs[0]
            assert out is not None
            if isinstance(task.params, ConcatParams) and task.op.name == "Concat":
                whole = self._wished[out] = self.of(out)
                regions = task.params.regions(whole, [kinds[value].view() for value in task.inputs])
                for value, region in zip(task.inputs, regions, strict=True):
                    op = makers.get(value)
                    is_alike = (value in self._last) == (out in self._last)
                    if op and op.takes_strides and is_alike and (self.readers[value] == 1 or value in self._last):
                        self._wished.setdefault(value, region)
            elif task.op.view is reshaped_view and (home := self._wished.get(out)):
                source = task.inputs[0]
                if home.is_dense and not home.offset and source not in self._last:
                    self._wished.setdefault(source, home.reshaped(kinds[source].shape))

    def of(self, value: int) -> View:
        shape, dtype, *_ = self._kinds[value]
        if value in self._wished:
            return self._wished[value]
        return scratch_with_last(shape, dtype, 1) if value in self._last else View.scratch(shape, dtype)
