"""Giving each run of stages in a plan one kernel call."""

import itertools
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mxops.base.views import Source, View
from mxops.kernels.frozen.kernel import Stages
from mxops.kernels.frozen.layers import Stage
from mxops.kernels.steps import Plan, step

# The array in which a source lies, and at which byte.
Locate: TypeAlias = Callable[[Source], tuple[Source, int]]

_OWN_SCRATCH = -1


def _one_call(stages: Sequence[Stage], locate: Locate) -> Plan:
    sizes: dict[Source, int] = {}
    slots: dict[Source, int] = {}

    def image(view: View | None) -> tuple[int, int, int]:
        if view is None:
            return _OWN_SCRATCH, 0, 0
        source, start = locate(view.source)
        sizes[source] = max(sizes.get(source, 0), start + view.reach)
        return slots.setdefault(source, len(slots)), (start + view.offset) // 4, view.strides[0] // 4

    images = []
    for stage in stages:
        found = [list(map(image, views)) for views in stage.images()]
        for before, after, layer, offset in zip(found, found[1:], stage.layers, stage.offsets, strict=False):
            before[1] = after[0] = _OWN_SCRATCH, offset, layer.target.shape[1]
        images += found
    views = [View.dense(source, (size,), np.dtype(np.uint8)) for source, size in sizes.items()]
    return step(Stages(list(stages), images, list(sizes.values())), *views)


def joined(plan: Plan, locate: Locate = lambda source: (source, 0)) -> Plan:
    found: Plan = []
    for are_stages, group in itertools.groupby(plan, lambda each: isinstance(each.run, Stage)):
        steps = list(group)
        found += _one_call([run for run, _ in steps if isinstance(run, Stage)], locate) if are_stages else steps
    return found
