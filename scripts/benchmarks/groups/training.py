"""One epoch of scripts/word_vectors.py beside the same step in NumPy and PyTorch.

The job is the same at every scale, and always float32.
"""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.groups.indexing import add_rows
from benchmarks.inputs import Input, InputMaker
from benchmarks.workload import Workload, spelled

# Rounding differences are carried through every later step of the epoch.
COMPOUNDED = 50_000

Step = Callable[..., float]


def tables_and_pairs(make: InputMaker) -> list[Input]:
    import word_vectors  # it imports mxops, which the peers' processes must not

    corpus = word_vectors.Corpus.from_words(word_vectors.read_words())
    vectors, contexts = word_vectors.initial_tables(len(corpus.vocabulary), make.rng)
    centres, targets = zip(*corpus.batches(make.rng), strict=True)
    batch_size = len(centres[0])
    return [
        vectors,
        contexts,
        np.concatenate(centres),
        np.concatenate(targets),
        batch_size,
        word_vectors.RATE,
    ]


def mxops_step(mx: ModuleType, *arguments: Any) -> float:
    import word_vectors

    return word_vectors.train_step(*arguments)


def numpy_step(
    numpy: ModuleType,
    vectors: np.ndarray,
    contexts: np.ndarray,
    centres: np.ndarray,
    targets: np.ndarray,
    rate: float,
) -> float:
    centre_rows, target_rows = vectors.take(centres, 0), contexts.take(targets, 0)
    signs = np.full(targets.shape[1], -1, vectors.dtype)
    signs[0] = 1
    odds_against = np.exp(-signs * (centre_rows @ target_rows.transpose(0, 2, 1)))
    steps = rate * signs * odds_against / (1 + odds_against)
    add_rows(vectors, centres, steps @ target_rows)
    add_rows(contexts, targets, steps.transpose(0, 2, 1) * centre_rows)
    return float(np.log1p(odds_against).sum())


def torch_step(torch: ModuleType, vectors: Any, contexts: Any, centres: Any, targets: Any, rate: float) -> float:
    centre_rows, target_rows = torch.embedding(vectors, centres), torch.embedding(contexts, targets)
    signs = vectors.new_full((targets.shape[1],), -1)
    signs[0] = 1
    margins = signs * (centre_rows @ target_rows.mT)
    steps = rate * signs * torch.sigmoid(-margins)
    vectors.index_add_(0, centres.ravel(), (steps @ target_rows).flatten(0, 1))
    contexts.index_add_(0, targets.ravel(), (steps.mT * centre_rows).flatten(0, 1))
    return -torch.nn.functional.logsigmoid(margins).sum().item()


def epoch(
    step: Step,
    module: ModuleType,
    vectors: Any,
    contexts: Any,
    centres: Any,
    targets: Any,
    batch_size: int,
    rule: object,
) -> tuple[Any, Any]:
    """Train copies of the tables, so that every call does the same work. `rule` is the step's rate or optimiser."""
    vectors, contexts = vectors * 1, contexts * 1
    for start in range(0, len(centres), batch_size):
        batch = slice(start, start + batch_size)
        step(module, vectors, contexts, centres[batch], targets[batch], rule)
    return vectors, contexts


def mxops_epoch(mx: ModuleType, *arguments: Any) -> tuple[Any, Any]:
    vectors, contexts, centres, targets, batch_size, rate = arguments
    return epoch(mxops_step, mx, vectors, contexts, centres, targets, batch_size, mx.optimizer.SGD(rate))


WORKLOADS = [
    Workload(
        "word vectors, one epoch",
        tables_and_pairs,
        spelled(
            mxops=mxops_epoch,
            numpy=partial(epoch, numpy_step),
            torch=partial(epoch, torch_step),
        ),
        tolerance=COMPOUNDED,
        bytes_read=None,
        needs=["mxops"],
    ),
]
