"""Predicting for many rows, a batch at a time, where that gives what one call would."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from mxops.base.types import Array
from mxops.core.call.sparse_inputs import to_dense
from mxops.core.types import Result
from mxops.formats.terminal import progress_bar

Predictor: TypeAlias = Callable[[Mapping[str, Array]], Sequence[Result]]

_TOLERANCE = 1e-4  # of an output's largest value


def _predicted(predict: Predictor, inputs: Mapping[str, Array]) -> list[Array]:
    return [to_dense(output) for output in predict(inputs)]


def _agree(first: Array, second: Array) -> bool:
    scale = np.abs(first, dtype=float).max(initial=0, where=np.isfinite(first))
    return first.shape == second.shape and np.allclose(first, second, rtol=0, atol=_TOLERANCE * scale, equal_nan=True)


class _Batches:
    """All have one size, so that one plan serves, as does a graph that fixes its batch size. The last may overlap."""

    def __init__(self, predict: Predictor, inputs: Mapping[str, Array], rows: int, size: int) -> None:
        self._predict, self._inputs, self._rows, self._size = predict, inputs, rows, size

    def _from(self, start: int) -> list[Array]:
        """Each output has an axis for the batch's rows, and one for what belongs to a row, which may be several."""
        batch = {name: array[start : start + self._size] for name, array in self._inputs.items()}
        outputs = _predicted(self._predict, batch)
        if not all(output.ndim and len(output) % self._size == 0 for output in outputs):
            raise ValueError("an output does not have the batch on its first axis")
        return [output.reshape(self._size, len(output) // self._size, *output.shape[1:]) for output in outputs]

    def first(self) -> list[Array]:
        """Shapes cannot tell a batch from a sequence, so some rows are also predicted at another place in a batch."""
        outputs = self._from(0)
        if not all(_agree(*pair) for pair in self._twice(outputs)):
            raise ValueError("the result for a row depends on other rows, or on chance")
        return outputs

    def _twice(self, first: Sequence[Array]) -> list[tuple[Array, Array]]:
        if shift := min(self._size // 2, self._rows - self._size):
            return [(y[shift:], z[:-shift]) for y, z in zip(first, self._from(shift), strict=True)]
        try:
            pairs = _Batches(self._predict, self._inputs, self._rows, 2)._from(0)
        except ValueError:  # the graph takes one row only
            return []
        return [(y, pair[1:]) for y, pair in zip(self._from(1), pairs, strict=True)]

    def joined(self, first: Sequence[Array]) -> list[Array]:
        results = [np.empty((self._rows, *output.shape[1:]), output.dtype) for output in first]
        with progress_bar(self._rows) as show:
            for done in range(0, self._rows, self._size):
                start = min(done, self._rows - self._size)
                for result, output in zip(results, self._from(start) if start else first, strict=True):
                    result[start : start + self._size] = output
                show(start + self._size)
        return [result.reshape(self._rows * result.shape[1], *result.shape[2:]) for result in results]


def in_batches(predict: Predictor, inputs: Mapping[str, Array], size: int) -> list[Array]:
    """What cannot be cut along the first axis is predicted in one call, with a warning."""
    lengths = {len(array) if array.ndim else 0 for array in inputs.values()}
    if max(lengths, default=0) <= size:
        return _predicted(predict, inputs)
    batches = _Batches(predict, inputs, max(lengths), size)
    try:
        if len(lengths) > 1:
            raise ValueError("the inputs differ in length")
        first = batches.first()
    except ValueError as obstacle:
        outputs = _predicted(predict, inputs)
        warnings.warn(f"all rows were predicted at once, since batches would not do: {obstacle}", stacklevel=2)
        return outputs
    return batches.joined(first)
