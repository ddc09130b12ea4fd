"""Each weight with its gradient. All are checked here, so that a refusal comes before the first write."""

import dataclasses
from collections.abc import Hashable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from mxops.autodiff.trees import Tree, map_leaves, paired_leaves
from mxops.base.arrays import require_writable
from mxops.base.dtypes import FLOATS, merge_dtypes
from mxops.base.errors import brief
from mxops.base.shapes import merge
from mxops.base.types import Array
from mxops.core.call.operands import read_operand, sharing_pair
from mxops.core.call.sparse_inputs import to_dense
from mxops.kernels.blocks.spans import meeting_pairs
from mxops.kernels.copy.packing import packed, packed_copy
from mxops.sparse.row_sparse import RowSparse
from mxops.sparse.storage import Stored

# The keys, positions and field names that lead to a leaf. It does not depend on the order of a dict.
Path: TypeAlias = tuple[Hashable, ...]

_LEAF = object()


class Pair(NamedTuple):
    path: Path
    weight: Array
    gradient: Array  # packed, and out of reach of every write
    rows: Array | None  # of the weight, if the gradient has only these


def spelled(path: Path) -> str:
    return "".join(f"[{brief(key)}]" for key in path)


def _marked_paths(tree: Tree, path: Path) -> Iterator[Path]:
    if tree is _LEAF:
        yield path
    elif isinstance(tree, dict | list | tuple):
        for key, branch in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _marked_paths(branch, (*path, key))
    elif dataclasses.is_dataclass(tree):
        for field in dataclasses.fields(tree):
            yield from _marked_paths(getattr(tree, field.name, None), (*path, field.name))


def leaf_paths(tree: Tree) -> list[Path]:
    return list(_marked_paths(map_leaves(lambda _leaf: _LEAF, tree), ()))


def _is_plain(weight: object, gradient: object) -> bool:
    """The usual case, which passes every check and so needs no names for errors."""
    if type(weight) is not np.ndarray or not (type(gradient) is np.ndarray or type(gradient) is RowSparse):
        return False
    are_alike = weight.shape == gradient.shape and weight.dtype == gradient.dtype
    return are_alike and weight.flags.carray and weight.dtype in FLOATS.members


def _checked_gradient(path: Path, weight: Array, given: object) -> Array | RowSparse:
    weight_name, name = f"params{spelled(path)}", f"grads{spelled(path)}"
    require_writable(weight, weight_name)
    dtype = np.dtype(weight.dtype.type)
    FLOATS.require(dtype, weight_name)
    gradient = read_operand(given, name, dtype)
    merge(gradient.shape, weight.shape, name)
    merge_dtypes(np.dtype(gradient.dtype.type), dtype, name)
    return gradient if isinstance(gradient, RowSparse) else to_dense(gradient, name)


def _read_pair(path: Path, weight: Array, given: Stored) -> Pair:
    gradient = given if _is_plain(weight, given) else _checked_gradient(path, weight, given)
    if isinstance(gradient, RowSparse):
        gradient = gradient._checked("a row-sparse gradient")
        return Pair(path, np.asarray(weight), packed(gradient.data), gradient.indices)
    return Pair(path, np.asarray(weight), packed(gradient), None)


def read_pairs(params: Tree, grads: Tree, paths: list[Path]) -> list[Pair]:
    """`paths` are those of `params`. A weight whose gradient is None is left out."""
    leaves = zip(paths, paired_leaves(params, grads, "grads"), strict=True)
    pairs = [_read_pair(path, weight, gradient) for path, (weight, gradient) in leaves if gradient is not None]
    weights = [pair.weight for pair in pairs]
    meeting = meeting_pairs(weights, [pair.gradient for pair in pairs])
    if meeting and (shared := sharing_pair(weights)):
        first, second = (spelled(pairs[position].path) for position in shared)
        raise ValueError(f"params{first} and params{second} share memory; list a tied weight once")
    for position in {other - len(pairs) for _, other in meeting if other >= len(pairs)}:
        pairs[position] = pairs[position]._replace(gradient=packed_copy(pairs[position].gradient))
    return pairs
