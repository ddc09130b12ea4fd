"""Whole models that MXNet exported (see export_benchmark_models.py), run from the same file here and there.

A row's inputs are the graph's arguments in order, then the head gradient. NumPy's spellings are written out by hand.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.inputs import InputMaker, Shapes
from benchmarks.workload import ACCUMULATED, Function, Staged, Workload, spelled

MODELS = Path(__file__).resolve().parents[1] / "models"

WIDTH, HEADS = 256, 4
USERS, ITEMS, FACTORS = 50_000, 20_000, 64

# The batch and the sequence length.
SEQUENCES = Shapes((32, 128), (2, 16), (320, 128), (31, 127), (683, 6))
RATINGS = Shapes((16384,), (256,), (163840,), (16381,), (16384,))


def attention_inputs(make: InputMaker) -> list[np.ndarray]:
    shape = (*make.shape(SEQUENCES), WIDTH)
    weights = [make.floats((WIDTH, WIDTH), -0.1, 0.1) for _ in range(4)]
    gamma, beta = make.floats((WIDTH,), 0.5, 1.5), make.floats((WIDTH,), -1, 1)
    return [make.floats(shape, -1, 1), *weights, gamma, beta, make.floats(shape, -1, 1)]


def factorisation_inputs(make: InputMaker) -> list[np.ndarray]:
    users, items = make.floats((USERS, FACTORS), -1, 1), make.floats((ITEMS, FACTORS), -1, 1)
    return [make.ids(RATINGS, USERS), users, make.ids(RATINGS, ITEMS), items, make.floats(RATINGS, -1, 1)]


def numpy_attention(backward: bool, _np: ModuleType, *inputs: np.ndarray) -> list[np.ndarray]:
    x, to_query, to_key, to_value, to_output, gamma, beta, head = inputs
    rows, scale = x.reshape(-1, WIDTH), (WIDTH // HEADS) ** -0.5

    def split(matrix: np.ndarray) -> np.ndarray:
        return matrix.reshape(*x.shape[:2], HEADS, -1).swapaxes(1, 2)

    def join(heads: np.ndarray) -> np.ndarray:
        return heads.swapaxes(1, 2).reshape(-1, WIDTH)

    query, key, value = (split(rows @ weight.T) for weight in (to_query, to_key, to_value))
    scores = query @ key.swapaxes(2, 3) * scale
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    shares /= shares.sum(-1, keepdims=True)
    mixed = join(shares @ value)
    summed = rows + mixed @ to_output.T
    deviation = np.sqrt(summed.var(-1, keepdims=True) + 1e-5)
    normal = (summed - summed.mean(-1, keepdims=True)) / deviation
    output = (normal * gamma + beta).reshape(x.shape)
    if not backward:
        return [output]

    head = head.reshape(-1, WIDTH)
    d_normal = head * gamma
    d_summed = d_normal - d_normal.mean(-1, keepdims=True) - normal * (d_normal * normal).mean(-1, keepdims=True)
    d_summed /= deviation
    d_mixed = split(d_summed @ to_output)
    d_shares = d_mixed @ value.swapaxes(2, 3)
    d_scores = shares * (d_shares - (d_shares * shares).sum(-1, keepdims=True)) * scale
    d_heads = (d_scores @ key, d_scores.swapaxes(2, 3) @ query, shares.swapaxes(2, 3) @ d_mixed)
    return [output, *(join(d).T @ rows for d in d_heads), d_summed.T @ mixed, (head * normal).sum(0), head.sum(0)]


def numpy_factorisation(backward: bool, _np: ModuleType, *inputs: np.ndarray) -> list[np.ndarray]:
    user, users, item, items, head = inputs
    user_rows, item_rows = users[user], items[item]
    ratings = np.einsum("ij,ij->i", user_rows, item_rows)
    if not backward:
        return [ratings]
    d_users, d_items = np.zeros_like(users), np.zeros_like(items)
    np.add.at(d_users, user, head[:, None] * item_rows)
    np.add.at(d_items, item, head[:, None] * user_rows)
    return [ratings, d_users, d_items]


def weight_names(symbol: Any) -> list[str]:
    return [name for name in symbol.list_arguments() if name.endswith(("_weight", "_gamma", "_beta"))]


def stage_mxops(path: Path, backward: bool, mx: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    symbol = mx.load_symbol(path)
    arguments = dict(zip(symbol.list_arguments(), inputs[:-1], strict=True))
    run = symbol.bind(arguments, dict.fromkeys(weight_names(symbol) if backward else [], "write"))

    def step(_mx: ModuleType, head: np.ndarray) -> list[np.ndarray]:
        outputs = run.forward()
        return [*outputs, *run.backward([head]).values()] if backward else outputs

    return step, inputs[-1:]


def stage_mxnet(path: Path, backward: bool, mx: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    symbol = mx.sym.load(str(path))
    arguments = dict(zip(symbol.list_arguments(), inputs[:-1], strict=True))
    gradients = {name: mx.nd.zeros_like(arguments[name]) for name in weight_names(symbol) if backward}
    run = symbol.bind(mx.cpu(), arguments, gradients or None, dict.fromkeys(gradients, "write"))

    def step(_mx: ModuleType, head: Any) -> list[Any]:
        outputs = run.forward(is_train=backward)
        if backward:
            run.backward([head])
        mx.nd.waitall()
        return [*outputs, *gradients.values()]

    return step, inputs[-1:]


def model_row(name: str, inputs: Callable[..., Any], by_hand: Function, backward: bool) -> Workload:
    path = MODELS / f"{name}-symbol.json"
    spellings = spelled(
        mxops=Staged(partial(stage_mxops, path, backward)),
        numpy=partial(by_hand, backward),
        mxnet=Staged(partial(stage_mxnet, path, backward)),
    )
    title = f"{name} {'with gradients' if backward else 'forward'}"
    return Workload(title, inputs, spellings, ACCUMULATED, bytes_read=None)


WORKLOADS = [
    model_row(*model, backward)
    for model in (
        ("attention", attention_inputs, numpy_attention),
        ("factorisation", factorisation_inputs, numpy_factorisation),
    )
    for backward in (False, True)
]
