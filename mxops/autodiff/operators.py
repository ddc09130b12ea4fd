"""Recording mxops's own operators. Their gradients are backward operators, which are recorded in the same way."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

import numpy as np

from mxops.autodiff.backward import Gradients
from mxops.autodiff.tape import Tape, Tracer, Value, innermost, link_if_view, underlying
from mxops.base.arrays import stand_in
from mxops.base.errors import naming
from mxops.base.params import Params
from mxops.base.types import DType, Form, Shape
from mxops.core.call.execution import execute
from mxops.core.call.operands import read_inputs
from mxops.core.definition import Definition, Gradient
from mxops.core.gradients.entries import backward_of
from mxops.core.inference import infer_outputs
from mxops.core.table import get_op
from mxops.core.types import Output, Request, Requests
from mxops.kernels.copy.packing import packed
from mxops.sparse.csr import holding
from mxops.sparse.storage import Stored, is_sparse, storage_of


def in_native_order(value: Stored) -> Stored:
    return value if value.dtype.isnative else packed(value)


def as_dense(value: Value) -> Value:
    if not is_sparse(underlying(value)):
        return value
    return execute(get_op("cast_storage"), {"stype": "default"}, [value])[0]


def call(
    op: Definition, params: Params, inputs: Sequence[Value], req: Requests = "write", like: list[Form] | None = None
) -> list[Value]:
    """Run an operator on values of which some are traced. Results that no gradient can pass through are plain."""
    tape = cast("Tape", innermost(inputs, op.name))
    op, values = op.variant_for(params), list(inputs)
    sources: list[int | None] = [None] * len(values)
    are_ready, is_nested = True, False
    for position, value in enumerate(inputs):
        if isinstance(value, Tracer) and value._tape is tape:
            if op.passes_gradient(position):
                sources[position] = value._slot
            # A traced scalar keeps its dtype, as an array does.
            value = values[position] = (
                np.asarray(value._value) if isinstance(value._value, np.generic) else value._value
            )
        if isinstance(value, Tracer):
            is_nested = True
        elif type(value) is not np.ndarray or not value.dtype.isnative:
            are_ready = False
    if not are_ready:
        values = _read(op, params, values)
    needs_gradient = sources.count(None) < len(sources)
    if needs_gradient and not is_nested:
        # A twin's extra outputs have no gradient, so a backward pass that will be differentiated must do without.
        op = op.recording or op
    outputs = call(op, params, values, req, like) if is_nested else execute(op, params, values, None, req, None, like)
    if not needs_gradient:
        return outputs
    forms = [(value.shape, value.dtype) for value in values]
    if like is None and (op.index_outputs or (op.sparse and type(outputs[0]) is not np.ndarray)):
        outputs = _as_inferred(op, params, forms, outputs)
    traced: list[Value] = []
    results, kept = [], []
    for position, output in enumerate(outputs):
        if output is None:
            output = outputs[position] = stand_in(*cast("list[Form]", like)[position])
        result = tape.trace(output)
        traced.append(None if position in op.index_outputs else result)
        results.append((result._slot, output.shape, output.dtype))
    if op.gradient:
        for position in op.gradient.kept_inputs(len(values)):
            given = inputs[position]
            is_traced = isinstance(given, Tracer) and not isinstance(given._value, np.generic)
            kept.append(tape.kept(given if is_traced else values[position]))
        kept += map(outputs.__getitem__, op.gradient.outputs)
    tape.records.append((None, _Call(op, params, sources, forms, results, kept).pull_back))
    if op.returns_view:
        link_if_view(traced[0], inputs[0], np.reshape, (outputs[0].shape,))
    return traced[: len(traced) - op.record_size]


def _read(op: Definition, params: Params, values: list[Value]) -> list[Value]:
    """The constants as arrays or sparse values. Scalars and lists take the dtype of the data, traced or not."""
    plain = [np.asarray(underlying(v)) if isinstance(v, Tracer) and not v.shape else underlying(v) for v in values]  # type: ignore[attr-defined]
    with naming(op.name):
        read = map(in_native_order, read_inputs(op, params, plain))
    return [value if isinstance(value, Tracer) else array for value, array in zip(values, read, strict=True)]


def _as_inferred(op: Definition, params: Params, inputs: list[Form], outputs: list[Stored]) -> list[Stored]:
    """A gradient takes a head of the inferred form for each output: also for an index's None, and for float16 CSR."""
    if not op.index_outputs and all(dtype != np.float16 for _, dtype in inputs):
        return outputs
    forms = cast("Iterable[Form]", zip(*infer_outputs(op, params, inputs), strict=True))
    return [
        stand_in(shape, dtype) if value is None else holding(value, dtype) if storage_of(value) == "csr" else value
        for value, (shape, dtype) in zip(outputs, forms, strict=True)
    ]


@functools.cache
def _heeding(op: Definition, has_head: tuple[bool, ...]) -> Definition:
    """A backward operator whose gradient passes over the outputs without a head, whose slopes may well be NaN."""
    whole = cast("Gradient", op.gradient)

    def formula(params: Params, *values: Value) -> Value:
        assert callable(whole.formula)
        heads = [head if has else None for head, has in zip(values, has_head, strict=False)]
        return whole.formula(params, *heads, *values[len(heads) :])

    return dataclasses.replace(op, gradient=dataclasses.replace(whole, formula=formula))


class _Call(NamedTuple):
    op: Definition
    params: Params
    sources: list[int | None]  # None for an input that needs no gradient
    input_forms: list[Form]
    results: list[tuple[int, Shape, DType]]
    kept: list[Value]

    def pull_back(self, gradients: Gradients) -> None:
        op, params, sources, forms, results, kept = self
        heads = [gradients.pop(result[0]) for result in results]
        if heads[0] is None or len(heads) > 1:
            has_head = tuple([head is not None for head in heads])
            if not any(has_head):
                return
            op = _heeding(op, has_head) if op.is_backward and not all(has_head) else op
            heads = [np.zeros(*results[at][1:]) if head is None else head for at, head in enumerate(heads)]
        operands, is_nested = heads + kept, False
        for position, operand in enumerate(operands):
            if isinstance(operand, Tracer):
                is_nested = True
            elif isinstance(operand, np.generic):
                operands[position] = np.asarray(operand)
        requests: list[Request] = ["null" if slot is None else "write" for slot in sources]
        if is_nested:
            if op.gradient and op.gradient.is_loss:
                raise ValueError(f"{op.name} makes a gradient of its own, which has no derivative; write the loss out")
            found = list(map(as_dense, call(backward_of(op), params, operands, requests, forms)))
        else:
            out: list[Output] | None = None
            if not gradients.writable.isdisjoint(sources):
                out = [None] * len(sources)
                # A value that is several of the inputs can be added to only once in a call.
                for slot, at in {slot: at for at, slot in enumerate(sources) if slot in gradients.writable}.items():
                    out[at], requests[at] = gradients.dense[cast("int", slot)], "add"
            found = execute(backward_of(op), params, operands, out, requests, None, forms)
        for slot, request, gradient in zip(sources, requests, found, strict=True):
            if slot is not None and request == "write":
                gradients.add(slot, gradient, True)
