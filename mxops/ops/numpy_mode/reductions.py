"""Reductions. Unlike the classic ones they can give a 0-d result, and an empty list of axes reduces none."""

import functools
from collections.abc import Callable

import numpy as np

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.base.shapes import read_axes
from mxops.base.types import DType
from mxops.ops.numpy_mode import promotion
from mxops.ops.numpy_mode.entries import define
from mxops.ops.numpy_mode.promotion import BOOL, FLOAT64, INT64, Typing, TypingRule, rounded_once
from mxops.ops.numpy_mode.sketches import C, Sketch

_dtype = attributes.optional(attributes.dtype)


class AxesParams(Params):
    axis: tuple[int, ...] | None = attribute(attributes.optional(attributes.integers), None)
    keepdims: bool = attribute(attributes.flag, False)

    def axes(self, data: Sketch) -> tuple[int, ...]:
        return tuple(range(data.ndim)) if self.axis is None else read_axes(self.axis, data.ndim)

    def folded(self, fold: str, data: Sketch) -> Sketch:
        """With every axis kept."""
        axes = self.axes(data)
        return getattr(C, fold)(data, axis=axes, keepdims=True) if axes else data

    def finished(self, result: Sketch) -> Sketch:
        return result if self.keepdims else result.without(self.axes(result))


class FoldParams(AxesParams):
    dtype: DType | None = attribute(_dtype, None)
    initial: float | None = attribute(attributes.optional(attributes.real), None)

    def check(self) -> None:
        if self.initial is not None:
            raise ValueError(f"initial must be None, as in MXNet, not {self.initial}")


class SpreadParams(AxesParams):
    dtype: DType | None = attribute(_dtype, None)
    ddof: int = attribute(attributes.integer, 0)


class NormParams(AxesParams):
    ord: float = attribute(attributes.real, 2)
    # How MXNet's Python side read the order. -2 and 1 mean the norm of Frobenius.
    flag: int = attribute(attributes.integer, -2)


class AverageParams(AxesParams):
    returned: bool = attribute(attributes.flag, False)
    weighted: bool = attribute(attributes.flag, False)

    def check(self) -> None:
        if self.returned or self.weighted:
            raise ValueError("weighted and returned must be False")


class CumsumParams(Params):
    axis: int | None = attribute(attributes.optional(attributes.integer), None)
    dtype: DType | None = attribute(_dtype, None)


class PositionParams(Params):
    axis: int | None = attribute(attributes.optional(attributes.integer), None)
    keepdims: bool = attribute(attributes.flag, False)


def _summed(params: FoldParams | CumsumParams, dtype: DType) -> Typing:
    """Narrow integers wrap to the same result afterwards, and few other runtimes can sum them."""
    result = params.dtype or (INT64 if dtype == BOOL else dtype)
    return Typing(result if result.kind == "f" or result == np.int32 else INT64, result)


def _averaged(params: FoldParams | SpreadParams, dtype: DType) -> Typing:
    result = params.dtype or promotion.real(params, dtype).result
    return Typing(promotion.common(dtype, result) if dtype.kind == "f" else FLOAT64, result)


def _fold(fold: str, params: AxesParams, data: Sketch) -> Sketch:
    return params.finished(params.folded(fold, data))


def _count(params: AxesParams, truths: Sketch) -> Sketch:
    return _fold("sum", params, truths.astype(INT64))


def _variance(params: SpreadParams, data: Sketch) -> Sketch:
    variance = _fold("mean", params, C.square(C.broadcast_sub(data, params.folded("mean", data))))
    if not params.ddof:
        return variance
    count = _fold("sum", params, C.ones_like(data))
    freedom = C.relu(C._minus_scalar(count, scalar=params.ddof))
    return C.elemwise_mul(variance, C.elemwise_div(count, freedom))


def _norm(params: NormParams, data: Sketch) -> Sketch:
    axes = params.axes(data)
    if len(axes) > 1 and not (params.ord == 2 and params.flag in (-2, 1)):
        raise ValueError(f"the only norm over several axes is Frobenius's, not that of ord {params.ord}")
    if params.ord in (1, 2) and axes:
        return params.finished(C.norm(data, ord=int(params.ord), axis=axes, keepdims=True))
    if params.ord == 0:
        return _fold("sum", params, C._not_equal_scalar(data, scalar=0))
    total = _fold("sum", params, C._power_scalar(C.abs(data), scalar=params.ord))
    return C._power_scalar(total, scalar=1 / params.ord)


def _position(is_least: bool, params: PositionParams, data: Sketch) -> Sketch:
    """The classic `argmax` gives the data's dtype, so the data must hold every position."""
    find = C.argmin if is_least else C.argmax
    if params.axis is None:
        found = find(data.flattened(), axis=0, keepdims=True).without([0])
        return found.with_rank(data.ndim) if params.keepdims else found
    found = find(data, axis=params.axis, keepdims=True)
    return found if params.keepdims else found.without([params.axis])


def _positions(_params: Params, dtype: DType) -> Typing:
    return Typing(FLOAT64 if dtype.kind == "f" else INT64, INT64)


_FOLDS: dict[str, TypingRule] = {
    "sum": _summed,
    "prod": _summed,
    "mean": _averaged,
    "max": promotion.arithmetic,
    "min": promotion.arithmetic,
}
for _name, _typing in _FOLDS.items():
    define(f"_npi_{_name}", functools.partial(_fold, _name), _typing, FoldParams)

_TRUTHS: dict[str, Callable[[AxesParams, Sketch], Sketch]] = {
    "any": lambda params, data: _count(params, C._not_equal_scalar(data, scalar=0)),
    "all": lambda params, data: C.logical_not(_count(params, C.logical_not(data))),
}
for _name, _formula in _TRUTHS.items():
    define(f"_npi_{_name}", _formula, promotion.predicate, AxesParams, is_flat=True)

define("_npi_average", functools.partial(_fold, "mean"), promotion.real, AverageParams)
define("_npi_var", _variance, rounded_once(_averaged), SpreadParams)
define("_npi_std", lambda params, data: C.sqrt(_variance(params, data)), rounded_once(_averaged), SpreadParams)
define("_npi_norm", _norm, rounded_once(promotion.real), NormParams)
define("_npi_cumsum", lambda params, data: C.cumsum(data, axis=params.axis), _summed, CumsumParams)
define("_npi_argmax", functools.partial(_position, False), _positions, PositionParams, is_flat=True)
define("_npi_argmin", functools.partial(_position, True), _positions, PositionParams, is_flat=True)
