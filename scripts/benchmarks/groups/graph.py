"""Composed operators: what a node of a graph costs, and whole gradient steps beside PyTorch's eager autograd.

The rows are the same at every scale. A step gives dense gradients of both tables, and leaves out the update.
NumPy has no autograd, so its gradients are written by hand.
"""

from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.groups.indexing import add_rows
from benchmarks.inputs import Input, InputMaker
from benchmarks.workload import ACCUMULATED, Function, Staged, Workload, Yardstick, spelled

CHAIN_LENGTH = 50
WORDS, WORD_WIDTH, PAIRS, TARGETS = 10_000, 64, 512, 6
USERS, ITEMS, FACTORS, RATINGS = 6000, 4000, 32, 1024

# Called as loss(module, first table, second table, *batch).
Loss = Callable[..., Any]


def chain(module: ModuleType, x: Any) -> Any:
    for _ in range(CHAIN_LENGTH // 2):
        x = module.negative(module.abs(x))
    return x


def bound_chain(mx: ModuleType, x: Any) -> tuple[Function, Sequence[Any]]:
    run = chain(mx, mx.Variable("x")).bind({"x": x})
    return lambda mx: run.forward()[0], ()


def chain_row(name: str, shape: tuple[int, ...]) -> Workload:
    return Workload(
        name,
        lambda make: [make.floats(shape)],
        spelled(mxops=Staged(bound_chain), numpy=chain, torch=chain),
        bytes_read=None,
        yardstick=Yardstick("eager calls", [chain]),
    )


def word_batch(make: InputMaker) -> list[Input]:
    tables = [make.floats((WORDS, WORD_WIDTH), -0.5, 0.5) for _ in range(2)]
    signs = np.full(TARGETS, -1, make.dtype)
    signs[0] = 1
    return [*tables, make.zipf_ids((PAIRS, 1), WORDS), make.zipf_ids((PAIRS, TARGETS), WORDS), signs]


def word_loss(mx: ModuleType, vectors: Any, contexts: Any, centres: Any, targets: Any, signs: Any) -> Any:
    centre_rows = mx.embedding(centres, vectors, WORDS, WORD_WIDTH)
    target_rows = mx.embedding(targets, contexts, WORDS, WORD_WIDTH)
    return -mx.sum(mx.log(mx.sigmoid(signs * mx.batch_dot(centre_rows, target_rows, transpose_b=True))))


def torch_word_loss(torch: ModuleType, vectors: Any, contexts: Any, centres: Any, targets: Any, signs: Any) -> Any:
    scores = torch.bmm(torch.embedding(vectors, centres), torch.embedding(contexts, targets).mT)
    return -torch.nn.functional.logsigmoid(signs * scores).sum()


def numpy_word_gradients(numpy: ModuleType, vectors: Any, contexts: Any, centres: Any, targets: Any, signs: Any) -> Any:
    centre_rows, target_rows = vectors[centres], contexts[targets]
    slopes = -signs / (1 + np.exp(signs * (centre_rows @ target_rows.swapaxes(1, 2))))
    return (
        add_rows(np.zeros_like(vectors), centres, slopes @ target_rows),
        add_rows(np.zeros_like(contexts), targets, slopes.swapaxes(1, 2) * centre_rows),
    )


def rating_batch(make: InputMaker) -> list[Input]:
    tables = [make.floats((rows, FACTORS), -0.5, 0.5) for rows in (USERS, ITEMS)]
    return [*tables, make.ids((RATINGS,), USERS), make.zipf_ids((RATINGS,), ITEMS), make.floats((RATINGS,), 1, 5)]


def rating_loss(mx: ModuleType, tastes: Any, traits: Any, users: Any, items: Any, ratings: Any) -> Any:
    products = mx.embedding(users, tastes, USERS, FACTORS) * mx.embedding(items, traits, ITEMS, FACTORS)
    return mx.mean(mx.square(mx.sum(products, axis=1) - ratings))


def torch_rating_loss(torch: ModuleType, tastes: Any, traits: Any, users: Any, items: Any, ratings: Any) -> Any:
    products = torch.embedding(tastes, users) * torch.embedding(traits, items)
    return torch.nn.functional.mse_loss(products.sum(1), ratings)


def numpy_rating_gradients(numpy: ModuleType, tastes: Any, traits: Any, users: Any, items: Any, ratings: Any) -> Any:
    user_rows, item_rows = tastes[users], traits[items]
    slopes = ((user_rows * item_rows).sum(1) - ratings)[:, None] * (2 / len(ratings))
    return (
        add_rows(np.zeros_like(tastes), users, slopes * item_rows),
        add_rows(np.zeros_like(traits), items, slopes * user_rows),
    )


def traced_step(loss: Loss, mx: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    gradients = mx.grad(partial(loss, mx), argnums=(0, 1))
    return lambda mx: gradients(*inputs), ()


def bound_step(loss: Loss, mx: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    args = {f"input{position}": value for position, value in enumerate(inputs)}
    run = loss(mx, *map(mx.Variable, args)).bind(args, {"input0": "write", "input1": "write"})

    def step(mx: ModuleType) -> tuple[Any, Any]:
        run.forward()
        gradients = run.backward()
        return gradients["input0"], gradients["input1"]

    return step, ()


def torch_step(loss: Loss, torch: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    tables = [table.detach().requires_grad_() for table in inputs[:2]]
    return lambda torch: torch.autograd.grad(loss(torch, *tables, *inputs[2:]), tables), ()


def step_rows(
    name: str, batch: Callable[[InputMaker], list[Input]], loss: Loss, torch_loss: Loss, by_hand: Function
) -> list[Workload]:
    return [
        Workload(
            f"{name} step, {way}",
            batch,
            spelled(mxops=Staged(partial(step, loss)), numpy=by_hand, torch=Staged(partial(torch_step, torch_loss))),
            tolerance=ACCUMULATED,
            bytes_read=None,
        )
        for way, step in (("grad", traced_step), ("executor", bound_step))
    ]


WORKLOADS = [
    chain_row(f"chain of {CHAIN_LENGTH} tiny nodes", (4, 4)),
    chain_row(f"chain of {CHAIN_LENGTH} large nodes", (1024, 1024)),
    *step_rows("word-vector", word_batch, word_loss, torch_word_loss, numpy_word_gradients),
    *step_rows("factorisation", rating_batch, rating_loss, torch_rating_loss, numpy_rating_gradients),
]
