"""Finding shapes for a graph's inputs with which it can run."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from mxops.base.errors import REFUSALS
from mxops.base.shapes import Extents, PartialShape, is_known
from mxops.base.types import Shape
from mxops.graph.inference import SHAPE, FlatGraph

_RANKS = (2, 1, 3, 4, 5)
_IMAGE_FORMS = ((None, 3, None, None), (None, None, None, 3), (None, 1, None, None))
_USUAL_IMAGE_SIZES = (224, 112, 299, 227, 256, 128, 96, 64, 48, 32, 28, 24, 512, 480, 416, 384, 320, 300, 640, 1024)
_LARGEST_COUNTED = 128
# The search gives up once inference has visited so many nodes.
_MOST_VISITS = 60_000


def _filled(forms: Sequence[Extents], sizes: Sequence[int]) -> Iterator[Extents]:
    """One size fills all free extents but that of the batch, which may be first, second or absent."""
    for size, form, batch_axis in itertools.product(sizes, forms, (0, 1, None)):
        yield tuple((1 if axis == batch_axis else size) if n is None else n for axis, n in enumerate(form))


def _guesses(known: PartialShape, given: Mapping[str, PartialShape]) -> list[Extents]:
    """The likeliest first. A graph with filters of two axes is taken to read images."""
    extents = [extent for shape in given.values() for extent in (shape or ())[1:] if extent]
    sizes = list(dict.fromkeys([1, *extents, *range(2, _LARGEST_COUNTED + 1)]))
    forms = [(None,) * rank for rank in _RANKS] if known is None else [known]
    has_filters = any(len(shape or ()) == 4 for shape in given.values())
    images = _IMAGE_FORMS if known is None and has_filters else [known] if known and len(known) == 4 else []
    return list(dict.fromkeys([*_filled(images, _USUAL_IMAGE_SIZES), *_filled(forms, sizes)]))


def working_shapes(
    graph: FlatGraph, given: Mapping[str, PartialShape], names: Sequence[str]
) -> dict[str, Shape] | None:
    """Whole shapes for the variables `names` that inference accepts beside those `given`, or None if none are found."""
    # Depth first: each level guesses the shape of one more input.
    levels: list[Iterator[Mapping[str, PartialShape]]] = [iter([given])]
    tries = max(_MOST_VISITS // max(len(graph.calls), 10), 2)
    while levels and tries:
        if (attempt := next(levels[-1], None)) is None:
            levels.pop()
            continue
        tries -= 1
        try:
            shapes = graph.infer(SHAPE, attempt)
        except REFUSALS:
            continue
        found = {name: shapes[graph.arguments[name]] for name in names}
        whole = {name: shape for name, shape in found.items() if is_known(shape)}
        if open_names := [name for name in names if name not in whole]:
            name = open_names[0]
            levels.append(_each_with({**attempt, **whole}, name, _guesses(found[name], given)))
        elif all(shape is not None and all(shape) for shape in shapes):  # no extent is open, or 0
            return cast("dict[str, Shape]", whole)
    return None


def _each_with(
    shapes: Mapping[str, PartialShape], name: str, guesses: Sequence[Extents]
) -> Iterator[Mapping[str, PartialShape]]:
    return ({**shapes, name: guess} for guess in guesses)
