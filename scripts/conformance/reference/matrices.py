"""Matrix products."""

import math

import numpy as np

from .attributes import Attrs
from .checks import Array, require
from .dtypes import ARITHMETIC, wide
from .table import Gradients, rule

PARAMETERS = "transpose_a transpose_b forward_stype"


def _dot_operands(attrs: Attrs, a: Array, b: Array) -> tuple[Array, Array]:
    """The operands with the contracted axis last in lhs and first in rhs."""
    flip_a, flip_b = attrs.flag("transpose_a"), attrs.flag("transpose_b")
    require(a.ndim and b.ndim, "both operands need an axis")
    require(a.ndim + b.ndim > 2 or not (flip_a or flip_b), "two vectors cannot be transposed")
    a, b = np.moveaxis(a, 0, -1) if flip_a else a, np.moveaxis(b, -1, 0) if flip_b else b
    require(a.shape[-1] == b.shape[0], "the contracted extents differ")
    return wide(a), wide(b)


def _dot_gradient(attrs: Attrs, g: Array, a: Array, b: Array) -> Gradients:
    a, b = _dot_operands(attrs, a, b)
    rows, inner, columns = math.prod(a.shape[:-1]), len(b), math.prod(b.shape[1:])
    g = g.reshape(rows, columns)
    by_a = (g @ b.reshape(inner, columns).T).reshape(a.shape)
    by_b = (a.reshape(rows, inner).T @ g).reshape(b.shape)
    return [
        np.moveaxis(by_a, -1, 0) if attrs.flag("transpose_a") else by_a,
        np.moveaxis(by_b, 0, -1) if attrs.flag("transpose_b") else by_b,
    ]


@rule("dot", "_sparse_dot", PARAMETERS, gradient=_dot_gradient, dtypes=ARITHMETIC, exact=False, never_0d=True)
def dot(attrs: Attrs, a: Array, b: Array) -> Array:
    return np.tensordot(*_dot_operands(attrs, a, b), 1)


def _flagged(attrs: Attrs, a: Array, b: Array) -> list[Array]:
    """Both stacks of matrices, each transposed if its flag says so."""
    pairs = (a, "transpose_a"), (b, "transpose_b")
    return [wide(x.swapaxes(-1, -2) if attrs.flag(key) else x) for x, key in pairs]


def _batch_dot_gradient(attrs: Attrs, g: Array, a: Array, b: Array) -> Gradients:
    a, b = _flagged(attrs, a, b)
    return [*_flagged(attrs, g @ b.swapaxes(-1, -2), a.swapaxes(-1, -2) @ g)]


@rule("batch_dot", "_npx_batch_dot", PARAMETERS, gradient=_batch_dot_gradient, dtypes=ARITHMETIC, exact=False)
def batch_dot(attrs: Attrs, a: Array, b: Array) -> Array:
    require(a.ndim == b.ndim >= 3 and a.shape[:-2] == b.shape[:-2], "the batch axes differ")
    a, b = _flagged(attrs, a, b)
    require(a.shape[-1] == b.shape[-2], "the contracted extents differ")
    return a @ b
