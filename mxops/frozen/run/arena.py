"""One block of memory for all of a plan's scratch, in which what does not live at the same time shares its bytes."""

import bisect
import collections

from mxops.base.views import Scratch
from mxops.kernels.frozen.layers import Stage
from mxops.kernels.steps import Plan, Step

_LINE_BYTES = 64


def _overwritten(step: Step) -> tuple[object, object] | None:
    """The source of a layer's target, and that of an addend which each tile has read before it writes."""
    if not isinstance(step.run, Stage):
        return None
    layer = step.run.layers[-1]
    if not layer.addend or layer.epilogue.adds_late or not layer.addend.lies_like(layer.target):
        return None
    is_read_otherwise = sum(view is not None and view.source is layer.addend.source for view in step.views) > 1
    return None if is_read_otherwise else (layer.target.source, layer.addend.source)


def lay_out(plan: Plan) -> tuple[dict[Scratch, int], int]:
    """The offset of each `Scratch`, and the size of the whole. The lowest gap that fits is likeliest to be cached."""
    used = [dict.fromkeys(v.source for v in views if v and isinstance(v.source, Scratch)) for _, views in plan]
    last_use = {source: index for index, sources in enumerate(used) for source in sources}
    ending: dict[int, list[Scratch]] = collections.defaultdict(list)
    for source, index in last_use.items():
        ending[index].append(source)
    spans: dict[Scratch, tuple[int, int]] = {}
    taken: list[tuple[int, int]] = []  # in ascending order
    for index, (step, sources) in enumerate(zip(plan, used, strict=True)):
        target, addend = _overwritten(step) or (None, None)
        for source in (source for source in sources if source not in spans):
            heir = [old for old in ending[index] if source is target and old is addend and old.nbytes >= source.nbytes]
            if heir:
                spans[source] = spans[heir[0]]
                ending[index].remove(heir[0])
                continue
            size, start = -(-max(source.nbytes, 1) // _LINE_BYTES) * _LINE_BYTES, 0
            for first, end in taken:
                if first - start >= size:
                    break
                start = end
            spans[source] = start, start + size
            bisect.insort(taken, spans[source])
        for source in ending[index]:
            taken.remove(spans[source])
    return {source: start for source, (start, _) in spans.items()}, max((end for _, end in spans.values()), default=0)
