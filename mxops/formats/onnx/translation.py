"""A graph as ONNX values. What follows from weights and fixed shapes alone is computed here, once."""

import math
from collections.abc import Mapping, Sequence
from typing import cast as as_type

import numpy as np

from mxops.base.errors import REFUSALS, brief, listed, naming, shortened
from mxops.base.shapes import Extents, PartialShape, merge, read_shape
from mxops.base.types import Array, DType, Shape
from mxops.core.call.execution import execute
from mxops.core.definition import Definition
from mxops.formats.onnx import translators  # noqa: F401 (fills the table)
from mxops.formats.onnx.table import TRANSLATORS
from mxops.formats.onnx.values import Extent, Inexpressible, Value, cast, constant
from mxops.graph.examples import working_shapes
from mxops.graph.inference import DTYPE, SHAPE, Call, FlatGraph
from mxops.graph.nodes import Entry
from mxops.graph.passes.lowering import lowered
from mxops.graph.passes.prediction import LOSS_HEADS
from mxops.ops.numpy_mode.entries import MEANINGS

# A constant with more items than this, and than its inputs have, is made by the runtime and not stored in the file.
_MOST_ITEMS_STORED = 1 << 14
# Sizes tried for a free extent, to see which other extents are multiples of it.
_TRIALS = (12, 60)


def is_exportable(op: Definition) -> bool:
    """One with no input is computed once, and one of MXNet 2's NumPy mode gives way to classic ones."""
    return op.name in (*TRANSLATORS, *LOSS_HEADS) or op in MEANINGS or (op.inputs == () and not op.always_draws)


class Translation:
    """`inputs` by name and `outputs` in order. What `shapes` and `dtypes` leave out follows from the graph.

    An input in `casts` arrives in its own dtype, and is used in that one.
    """

    def __init__(
        self,
        entries: Sequence[Entry],
        weights: Mapping[str, Array],
        shapes: Mapping[str, object],
        dtypes: Mapping[str, DType],
        casts: Mapping[str, DType],
    ) -> None:
        self._graph = graph = FlatGraph(entries)
        self._input_names = names = [name for name in graph.arguments if name not in weights]
        declared = {node.name: node.shape for node in graph.variables if node.name in names and node.shape}
        self._given: dict[str, PartialShape] = {**{name: x.shape for name, x in weights.items()}, **declared}
        for name, shape in shapes.items():
            with naming(f"the input {brief(name)}"):
                self._given[name] = read_shape(shape)
        used = self._decided({**{name: array.dtype for name, array in weights.items()}, **dtypes, **casts}, names)
        self._graph = graph = FlatGraph(lowered(entries, self._given, used))
        self._shapes = graph.infer(SHAPE, self._given, declared=False)
        self._dtypes = as_type(list[DType], graph.infer(DTYPE, used))
        self._require_ranks()
        self.inputs = {name: self._input(name, self._given[name] if name in shapes else None) for name in names}
        values = {}
        for name, value in self.inputs.items():
            number, value.dtype = graph.arguments[name], dtypes.get(name, value.dtype)
            values[number] = cast(value, self._dtypes[number])
        for name, array in weights.items():
            values[graph.arguments[name]] = Value(array.dtype, array.shape, array, name=name)
        problems: dict[str, list[str]] = {}
        for call in graph.calls:
            try:
                with naming(call.node.label):
                    results = self._results(call, [values[number] for number in call.inputs])
            except Inexpressible as reason:
                problems.setdefault(f"{call.node.op.name} {reason}".strip(), []).append(call.node.name)
                results = [self._blank(number) for number in call.outputs]
            for number, result in zip(call.outputs, results, strict=True):
                value = values[number] = cast(result, self._dtypes[number])
                value.shape = merge(value.shape, self._shapes[number])
                value.name = value.name or f"{call.node.name}_output"
        if problems:
            lines = [f"\n  {what}, at {listed(nodes, 3)}" for what, nodes in problems.items()]
            raise ValueError("this model cannot be exported, since it has" + "".join(lines))
        self.outputs = [values[number] for number in graph.outputs]

    def _decided(self, given: dict[str, object], inputs: list[str]) -> dict[str, object]:
        """An input that nothing decides, such as an index, is float32, as in MXNet."""
        found = self._graph.infer(DTYPE, given)
        for name in inputs:
            if found[self._graph.arguments[name]] is None:
                found = self._graph.infer(DTYPE, given := {**given, name: np.float32})
        return given

    def _blank(self, number: int) -> Value:
        return Value(self._dtypes[number], self._shapes[number])

    def _require_ranks(self) -> None:
        if lacking := [name for name in self._input_names if self._shapes[self._graph.arguments[name]] is None]:
            found = working_shapes(self._graph, self._given, self._input_names)
            example = f"; {listed([f'{name}={found[name]}' for name in lacking])} would suit it" if found else ""
            raise ValueError(
                f"the graph does not tell the shape of {listed(lacking)}{example}. "
                "Give shapes in `shapes` or with --shape, where None or N keeps an extent free"
            )

    def _input(self, name: str, given: PartialShape) -> Value:
        value = self._blank(self._graph.arguments[name])
        if given is not None and value.shape != given:
            raise ValueError(f"{shortened(name)} cannot have the shape {given}, as the graph fixes it at {value.shape}")
        value.name = name
        return value

    def _results(self, call: Call, inputs: list[Value]) -> Sequence[Value]:
        translator = TRANSLATORS.get(call.node.op.name)
        if (folded := self._folded(call, inputs, can_translate=translator is not None)) is not None:
            return folded
        if translator is None:
            raise Inexpressible("with a free extent" if is_exportable(call.node.op) else "")
        results = translator(call.node.params, *inputs or [self._template(call.outputs[0])])
        return [results] if isinstance(results, Value) else results

    def _folded(self, call: Call, inputs: list[Value], can_translate: bool) -> list[Value] | None:
        op, params, shapes = call.node.op, call.node.params, [_fixed(self._shapes[number]) for number in call.outputs]
        arrays = [x.items for x in inputs]
        for at in op.shape_inputs & set(range(len(inputs))):
            if (shape := _fixed(inputs[at].shape)) is not None:
                arrays[at] = np.broadcast_to(np.zeros((), inputs[at].dtype), shape)
        known, fixed = [x for x in arrays if x is not None], [shape for shape in shapes if shape is not None]
        varies = op.always_draws or op.draws_on_request(params) or op.written_states(params)
        if varies or len(known) < len(arrays) or len(fixed) < len(shapes):
            return None
        stored = sum(x.items.size for x in inputs if x.items is not None)
        if can_translate and sum(map(math.prod, fixed)) > max(stored, _MOST_ITEMS_STORED):
            return None
        out = [np.empty(shape, self._dtypes[number]) for shape, number in zip(fixed, call.outputs, strict=True)]
        execute(op, params, known, out, "write")
        return [constant(array) for array in out]

    def _template(self, number: int) -> Value:
        """A value like the result of an operator with no input, whose free extents only its users decide."""
        like = self._blank(number)
        if like.shape is not None:
            like.extents = tuple(self._traced(number, at) if n is None else n for at, n in enumerate(like.shape))
        return like

    def _traced(self, number: int, axis: int) -> Extent:
        """An extent as a multiple of one of an input's, as the batch of a recurrent layer's first state is."""
        for name, source in self.inputs.items():
            shape = source.shape or ()
            for at in (at for at, extent in enumerate(shape) if extent is None):
                trials = [{**self._given, name: (*shape[:at], size, *shape[at + 1 :])} for size in _TRIALS]
                try:
                    found = [
                        as_type(Extents, self._graph.infer(SHAPE, trial, declared=False)[number]) for trial in trials
                    ]
                except REFUSALS:
                    continue
                factor = (found[0][axis] or 0) // _TRIALS[0]
                if [each[axis] for each in found] == [factor * size for size in _TRIALS]:
                    return source.extents[at] * factor
        raise Inexpressible("with a free extent that is no multiple of an input's")


def _fixed(shape: PartialShape) -> Shape | None:
    return None if shape is None or None in shape else as_type(Shape, shape)
