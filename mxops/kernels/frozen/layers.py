"""What the kernel is told of a layer, and of a stage."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from mxops.base.types import Array
from mxops.base.views import View
from mxops.kernels.elementwise.terms import Function
from mxops.kernels.frozen.direct import WORDS_PER_TAP
from mxops.kernels.frozen.filters import Filters, parts
from mxops.kernels.frozen.layer import Method
from mxops.kernels.frozen.winograd import matrices_size
from mxops.kernels.steps import Plan, step
from mxops.kernels.window.geometry import Slide


class Epilogue(NamedTuple):
    """What becomes of the sums: they are scaled, get a bias and an addend, and pass through one activation.

    That clamps to two `bounds`, multiplies by `slopes` below zero, or is an elementwise `function` with its
    `constants`. An addend that `adds_late` comes after it, which a function does not allow.
    """

    scale: Array | None = None
    bias: Array | None = None
    bounds: Array | None = None
    slopes: Array | None = None
    function: Function | None = None
    constants: Array | None = None
    adds_late: bool = False

    @property
    def has_activation(self) -> bool:
        return self.bounds is not None or self.slopes is not None or self.function is not None


class Blocking(NamedTuple):
    """A layer's `items` are its pixels, or Winograd's squares. They are cut into `blocks` of whole `grain`s.

    A unit is one block, and one panel if it `splits_panels`. A thread's run of units covers whole blocks, or with
    `panels_first` whole panels. The depth is summed `depth_block` at a time, and squares go `block_items` at a time.
    """

    items: int = 0
    blocks: int = 1
    grain: int = 1
    splits_panels: bool = False
    panels_first: bool = False
    depth_block: int = 1
    block_items: int = 0
    shares_image: bool = False


class Layer(NamedTuple):
    """Its images are views of (pixels, channels). `padding` is the pixel that lies all around the source."""

    name: str
    method: Method
    window: tuple[Slide, Slide]
    samples: int
    filters: Filters
    epilogue: Epilogue
    source: View
    target: View
    addend: View | None = None
    shared: View | None = None
    padding: Array | None = None
    blocking: Blocking = Blocking()

    @property
    def images(self) -> tuple[View | None, ...]:
        return self.source, self.target, self.addend, self.shared

    @property
    def taps(self) -> int:
        return self.window[0].taps * self.window[1].taps

    @property
    def operations(self) -> int:
        """Of the plain formula, whatever the method. A multiplication and an addition are two."""
        if self.method in (Method.TRANSFORM_IMAGE, Method.TRANSFORM_FILTERS):
            return 0
        each = 1 if self.filters.packed is None else 2 * self.filters.channels // self.filters.merged
        return self.target.size * self.taps * each

    @property
    def workspace_items(self) -> int:
        if self.method != Method.WINOGRAD:
            return 2 * WORDS_PER_TAP * self.taps
        filters, blocking = self.filters, self.blocking
        sums = matrices_size(blocking.block_items * filters.panel_width)
        if blocking.shares_image:
            return sums + matrices_size(blocking.depth_block * filters.panel_width)
        return sums + filters.groups * matrices_size(blocking.block_items * blocking.depth_block)


@dataclass(frozen=True)
class Stage:
    """Layers that the threads finish before they go on. In a chain of several, each sample is cut into `bands`, and
    each layer but the last leaves its rows in the thread's scratch memory, from the item in `offsets` on.

    A plan holds stages as steps, until `joined` gives them their kernel.
    """

    layers: Sequence[Layer]
    bands: int = 0
    offsets: Sequence[int] = (0,)

    def __call__(self, *_arrays: Array) -> NoReturn:
        raise AssertionError("stages must be joined before they run")

    @property
    def units(self) -> int:
        first = self.layers[0]
        if self.bands:
            return first.samples * self.bands
        return first.blocking.blocks * (first.filters.panels if first.blocking.splits_panels else 1)

    @property
    def workspace(self) -> int:
        return self.offsets[-1]

    @property
    def scratch_items(self) -> int:
        return self.workspace + parts(max(layer.workspace_items for layer in self.layers), 16) * 16

    @property
    def cost(self) -> int:
        """In bytes that take as long to move."""
        return sum(layer.operations // 4 + layer.filters.nbytes for layer in self.layers)

    def images(self) -> list[list[View | None]]:
        """Those of each layer, without what passes along a chain."""
        found = [list(layer.images) for layer in self.layers]
        for before, after in itertools.pairwise(found):
            before[1] = after[0] = None
        return found

    def as_plan(self) -> Plan:
        return step(self, *(view for views in self.images() for view in views if view))
