"""The steps that compute a graph's outputs for one signature, wired to their arrays."""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mxops.base.errors import REFUSALS, named
from mxops.base.types import Array
from mxops.base.views import Constant, Scratch, Source, View
from mxops.frozen.run.arena import lay_out
from mxops.frozen.run.attention import with_fused_attention
from mxops.frozen.run.lowering import Lowering
from mxops.graph.run.tasks import Kind, Task
from mxops.kernels.frozen.chains import chained
from mxops.kernels.frozen.joining import joined
from mxops.kernels.runtime.memory import empty

_BYTE = np.dtype(np.uint8)
# A smaller arena is rounded up to a power of two, so that many sizes of input share a few cached buffers.
_LARGEST_ROUNDED = 32 << 20
_SMALLEST_ALIGNED = 32 << 10


class Instruction(NamedTuple):
    label: str
    run: Callable[..., object]
    pick: Callable[[list[Array | None]], Sequence[Array | None]]


class Schedule:
    """`arguments` are views of constants, or of the inputs by position. Each run has an arena of its own."""

    def __init__(
        self, tasks: Sequence[Task], kinds: Sequence[Kind], arguments: Sequence[View], outputs: Sequence[int]
    ) -> None:
        first_result = sum(isinstance(view.source, int) for view in arguments)
        self._forms = [kinds[value][:2] for value in outputs]
        results = [(value, View.dense(at, *kinds[value][:2])) for at, value in enumerate(outputs, first_result)]
        lowering = Lowering(with_fused_attention(tasks, kinds, outputs), kinds, arguments, results)
        plan = chained(lowering.plan)
        offsets, size = lay_out(plan)
        self.arena_bytes = max(size, _SMALLEST_ALIGNED)
        self._taken = self.arena_bytes if size > _LARGEST_ROUNDED else 1 << (self.arena_bytes - 1).bit_length()
        offsets[arena := Scratch(size)] = 0
        plan = joined(plan, lambda source: (arena, offsets[source]) if isinstance(source, Scratch) else (source, 0))

        sources = dict.fromkeys(view.source for _, views in plan for view in views if view)
        constants = [source for source in sources if isinstance(source, Constant)]
        self._constants: list[Array | None] = [constant.array for constant in constants]
        self._starts = sorted({offsets[source] for source in sources if isinstance(source, Scratch)})
        first_constant = first_result + len(outputs)
        slots: dict[Source, int] = {constant: at for at, constant in enumerate(constants, first_constant)}
        by_start = {start: at for at, start in enumerate(self._starts, first_constant + len(constants))}
        slots |= {source: by_start[offsets[source]] for source in sources if isinstance(source, Scratch)}
        slots |= {source: source for source in sources if isinstance(source, int)}
        self.instructions = [
            Instruction(
                lowering.labels.get(id(run), "layers"), run, _picking([slots[v.source] if v else -1 for v in views])
            )
            for run, views in plan
        ]

    def arrays(self, inputs: Sequence[Array]) -> tuple[list[Array], list[Array | None]]:
        """The results, and all that the instructions pick from."""
        results = [empty(*form) for form in self._forms]
        arena = empty((self._taken,), _BYTE)
        return results, [*inputs, *results, *self._constants, *[arena[start:] for start in self._starts], None]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        results, arrays = self.arrays(inputs)
        for label, run, pick in self.instructions:
            try:
                run(*pick(arrays))
            except REFUSALS as error:
                raise named(label, error) from None
        return results


def _picking(slots: Sequence[int]) -> Callable[[list[Array | None]], Sequence[Array | None]]:
    return operator.itemgetter(*slots) if len(slots) > 1 else lambda arrays: [arrays[slot] for slot in slots]
