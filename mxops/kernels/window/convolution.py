"""Convolution and its two transposes, as packed products in which one operand is a view of an image's windows.

Images are (samples, channels, ...) and weights (filters, channels in a group, ...). Either may lie channels last.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from mxops.base.views import View
from mxops.kernels.copy.plan import plan_copy, plan_fill
from mxops.kernels.gemm.matrices import Matrices
from mxops.kernels.gemm.packed_plan import Product, plan_packed
from mxops.kernels.steps import Plan, in_turn
from mxops.kernels.window.geometry import Slide, Window
from mxops.kernels.window.patches import Patch, cost_of, has_patches, plan_in_patches

_ALL = slice(None)
# A few images are padded at a time, so that they are still in a cache when the product reads them.
_PADDED_BYTES = 4 << 20


def _is_channels_last(image: View) -> bool:
    return image.shape[1] > 1 and image.strides[1] < image.strides[-1]


def _read_part(image: View, window: Window) -> View:
    return image.sliced([_ALL, _ALL, *(slice(max(-s.pad, 0), max(s.reach - s.pad, 0)) for s in window)])


def _room_for(image: View, window: Window, samples: int) -> View | None:
    """Scratch for padded images that begin at the first tap, if the window reaches past their edges."""
    reaches, channels = tuple(slide.reach for slide in window), image.shape[1]
    if _read_part(image, window).shape[2:] == reaches:
        return None
    if not _is_channels_last(image):
        return View.scratch((samples, channels, *reaches), image.dtype)
    room = View.scratch((samples, *reaches, channels), image.dtype)
    return room.transposed((0, room.ndim - 1, *range(1, room.ndim - 1)))


def _with_padding(image: View, window: Window, at_once: int, plan: Callable[[View, slice], Plan]) -> Plan:
    """`plan(padded images, which samples those are)`, for about `at_once` bytes of them at a time."""
    samples, inside, one = image.shape[0], _read_part(image, window), _room_for(image, window, 1)
    if one is None or not samples:
        return plan(one.sliced([slice(0)]) if one else inside, _ALL)
    turns = -(-samples // max(1, at_once // max(one.nbytes, 1)))
    count = -(-samples // turns)
    count = min(samples, count + count % 2 * (count > 1))  # so that two threads each pad what they will read
    room = _room_for(image, window, count)
    assert room is not None
    middle = [slice(max(s.pad, 0), max(s.pad, 0) + extent) for s, extent in zip(window, inside.shape[2:], strict=True)]
    steps = plan_fill(View.dense(room.source, (room.size,), room.dtype))
    for first in range(0, samples, count):
        part = inside.sliced([these := slice(first, first + count)])
        padded = room.sliced([slice(part.shape[0])])
        steps += plan_copy(part, padded.sliced([_ALL, _ALL, *middle])) + plan(padded, these)
    return steps


def _by_groups(view: View, axis: int, groups: int) -> View:
    """`axis` as two, of which the groups come before all other axes."""
    parts = [(groups, extent // groups) if at == axis else (extent,) for at, extent in enumerate(view.shape)]
    return view.split(parts).transposed([axis, *(at for at in range(view.ndim + 1) if at != axis)])


def _as_matrices(view: View, channels_last: bool) -> Matrices:
    """(groups, rows, channels, ...), with all but the first two as columns in the order in which they lie."""
    return Matrices(view.transposed([0, 1, *range(3, view.ndim), 2]) if channels_last else view)


def _responses(view: View, groups: int) -> Matrices:
    """Filters by samples and places."""
    return Matrices(_by_groups(view.transposed([1, 0, *range(2, view.ndim)]), 0, groups))


def _windows(padded: View, window: Window, groups: int, channels_last: bool) -> Matrices:
    """Channels and taps by samples and places."""
    image = _by_groups(padded, 1, groups)
    group, sample, channel, *spatial = zip(image.shape, image.strides, strict=True)
    taps = [(slide.taps, slide.dilate * stride) for slide, (_, stride) in zip(window, spatial, strict=True)]
    places = [(slide.places, slide.stride * stride) for slide, (_, stride) in zip(window, spatial, strict=True)]
    depth = [*taps, channel] if channels_last else [channel, *taps]
    shape, strides = zip(group, *depth, sample, *places, strict=True)
    return Matrices(image._replace(shape=shape, strides=strides), 1, len(depth))


def _through_padding(product: Product, window: Window) -> Iterator[Product]:
    """The same, if need be, with columns that run on from one row of places through the padding to the next.

    Those lie side by side, so a few filters can read them in place. All outer axes of places count as the batch.
    """
    (a, b, c, bias, _), inner = product, min(len(window), 2)
    *_, pitch, width = b.view.strides
    gap = pitch // width - window[-1].places if inner > 1 and window[-2].places > 1 else 0
    if width != c.view.dtype.itemsize or gap < 0:
        return
    outer = 1 + len(window) - inner

    def batched(view: View, row_axes: int) -> Matrices:
        first = 1 + row_axes
        order = [*range(first, first + outer), *range(first), *range(first + outer, view.ndim)]
        return Matrices(view.transposed(order), outer + 1, row_axes)

    b, c = batched(b.view, b.row_axes), batched(c.view, 1)._replace(gap=gap)
    columns = c.shape[2] // window[-1].places * (window[-1].places + gap) - gap
    flat = b.view._replace(shape=(*b.view.shape[:-inner], columns), strides=(*b.view.strides[:-inner], width))
    filters = Matrices(a.view.broadcast_to(flat.shape[:outer] + a.view.shape), outer + 1)
    yield Product(filters, b._replace(view=flat), c, bias and bias.reshaped(bias.shape[: 2 + inner]))


def _plan_product(window: Window, padded: View, filters: View, bias: View | None, out: View, last: bool) -> Plan:
    """`filters` is (groups, filters in a group, channels in a group, ...)."""
    groups = filters.shape[0]
    bias = bias and bias.reshaped((*filters.shape[:2], *[1] * (out.ndim - 1)))
    windows = _windows(padded, window, groups, last)
    product = Product(_as_matrices(filters, last), windows, _responses(out, groups), bias)
    return plan_packed(product, *_through_padding(product, window))


def _plan_responses(window: Window, image: View, filters: View, bias: View | None, out: View) -> Plan:
    last = _is_channels_last(image)

    def plan_patch(patch: Patch) -> Plan:
        weights = filters.sliced([_ALL, _ALL, _ALL, *patch.taps])

        def plan(padded: View, samples: slice) -> Plan:
            return _plan_product(patch.window, padded, weights, bias, out.sliced([samples, _ALL, *patch.places]), last)

        return _with_padding(image, patch.window, _PADDED_BYTES, plan)

    return plan_in_patches(window, plan_patch)


def plan_convolution(window: Window, groups: int, image: View, weight: View, bias: View | None, out: View) -> Plan:
    return _plan_responses(window, image, _by_groups(weight, 0, groups), bias, out)


def plan_weight_gradient(window: Window, groups: int, image: View, responses: View, out: View) -> Plan:
    last = _is_channels_last(image)

    def plan_patch(patch: Patch) -> Plan:
        heads = _responses(responses.sliced([_ALL, _ALL, *patch.places]), groups)
        filters = _as_matrices(_by_groups(out.sliced([_ALL, _ALL, *patch.taps]), 0, groups), last)

        def plan(padded: View, _samples: slice) -> Plan:
            return plan_packed(Product(heads, _windows(padded, patch.window, groups, last).swapped(), filters))

        return _with_padding(image, patch.window, 1 << 62, plan)

    return plan_in_patches(window, plan_patch, by_taps=True)


def _phases(slide: Slide) -> Iterator[tuple[slice, slice, Slide]]:
    """Along one axis, positions a stride apart are reached by the same taps, so they are a plain convolution.

    For each such set this gives the positions, the taps from last to first, and how those slide over the responses.
    """
    common = math.gcd(slide.stride, slide.dilate)
    period = slide.stride // common
    for last in range(slide.taps - 1, max(slide.taps - 1 - period, -1), -1):
        pad, first = divmod(last * slide.dilate - slide.pad, slide.stride)
        if count := len(range(first, slide.extent, slide.stride)):
            over_responses = Slide(slide.places, last // period + 1, 1, pad, slide.dilate // common, count)
            yield slice(first, None, slide.stride), slice(last, None, -period), over_responses


def _around(slides: Sequence[Slide]) -> Slide:
    """One tap that reads all that any of `slides` does."""
    pad = max(slide.pad for slide in slides)
    return Slide(slides[0].extent, 1, 1, pad, 1, pad + max(slide.reach - slide.pad for slide in slides))


def plan_transposed(window: Window, groups: int, responses: View, weight: View, bias: View | None, out: View) -> Plan:
    """Deconvolution, which is also a convolution's gradient for its image."""
    filters = _by_groups(weight, 0, groups).transposed([0, 2, 1, *range(3, weight.ndim + 1)])
    phases, last = [list(_phases(slide)) for slide in window], _is_channels_last(responses)
    unreached: Plan = []
    if any(len(found) < min(slide.stride, slide.extent) for found, slide in zip(phases, window, strict=True)):
        unreached = plan_copy(bias.reshaped((bias.size, *[1] * len(window))), out) if bias else plan_fill(out)
    if not all(phases):
        return unreached
    whole = tuple(_around([slide for *_, slide in found]) for found in phases)
    parts = [
        (slides, filters.sliced([_ALL, _ALL, _ALL, *taps]), out.sliced([_ALL, _ALL, *positions]))
        for positions, taps, slides in (zip(*phase, strict=True) for phase in itertools.product(*phases))
    ]

    def plan(padded: View, samples: slice) -> Plan:
        steps: Plan = []
        for slides, weights, part in parts:
            starts = [slice(outer.pad - slide.pad, None) for outer, slide in zip(whole, slides, strict=True)]
            image = padded.sliced([_ALL, _ALL, *starts])
            steps += _plan_product(slides, image, weights, bias, part.sliced([samples]), last)
        return steps

    # The phases can share one padded copy, unless they go in patches.
    ways = [_with_padding(responses, whole, _PADDED_BYTES, plan)]
    if any(has_patches(slides) for slides, *_ in parts):
        ways.append(in_turn(_plan_responses(slides, responses, weights, bias, part) for slides, weights, part in parts))
    return unreached + min(ways, key=cost_of)
