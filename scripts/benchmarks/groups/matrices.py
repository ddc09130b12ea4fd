"""Large rows that multiply matrices."""

from types import ModuleType

import numpy as np

from benchmarks.inputs import InputMaker, Shapes
from benchmarks.workload import ACCUMULATED, Function, Workload, spelled

# The batch, if any, then the rows, the contracted extent and the columns.
DOT = Shapes((1024, 1024, 1024), (128, 128, 128), (3240, 3240, 3240), (1021, 1031, 1019), (174762, 6, 6))
BATCHES = Shapes((96, 128, 64, 128), (4, 64, 32, 64), (960, 128, 64, 128), (97, 127, 63, 129), (1536, 128, 4, 8))
SMALL_BATCHES = Shapes((20000, 8, 8, 8), (500, 8, 8, 8), (200000, 8, 8, 8), (20001, 7, 9, 7), (142222, 3, 3, 3))


def matrix_product(name: str, shapes: Shapes, ours: Function) -> Workload:
    def inputs(make: InputMaker) -> list[np.ndarray]:
        *batch, rows, inner, columns = make.shape(shapes)
        return [make.floats((*batch, rows, inner)), make.floats((*batch, inner, columns))]

    def matmul(module: ModuleType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a @ b

    return Workload(name, inputs, spelled(mxops=ours, numpy=matmul, torch=matmul, jax=matmul), ACCUMULATED)


WORKLOADS = [
    matrix_product("dot", DOT, lambda mx, a, b: mx.dot(a, b)),
    matrix_product("batch_dot", BATCHES, lambda mx, a, b: mx.batch_dot(a, b)),
    matrix_product("batch_dot small matrices", SMALL_BATCHES, lambda mx, a, b: mx.batch_dot(a, b)),
]
