"""`np.linalg`. Each function takes stacks of matrices."""

import functools
import operator

import numpy as np

from mxops.autodiff.arrays import on_blas, only_where, times
from mxops.autodiff.functions.elementwise import nonzero
from mxops.autodiff.functions.reductions import Axis, unreduced
from mxops.autodiff.primitives import array_operand, primitive
from mxops.autodiff.tape import Function, Value, underlying
from mxops.base.types import Array


def _t(x: Value) -> Value:
    return x.swapaxes(-1, -2)


def _folded(x: Value) -> Value:
    """The gradient of a lower triangle, from that of the symmetric matrix which it stands for."""
    return np.tril(x) + np.tril(_t(x), -1)


def _by_length(g: Value, x: Value, out: Value, axis: Axis) -> Value:
    """Zero at the origin."""
    return times(unreduced(g, axis, x.shape), x / unreduced(nonzero(out), axis, x.shape))


_length = primitive(np.linalg.norm, "x ord axis keepdims", _by_length)


def norm(x: Value, ord: Value = None, axis: Axis = None, keepdims: bool = False) -> Value:
    count = x.ndim if axis is None else len(axis) if isinstance(axis, tuple) else 1
    if ord is None or (ord, count) in ((2, 1), ("fro", 2)):
        return _length(x, ord, axis, keepdims)
    # NumPy refuses what makes no sense, and knows the result's shape.
    plain = np.linalg.norm(underlying(x), ord, axis, keepdims)
    if ord == 0:
        return plain
    extreme = np.max if ord == "nuc" or ord > 0 else np.min
    if count == 2:
        rows, columns = axis if isinstance(axis, tuple) else (0, 1)
        if ord in ("nuc", 2, -2):
            values = svd(np.moveaxis(x, (rows, columns), (-2, -1)), compute_uv=False)
            return (np.sum if ord == "nuc" else extreme)(values, -1).reshape(plain.shape)
        sums = abs(x).sum(rows if abs(ord) == 1 else columns, keepdims=True)
        return extreme(sums, (rows, columns), keepdims=keepdims)
    if np.isinf(ord):
        return extreme(abs(x), axis, keepdims=keepdims)
    powers = (abs(x) ** ord).sum(axis, keepdims=keepdims)
    return powers if ord == 1 else only_where(plain != 0, nonzero(powers) ** (1 / ord))[()]


def _by_matrix(g: Value, a: Value, out: Value) -> Value:
    return -_solved(_t(a), g) @ _t(out)


def _solve(a: Array, b: Array) -> Array:
    # NumPy 1 would take a matrix beside a stack of matrices for a stack of vectors.
    return np.linalg.solve(a, b.reshape((1,) * (a.ndim - b.ndim) + b.shape))


_solved: Function = primitive(on_blas(_solve), "a b", _by_matrix, lambda g, a: _solved(_t(a), g))


def solve(a: Value, b: Value) -> Value:
    a, b = array_operand(a), array_operand(b)
    return _solved(a, b[:, None])[..., 0] if b.ndim == 1 else _solved(a, b)


def _cofactors(a: Value, determinant: Value) -> Value:
    """A matrix that is singular, or nearly so, has no inverse to go by. Its minors serve."""
    size = a.shape[-1]
    if size and np.all(determinant != 0):
        inverse = np.linalg.inv(a)
        sizes = [np.linalg.norm(underlying(matrix), 1, (-2, -1)) for matrix in (a, inverse)]
        if size > 16 or np.all(sizes[0] * sizes[1] < np.finfo(a.dtype).eps ** -0.5):
            return determinant[..., None, None] * _t(inverse)
    others = np.array([np.delete(np.arange(size), at) for at in range(size)], np.intp)
    signs = (1 - np.arange(size) % 2 * 2).astype(a.dtype)
    rows = [np.linalg.det(a[..., each[:, None], others[:, None, :]]) * signs for each in others]
    return np.stack(rows, -2) * signs[:, None] if size else a


def _known(_a: Array, value: Array, *_others: Array) -> Array:
    """One of the results of a factorisation that has been computed already."""
    return value


_log_determinant = primitive(_known, "a value", lambda g, a: times(g[..., None, None], np.linalg.inv(_t(a))))


def slogdet(a: Value) -> Value:
    plain = on_blas(np.linalg.slogdet)(underlying(a))
    return plain._replace(logabsdet=_log_determinant(a, plain.logabsdet))


def _by_cholesky(g: Value, out: Value) -> Value:
    inverse, inner = np.linalg.inv(out), _t(out) @ np.tril(g)
    halved = np.tril(inner) - inner * (np.eye(out.shape[-1], dtype=out.dtype) / 2)
    return _folded(_t(inverse) @ halved @ inverse)


_cholesky = primitive(on_blas(np.linalg.cholesky), "a", _by_cholesky)


def _by_eigenvalues(g: Value, a: Value, values: Array, vectors: Array) -> Value:
    basis = _eigenvectors(a, vectors, values)
    return _folded((basis * g[..., None, :]) @ _t(basis))


def _by_eigenvectors(g: Value, a: Value, out: Value, values: Array) -> Value:
    """Not finite where eigenvalues repeat, as the vectors then have no derivative."""
    spectrum, diagonal = _eigenvalues(a, values, underlying(out)), np.eye(a.shape[-1], dtype=bool)
    gaps = nonzero(spectrum[..., None, :] - spectrum[..., None], diagonal)
    return _folded(out @ only_where(~diagonal, _t(out) @ g / gaps) @ _t(out))


# They are apart, so that a function of the eigenvalues alone has a gradient where those repeat.
_eigenvalues: Function = primitive(_known, "a values vectors", _by_eigenvalues)
_eigenvectors: Function = primitive(_known, "a vectors values", _by_eigenvectors)


def eigh(a: Value, UPLO: Value = "L") -> Value:
    values, vectors = plain = on_blas(np.linalg.eigh)(underlying(a), UPLO)
    lower = a if UPLO.upper() == "L" else _t(a)
    return type(plain)(_eigenvalues(lower, values, vectors), _eigenvectors(lower, vectors, values))


def svd(a: Value, full_matrices: bool = True, compute_uv: bool = True) -> Value:
    """The singular values, as the largest eigenvalues of a symmetric matrix that holds `a` beside its transpose."""
    if compute_uv:
        raise TypeError("np.linalg.svd can be differentiated only with compute_uv=False; see also np.linalg.eigh")
    *stack, rows, columns = a.shape
    lower = np.pad(a, [(0, 0)] * len(stack) + [(columns, 0), (0, rows)])
    return eigh(lower)[0][..., ::-1][..., : min(rows, columns)]


def matrix_power(a: Value, n: int) -> Value:
    if operator.index(n) <= 0:
        return matrix_power(np.linalg.inv(a), -n) if n else np.linalg.matrix_power(underlying(a), 0)
    if n == 1:
        return a
    squared = matrix_power(a @ a, n // 2)
    return squared @ a if n % 2 else squared


FUNCTIONS: dict[str, Function] = {
    "linalg.norm": norm,
    "linalg.solve": solve,
    "linalg.inv": primitive(on_blas(np.linalg.inv), "a", lambda g, out: -_t(out) @ g @ _t(out)),
    "linalg.det": primitive(on_blas(np.linalg.det), "a", lambda g, a, out: g[..., None, None] * _cofactors(a, out)),
    "linalg.slogdet": slogdet,
    "linalg.cholesky": lambda a, *, upper=False: _t(_cholesky(_t(a))) if upper else _cholesky(a),
    "linalg.eigh": eigh,
    "linalg.eigvalsh": lambda a, UPLO="L": eigh(a, UPLO)[0],
    "linalg.svd": svd,
    "linalg.matrix_power": matrix_power,
    "linalg.multi_dot": lambda arrays: functools.reduce(np.dot, arrays),
}
