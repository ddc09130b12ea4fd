"""Draws the requests that the recorder puts to MXNet."""

import dataclasses

from .. import reference
from .corpora import CORPORA
from .draw import Draw, Plan, Request

__all__ = ["CORPORA", "Request", "draw_requests"]

RANKS = 5


def draw_requests(corpus: str, seed: int) -> list[Request]:
    draw, (plans, refusals) = Draw(seed), CORPORA[corpus]
    valid = [request for plan in plans for request in _follow(draw, plan, seed)]
    invalid = list(refusals(draw, [plan.op for plan in plans]))
    return [_with_head_grads(draw, request) for request in valid] + invalid


def _follow(draw: Draw, plan: Plan, seed: int) -> list[Request]:
    turns = range(seed * plan.count, (seed + 1) * plan.count)
    requests = [plan.make(draw, plan.op, plan.dtypes[i % len(plan.dtypes)], 1 + i % RANKS) for i in turns]
    # Chance may have missed an alias.
    unused = [name for name in reference.RULES[plan.op].aliases if all(r.op != name for r in requests)]
    return [dataclasses.replace(r, op=unused.pop()) if unused and r.op == plan.op else r for r in requests]


def _with_head_grads(draw: Draw, request: Request) -> Request:
    outputs = reference.forward(request.op, request.attrs, request.inputs)
    if not request.gradient or outputs[0].dtype.kind != "f":
        return request
    heads = [draw.reals(y.shape, y.dtype.name) for y in outputs]
    for head in heads[request.graded_outputs or len(heads) :]:
        head[...] = 0
    return dataclasses.replace(request, head_grads=heads)
