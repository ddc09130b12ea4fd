"""The gradients of ordinary NumPy programs, small and large, beside HIPS autograd.

The rows are the same at every scale, and always in float64, as such programs are.
"""

import importlib
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from benchmarks import programs
from benchmarks.inputs import Input, InputMaker
from benchmarks.workload import Function, Staged, Workload, spelled

# In float64's epsilons. Solving a system multiplies rounding errors by its condition number.
TOLERANCE = 1e6


class Program(NamedTuple):
    loss: Function
    parameter_count: int
    # Called with a maker and the sizes.
    inputs: Callable[..., list[Input]]
    small: tuple[int, ...]
    large: tuple[int, ...]

    def draw(self, sizes: tuple[int, ...], make: InputMaker) -> list[Input]:
        return self.inputs(InputMaker(make.scale, "float64"), *sizes)


def data(make: InputMaker, *shape: int) -> np.ndarray:
    return make.floats(shape, -1, 1)


def weights(make: InputMaker, *shape: int) -> np.ndarray:
    return data(make, *shape) / shape[0] ** 0.5


def layers(make: InputMaker, rows: int, width: int) -> list[Input]:
    shapes = [(width, width), (width,), (width, width), (width,), (width, 10)]
    return [*(weights(make, *shape) for shape in shapes), data(make, rows, width), data(make, rows, 10)]


def ratings(make: InputMaker, rows: int, rank: int, count: int) -> list[Input]:
    tables = [data(make, rows, rank), data(make, rows, rank)]
    return [*tables, make.ids((count,), rows), make.ids((count,), rows), data(make, count)]


def network(make: InputMaker, points: int) -> list[Input]:
    starts = make.ids((4 * points,), points)
    return [data(make, points, 3), starts, (starts + 1 + make.ids(starts.shape, points - 1)) % points]


PROGRAMS = {
    "logistic regression": Program(
        programs.logistic_regression,
        2,
        lambda m, n, d: [weights(m, d), data(m, 1), data(m, n, d), np.sign(data(m, n))],
        (100, 5),
        (100_000, 50),
    ),
    "curve fit": Program(programs.curve_fit, 1, lambda m, n: [data(m, 4), data(m, n), data(m, n)], (50,), (500_000,)),
    "Gaussian process": Program(
        programs.gaussian_process, 1, lambda m, n: [data(m, 3), data(m, n), data(m, n)], (20,), (600,)
    ),
    "Rosenbrock": Program(programs.rosenbrock, 1, lambda m, n: [data(m, n)], (10,), (1_000_000,)),
    "softmax regression": Program(
        programs.softmax_regression,
        2,
        lambda m, n, d, k: [weights(m, d, k), data(m, k), data(m, n, d), m.ids((n,), k)],
        (100, 4, 3),
        (10_000, 100, 50),
    ),
    "perceptron": Program(programs.perceptron, 5, layers, (16, 16), (1024, 256)),
    "recurrent network": Program(
        programs.recurrent_network,
        3,
        lambda m, n, d: [weights(m, d, d), weights(m, d, d), weights(m, d), data(m, 20, n, d)],
        (4, 8),
        (256, 128),
    ),
    "predator and prey": Program(
        programs.predator_and_prey, 2, lambda m, *n: [1 + data(m, 4) / 2, 1 + data(m, 2, *n) / 2], (), (50_000,)
    ),
    "mixture": Program(
        programs.mixture,
        3,
        lambda m, n, k, d: [data(m, k), data(m, k, d), data(m, k, d), data(m, n, d)],
        (50, 3, 2),
        (10_000, 10, 8),
    ),
    "factorisation": Program(programs.factorisation, 2, ratings, (10, 3, 40), (5000, 32, 50_000)),
    "springs": Program(programs.springs, 1, network, (10,), (50_000,)),
    "hidden Markov model": Program(
        programs.hidden_markov_model,
        2,
        lambda m, n, k: [data(m, k, k), data(m, k, 2 * k), m.ids((20, n), 2 * k)],
        (1, 3),
        (1000, 64),
    ),
}


def staged(numpy: str, program: Program, library: ModuleType, *inputs: Any) -> tuple[Function, Sequence[Any]]:
    loss = partial(program.loss, importlib.import_module(numpy))
    gradients = library.grad(loss, tuple(range(program.parameter_count)))
    return lambda _library: gradients(*inputs), ()


WORKLOADS = [
    Workload(
        f"gradient of {name}, {size}",
        partial(program.draw, getattr(program, size)),
        spelled(
            mxops=Staged(partial(staged, "numpy", program)), autograd=Staged(partial(staged, "autograd.numpy", program))
        ),
        tolerance=TOLERANCE,
        bytes_read=None,
    )
    for size in ("small", "large")
    for name, program in PROGRAMS.items()
]
