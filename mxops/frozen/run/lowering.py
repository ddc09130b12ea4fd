"""A graph's calls, for one signature, as one plan.

What depends on shapes and constants alone is computed now. A view moves nothing, elementwise calls run as chains, and
a value is computed where it is wanted.
"""

import random
from collections.abc import Sequence

import numpy as np

from mxops.base.errors import naming
from mxops.base.types import Array
from mxops.base.views import Constant, View
from mxops.core.call.planner import plan_call, require_addressable
from mxops.core.definition import reshaped_view
from mxops.frozen.fused import FusedParams
from mxops.frozen.run.layers import plan_fused, plan_pooling, plan_term
from mxops.frozen.run.layouts import Homes, reshaped_in_place
from mxops.graph.run.tasks import Kind, Task
from mxops.kernels.copy.plan import as_dense, plan_copy
from mxops.kernels.elementwise.plan import plan_elementwise
from mxops.kernels.elementwise.terms import Chain, Expression, Term
from mxops.kernels.frozen.joining import joined
from mxops.kernels.routine import Routine
from mxops.kernels.steps import Plan, Step, in_turn, numpy_step
from mxops.ops.shape.joining import ConcatParams

# Each signature keeps its own, so they must be small.
_LARGEST_CONSTANT_BYTES = 256 << 10
_CHAINED_DTYPES = (np.float32, np.float64)


class Lowering:
    """`given` are the views of the graph's arguments. `labels` says which call each step of the `plan` is for."""

    def __init__(
        self, tasks: Sequence[Task], kinds: Sequence[Kind], given: Sequence[View], results: Sequence[tuple[int, View]]
    ) -> None:
        self.plan: Plan = []
        self.labels: dict[object, str] = {}
        self._kinds, self._homes = kinds, Homes(tasks, kinds, dict(reversed(results)))
        self._values: dict[int, Expression] = dict(enumerate(given))
        self._dense: dict[View, View] = {}
        for task in tasks:
            self._label = task.label
            with naming(task.label):
                self._lower(task)
        self._label = "the outputs"
        for value, target in results:
            self._add(_plan_delivery(self._values[value], target))

    def _add(self, plan: Sequence[Step]) -> None:
        self.plan += plan
        self.labels |= {id(run): self._label for run, _ in plan}

    def _view(self, value: int) -> View:
        found = self._values[value]
        if isinstance(found, Term):
            home = self._values[value] = self._homes.of(value)
            self._add(plan_term(self._label, found, home))
            return home
        return found

    def _packed(self, view: View) -> View:
        if view not in self._dense:
            plan, self._dense[view] = as_dense(view)
            self._add(plan)
        return self._dense[view]

    def _scalars(self, task: Task) -> list[View]:
        op, seeded = task.op, task.seeded
        dtype = op.scalar_dtype([self._kinds[v].dtype for v in task.inputs], [kind.dtype for kind in task.output_kinds])
        if not seeded:
            return list(map(View.constant, op.scalars_for(task.params, dtype)))

        def draw(*arrays: Array) -> None:
            params = seeded(random.SystemRandom().getrandbits(63))
            for array, scalar in zip(arrays, op.scalars_for(params, dtype), strict=True):
                array[...] = scalar

        views = [View.scratch(scalar.shape, scalar.dtype) for scalar in op.scalars_for(seeded(0), dtype)]
        self._add(numpy_step(draw, *views))
        return views

    def _inputs(self, task: Task) -> list[View]:
        unread = task.op.shape_inputs
        return [self._kinds[v].view() if at in unread else self._view(v) for at, v in enumerate(task.inputs)]

    def _shown(self, task: Task, kind: Kind) -> View:
        assert task.op.view is not None
        data = self._inputs(task)[0]
        if task.op.view is reshaped_view and (found := reshaped_in_place(data, kind.shape)):
            return found
        return task.op.view(task.params, data if task.op.takes_strides else self._packed(data), kind.shape)

    def _term(self, task: Task, kind: Kind) -> Term | None:
        """An operand stays an expression if it would be computed only once for each item."""
        op, kinds = task.op, [self._kinds[value] for value in task.inputs]
        if not op.term or task.seeded or kind.dtype not in _CHAINED_DTYPES or op.shape_inputs:
            return None
        if len(task.outputs) > 1 or any(each.dtype != kind.dtype for each in kinds):
            return None
        scalars, readers = self._scalars(task), self._homes.readers
        inner = [
            self._values[value] if readers[value] == 1 and each.shape == kind.shape else self._view(value)
            for value, each in zip(task.inputs, kinds, strict=True)
        ]
        found = op.term(task.params, *inner, *scalars)
        if found is not None and not Chain([found]).fits:
            found = op.term(task.params, *self._inputs(task), *scalars)
        return found if isinstance(found, Term) and Chain([found]).fits else None

    def _is_constant(self, task: Task) -> bool:
        reads = [self._values[value] for at, value in enumerate(task.inputs) if at not in task.op.shape_inputs]
        is_known = all(isinstance(read, View) and isinstance(read.source, Constant) for read in reads)
        draws = task.seeded or isinstance(task.params, FusedParams)
        return is_known and not draws and sum(kind.nbytes for kind in task.output_kinds) <= _LARGEST_CONSTANT_BYTES

    def _plan(self, task: Task, inputs: Sequence[View], outputs: Sequence[View | None]) -> Plan:
        op, params, out = task.op, task.seeded(0) if task.seeded else task.params, outputs[0]
        if out and isinstance(params, FusedParams):
            return plan_fused(task.label, params.layer, inputs[0], inputs[1] if inputs[1:] else None, out)
        if out and isinstance(params, ConcatParams) and op.name == "Concat":
            return in_turn(map(_plan_delivery, inputs, params.regions(out, inputs)))
        if out and inputs and (plan := plan_pooling(task.label, params, inputs[0], out)):
            return plan
        takes = [op.takes_strides or at in op.shape_inputs or at in op.strided_inputs for at in range(len(inputs))]
        ready = [view if is_taken else self._packed(view) for view, is_taken in zip(inputs, takes, strict=True)]
        return plan_call(op, params, ready, self._scalars(task), outputs)

    def _lower(self, task: Task) -> None:
        kind, outputs = task.output_kinds[0], [value for value in task.outputs if value is not None]
        for each in task.output_kinds:
            require_addressable(each.shape, each.dtype)
        if task.op.view:
            self._values[outputs[0]] = self._shown(task, kind)
        elif self._is_constant(task):
            views = [View.constant(np.empty(each.shape, each.dtype)) for each in task.output_kinds]
            Routine(joined(plan_call(task.op, task.params, self._inputs(task), self._scalars(task), views)), [])()
            self._values |= zip(outputs, views, strict=True)
        elif found := self._term(task, kind):
            self._values[outputs[0]] = found
            if self._homes.readers[outputs[0]] > 1:
                self._view(outputs[0])
        else:
            homes = {value: self._homes.of(value) for value in outputs if self._homes.readers[value]}
            self._add(self._plan(task, self._inputs(task), list(map(homes.get, outputs))))
            self._values |= homes


def _plan_delivery(found: Expression, target: View) -> Plan:
    if isinstance(found, Term):
        return plan_elementwise({target: found})
    is_there = (found.source, found.offset) == (target.source, target.offset) and all(
        extent == 1 or stride == other
        for extent, stride, other in zip(found.shape, found.strides, target.strides, strict=True)
    )
    return [] if is_there else plan_copy(found, target)
