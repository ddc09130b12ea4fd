"""The arithmetic that graphs are composed with."""

from types import ModuleType

import numpy as np

from benchmarks.inputs import MATRIX
from benchmarks.workload import ACCUMULATED, ROUNDED, Workload, spelled


def add(module: ModuleType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return module.add(a, b)


def exp(module: ModuleType, x: np.ndarray) -> np.ndarray:
    return module.exp(x)


def sum_row(name: str, axis: int) -> Workload:
    def total(module: ModuleType, x: np.ndarray) -> np.ndarray:
        return module.sum(x, axis=axis)

    return Workload(
        name,
        lambda make: [make.floats(MATRIX)],
        spelled(mxops=total, numpy=total, torch=total, jax=total),
        tolerance=ACCUMULATED,
    )


WORKLOADS = [
    Workload(
        "broadcast add",
        lambda make: [make.floats(MATRIX), make.floats(make.shape(MATRIX)[1:])],
        spelled(mxops=add, numpy=add, torch=add, jax=add),
    ),
    Workload(
        "exp",
        lambda make: [make.floats(MATRIX, -3, 3)],
        spelled(mxops=exp, numpy=exp, torch=exp, jax=exp),
        tolerance=ROUNDED,
    ),
    sum_row("sum first axis", axis=0),
    sum_row("sum last axis", axis=1),
]
