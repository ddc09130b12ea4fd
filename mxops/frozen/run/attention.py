"""Scores, their softmax and its product with the values become one call. It needs shapes, so it works on tasks."""

import collections
import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from mxops.base.params import Params
from mxops.base.views import View
from mxops.graph.run.tasks import Kind, Task
from mxops.kernels.elementwise.plan import plan_cast
from mxops.kernels.frozen.attention import Attend
from mxops.kernels.steps import Plan, step
from mxops.ops.nn.head_products import Slot

# Gives a stack of matrices from a dense operand.
_Stacking: TypeAlias = Callable[[View], View]

_PREFIX = "_contrib_interleaved_matmul_"
# By the operator of the scores: that of the values, and the slots of queries, keys and values.
_INTERLEAVED = {
    f"{_PREFIX}selfatt_qk": (f"{_PREFIX}selfatt_valatt", Slot(0, 0, 3), Slot(0, 1, 3), Slot(0, 2, 3)),
    f"{_PREFIX}encdec_qk": (f"{_PREFIX}encdec_valatt", Slot(0), Slot(1, 0, 2), Slot(0, 1, 2)),
}
_WEIGHTS_AT = {"batch_dot": 0, **{names[0]: 1 for names in _INTERLEAVED.values()}}


def _batched(view: View) -> View:
    return view.reshaped((math.prod(view.shape[:-2]), *view.shape[-2:]))


def _plan(stackings: Sequence[_Stacking], scale: float, _params: Params, *views: View) -> Plan:
    queries, keys, values, *lengths, out = views
    stacks = [stacking(view) for stacking, view in zip(stackings, (queries, keys, values, out), strict=True)]
    wide = View.scratch(lengths[0].shape, np.float64) if lengths else None
    attend = step(Attend(stacks[0], stacks[1], stacks[2], stacks[3], scale), queries, keys, values, wide, out)
    return plan_cast(lengths[0], wide) + attend if wide else attend


def _fused(scores: Task, scale: float, softmax: Task, product: Task, kinds: Sequence[Kind]) -> Task | None:
    first, last = vars(scores.params), vars(product.params)
    if scores.op.name == product.op.name == "batch_dot":
        if first["transpose_a"] or not first["transpose_b"] or last["transpose_a"] or last["transpose_b"]:
            return None
        inputs, stackings = [*scores.inputs, product.inputs[1]], [_batched] * 4
    elif (found := _INTERLEAVED.get(scores.op.name)) and found[0] == product.op.name and first == last:
        inputs = [scores.inputs[0], scores.inputs[-1], product.inputs[0]]
        stackings = [functools.partial(slot.view, heads=first["heads"]) for slot in (*found[1:], Slot(0))]
        scale /= math.sqrt(stackings[0](kinds[inputs[0]].view()).shape[2] or 1)
    else:
        return None
    settings, operands = vars(softmax.params), [*(kinds[value] for value in inputs), *softmax.output_kinds]
    if settings["axis"] not in (-1, len(operands[-1].shape) - 1) or not 1e-30 < abs(scale) < 1e30:
        return None
    if any(kind.dtype != np.float32 or not kind.nbytes for kind in operands):
        return None
    plan = functools.partial(_plan, stackings, scale / (settings["temperature"] or 1))
    op = dataclasses.replace(product.op, plan=plan, takes_strides=False, strided_inputs=())
    return product._replace(op=op, inputs=[*inputs, *softmax.inputs[1:]])


def with_fused_attention(tasks: Sequence[Task], kinds: Sequence[Kind], outputs: Sequence[int]) -> list[Task]:
    readers = collections.Counter([*outputs, *(value for task in tasks for value in task.inputs)])
    private = {task.outputs[0]: task for task in tasks if len(task.outputs) == 1 and readers[task.outputs[0] or 0] == 1}
    replaced: dict[int, Task | None] = {}
    for task in tasks:
        softmax = private.get(task.inputs[_WEIGHTS_AT[task.op.name]]) if task.op.name in _WEIGHTS_AT else None
        if not softmax or softmax.op.name != "softmax":
            continue
        scores, scaling, scale = private.get(softmax.inputs[0]), None, 1.0
        if scores and scores.op.name in ("_mul_scalar", "_div_scalar") and (scalar := vars(scores.params)["scalar"]):
            scale = scalar if scores.op.name == "_mul_scalar" else 1 / scalar
            scores, scaling = private.get(scores.inputs[0]), scores
        if scores and id(scores) not in replaced and (fused := _fused(scores, scale, softmax, task, kinds)):
            replaced |= {id(scores): None, id(scaling): None, id(softmax): None, id(task): fused}
    return [found for task in tasks if (found := replaced.get(id(task), task))]
