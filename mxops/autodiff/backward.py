"""Running a tape backwards, and adding up what reaches each value."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mxops.autodiff.arrays import Key, add_at, is_large, plus, summed_to
from mxops.autodiff.tape import Record, Value
from mxops.base.types import DType, Shape
from mxops.core.call.execution import execute
from mxops.kernels.copy.packing import packed_copy
from mxops.ops.math.arithmetic import ADD
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import Stored
from mxops.tracing.sums import pairwise_sum


class Patch(NamedTuple):
    """A gradient that is zero but at `key`. It is added where it belongs, so those zeros are never made."""

    key: Key
    values: Value


def _add_stored(first: Stored, second: Stored) -> Stored:
    return execute(ADD.same_shape, (), (first, second))[0]


class Gradients:
    """What has reached each slot so far: a dense total, and sparse terms that are added up when they are needed.

    A rule may pass its head on, or a view of it. So only the totals in `writable` are arrays that nothing else sees.
    """

    def __init__(self) -> None:
        self.dense: dict[int, Value] = {}
        self.writable: set[int | None] = set()
        self.sparse: dict[int, list[RowSparse]] = {}

    def add(self, slot: int, gradient: Value, is_new: bool) -> None:
        if type(gradient) is RowSparse:
            self.sparse.setdefault(slot, []).append(gradient)
            return
        if (total := self.dense.get(slot)) is not None:
            if slot in self.writable and type(gradient) is np.ndarray:
                if is_large(total, gradient):
                    execute(ADD.same_shape, (), (total, gradient), [total])
                else:
                    total += gradient
                return
            self.writable.discard(slot)
            gradient, is_new = plus(total, gradient), True
        self.dense[slot] = gradient
        if is_new and type(gradient) is np.ndarray:
            self.writable.add(slot)

    def add_patch(self, slot: int, patch: Patch, shape: Shape, dtype: DType) -> None:
        if slot in self.writable:
            add_at(self.dense[slot], *patch)
        else:
            earlier, total = self.dense.pop(slot, None), np.zeros(shape, dtype)
            add_at(total, *patch)
            self.add(slot, total, True)
            if earlier is not None:
                self.add(slot, earlier, False)

    def pop(self, slot: int) -> Value:
        """The total, which is None if nothing has arrived, and a `RowSparse` if only such have."""
        total = self.dense.pop(slot, None)
        if slot not in self.sparse:
            return total
        rows = pairwise_sum(self.sparse.pop(slot), _add_stored)
        if total is None:
            return rows
        if type(total) is not np.ndarray:
            return total + rows.toarray()
        total = total if slot in self.writable and total.flags.c_contiguous else packed_copy(total)
        rows.add_to(total)
        return total


def pull_back(records: list[Record], gradients: Gradients) -> None:
    """Replace the gradients of results with those of the arguments. Each record is dropped once it has been read."""
    with np.errstate(all="ignore"):
        while records:
            record = records.pop()
            if record[0] is None:
                record[1](gradients, *record[2:])
            elif (head := gradients.pop(record[0])) is not None:
                if type(head) is RowSparse:
                    head = head.toarray()
                for slot, rule, kept, shape, dtype in record[1]:
                    found = rule(head, *kept)
                    if type(found) is Patch:
                        gradients.add_patch(slot, found, shape, dtype)
                        continue
                    if found.shape != shape:
                        found = summed_to(found, shape)
                    if found.dtype != dtype:
                        found = found.astype(dtype)
                    gradients.add(slot, found, found is not head and type(found) is np.ndarray and found.base is None)
                head = found = kept = None
