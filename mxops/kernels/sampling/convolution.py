"""Convolution whose taps are moved by offsets. Windows are sampled a band of rows at a time, and multiplied at once."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from mxops.base.views import View
from mxops.kernels.copy.plan import plan_copy, plan_fill
from mxops.kernels.elementwise.plan import plan_elementwise
from mxops.kernels.elementwise.terms import term
from mxops.kernels.gemm.matrices import Matrices
from mxops.kernels.gemm.packed_plan import Product, plan_packed
from mxops.kernels.sampling.method import Sampling
from mxops.kernels.sampling.plan import packed_images, plan_packed_sampling
from mxops.kernels.steps import Plan
from mxops.kernels.window.geometry import Window

_BAND_BYTES = 8 << 20


class Deformation(NamedTuple):
    """Each of `groups` runs of channels has offsets for each tap, y before x; and factors, if there is a `mask`."""

    window: Window
    groups: int
    offsets: View
    mask: View | None

    def places(self, samples: slice, rows: slice) -> tuple[Plan, View]:
        """Where the taps of some samples' output rows lie, as the sampler takes them."""
        (down, across), every, dtype = self.window, slice(None), self.offsets.dtype

        def by_tap(view: View, traits: int) -> View:
            shape = view.shape[0], self.groups, down.taps, across.taps, traits, down.places, across.places
            return view.reshaped(shape).transposed((0, 1, 4, 2, 3, 5, 6)).sliced([samples, *[every] * 4, rows])

        offsets = by_tap(self.offsets, 2)
        places = View.scratch((*offsets.shape[:2], 3 if self.mask else 2, *offsets.shape[3:]), dtype)
        y, x = (
            np.add.outer(
                np.arange(slide.taps) * float(slide.dilate), np.arange(slide.places)[part] * float(slide.stride)
            )
            - float(slide.pad)
            for slide, part in ((down, rows), (across, every))
        )
        plan: Plan = []
        for trait, unmoved in enumerate((x[:, None], y[:, None, :, None])):
            moved = term(
                "add", offsets.sliced([every, every, slice(1 - trait, 2 - trait)]), View.constant(unmoved, dtype)
            )
            plan += plan_elementwise({places.sliced([every, every, slice(trait, trait + 1)]): moved})
        if self.mask:
            plan += plan_copy(by_tap(self.mask, 1), places.sliced([every, every, slice(2, None)]))
        return plan, places.reshaped((math.prod(places.shape[:2]), places.shape[2], math.prod(places.shape[3:])))


def _plan_product(groups: int, weight: View, windows: View, bias: View | None, out: View) -> Plan:
    """`out` is some whole rows of some samples, and `windows` has a column for each of their pixels."""
    samples, filters, rows, width = out.shape
    matrices = weight.reshaped((groups, filters // groups, weight.size // filters))
    responses = out.split([(samples,), (groups, filters // groups), (rows,), (width,)])
    product = Product(
        Matrices(matrices.broadcast_to((samples, *matrices.shape)), 2),
        Matrices(windows.reshaped((samples, groups, matrices.shape[2], rows * width)), 2),
        Matrices(responses, 2),
        bias and bias.reshaped((groups, filters // groups, 1, 1)),
    )
    return plan_packed(product)


def plan_deformable(taps: Deformation, groups: int, images: View, weight: View, bias: View | None, out: View) -> Plan:
    """All are dense, and float32 or float64."""
    if not images.size or not out.size:
        return plan_copy(bias.reshaped((bias.size, 1, 1)), out) if bias else plan_fill(out)
    how, (samples, channels, *size), (height, width) = Sampling(holds_edge=not taps.mask), images.shape, out.shape[2:]
    rows_that_fit = max(_BAND_BYTES // (channels * math.prod(weight.shape[2:]) * width * out.dtype.itemsize), 1)
    bands, together = -(-height // rows_that_fit), max(rows_that_fit // height, 1)
    plan: Plan = []
    for first in range(0, samples, together):
        part = images.sliced([some := slice(first, first + together)])
        pack, pixels = packed_images(how, part.reshaped((part.shape[0] * taps.groups, channels // taps.groups, *size)))
        plan += pack
        for rows in itertools.starmap(slice, itertools.pairwise(height * band // bands for band in range(bands + 1))):
            find, places = taps.places(some, rows)
            windows = View.scratch((places.shape[0], channels // taps.groups, places.shape[2]), out.dtype)
            plan += find + plan_packed_sampling(how, pixels, places, windows)
            plan += _plan_product(groups, weight, windows, bias, out.sliced([some, slice(None), rows]))
    return plan
