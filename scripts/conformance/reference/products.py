"""Products along the last axis that never overflow or underflow on the way to their result."""

import numpy as np

from .checks import Array

# So many mantissas, each at least a half, multiply to far more than the least normal float64.
BLOCK = 512
# Any exponent past this gives 0 or inf, and it fits the C int that ldexp takes.
EXPONENT_LIMIT = 5000


def product(rows: Array) -> Array:
    """The product of each row of a matrix."""
    if rows.dtype.kind != "f":
        return rows.prod(1, rows.dtype)
    return _joined(*_split_product(*np.frexp(rows)))


def product_of_others(rows: Array, scale: Array) -> Array:
    """For each element, the rest of its row multiplied together and by that row's `scale`."""
    if rows.dtype.kind != "f":
        return scale[:, None] * _product_before(rows) * _product_before(rows[:, ::-1])[:, ::-1]
    factors = np.column_stack([rows, scale])
    # Only a finite, nonzero mantissa can be divided out again. The others leave their sign and are counted.
    ordinary = np.isfinite(factors) & (factors != 0)
    mantissas, exponents = np.frexp(np.where(ordinary, factors, np.copysign(1, factors)))
    mantissa, exponent = _split_product(mantissas, exponents)
    others = mantissa[:, None] / mantissas
    for special, found in (0, factors == 0), (np.inf, np.isinf(factors)), (np.nan, np.isnan(factors)):
        others = np.where(found.sum(1, keepdims=True) > found, others * special, others)
    return _joined(others, exponent[:, None] - exponents)[:, :-1]


def _product_before(rows: Array) -> Array:
    before = np.ones_like(rows)
    before[:, 1:] = rows[:, :-1].cumprod(1, rows.dtype)
    return before


def _split_product(mantissas: Array, exponents: Array) -> tuple[Array, Array]:
    mantissa, exponent = np.ones(len(mantissas)), exponents.sum(1, np.int64)
    for start in range(0, mantissas.shape[1], BLOCK):
        mantissa, carried = np.frexp(mantissa * mantissas[:, start : start + BLOCK].prod(1))
        exponent += carried
    return mantissa, exponent


def _joined(mantissa: Array, exponent: Array) -> Array:
    return np.ldexp(mantissa, exponent.clip(-EXPONENT_LIMIT, EXPONENT_LIMIT).astype(np.intc))
