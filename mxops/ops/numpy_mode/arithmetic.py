"""Arithmetic, comparisons and logic on two arrays, or on an array and a number."""

import numpy as np

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.base.shapes import same_shape
from mxops.base.types import DType
from mxops.ops.numpy_mode import promotion
from mxops.ops.numpy_mode.entries import PAIR, define
from mxops.ops.numpy_mode.promotion import BOOL, FLOAT64, INT64, UINT8, Typing, TypingRule, rounded_once
from mxops.ops.numpy_mode.sketches import C, Sketch


class NumberParams(Params):
    scalar: float = attribute(attributes.real, 1)
    is_int: bool = attribute(attributes.flag, True)


def _promoted(params: NumberParams, dtype: DType) -> Typing:
    """A number widens only an array of a lower kind."""
    if dtype.kind != "f" and not params.is_int:
        return promotion.computed_as(FLOAT64)
    return promotion.computed_as(INT64 if dtype == BOOL else dtype)


def _compared(params: NumberParams, dtype: DType) -> Typing:
    """Integers can be compared with a number that they cannot hold."""
    dtype, number = promotion.computable(dtype), params.scalar
    fits = dtype.kind == "f" or (number % 1 == 0 and np.iinfo(dtype).min <= number <= np.iinfo(dtype).max)
    return Typing(dtype if fits else FLOAT64, BOOL)


def _truths(_params: Params, *dtypes: DType) -> Typing:
    if others := [dtype for dtype in dtypes if dtype != BOOL]:
        raise TypeError(f"an operand has dtype {others[0]}, but only the bits of bools can be combined")
    return Typing(UINT8, BOOL)


def _on_arrays(name: str, classic: str, typing: TypingRule, is_flat: bool = False) -> None:
    define(f"_npi_{name}", lambda _, *pair: getattr(C, classic)(*pair), typing, inputs=PAIR, is_flat=is_flat)


def _with_number(name: str, classic: str, typing: TypingRule, is_flat: bool = False, prefix: str = "_npi") -> None:
    def formula(params: NumberParams, data: Sketch) -> Sketch:
        return getattr(C, f"_{classic}_scalar")(data, scalar=params.scalar)  # type: ignore[no-any-return]

    define(f"{prefix}_{name}_scalar", formula, typing, NumberParams, shapes=same_shape, is_flat=is_flat)


_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "mod": "mod", "power": "power"}
_WITH_NUMBER = {"add": "plus", "subtract": "minus", "rsubtract": "rminus", "multiply": "mul"}
_PREDICATES = {"less": "lesser", "less_equal": "lesser_equal"} | {
    name: name
    for name in ("equal", "not_equal", "greater", "greater_equal", "logical_and", "logical_or", "logical_xor")
}

for _name, _classic in _ARITHMETIC.items():
    _on_arrays(_name, f"broadcast_{_classic}", promotion.arithmetic)
for _name in (*_WITH_NUMBER, "mod", "rmod", "power", "rpower"):
    _with_number(_name, _WITH_NUMBER.get(_name, _name), _promoted)
for _name in ("maximum", "minimum"):  # their `_npi_` names belong to the classic entries, which never promote
    _with_number(_name, _name, _promoted, prefix="_np")
for _name, _classic in _PREDICATES.items():
    _on_arrays(_name, f"broadcast_{_classic}", promotion.predicate, is_flat=True)
    _with_number(_name, _classic, _compared, is_flat=True)
for _name in ("and", "or", "xor"):
    _on_arrays(f"bitwise_{_name}", f"broadcast_logical_{_name}", _truths, is_flat=True)
_on_arrays("hypot", "broadcast_hypot", promotion.real)
_on_arrays("true_divide", "broadcast_div", promotion.real)
_with_number("true_divide", "div", promotion.real)
_with_number("rtrue_divide", "rdiv", promotion.real)
define("_npi_bitwise_not", lambda _, data: C.logical_not(data), _truths, is_flat=True)
define("_npi_logical_not", lambda _, data: C.logical_not(data), promotion.predicate, is_flat=True)


def _floor_quotient(lhs: Sketch, rhs: Sketch) -> Sketch:
    """The floor of a rounded quotient can be one too large, so the remainder is taken off first."""
    remainder = C.broadcast_mod(lhs, rhs)
    if lhs.dtype.kind == "f":
        return C.round(C.broadcast_div(C.broadcast_sub(lhs, remainder), rhs))
    # Here that could overflow. The quotient is cut towards zero, which is upwards if the signs differ.
    signs_differ = C.broadcast_logical_xor(C._lesser_scalar(lhs, scalar=0), C._lesser_scalar(rhs, scalar=0))
    return C.broadcast_sub(C.broadcast_div(lhs, rhs), C.broadcast_logical_and(remainder, signs_differ))


for _name, _formula in {
    "floor_divide": lambda params, data: _floor_quotient(data, data.constant(params.scalar)),
    "rfloor_divide": lambda params, data: _floor_quotient(data.constant(params.scalar), data),
}.items():
    define(f"_npi_{_name}_scalar", _formula, rounded_once(_promoted), NumberParams, is_flat=True)
define(
    "_npi_floor_divide",
    lambda _, lhs, rhs: _floor_quotient(lhs, rhs),
    rounded_once(promotion.arithmetic),
    inputs=PAIR,
    is_flat=True,
)
