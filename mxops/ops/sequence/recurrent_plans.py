"""The plans of a recurrent network: its layers, in both directions, with what comes between them."""

import math
from collections.abc import Sequence
from typing import cast

from mxops.base.dtypes import working_dtype
from mxops.base.types import Shape
from mxops.base.views import View
from mxops.kernels.copy.plan import plan_fill, plan_move
from mxops.kernels.elementwise.plan import plan_cast
from mxops.kernels.random.plan import plan_dropout
from mxops.kernels.sequence.plan import Direction, Prepared, Record, Weights
from mxops.kernels.sequence.stages import Cell
from mxops.kernels.steps import Plan
from mxops.ops.random.dropping import DropoutParams
from mxops.ops.sequence.lengths import plan_active, plan_padding
from mxops.ops.sequence.recurrent_params import Pieces, RNNParams

RECORD_SIZE = len(Record._fields) + 1


def _item(view: View, index: int) -> View:
    return view.sliced([slice(index, index + 1)])


def _weights(vector: View, pieces: Pieces) -> Weights:
    return Weights(**{name: vector.sliced([part]).reshaped(shape) for name, (part, shape) in pieces.items()})


class _Network:
    """Gathers a `plan`. `operands` are the inputs and the seeds. Without a `record`, each layer has scratch memory."""

    def __init__(
        self,
        params: RNNParams,
        operands: Sequence[View],
        record: Sequence[View | None],
        prepared: Sequence[Prepared] = (),
    ) -> None:
        self.prepared = prepared
        data, vector, *rest = operands[: len(params.inputs())]
        self.params, self.states, self.seeds = params, rest[: len(params.state_sizes)], operands[len(params.inputs()) :]
        self.dtype, self.layout = working_dtype(data.dtype), params.layout(data.shape[2])
        self.plan: Plan = []
        self.active: View | None = None
        if params.use_sequence_length:
            self.plan, self.active = plan_active(rest[-1], data.shape[0])
        self.record, self.record_shapes = record, cast("list[Shape]", params.record_shapes(*data.shape[:2]))
        self.vector, self.data = self._widened(vector), self._widened(data)

    def _scratch(self, shape: Shape) -> View:
        return View.scratch(shape, self.dtype)

    def _widened(self, view: View) -> View:
        if view.dtype == self.dtype:
            return view
        self.plan += plan_cast(view, wide := self._scratch(view.shape))
        return wide

    def _recorded(self, field: int, index: int) -> View:
        whole, shape = self.record[field], self.record_shapes[field][1:]
        return _item(whole, index).reshaped(shape) if whole else self._scratch(shape)

    def _direction(self, index: int) -> Direction:
        params = self.params
        return Direction(
            cell=Cell[params.mode.removeprefix("rnn_").upper()],
            descends=index % params.directions == 1,
            clipping=params.clipping or (-math.inf, math.inf, math.nan),
            active=self.active and self.active.reshaped((*self.active.shape, 1)),
            weights=_weights(self.vector, self.layout[index]),
            record=Record(*(self._recorded(field, index) for field in range(len(Record._fields)))),
            prepared=self.prepared[index] if self.prepared else None,
        )

    def _indices(self, layer: int) -> range:
        return range(layer * self.params.directions, (layer + 1) * self.params.directions)

    def _side(self, series: View, direction: Direction) -> View:
        size = self.params.output_size
        return series.sliced([slice(None), slice(None), slice(size, None) if direction.descends else slice(size)])

    def _drop(self, series: View, gap: int) -> None:
        if self.params.drops:
            _, chance, scale = map(View.constant, DropoutParams(self.params.p).scalars(self.dtype))
            self.plan += plan_dropout(series, series, series.shape, self.seeds[gap], chance, scale)

    def _pad(self, series: View, out: View) -> View:
        """Whatever lies past the end of a sequence, even NaN, becomes zero."""
        if not self.active:
            return series
        self.plan += plan_padding(self.active, series, View.constant(0, out.dtype), out)
        return out

    def forward(self, out: View | None, final_states: Sequence[View | None]) -> None:
        data = self.data
        for layer in range(self.params.num_layers):
            is_last = layer == self.params.num_layers - 1
            result = out if is_last else self._recorded(-1, layer)
            for index in self._indices(layer):
                direction = self._direction(index)
                tracks = direction.record.states, direction.record.cells
                for state, track in zip(self.states, tracks, strict=False):
                    self.plan += plan_move(_item(state, index), direction.initial(track))
                self.plan += direction.plan_forward(data)
                for final, track in zip(final_states, tracks, strict=False):
                    self.plan += plan_move(direction.final(track), _item(final, index)) if final else []
                if result:
                    self.plan += plan_move(direction.after(tracks[0]), self._side(result, direction))
            if result and not is_last:
                self._drop(result, layer)
                data = result
        if out:
            self._pad(out, out)

    def _result(self, view: View | None) -> View | None:
        return view if view is None or view.dtype == self.dtype else self._scratch(view.shape)

    def backward(self, heads: Sequence[View], gradients: Sequence[View | None]) -> None:
        """The record must be whole."""
        head, (by_data, by_vector) = self._widened(heads[0]), map(self._result, gradients[:2])
        for layer in reversed(range(self.params.num_layers)):
            data = self._recorded(-1, layer - 1) if layer else self._pad(self.data, self._scratch(self.data.shape))
            by_input = self._scratch(data.shape) if layer else by_data
            for index in self._indices(layer):
                direction, carries = self._direction(index), [self._scratch(_item(s, 0).shape) for s in self.states]
                for position, carry in enumerate(carries, 1):
                    self.plan += plan_move(_item(heads[position], index), carry) if heads[1:] else plan_fill(carry)
                total = by_input and by_input._replace(adds=direction.descends)
                by_weights = by_vector and _weights(by_vector, self.layout[index])
                self.plan += direction.plan_backward(data, self._side(head, direction), carries, total, by_weights)
                for carry, gradient in zip(carries, gradients[2:], strict=False):
                    self.plan += plan_move(carry, _item(gradient, index)) if gradient else []
            if by_input and layer:
                self._drop(by_input, layer - 1)
                head = by_input
        for found, gradient in zip((by_data, by_vector), gradients, strict=False):
            self.plan += plan_cast(found, gradient) if found and gradient and found is not gradient else []


def plan_rnn(records: bool, params: RNNParams, *views: View, prepared: Sequence[Prepared] = ()) -> Plan:
    """Outputs may be None. If it `records`, the record follows them. With `prepared` directions it reads no weight."""
    named = len(params.output_names())
    split = len(views) - named - records * RECORD_SIZE
    network = _Network(params, views[:split], views[split + named :] or [None] * RECORD_SIZE, prepared)
    network.forward(views[split], views[split + 1 : split + named])
    return network.plan


def plan_rnn_gradients(records: bool, params: RNNParams, *views: View) -> Plan:
    """Results may be None. Without a record among the operands, the steps are first taken again."""
    named, count = len(params.output_names()), len(params.inputs())
    heads, operands, gradients = views[:named], list(views[named + records * RECORD_SIZE : -count]), views[-count:]
    if records:
        record, operands[count : count + RECORD_SIZE] = operands[count : count + RECORD_SIZE], []
    else:
        shapes = cast("list[Shape]", params.record_shapes(*operands[0].shape[:2]))
        record = [View.scratch(shape, working_dtype(operands[0].dtype)) for shape in shapes]
    network = _Network(params, operands, record)
    if not records:
        network.forward(None, ())
    network.backward(heads, gradients)
    return network.plan
