"""Joins, splits, padding, and picking items by their place."""

import functools
import re

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.base.shapes import read_axis, require_rank
from mxops.ops.numpy_mode.entries import define, numbered
from mxops.ops.numpy_mode.sketches import C, Sketch, apply_for_all, where
from mxops.ops.shape.splitting import SplitV2Params

_axis = attributes.optional(attributes.integer)


class JoinParams(Params):
    num_args: int = attribute(attributes.at_least(1))
    dim: int | None = attribute(_axis, 0)


def _concatenate(params: JoinParams, *arrays: Sketch) -> Sketch:
    return C.Concat(*(map(Sketch.flattened, arrays) if params.dim is None else arrays), dim=params.dim or 0)


def _with_depth(data: Sketch) -> Sketch:
    return data if data.ndim > 2 else C.expand_dims(data.with_rank(2), axis=2)


def _as_columns(data: Sketch) -> Sketch:
    return data if data.ndim > 1 else C.expand_dims(data.with_rank(1), axis=1)


def _hsplit(params: SplitV2Params, data: Sketch) -> list[Sketch]:
    return apply_for_all("_split_v2", data, **vars(params) | {"axis": int(data.ndim > 1)})


for _name, _formula in {
    "concatenate": _concatenate,
    "vstack": lambda _, *arrays: C.Concat(*(each.with_rank(2) for each in arrays), dim=0),
    "hstack": lambda _, *arrays: C.Concat(*(each.with_rank(1) for each in arrays), dim=int(arrays[0].ndim > 1)),
    "dstack": lambda _, *arrays: C.Concat(*map(_with_depth, arrays), dim=2),
    "column_stack": lambda _, *arrays: C.Concat(*map(_as_columns, arrays), dim=1),
}.items():
    define(f"_npi_{_name}", _formula, params=JoinParams, inputs=numbered)
define("_npi_hsplit", _hsplit, params=SplitV2Params, outputs=lambda params: params.count)


def _widths(value: object) -> tuple[int, ...]:
    """Before and after each axis in turn, however they are nested."""
    text = re.sub(r"[][()]", " ", str(value))
    return attributes.tuple_of(attributes.count)([entry for entry in text.split(",") if entry.strip()])


class WidthParams(Params):
    pad_width: tuple[int, ...] = attribute(_widths)
    mode: str = attribute(attributes.choice("constant", "edge", "reflect"), "constant")
    constant_values: float = attribute(attributes.real, 0)
    reflect_type: str = attribute(attributes.choice("even"), "even")


class RepeatsParams(Params):
    repeats: tuple[int, ...] = attribute(attributes.tuple_of(attributes.count))
    axis: int | None = attribute(_axis, None)

    def check(self) -> None:
        if len(self.repeats) != 1:
            raise ValueError(f"repeats must be one count for all items, not {self.repeats}")


class RollParams(Params):
    shift: tuple[int, ...] = attribute(attributes.integers)
    axis: tuple[int, ...] | None = attribute(attributes.optional(attributes.integers), None)


class TriangleParams(Params):
    k: int = attribute(attributes.integer, 0)


class DiagonalParams(Params):
    offset: int = attribute(attributes.integer, 0)
    axis1: int = attribute(attributes.integer, 0)
    axis2: int = attribute(attributes.integer, 1)


def _pad(params: WidthParams, data: Sketch) -> Sketch:
    return C.Pad(data, mode=params.mode, pad_width=params.pad_width, constant_value=params.constant_values)


def _roll(params: RollParams, data: Sketch) -> Sketch:
    if params.axis is None:
        return C.reshape_like(_roll(RollParams((sum(params.shift),), (0,)), data.flattened()), data)
    if len(params.shift) not in (1, len(params.axis)):
        raise ValueError(f"shift {params.shift} must have one entry, or one for each of axis {params.axis}")
    for shift, axis in zip(params.shift * len(params.axis), params.axis, strict=False):
        sources = C._minus_scalar(data.positions(read_axis(axis, data.ndim)), scalar=shift)
        data = C.take(data, sources, axis=axis, mode="wrap")
    return data


def _triangle(keeps: str, params: TriangleParams, data: Sketch) -> Sketch:
    require_rank(data.shape, 1, "data")
    rows = C.expand_dims(data.positions(max(data.ndim - 2, 0)), axis=1)
    diagonals = C.broadcast_sub(data.positions(data.ndim - 1), rows)
    return where(getattr(C, keeps)(diagonals, scalar=params.k), data, data.constant(0))


def _diagonal(params: DiagonalParams, data: Sketch) -> Sketch:
    require_rank(data.shape, 2, "data")
    return C.diag(data, k=params.offset, axis1=params.axis1, axis2=params.axis2)


define("_npi_pad", _pad, params=WidthParams)
define("_npi_repeats", lambda p, data: C.repeat(data, repeats=p.repeats[0], axis=p.axis), params=RepeatsParams)
define("_npi_roll", _roll, params=RollParams)
define("_npi_tril", functools.partial(_triangle, "_lesser_equal_scalar"), params=TriangleParams)
define("_npi_triu", functools.partial(_triangle, "_greater_equal_scalar"), params=TriangleParams)
define("_npi_diagonal", _diagonal, params=DiagonalParams)
