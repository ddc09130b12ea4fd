"""Matrix products and other contractions."""

import functools
import math
import string
from collections.abc import Sequence

import numpy as np

from mxops.autodiff.arrays import LARGE, on_blas, times
from mxops.autodiff.primitives import Rule, array_operand, primitive, recorded
from mxops.autodiff.tape import Function, Value, underlying
from mxops.base.types import Shape


def _unbroadcast(g: Value) -> Value:
    """BLAS cannot read a broadcast array, and NumPy's own loop is many times slower."""
    return g.copy() if type(g) is np.ndarray and 0 in g.strides else g


def _by_left(g: Value, y: Value, shape: Shape) -> Value:
    if y.ndim == 1:
        return times(g[..., None], y)
    g = _unbroadcast(g)
    if y.ndim == 2:
        return matmul(g, y.T)
    return matmul(y, g[..., None])[..., 0] if len(shape) == 1 else matmul(g, y.swapaxes(-1, -2))


def _by_right(g: Value, x: Value, shape: Shape) -> Value:
    if x.ndim == 1:
        return g * x if len(shape) == 1 else times(x[:, None], g[..., None, :])
    g = _unbroadcast(g)
    if len(shape) > 2:
        return matmul(x.swapaxes(-1, -2), g)
    if x.ndim > 2:
        # One product sums over the whole batch.
        rows = math.prod(x.shape[:-1])
        x, g = x.reshape(rows, shape[0]), g.reshape(rows, *shape[1:])
    return matmul(x.T, g)


matmul: Function = primitive(on_blas(np.matmul), "x y", _by_left, _by_right)
_dot = primitive(on_blas(np.dot), "x y", _by_left, _by_right)


def dot(a: Value, b: Value) -> Value:
    a, b = array_operand(a), array_operand(b)
    if not a.ndim or not b.ndim:
        return a * b
    return _dot(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def tensordot(a: Value, b: Value, axes: Value = 2) -> Value:
    a, b = array_operand(a), array_operand(b)
    pair = axes if np.iterable(axes) else (range(-axes, 0), range(axes))
    left, right = ([range(x.ndim)[at] for at in np.ravel(each)] for x, each in zip((a, b), pair, strict=True))
    if [a.shape[at] for at in left] != [b.shape[at] for at in right]:
        raise ValueError(f"tensordot: axes {left} of {a.shape} do not match axes {right} of {b.shape}")
    rows, columns = [at for at in range(a.ndim) if at not in left], [at for at in range(b.ndim) if at not in right]
    height, width = [a.shape[at] for at in rows], [b.shape[at] for at in columns]
    depth = math.prod(a.shape[at] for at in left)
    a = a.transpose(rows + left).reshape(math.prod(height), depth)
    return _dot(a, b.transpose(right + columns).reshape(depth, math.prod(width))).reshape(height + width)


def inner(a: Value, b: Value) -> Value:
    a, b = array_operand(a), array_operand(b)
    return dot(a, b.T) if b.ndim <= 2 or not a.ndim else tensordot(a, b, (-1, -1))


def kron(a: Value, b: Value) -> Value:
    a, b = array_operand(a), array_operand(b)
    left, right = ((1,) * (max(a.ndim, b.ndim) - x.ndim) + x.shape for x in (a, b))
    grid = a.reshape([n for each in left for n in (each, 1)]) * b.reshape([n for each in right for n in (1, each)])
    return grid.reshape([m * n for m, n in zip(left, right, strict=True)])


def cross(a: Value, b: Value) -> Value:
    a, b = array_operand(a), array_operand(b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise ValueError(f"cross: traced vectors must have three items, but the shapes are {a.shape} and {b.shape}")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def _by_signal(g: Value, other: Value, shape: Shape) -> Value:
    """Every mode is a window on the full convolution."""
    missing = shape[0] + len(other) - 1 - len(g)
    return np.convolve(np.pad(g, (missing // 2, missing - missing // 2)), other[::-1], "valid")


_convolve = primitive(
    np.convolve, "x y mode", lambda g, y, shape: _by_signal(g, y, shape), lambda g, x, shape: _by_signal(g, x, shape)
)


def polyval(p: Value, x: Value) -> Value:
    p, x = array_operand(p), array_operand(x)
    return functools.reduce(lambda y, at: y * x + p[at : at + 1].reshape(()), range(len(p)), np.zeros(x.shape, x.dtype))


def cov(m: Value, *, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Value:
    rows = np.atleast_2d(m if rowvar else m.T).astype(np.promote_types(m.dtype, np.float64))
    centred = rows - rows.mean(1, keepdims=True)
    return np.squeeze(centred @ centred.T / (rows.shape[1] - (int(not bias) if ddof is None else ddof)))


@functools.lru_cache(maxsize=256)
def _spelled_out(subscripts: str, ranks: tuple[int, ...]) -> tuple[list[str], str]:
    """The letters of each operand and of the result, with no `...` and nothing implied."""
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    widths = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    spare = "".join(letter for letter in string.ascii_letters if letter not in subscripts)[: max(widths)]
    if not arrow:
        result = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    terms = [term.replace("...", spare[len(spare) - width :]) for term, width in zip(terms, widths, strict=True)]
    return terms, result.replace("...", spare)


def _by_factor(position: int, subscripts: str, shapes: Sequence[Shape], g: Value, *others: Value) -> Value:
    terms, result = _spelled_out(subscripts, tuple(map(len, shapes)))
    given, factors, own = [result, *terms[:position], *terms[position + 1 :]], [g, *others], ""
    spare = (letter for letter in string.ascii_letters if letter not in "".join(terms))
    for letter, extent in zip(terms[position], shapes[position], strict=True):
        if letter in own:
            # A repeated letter read a diagonal.
            given.append(letter + (letter := next(spare)))
            factors.append(np.eye(extent, dtype=g.dtype))
        own += letter
    present = "".join(letter for letter in own if letter in "".join(given))
    is_large = len(factors) > 1 and max(factor.size for factor in factors) >= LARGE // 8
    found = np.einsum(f"{','.join(given)}->{present}", *factors, optimize=is_large)
    found = found.reshape([found.shape[present.index(letter)] if letter in present else 1 for letter in own])
    return np.broadcast_to(found, np.broadcast_shapes(found.shape, shapes[position]))


def _letters(numbers: Sequence[Value]) -> str:
    return "".join("..." if at is ... else (string.ascii_uppercase + string.ascii_lowercase)[at] for at in numbers)


def einsum(*operands: Value, optimize: Value = False) -> Value:
    if isinstance(operands[0], str):
        subscripts, operands = operands[0], operands[1:]
    else:
        result = "->" + _letters(operands[-1]) if len(operands) % 2 else ""
        subscripts, operands = ",".join(map(_letters, operands[1::2])) + result, operands[:-1:2]
    arrays = list(map(array_operand, operands))
    shapes, everyone = [underlying(array).shape for array in arrays], range(len(arrays))
    rules: list[Rule] = [
        (functools.partial(_by_factor, at, subscripts, shapes), [other for other in everyone if other != at])
        for at in everyone
    ]
    forward = functools.partial(np.einsum, subscripts, optimize=optimize)
    return recorded("einsum", forward, rules, may_view=len(arrays) == 1)(*arrays)


FUNCTIONS: dict[str, Function] = {
    "matmul": matmul,
    "dot": dot,
    "vdot": lambda a, b: dot(np.ravel(a), np.ravel(b)),
    "vecdot": lambda x1, x2: matmul(array_operand(x1)[..., None, :], array_operand(x2)[..., None])[..., 0, 0],
    "inner": inner,
    "outer": lambda a, b: array_operand(a).reshape(-1, 1) * array_operand(b).reshape(1, -1),
    "tensordot": tensordot,
    "einsum": einsum,
    "kron": kron,
    "cross": cross,
    "trace": lambda a, offset=0, axis1=0, axis2=1: np.diagonal(a, offset, axis1, axis2).sum(-1),
    "convolve": lambda a, v, mode="full": _convolve(np.atleast_1d(a), np.atleast_1d(v), mode),
    "polyval": polyval,
    "cov": cov,
}
