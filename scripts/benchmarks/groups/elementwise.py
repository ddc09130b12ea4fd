"""Large elementwise rows, and their gradients."""

from types import ModuleType

import numpy as np

from benchmarks.backward import autograd, table_backward, vjp, with_output
from benchmarks.inputs import MATRIX, InputMaker
from benchmarks.workload import ROUNDED, Workload, spelled

LOW, HIGH = -50.0, 50.0

# Formulas that several libraries share are annotated with NumPy's types.
Gradients = tuple[np.ndarray, np.ndarray]


def off_the_bounds(make: InputMaker) -> np.ndarray:
    """The libraries differ on the gradient exactly at a bound."""
    x = make.floats(MATRIX)
    x[(x == LOW) | (x == HIGH)] = 0
    return x


def pair(make: InputMaker) -> list[np.ndarray]:
    """Two operands without ties, on whose gradient the libraries differ."""
    a, b = make.floats(MATRIX), make.floats(MATRIX)
    b[a == b] += 1
    return [a, b]


def base_and_exponent(make: InputMaker) -> list[np.ndarray]:
    return [make.floats(MATRIX, 0.5, 2), make.floats(MATRIX, -2, 2)]


def mask_inside(module: ModuleType, g: np.ndarray, x: np.ndarray) -> np.ndarray:
    return g * ((x >= LOW) & (x <= HIGH))


def select_inside(module: ModuleType, g: np.ndarray, x: np.ndarray) -> np.ndarray:
    return module.where((x >= LOW) & (x <= HIGH), g, 0)


def mask_greater(module: ModuleType, g: np.ndarray, a: np.ndarray, b: np.ndarray) -> Gradients:
    to_a = g * (a >= b)
    return to_a, g - to_a


def select_greater(module: ModuleType, g: np.ndarray, a: np.ndarray, b: np.ndarray) -> Gradients:
    a_wins = a >= b
    return module.where(a_wins, g, 0), module.where(a_wins, 0, g)


def power(module: ModuleType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a**b


def power_gradients(module: ModuleType, g: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> Gradients:
    # Wrong at a base of 0, where mxops is not; the peers get the short cut all the same.
    scaled = g * y
    return scaled * b / a, scaled * module.log(a)


def hypot(module: ModuleType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return module.hypot(a, b)


def hypot_gradients(module: ModuleType, g: np.ndarray, a: np.ndarray, b: np.ndarray, y: np.ndarray) -> Gradients:
    scaled = g / y
    return scaled * a, scaled * b


def maximum(module: ModuleType, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return module.maximum(a, b)


CLIP = spelled(
    mxops=lambda mx, x: mx.clip(x, LOW, HIGH),
    numpy=lambda np, x: x.clip(LOW, HIGH),
    torch=lambda torch, x: x.clamp(LOW, HIGH),
    jax=lambda jnp, x: jnp.clip(x, LOW, HIGH),
)

WORKLOADS = [
    Workload("clip", lambda make: [make.floats(MATRIX)], CLIP),
    Workload(
        "clip backward",
        lambda make: [make.floats(MATRIX), off_the_bounds(make)],
        spelled(
            mxops=table_backward("clip", {"a_min": LOW, "a_max": HIGH}),
            numpy=mask_inside,
            torch=[
                autograd(lambda torch, x: x.clamp(LOW, HIGH)),
                lambda torch, g, x: torch.ops.aten.hardtanh_backward(g, x, LOW, HIGH),
            ],
            jax=[mask_inside, select_inside],
        ),
    ),
    Workload("maximum", pair, spelled(mxops=maximum, numpy=maximum, torch=maximum, jax=maximum)),
    Workload(
        "maximum backward",
        lambda make: [make.floats(MATRIX), *pair(make)],
        spelled(
            mxops=table_backward("_maximum"),
            numpy=mask_greater,
            torch=[mask_greater, select_greater, autograd(maximum)],
            jax=[mask_greater, select_greater, vjp(maximum)],
        ),
    ),
    Workload(
        "power",
        base_and_exponent,
        spelled(mxops=lambda mx, a, b: mx.power(a, b), numpy=power, torch=power, jax=power),
        tolerance=ROUNDED,
    ),
    Workload(
        "power backward",
        lambda make: [make.floats(MATRIX), *base_and_exponent(make)],
        spelled(
            mxops=table_backward("_power"),
            numpy=with_output(power, power_gradients),
            torch=[with_output(power, power_gradients), autograd(power)],
            jax=[with_output(power, power_gradients), vjp(power)],
        ),
        tolerance=ROUNDED,
    ),
    Workload("hypot", pair, spelled(mxops=hypot, numpy=hypot, torch=hypot, jax=hypot), tolerance=ROUNDED),
    Workload(
        "hypot backward",
        lambda make: [make.floats(MATRIX), *pair(make)],
        spelled(
            mxops=table_backward("_hypot"),
            numpy=with_output(hypot, hypot_gradients),
            torch=[with_output(hypot, hypot_gradients), autograd(hypot)],
            jax=[with_output(hypot, hypot_gradients), vjp(hypot)],
        ),
        tolerance=ROUNDED,
    ),
]
