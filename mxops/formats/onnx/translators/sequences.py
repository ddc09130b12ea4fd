"""Recurrent layers and padded sequences."""

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import (
    concat,
    move_axis,
    positions,
    reshape,
    sliced,
    squeeze,
    stored,
    transpose,
    unsqueeze,
)
from mxops.formats.onnx.table import translates
from mxops.formats.onnx.values import INT64, Inexpressible, Value, cast, op, ops, require
from mxops.ops.sequence.recurrent_params import Pieces, RNNParams

# ONNX's operator, and which of MXNet's gates stands in each of its places.
_CELLS = {
    "lstm": ("LSTM", (0, 3, 1, 2)),
    "gru": ("GRU", (1, 0, 2)),
    "rnn_relu": ("RNN", (0,)),
    "rnn_tanh": ("RNN", (0,)),
}


def _weights(p: RNNParams, vector: Value, directions: list[Pieces], name: str) -> Value:
    """One kind of weight of a layer, as (directions, gates * units, ...)."""
    gates = []
    for pieces in directions:
        span, shape = pieces[name]
        size = (span.stop - span.start) * p.state_size // p.gate_size
        gates += [sliced(vector, 0, span.start + at * size, span.start + (at + 1) * size) for at in _CELLS[p.mode][1]]
    return reshape(concat(gates, 0), [len(directions), p.gate_size, *shape[2:]])


@translates("RNN")
def _rnn(p: RNNParams, x: Value, vector: Value, *states: Value) -> list[Value]:
    require(p.projection_size is None, "with projection_size")
    require(p.clipping is None, "with lstm_state_clip_min")
    require(not p.drops, "that drops in prediction")
    steps, batch, features = x.extents
    if not isinstance(features, int):
        raise Inexpressible("with a free number of features")
    lengths, states = (cast(states[-1], np.int32), states[:-1]) if p.use_sequence_length else (None, states)
    options: dict[str, object] = {"direction": "bidirectional" if p.bidirectional else "forward"}
    if p.mode == "gru":
        options["linear_before_reset"] = 1
    if p.mode == "rnn_relu":
        options["activations"] = ["Relu"] * p.directions
    layout, finals = p.layout(features), []
    for first in range(0, len(layout), p.directions):
        layer = layout[first : first + p.directions]
        given, fed, *biases = (_weights(p, vector, layer, name) for name in layer[0])
        initial = [sliced(state, 0, first, first + p.directions) for state in states]
        inputs = x, given, fed, concat(biases, 1), lengths, *initial
        y, *final = ops(_CELLS[p.mode][0], 1 + len(states), *inputs, hidden_size=p.state_size, **options)
        x = reshape(transpose(y, (0, 2, 1, 3)), [steps, batch, 2 * p.state_size]) if p.bidirectional else squeeze(y, 1)
        finals.append(final)
    ends = [concat(by_layer, 0) for by_layer in zip(*finals, strict=True)]
    if lengths is not None:  # a sequence with no step keeps its states, which ONNX Runtime would clear
        ends = [op("Where", unsqueeze(lengths > 0, 1), end, start) for end, start in zip(ends, states, strict=True)]
    return [x, *ends] if p.state_outputs else [x]


def _by_step(p: OwnParams, x: Value, lengths: Value) -> tuple[Value, Value]:
    """The steps' numbers and the lengths, each along its own axis of the data."""
    time = p.axis % x.ndim
    return positions(x.extents[time], x.ndim - 1 - time), unsqueeze(cast(lengths, INT64), *range(1, x.ndim - 1 + time))


@translates("SequenceMask")
def _sequence_mask(p: OwnParams, x: Value, lengths: Value | None = None) -> Value:
    if lengths is None:
        return x
    step, length = _by_step(p, x, lengths)
    return op("Where", step < length, x, stored(p.value, x.dtype))


@translates("SequenceLast")
def _sequence_last(p: OwnParams, x: Value, lengths: Value | None = None) -> Value:
    if lengths is None:
        return op("Gather", x, -1, axis=p.axis)
    return op("GatherND", move_axis(x, p.axis, 1, x.ndim), unsqueeze(cast(lengths, INT64) - 1, 1), batch_dims=1)


@translates("SequenceReverse")
def _sequence_reverse(p: OwnParams, x: Value, lengths: Value | None = None) -> Value:
    if lengths is None:
        return sliced(x, p.axis, None, None, -1)
    time = p.axis % x.ndim
    return op("ReverseSequence", x, cast(lengths, INT64), time_axis=time, batch_axis=1 - time)
