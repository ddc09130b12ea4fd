"""Functions of one array, item by item, and choices between items."""

import math

import numpy as np

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.base.shapes import same_shape
from mxops.base.types import DType
from mxops.ops.numpy_mode import promotion
from mxops.ops.numpy_mode.entries import define
from mxops.ops.numpy_mode.promotion import FLOAT32, FLOAT64, Typing, TypingRule
from mxops.ops.numpy_mode.sketches import C, Sketch, where


def _like_classic(name: str, typing: TypingRule, classic: str | None = None) -> None:
    define(f"_npi_{name}", lambda _, data: getattr(C, classic or name)(data), typing, shapes=same_shape)


_REAL_FUNCTIONS = """exp expm1 log log2 log10 log1p sqrt cbrt degrees radians
    sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh"""
for _name in _REAL_FUNCTIONS.split():
    _like_classic(_name, promotion.function)
for _name in ("negative", "square", "sign", "floor", "ceil", "trunc", "fix"):
    _like_classic(_name, promotion.arithmetic)
_like_classic("absolute _npi_abs", promotion.arithmetic, "abs")
define("_npi_reciprocal", lambda _, data: C._rdiv_scalar(data, scalar=1), promotion.arithmetic)


class AroundParams(Params):
    # Files have this name for `decimals`.
    decimal: int = attribute(attributes.integer, 0)

    def check(self) -> None:
        if abs(self.decimal) > 300:
            raise ValueError(f"decimal must be from -300 to 300, not {self.decimal}")


def _rint(data: Sketch) -> Sketch:
    """Halves go to the even neighbour."""
    nearest = C.round(data)
    is_half = C._equal_scalar(C.abs(C.elemwise_sub(nearest, data)), scalar=0.5)
    return C.where(is_half, C._mul_scalar(C.round(C._mul_scalar(data, scalar=0.5)), scalar=2), nearest)


def _around(params: AroundParams, data: Sketch) -> Sketch:
    if data.dtype.kind != "f":
        return data if params.decimal >= 0 else _around(params, data.astype(FLOAT64))
    there, back = (C._mul_scalar, C._div_scalar) if params.decimal >= 0 else (C._div_scalar, C._mul_scalar)
    scale = 10.0 ** abs(params.decimal)
    return back(_rint(there(data, scalar=scale)), scalar=scale) if params.decimal else _rint(data)


define("_npi_rint", lambda _, data: _around(AroundParams(), data), promotion.arithmetic, is_flat=True)
define("_npi_around", _around, promotion.rounded_once(promotion.arithmetic), AroundParams, is_flat=True)

for _name, _formula in {
    "isnan": lambda _, data: C._not_equal(data, data),
    "isinf": lambda _, data: C._equal_scalar(C.abs(data), scalar=math.inf),
    "isfinite": lambda _, data: C._lesser_scalar(C.abs(data), scalar=math.inf),
}.items():
    define(
        f"_npi_{_name}", _formula, lambda *both: Typing(promotion.real(*both).operands, promotion.BOOL), is_flat=True
    )


class NanToNumParams(Params):
    copy: bool = attribute(attributes.flag, True)
    nan: float = attribute(attributes.real, 0)
    posinf: float | None = attribute(attributes.optional(attributes.real), None)
    neginf: float | None = attribute(attributes.optional(attributes.real), None)


def _nan_to_num(params: NanToNumParams, data: Sketch) -> Sketch:
    if data.dtype.kind != "f":
        return data
    result = where(C._not_equal(data, data), data.constant(params.nan), data)
    for sign, given in (1, params.posinf), (-1, params.neginf):
        value = sign * float(np.finfo(data.dtype).max) if given is None else given
        result = where(C._equal_scalar(data, scalar=sign * math.inf), data.constant(value), result)
    return result


define("_npi_nan_to_num", _nan_to_num, params=NanToNumParams)


class OtherwiseParams(Params):
    scalar: float = attribute(attributes.real, 0)


class TwoNumbersParams(Params):
    x: float = attribute(attributes.real, 0)
    y: float = attribute(attributes.real, 0)


class FullLikeParams(Params):
    fill_value: float = attribute(attributes.real)
    ctx: str = attribute(attributes.text, "")
    dtype: DType | None = attribute(attributes.optional(attributes.dtype), None)


def _two_numbers(params: TwoNumbersParams, condition: Sketch) -> Sketch:
    return where(condition, *(C._full(shape=(), value=value) for value in (params.x, params.y)))


def _full_like(params: FullLikeParams, data: Sketch) -> Sketch:
    value = C._full(shape=(), value=params.fill_value, dtype=params.dtype or data.dtype)
    return C.broadcast_like(value.with_rank(data.ndim), data)


define("_npi_where", lambda _, *arrays: where(*arrays), promotion.arithmetic, inputs=("condition", "x", "y"), index=0)
for _name, _choice in {
    "lscalar": lambda params, condition, data: where(condition, data.constant(params.scalar), data),
    "rscalar": lambda params, condition, data: where(condition, data, data.constant(params.scalar)),
}.items():
    define(f"_npi_where_{_name}", _choice, promotion.arithmetic, OtherwiseParams, inputs=("condition", "x"), index=0)
define("_npi_where_scalar2", _two_numbers, lambda _, dtype: Typing(dtype, FLOAT32), TwoNumbersParams, is_flat=True)
define("_npi_full_like", _full_like, lambda p, dtype: Typing(dtype, p.dtype or dtype), FullLikeParams, is_flat=True)
