"""Recording mxops's own operators. Their gradients are backward operators, which are recorded in the same way."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from mxops.autodiff.backward import Gradients
from mxops.autodiff.tape import Tracer, Value, innermost, link_if_view, underlying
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
    tape = innermost(inputs, op.name)
    assert tape is not None
    op, values = op.variant_for(params) if op.variant else op, list(inputs)
    sources: list[int | None] = [None] * len(values)
    are_ready, is_nested, needs_gradient = True, False, False
    for position, value in enumerate(inputs):
        if isinstance(value, Tracer) and value._tape is tape:
            if op.passes_gradient(position):
                sources[position], needs_gradient = value._slot, True
            value = values[position] = value._value
            if type(value) is np.ndarray:
                continue
            if isinstance(value, np.generic):
                # A traced scalar keeps its dtype, as an array does.
                value = values[position] = np.asarray(value)
        if isinstance(value, Tracer):
            is_nested = True
        elif type(value) is not np.ndarray or not value.dtype.isnative:
            are_ready = False
    if not are_ready:
        values = _read(op, params, values)
    if is_nested:
        # Not the recording twin, whose extra outputs have no gradient for the enclosing tape.
        outputs = call(op, params, values, req, like)
    else:
        op = op.recording if op.recording and needs_gradient else op
        outputs = execute(op, params, values, None, req, None, like)
    if not needs_gradient:
        return outputs
    forms = []
    for value in values:
        forms.append((value.shape, value.dtype))
    if like is not None:
        outputs = [stand_in(*form) if output is None else output for output, form in zip(outputs, like, strict=True)]
    elif op.index_outputs or (op.sparse and type(outputs[0]) is not np.ndarray):
        outputs = _as_inferred(op, params, forms, outputs)
    traced: list[Value] = []
    results, kept = [], []
    for output in outputs:
        traced.append(tape.kind(output, tape, slot := next(tape.slots), False))
        results.append((slot, output.shape, output.dtype))
    if op.gradient:
        for position in _kept_inputs(op, len(values)):
            given = inputs[position]
            is_held = isinstance(given, Tracer) and given._value is values[position]
            kept.append(tape.kept(given if is_held else values[position]))
        for position in op.gradient.outputs:
            kept.append(outputs[position])
    tape.records.append((None, _pull_back, op, params, sources, forms, results, kept))
    if op.returns_view:
        link_if_view(traced[0], inputs[0], np.reshape, (outputs[0].shape,))
    if op.index_outputs:
        traced = [None if position in op.index_outputs else value for position, value in enumerate(traced)]
    return traced[: -op.record_size] if op.record_size else traced


@functools.lru_cache(maxsize=1024)
def _kept_inputs(op: Definition, count: int) -> Sequence[int]:
    return cast("Gradient", op.gradient).kept_inputs(count)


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


def _pull_back(
    gradients: Gradients,
    op: Definition,
    params: Params,
    sources: list[int | None],
    forms: list[Form],
    results: list[tuple[int, Shape, DType]],
    kept: list[Value],
) -> None:
    """`sources` has the slot of each input that needs a gradient, and `forms` the form of each."""
    heads = [gradients.pop(results[0][0])] if len(results) == 1 else [gradients.pop(each[0]) for each in results]
    if heads[0] is None or len(heads) > 1:
        has_head = tuple([head is not None for head in heads])
        if not any(has_head):
            return
        op = _heeding(op, has_head) if op.is_backward and not all(has_head) else op
        heads = [np.zeros(*results[at][1:]) if head is None else head for at, head in enumerate(heads)]
    operands, is_nested = heads + kept, False
    for position, operand in enumerate(operands):
        if type(operand) is not np.ndarray:
            is_nested = is_nested or isinstance(operand, Tracer)
            operands[position] = np.asarray(operand) if isinstance(operand, np.generic) else operand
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
    for position, slot in enumerate(sources):
        if slot is not None and requests[position] == "write":
            gradients.add(slot, found[position], True)
