"""Functions that work item by item."""

import math
import operator

import numpy as np

from mxops.autodiff.arrays import cosine, is_large, logistic, minus, only_where, over, plus, sine, summed_to, times
from mxops.autodiff.primitives import array_operand, operand, primitive
from mxops.autodiff.tape import Function, Value, underlying
from mxops.base.types import DType, Shape
from mxops.core.call.execution import execute
from mxops.core.gradients.entries import backward_of
from mxops.core.table import get_op
from mxops.ops.math import arithmetic, binary, rounding, unary

_LOG_2, _LOG_10, _DEGREE = math.log(2), math.log(10), math.pi / 180


def nonzero(x: Value, where: Value = None) -> Value:
    """Ones in the place of zeros, to divide by where the quotient will not be used or its dividend is zero."""
    zeros = x == 0 if where is None else where
    return np.where(zeros, np.result_type(x).type(1), x) if np.any(zeros) else x


def _by_divisor(g: Value, y: Value, out: Value, shape: Shape) -> Value:
    return -summed_to(times(over(g, y), out), shape)


def _by_tanh(g: Value, out: Value) -> Value:
    if type(g) is type(out) is np.ndarray and is_large(out, g):
        return execute(backward_of(get_op("tanh")), (), [g, out])[0]
    return g * (1 - out * out)


def _by_base(g: Value, x: Value, y: Value) -> Value:
    if isinstance(y, int | float):
        if y == 0:
            return np.zeros(g.shape, g.dtype)
        return times(times(g, y), x if y == 2 else x ** (y - 1))
    y = y.astype(g.dtype, copy=False)
    return g * y * nonzero(x, (x == 0) & (y == 0)) ** (y - (1 if g.dtype.kind == "f" else y != 0))


def _by_exponent(g: Value, x: Value, out: Value) -> Value:
    return g * out * np.log(nonzero(array_operand(x).astype(out.dtype, copy=False)))


def _choice(function: Function, beats: Function, nan_wins: bool) -> Function:
    """A tie goes to the first operand, unless that is a plain number."""

    def first_wins(x: Value, y: Value) -> Value:
        x, y = underlying(x), underlying(y)
        wins = ~beats(np.asarray(y), x) if type(x) not in (int, float) else beats(np.asarray(x), y)
        lost_to_nan = np.isnan(y if nan_wins else x)
        return wins & ~lost_to_nan if lost_to_nan.any() else wins

    return primitive(
        function,
        "x y",
        lambda g, x, y: only_where(first_wins(x, y), g),
        lambda g, x, y: only_where(~first_wins(x, y), g),
    )


def _share_of_first(x: Value, y: Value, rate: float) -> Value:
    """`x`'s share of `exp(rate * x) + exp(rate * y)`. Equal operands share equally, infinite ones too."""
    lead = minus(x, y)
    share = logistic(lead if rate == 1 else rate * lead)
    return np.where(x == y, share.dtype.type(0.5), share) if np.isnan(share).any() else share


_share: Function = primitive(
    _share_of_first,
    "x y rate",
    lambda g, x, y, rate, out: g * rate * out * _share(y, x, rate),
    lambda g, x, y, rate, out: g * -rate * out * _share(y, x, rate),
)


def _log_of_sum(function: Function, rate: float) -> Function:
    return primitive(
        function, "x y", lambda g, x, y: times(g, _share(x, y, rate)), lambda g, x, y: times(g, _share(y, x, rate))
    )


def _over_squares(top: Value, x: Value, y: Value) -> Value:
    length = nonzero(np.hypot(x, y))
    return top / length / length


def _sinc_slope(x: Value, out: Value) -> Value:
    """Near zero the closed form cancels, so a series serves."""
    is_small = np.abs(underlying(x)) < 0.05
    angle = math.pi * np.where(is_small, x, 0)
    series = sum((-1) ** k * 2 * k / math.factorial(2 * k + 1) * angle ** (2 * k - 1) for k in range(1, 7))
    return np.where(is_small, math.pi * series, (np.cos(math.pi * x) - out) / nonzero(x, is_small))


_SLOPES: dict[str, Function] = {
    "positive": lambda g: g,
    "fabs": lambda g, x: g * np.sign(x),
    "square": lambda g, x: times(times(g, 2), x),
    "sqrt": lambda g, out: over(times(g, 0.5), out),
    "cbrt": lambda g, out: g / (3 * out * out),
    "reciprocal": lambda g, out: -g * out * out,
    "exp": lambda g, out: times(g, out),
    "exp2": lambda g, out: g * out * _LOG_2,
    "expm1": lambda g, x: g * np.exp(x),
    "log": lambda g, x: over(g, x),
    "log2": lambda g, x: g / x / _LOG_2,
    "log10": lambda g, x: g / x / _LOG_10,
    "log1p": lambda g, x: over(g, plus(x, 1)),
    "sin": lambda g, x: times(g, cosine(x)),
    "cos": lambda g, x: times(times(g, sine(x)), -1),
    "tan": lambda g, out: g * (1 + out * out),
    "arcsin": lambda g, x: g / np.sqrt((1 - x) * (1 + x)),
    "arccos": lambda g, x: -g / np.sqrt((1 - x) * (1 + x)),
    "arctan": lambda g, x: g / (1 + x * x),
    "sinh": lambda g, x: g * np.cosh(x),
    "cosh": lambda g, x: g * np.sinh(x),
    "tanh": _by_tanh,
    "arcsinh": lambda g, x: g / np.hypot(x, 1),
    "arccosh": lambda g, x: g / np.sqrt(x - 1) / np.sqrt(x + 1),
    "arctanh": lambda g, x: g / ((1 - x) * (1 + x)),
    **dict.fromkeys(["deg2rad", "radians"], lambda g: g * _DEGREE),
    **dict.fromkeys(["rad2deg", "degrees"], lambda g: g / _DEGREE),
    "sinc": lambda g, x, out: g * _sinc_slope(x, out),
}

add = primitive(plus, "x y", lambda g: g, lambda g: g, on_sparse=arithmetic.add)
subtract = primitive(minus, "x y", lambda g: g, lambda g, shape: -summed_to(g, shape), on_sparse=arithmetic.subtract)
multiply = primitive(times, "x y", lambda g, y: times(g, y), lambda g, x: times(g, x), on_sparse=arithmetic.multiply)
divide = primitive(over, "x y", lambda g, y: over(g, y), _by_divisor, on_sparse=arithmetic.divide)
# NumPy's ** has shortcuts that np.power lacks.
power = primitive(operator.pow, "x y", _by_base, _by_exponent, on_sparse=binary.power)
remainder = primitive(
    np.remainder, "x y", lambda g: g, lambda g, x, y: -g * np.floor_divide(x, y), on_sparse=rounding.mod
)
negative = primitive(np.negative, "x", lambda g: -g, on_sparse=unary.negative)
absolute = primitive(np.absolute, "x", _SLOPES["fabs"], on_sparse=unary.abs)


def _cast(x: Value, dtype: DType) -> Value:
    return x.astype(dtype)


def _choose(x: Value, y: Value, mask: Value) -> Value:
    return np.where(mask, x, y)


def _is_inside(x: Value, low: Value, high: Value) -> Value:
    return ~(np.less(x, low) | np.greater(x, high))


_astype = primitive(_cast, "x dtype", lambda g: g)
_where = primitive(_choose, "x y mask", lambda g, mask: only_where(mask, g), lambda g, mask: only_where(~mask, g))
_ldexp = primitive(np.ldexp, "x exponent", lambda g, exponent: np.ldexp(g, exponent))
_copysign = primitive(np.copysign, "x sign", lambda g, x, out: g * (np.sign(x) * np.sign(out)))
_clip = primitive(
    np.clip,
    "x low high",
    lambda g, x, low, high: only_where(_is_inside(x, low, high), g),
    lambda g, x, low, high: only_where(np.less(x, low) & np.less_equal(low, high), g),
    lambda g, x, low, high: only_where(np.greater(x, high) | np.greater(low, high), g),
)


def astype(x: Value, dtype: DType, *, copy: bool = True) -> Value:
    """Floats that become integers or bools are constants, as after rounding."""
    if not copy and x.dtype == dtype:
        return x
    if np.dtype(dtype).kind in ("biu" if x.dtype.kind == "f" else "b"):
        return underlying(x).astype(dtype)
    return _astype(x, dtype)


def where(condition: Value, *choices: Value) -> Value:
    mask = np.asarray(underlying(operand(condition)), bool)
    if len(choices) != 2:
        return np.where(mask, *map(underlying, choices))
    return _where(operand(choices[0]), operand(choices[1]), mask)


def clip(a: Value, a_min: Value = None, a_max: Value = None, *, min: Value = None, max: Value = None) -> Value:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    if low is None or high is None:
        return np.maximum(a, low) if low is not None else np.minimum(a, high) if high is not None else +a
    return _clip(a, low, high)


def nan_to_num(x: Value, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Value:
    return np.where(np.isfinite(x), x, np.nan_to_num(underlying(x), nan=nan, posinf=posinf, neginf=neginf))


def _heaviside(x: Value, at_zero: Value) -> Value:
    steps = np.heaviside(underlying(x), underlying(at_zero))
    return np.where(np.equal(x, 0), at_zero, steps) if at_zero is not underlying(at_zero) else steps


FUNCTIONS: dict[str, Function] = {
    **{name: primitive(getattr(np, name), "x", slope) for name, slope in _SLOPES.items()},
    "add": add,
    "subtract": subtract,
    "multiply": multiply,
    "divide": divide,
    "remainder": remainder,
    "negative": negative,
    "absolute": absolute,
    "conjugate": np.positive,
    "real": lambda val: val,
    "power": primitive(np.power, "x y", _by_base, _by_exponent),
    "float_power": primitive(np.float_power, "x y", _by_base, _by_exponent),
    "fmod": primitive(np.fmod, "x y", lambda g: g, lambda g, x, y, out: -g * np.rint((x - out) / y)),
    "divmod": lambda x, y: (np.floor_divide(x, y), remainder(x, y)),
    "modf": lambda x: (np.copysign(np.fmod(x, 1), underlying(x)), np.trunc(x)),
    "ldexp": lambda x, exponent: _ldexp(x, underlying(exponent)),
    "copysign": lambda x, sign: _copysign(x, underlying(sign)),
    "heaviside": _heaviside,
    "maximum": _choice(np.maximum, np.greater, nan_wins=True),
    "minimum": _choice(np.minimum, np.less, nan_wins=True),
    "fmax": _choice(np.fmax, np.greater, nan_wins=False),
    "fmin": _choice(np.fmin, np.less, nan_wins=False),
    "hypot": primitive(
        np.hypot, "x y", lambda g, x, out: g * (x / nonzero(out)), lambda g, y, out: g * (y / nonzero(out))
    ),
    "arctan2": primitive(
        np.arctan2, "y x", lambda g, y, x: g * _over_squares(x, x, y), lambda g, y, x: -g * _over_squares(y, x, y)
    ),
    "logaddexp": _log_of_sum(np.logaddexp, 1),
    "logaddexp2": _log_of_sum(np.logaddexp2, _LOG_2),
    "astype": astype,
    "where": where,
    "clip": clip,
    "nan_to_num": nan_to_num,
}
