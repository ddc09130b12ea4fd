"""Running neighbouring layers band by band, so that a large image between them never leaves a thread's cache."""

import collections
import itertools
from collections.abc import Sequence

from mxops.base.views import Scratch
from mxops.kernels.frozen.filters import parts
from mxops.kernels.frozen.kernel import MOST_IN_CHAIN
from mxops.kernels.frozen.layer import Method
from mxops.kernels.frozen.layers import Layer, Stage
from mxops.kernels.steps import Plan, Step

_SMALLEST_SAVED_BYTES = 256 << 10
_MOST_WEIGHT_BYTES = 600 << 10
_BAND_BYTES = 256 << 10
_ENOUGH_BANDS = 8
_FEWEST_PIXELS = 48
_ROW_METHODS = (Method.MIX, Method.WEIGH, Method.MAXIMISE)


def _rows_read(layer: Layer, rows: int) -> int:
    down = layer.window[0]
    return min(down.extent, down._replace(places=rows).reach)


def _offsets(layers: Sequence[Layer], rows: int) -> list[int]:
    """Where each image between the layers starts, and where the last ends, if a band has so many rows."""
    sizes = []
    for layer in reversed(layers[1:]):
        rows = _rows_read(layer, rows)
        sizes.append(parts(rows * layer.window[1].extent * layer.source.strides[0], 64) * 16)
    return list(itertools.accumulate(reversed(sizes), initial=0))


def _chain(layers: Sequence[Layer]) -> Stage | None:
    """A thread that starts a run of bands computes again the rows that a window shares, so only one may do that."""
    overlaps = sum(layer.window[0]._replace(places=1).reach > layer.window[0].stride for layer in layers[1:])
    weights = sum(layer.filters.nbytes for layer in layers)
    if len(layers) > MOST_IN_CHAIN or overlaps > 1 or weights > _MOST_WEIGHT_BYTES:
        return None
    (down, across), samples = layers[-1].window, layers[-1].samples
    fewest, rows = parts(_FEWEST_PIXELS, across.places), parts(down.places, parts(_ENOUGH_BANDS, samples))
    while rows > fewest and 4 * _offsets(layers, rows)[-1] > _BAND_BYTES:
        rows = rows * 3 // 4
    bands = parts(down.places, max(rows, fewest))
    bands += bands % 2 if 1 < bands < down.places else 0
    return Stage(layers, bands, _offsets(layers, parts(down.places, bands))) if samples * bands >= 2 else None


def _passes_image(before: Step, after: Step, uses: collections.Counter[object]) -> int:
    """The bytes that only these two steps touch, if they could be links of a chain."""
    if not (isinstance(before.run, Stage) and isinstance(after.run, Stage)):
        return 0
    first, second = before.run.layers[0], after.run.layers[0]
    image = first.target
    is_private = image == second.source and isinstance(image.source, Scratch) and uses[image.source] == 2
    has_same_rows = [slide.places for slide in first.window] == [slide.extent for slide in second.window]
    are_by_rows = first.method in _ROW_METHODS and second.method in _ROW_METHODS
    return image.nbytes if is_private and has_same_rows and are_by_rows and image.is_dense else 0


def chained(plan: Plan) -> Plan:
    """The largest images go first, since a chain's length is limited."""
    uses = collections.Counter[object](view.source for _, views in plan for view in views if view)
    saved = [_passes_image(before, after, uses) for before, after in itertools.pairwise(plan)]
    steps: dict[int, Step] = dict(enumerate(plan))  # a chain stands at its last link
    last_of = {at: at for at in steps}
    for link in sorted(range(len(saved)), key=lambda link: -saved[link]):
        if saved[link] < _SMALLEST_SAVED_BYTES:
            break
        before, after = steps[link].run, steps[last_of[link + 1]].run
        assert isinstance(before, Stage)
        assert isinstance(after, Stage)
        if chain := _chain([*before.layers, *after.layers]):
            (steps[last_of[link + 1]],) = chain.as_plan()
            last_of[link + 1 - len(before.layers)] = last_of[link + 1]
            del steps[link]
    return list(steps.values())
