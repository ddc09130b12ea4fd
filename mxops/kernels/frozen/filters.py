"""Weights, packed once in the order in which the tile reads them. Packing only moves items, so it can be undone."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mxops.base.types import Array, Shape
from mxops.base.views import View
from mxops.kernels.copy.plan import plan_copy
from mxops.kernels.frozen.direct import VECTOR_LANES, VECTORS_IN_TILE
from mxops.kernels.routine import Routine

_LINE_ITEMS = 16
# NumPy has moved fewer items than this before a plan is made.
_SMALLEST_PLANNED = 32 << 10


def parts(whole: int, part: int) -> int:
    return -(-whole // part)


class Shelf:
    """Zeroed memory for packed weights. It comes in few large pieces, which the system backs with huge pages."""

    def __init__(self, expected_items: int = 0) -> None:
        self._expected, self._free = expected_items, np.zeros(0, np.float32)

    def take(self, shape: Shape) -> Array:
        size = parts(math.prod(shape), _LINE_ITEMS) * _LINE_ITEMS
        if self._free.size < size:
            piece = np.zeros(max(size, self._expected) + _LINE_ITEMS, np.float32)
            self._free = piece[-piece.ctypes.data // 4 % _LINE_ITEMS :]
        taken, self._free, self._expected = self._free[:size], self._free[size:], self._expected - size
        return taken[: math.prod(shape)].reshape(shape)


class Filters(NamedTuple):
    """Each of `groups` has `size` filters, which read `channels` channels of its own. `merged` is how many of the
    layer's groups each holds, along its diagonal.

    `packed` lies as (groups, panels, taps, channels, `panel_width`).
    """

    groups: int
    channels: int
    size: int
    merged: int = 1
    packed: Array | None = None

    @property
    def panels_in_group(self) -> int:
        return parts(self.size, VECTORS_IN_TILE * VECTOR_LANES)

    @property
    def panel_width(self) -> int:
        return parts(self.size, self.panels_in_group * VECTOR_LANES) * VECTOR_LANES

    @property
    def panels(self) -> int:
        return self.groups * self.panels_in_group

    @property
    def nbytes(self) -> int:
        return 0 if self.packed is None else self.packed.nbytes

    def _pairs(self, plain: Array) -> list[tuple[Array, Array]]:
        """Equal parts of `plain`, which is (groups, filters, channels, taps), and of the packed weights."""
        assert self.packed is not None
        turned, (whole, rest) = self.packed.transpose(0, 1, 4, 3, 2), divmod(self.size, self.panel_width)
        pairs = [(plain[:, : self.size - rest].reshape(turned[:, :whole].shape), turned[:, :whole])]
        return [*pairs, (plain[:, self.size - rest :], turned[:, whole, :rest])] if rest else pairs

    def unpacked(self) -> Array:
        """As (filters, channels, taps)."""
        assert self.packed is not None
        plain = np.empty((self.groups, self.size, self.channels, self.packed.shape[2]), np.float32)
        for part, packed in self._pairs(plain):
            part[...] = packed
        blocks = plain.reshape(self.groups, self.merged, self.size // self.merged, self.merged, -1, plain.shape[-1])
        return np.array(np.einsum("gmfmct->gmfct", blocks)).reshape(self.groups * self.size, -1, plain.shape[-1])


def _move(source: Array, target: Array) -> None:
    if source.size < _SMALLEST_PLANNED:
        target[...] = source
    else:
        Routine(plan_copy(View.of(0, source), View.of(1, target)), range(2))(source, target)


def packed_filters(weight: Array, groups: int, shelf: Shelf) -> Filters:
    """`weight` is (filters, channels, taps). Narrow groups are merged until their filters fill a vector."""
    count, (channels, taps) = len(weight) // groups, weight.shape[1:]
    divisors = [merged for merged in range(1, min(groups, 2 * VECTOR_LANES) + 1) if groups % merged == 0]
    merged = min(divisors, key=lambda merged: (parts(merged * count, VECTOR_LANES), -merged))
    plain = weight.reshape(groups // merged, merged, count, channels, taps)
    if merged > 1:
        blocks = np.zeros((groups // merged, merged, count, merged, channels, taps), np.float32)
        np.einsum("gmfmct->gmfct", blocks)[...] = plain
        plain = blocks
    form = Filters(groups // merged, merged * channels, merged * count, merged)
    filters = form._replace(
        packed=shelf.take((form.groups, form.panels_in_group, taps, form.channels, form.panel_width))
    )
    for part, packed in filters._pairs(plain.reshape(form.groups, form.size, form.channels, taps)):
        _move(part, packed)
    return filters
