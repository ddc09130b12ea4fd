"""Large rows that multiply along an axis."""

from types import ModuleType

import numpy as np

from benchmarks.backward import autograd, table_backward, with_output
from benchmarks.inputs import MATRIX, InputMaker
from benchmarks.workload import ACCUMULATED, Function, Workload, spelled


def prod_over(axis: int) -> Function:
    return lambda module, x: module.prod(x, axis)


def prod(name: str, axis: int) -> Workload:
    spelling = prod_over(axis)
    return Workload(
        name,
        lambda make: [make.factors(MATRIX)],
        spelled(mxops=spelling, numpy=spelling, torch=spelling, jax=spelling),
        tolerance=ACCUMULATED,
    )


def factors_with_gaps(make: InputMaker) -> list[np.ndarray]:
    x = make.factors(MATRIX)
    x.flat[make.ids((x.size // 100,), x.size)] = np.nan
    return [x]


def nanprod(module: ModuleType, x: np.ndarray) -> np.ndarray:
    return module.nanprod(x, 1)


# Wrong at zeros, where mxops is not; the peers get the short cut all the same.
DIVIDE_OUTPUT = with_output(prod_over(1), lambda module, g, x, y: (g * y)[:, None] / x)


WORKLOADS = [
    prod("prod last axis", axis=1),
    prod("prod first axis", axis=0),
    Workload(
        "nanprod last axis",
        factors_with_gaps,
        spelled(
            mxops=nanprod,
            numpy=nanprod,
            torch=lambda torch, x: x.nan_to_num(1.0, torch.inf, -torch.inf).prod(1),
            jax=nanprod,
        ),
        tolerance=ACCUMULATED,
    ),
    Workload(
        "prod backward",
        lambda make: [make.floats(make.shape(MATRIX)[:1]), make.factors(MATRIX)],
        spelled(
            mxops=table_backward("prod", {"axis": 1}),
            numpy=DIVIDE_OUTPUT,
            torch=[DIVIDE_OUTPUT, autograd(prod_over(1))],
            jax=DIVIDE_OUTPUT,
        ),
        tolerance=ACCUMULATED,
    ),
]
