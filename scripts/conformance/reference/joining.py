"""Operators that join several arrays, or split one."""

from collections.abc import Sequence

import numpy as np

from .attributes import Attrs
from .checks import Array, checked_axis, require
from .table import rule


def _check_count(attrs: Attrs, pieces: Sequence[Array]) -> None:
    require(attrs.integer("num_args", len(pieces)) == len(pieces) > 0, "num_args is not the number of inputs")


@rule("Concat", "concat _sparse_concat", "num_args dim")
def concat(attrs: Attrs, *pieces: Array) -> Array:
    _check_count(attrs, pieces)
    axis = checked_axis(attrs.integer("dim", 1), pieces[0].ndim)
    others = {(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in pieces}
    require(len(others) == 1, "shapes differ off the joined axis")
    return np.concatenate(pieces, axis)


@rule("stack", parameters="axis num_args")
def stack(attrs: Attrs, *pieces: Array) -> Array:
    _check_count(attrs, pieces)
    require(len({x.shape for x in pieces}) == 1, "shapes differ")
    return np.stack(pieces, checked_axis(attrs.integer("axis", 0), pieces[0].ndim + 1))


@rule("SliceChannel", "split", "num_outputs axis squeeze_axis")
def split(attrs: Attrs, x: Array) -> list[Array]:
    count, axis = attrs.integer("num_outputs"), checked_axis(attrs.integer("axis", 1), x.ndim)
    require(count > 0 and x.shape[axis] % count == 0, "num_outputs does not divide the extent")
    pieces = np.split(x, count, axis)
    if not attrs.flag("squeeze_axis"):
        return pieces
    require(x.shape[axis] == count, "squeeze_axis needs pieces of extent 1")
    return [piece.squeeze(axis) for piece in pieces]
