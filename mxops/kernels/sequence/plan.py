"""One direction of one recurrent layer, forward and backward, in float32 or float64.

Only the product with the last state must wait for the step before. Every other one is made for all steps at once.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from mxops.base.types import Array
from mxops.base.views import View
from mxops.kernels.blocks.codes import Fold
from mxops.kernels.copy.plan import plan_copy, plan_fill
from mxops.kernels.elementwise.plan import plan_elementwise
from mxops.kernels.elementwise.terms import term
from mxops.kernels.gemm.plan import plan_matmul
from mxops.kernels.reduce.plan import plan_reduction
from mxops.kernels.runtime.memory import empty
from mxops.kernels.sequence.stages import Cell, Slot
from mxops.kernels.sequence.sweep import Pass, sweep
from mxops.kernels.steps import Plan, in_turn, step

# The cell, its weights as (gates, columns, depth), and its operands, which broadcast to (steps, batch, any).
_Stage: TypeAlias = tuple[Cell, View, Mapping[Slot, View | None]]


class Weights(NamedTuple):
    """The matrices are batches of one, with a row for each unit of each gate."""

    input: View
    hidden: View
    input_bias: View
    hidden_bias: View
    projection: View | None = None


class Prepared(NamedTuple):
    """What fixed weights allow: a plan of the input's share of the gates, and each stage's weights, packed already."""

    plan_input_share: Callable[[View, View], Plan]
    packed: Sequence[View]
    hidden_bias: View


def packed_for_steps(weights: Array) -> Array:
    """`weights` are (gates, columns, depth). The result has their items in another order, and zeros between."""
    absent = [None] * len(Slot)
    stage = Pass(Cell.PROJECTION, View.of(0, weights), absent, (0, 0, 0))
    packed = empty((stage.packed_bytes // weights.itemsize,), weights.dtype)
    packed.fill(0)
    sweep(0, stage, None, weights, packed, *absent)
    return packed


class Record(NamedTuple):
    """What the steps leave, as (steps, batch, units). The states have one more step, for the initial one."""

    gates: View
    states: View
    cells: View
    unprojected: View


def _matrix(series: View) -> View:
    return series.reshaped((1, series.shape[0] * series.shape[1], series.shape[2]))


class Direction(NamedTuple):
    """`clipping` has the bounds of an LSTM's cell, and what NaN becomes there. `active` is (steps, batch, 1) bools."""

    cell: Cell
    descends: bool
    clipping: tuple[float, float, float]
    active: View | None
    weights: Weights
    record: Record
    prepared: Prepared | None = None

    def before(self, states: View) -> View:
        return states.sliced([slice(1, None) if self.descends else slice(-1)])

    def after(self, states: View) -> View:
        return states.sliced([slice(-1) if self.descends else slice(1, None)])

    def initial(self, states: View) -> View:
        return states.sliced([slice(-1, None) if self.descends else slice(1)])

    def final(self, states: View) -> View:
        return states.sliced([slice(1) if self.descends else slice(-1, None)])

    def _plan_sweep(self, stages: list[_Stage]) -> Plan:
        (steps, batch, _), order = self.record.gates.shape, [slice(None, None, -1 if self.descends else 1)]
        if not steps * batch:
            return []
        passes, views = [], list[View | None]()
        for cell, weights, given in stages:
            operands = [self.active if slot == Slot.ACTIVE else given.get(slot) for slot in Slot]
            operands = [view and view.broadcast_to((steps, batch, view.shape[-1])).sliced(order) for view in operands]
            passes.append(Pass(cell, weights, operands, self.clipping))
            if self.prepared:
                views += [None, self.prepared.packed[len(passes) - 1], *operands]
            else:
                views += [weights, View.scratch((passes[-1].packed_bytes,), np.uint8), *operands]
        return step(functools.partial(sweep, steps, passes[0], passes[1] if passes[1:] else None), *views)

    def _plan_input_share(self, data: View) -> Plan:
        """With both biases, but for the one that a GRU's reset gate multiplies."""
        weights, gates = self.weights, self.record.gates
        if self.prepared:
            return self.prepared.plan_input_share(data, gates)
        bias = View.scratch(weights.input_bias.shape, gates.dtype)
        plan = plan_elementwise({bias: term("add", weights.input_bias, weights.hidden_bias)})
        if self.cell == Cell.GRU:
            plan += plan_copy(_candidate(weights.input_bias), _candidate(bias))
        return plan + plan_matmul(_matrix(data), weights.input.swapped(), _matrix(gates), bias)

    def plan_forward(self, data: View) -> Plan:
        """Fills the record, which must hold the initial states."""
        weights, (gates, states, cells, unprojected) = self.weights, self.record
        state = {Slot.BEFORE: self.before(states), Slot.AFTER: self.after(states)}
        operands = {Slot.SOURCE: self.before(states), Slot.GATES: gates}
        count = {Cell.LSTM: 4, Cell.GRU: 3}.get(self.cell, 1)
        if self.cell == Cell.LSTM:
            operands |= {Slot.CELL_BEFORE: self.before(cells), Slot.CELL_AFTER: self.after(cells)}
        elif self.cell == Cell.GRU:
            bias = (self.prepared or weights).hidden_bias
            operands |= {Slot.BIAS: _candidate(bias), Slot.CELL_AFTER: self.after(cells)}
        by_gate = weights.hidden.reshaped((count, gates.shape[2] // count, states.shape[2]))
        stages: list[_Stage] = [(self.cell, by_gate, operands | state)]
        if weights.projection:
            stages = [
                (self.cell, by_gate, operands | {Slot.AFTER: unprojected}),
                (Cell.PROJECTION, weights.projection, state | {Slot.SOURCE: unprojected}),
            ]
        return self._plan_input_share(data) + self._plan_sweep(stages)

    def plan_backward(
        self, data: View, head: View, carries: list[View], by_data: View | None, by_weights: Weights | None
    ) -> Plan:
        """The `carries` come with the gradients of the final states, and get those of the initial ones."""
        weights, (gates, states, cells, unprojected) = self.weights, self.record
        back, cell = self._replace(descends=not self.descends), Cell[f"{self.cell.name}_GRADIENT"]
        track = View.scratch((states.shape[0], *gates.shape[1:]), gates.dtype)
        by_input = by_hidden = back.after(track)
        by_projected = View.scratch(head.shape, gates.dtype)
        state = {Slot.SOURCE: back.before(track), Slot.HEAD: head, Slot.CARRY: carries[0]}
        operands = {Slot.BY_HIDDEN: by_hidden}
        if self.cell == Cell.LSTM:
            operands |= {Slot.GATES: gates, Slot.CELL_CARRY: carries[1]}
            operands |= {Slot.CELL_BEFORE: self.before(cells), Slot.CELL_AFTER: self.after(cells)}
        elif self.cell == Cell.GRU:
            by_input = View.scratch(gates.shape, gates.dtype)
            operands |= {Slot.GATES: gates, Slot.BY_INPUT: by_input}
            operands |= {Slot.BEFORE: self.before(states), Slot.CELL_AFTER: self.after(cells)}
        else:
            operands |= {Slot.AFTER: self.after(states)}
        stages: list[_Stage] = [(cell, weights.hidden.swapped(), operands | state)]
        if weights.projection:
            stages = [
                (Cell.PROJECTION_GRADIENT, weights.hidden.swapped(), state | {Slot.BY_HIDDEN: by_projected}),
                (cell, weights.projection.swapped(), operands | {Slot.SOURCE: by_projected}),
            ]
        plan = plan_fill(back.initial(track)) + back._plan_sweep(stages)
        plan += plan_matmul(back.final(track), weights.hidden, carries[0]._replace(adds=True))
        if by_data:
            plan += plan_matmul(_matrix(by_input), weights.input, _matrix(by_data))
        if by_weights:
            products = [(by_input, data, by_weights.input), (by_hidden, self.before(states), by_weights.hidden)]
            products += [(by_projected, unprojected, by_weights.projection)] if by_weights.projection else []
            plan += in_turn(plan_matmul(_matrix(a).swapped(), _matrix(b), c) for a, b, c in products)
            plan += plan_reduction(Fold.SUM, by_input, by_weights.input_bias)
            if by_input is by_hidden:
                return plan + plan_copy(by_weights.input_bias, by_weights.hidden_bias)
            plan += plan_reduction(Fold.SUM, by_hidden, by_weights.hidden_bias)
        return plan


def _candidate(bias: View) -> View:
    """The last of a GRU's three gates."""
    return bias.sliced([slice(bias.size // 3 * 2, None)])
