"""Functions of one or two operands, item by item."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from mxops.base.constants import as_operand
from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import filled, reshape, stored, vector
from mxops.formats.onnx.table import translate, translates
from mxops.formats.onnx.values import Extent, Value, cast, constant, op, require


def is_true(x: Value) -> Value:
    return cast(x, bool)


def _rounding(rounded: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda x: rounded(x) if x.dtype.kind == "f" else x


def _trunc(x: Value) -> Value:
    return op("Where", x < 0, op("Ceil", x), op("Floor", x))


def _nearest(x: Value, at_tie: Value) -> Value:
    return op("Where", op("Equal", x - op("Floor", x), 0.5), at_tie, op("Round", x))


def _cbrt(x: Value) -> Value:
    root = op("Pow", op("Abs", x), constant(1 / 3, x.dtype))
    return op("Where", x < 0, -root, root)


def _log1p(x: Value) -> Value:
    """The quotient makes up for what the sum lost."""
    total = x + 1
    return op("Where", op("Equal", total, 1), x, op("Log", total) * op("Where", x < 1, x / (total - 1), 1))


def _relu(x: Value) -> Value:
    return op("Relu", x) if x.dtype.kind == "f" else op("Max", x, 0)


_PLAIN = {
    **{name: name.title() for name in ("abs", "cos", "cosh", "erf", "exp", "log", "reciprocal", "sigmoid")},
    **{name: name.title() for name in ("sin", "sinh", "softsign", "sqrt", "tan", "tanh")},
    **{f"arc{name}": f"A{name}" for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh")},
    "negative": "Neg",
}
UNARY: dict[str, Callable[[Value], Value]] = {
    **{name: functools.partial(op, kind) for name, kind in _PLAIN.items()},
    "relu": _relu,
    "sign": lambda x: cast(x > 0, x.dtype) - cast(x < 0, x.dtype),
    "square": lambda x: x * x,
    "rsqrt": lambda x: op("Reciprocal", op("Sqrt", x)),
    "cbrt": _cbrt,
    "rcbrt": lambda x: op("Reciprocal", _cbrt(x)),
    "log2": lambda x: op("Log", x) / math.log(2),
    "log10": lambda x: op("Log", x) / math.log(10),
    "log1p": _log1p,
    "expm1": lambda x: op("Tanh", x * 0.5) * (op("Exp", x) + 1),
    "degrees": lambda x: x * math.degrees(1),
    "radians": lambda x: x * math.radians(1),
    "floor": _rounding(lambda x: op("Floor", x)),
    "ceil": _rounding(lambda x: op("Ceil", x)),
    "trunc": _rounding(_trunc),
    "fix": _rounding(_trunc),
    "round": _rounding(lambda x: _nearest(x, x + op("Sign", x) * 0.5)),
    "rint": _rounding(lambda x: _nearest(x, op("Floor", x))),
    "logical_not": lambda x: ~is_true(x),
}


def _mod(a: Value, b: Value) -> Value:
    """With the sign of the divisor, and 0 where that is 0."""
    if a.dtype.kind != "f":
        return a % (b + cast(op("Equal", b, 0), b.dtype))
    rest = op("Mod", a, b, fmod=1)
    return op("Where", is_true(b), op("Where", op("Sign", rest) * b < 0, rest + b, rest), 0)


def _hypot(a: Value, b: Value) -> Value:
    """Scaled by the longer leg, whose square may overflow."""
    legs = op("Abs", a), op("Abs", b)
    longer, shorter = op("Max", *legs), op("Min", *legs)
    ratio = op("Where", op("Equal", longer, shorter), 1, shorter / longer)
    return longer * op("Sqrt", ratio * ratio + 1)


def _power(a: Value, b: Value) -> Value:
    require(a.dtype.kind == "f", f"on {a.dtype}")  # runtimes compute it in floats
    return op("Pow", a, b)


def _logical(kind: str) -> Callable[[Value, Value], Value]:
    return lambda a, b: op(kind, is_true(a), is_true(b))


BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "add": Value.__add__,
    "sub": Value.__sub__,
    "mul": Value.__mul__,
    "div": Value.__truediv__,
    "mod": _mod,
    "power": _power,
    "hypot": _hypot,
    "maximum": functools.partial(op, "Max"),
    "minimum": functools.partial(op, "Min"),
    "equal": functools.partial(op, "Equal"),
    "not_equal": lambda a, b: ~op("Equal", a, b),
    "greater": Value.__gt__,
    "greater_equal": functools.partial(op, "GreaterOrEqual"),
    "lesser": Value.__lt__,
    "lesser_equal": functools.partial(op, "LessOrEqual"),
    **{f"logical_{name}": _logical(name.title()) for name in ("and", "or", "xor")},
}


def _translate_unary(name: str, function: Callable[[Value], Value]) -> None:
    translates(name)(lambda _, x: function(x))


def _translate_binary(name: str, function: Callable[[Value, Value], Value]) -> None:
    same_shape = f"elemwise_{name}" if name in ("add", "sub", "mul", "div") else f"_{name}"
    stem = {"add": "plus", "sub": "minus"}.get(name, name)
    translates(same_shape, f"broadcast_{name}")(lambda _, a, b: function(a, b))
    translates(f"_{stem}_scalar")(lambda p, x: function(x, constant(as_operand(p.scalar, x.dtype, "scalar"))))
    if name in ("sub", "div", "mod", "power"):
        translates(f"_r{stem}_scalar")(lambda p, x: function(constant(as_operand(p.scalar, x.dtype, "scalar")), x))


for _name, _unary in UNARY.items():
    _translate_unary(_name, _unary)
for _name, _binary in BINARY.items():
    _translate_binary(_name, _binary)


@translates("clip")
def _clip(p: OwnParams, x: Value) -> Value:
    def bound(number: float | None) -> Value | None:
        if number is None or x.dtype.kind == "f":
            return None if number is None else constant(as_operand(number, x.dtype, "a bound"))
        return stored(min(max(number, np.iinfo(x.dtype).min), np.iinfo(x.dtype).max), x.dtype)

    return op("Clip", x, bound(p.a_min), bound(p.a_max))


@translates("smooth_l1")
def _smooth_l1(p: OwnParams, x: Value) -> Value:
    square, size = constant(p.scalar**2, x.dtype), op("Abs", x)
    return op("Where", size > 1 / square, size - 0.5 / square, x * x * square * 0.5)


def _slope_extents(x: Value, gamma: Value) -> Sequence[Extent]:
    """A vector lies along the channels if it can, and else along the samples."""
    if gamma.ndim != 1 or x.ndim == 1:
        return gamma.extents
    (count,), channels = gamma.extents, x.extents[1]
    if isinstance(count, int) and isinstance(channels, int):
        return [count] if count == channels else [count, 1]
    return [op("Where", op("Equal", vector([count]), vector([channels])), 1, vector([count])), -1]


@translates("LeakyReLU")
def _leaky_relu(p: OwnParams, x: Value, gamma: Value | None = None) -> Value | list[Value]:
    if gamma is not None:
        return op("PRelu", x, reshape(gamma, [*_slope_extents(x, gamma), *[1] * (x.ndim - 2)]))
    match p.act_type:
        case "gelu":
            return x * (op("Erf", x / math.sqrt(2)) + 1) * 0.5
        case "selu":
            return op("Selu", x)
        case "rrelu":
            slope = (p.lower_bound + p.upper_bound) / 2
            return [op("LeakyRelu", x, alpha=slope), filled(x.extents, slope, x.dtype)]
    return op("Elu" if p.act_type == "elu" else "LeakyRelu", x, alpha=float(p.slope))


translate(
    {
        "Activation": lambda p, x: op("Softplus", x) if p.act_type == "softrelu" else UNARY[p.act_type](x),
        "hard_sigmoid": lambda p, x: op("HardSigmoid", x, alpha=float(p.alpha), beta=float(p.beta)),
        "add_n": lambda _, *terms: functools.reduce(Value.__add__, terms),
        "_copy BlockGrad MakeLoss make_loss Cast amp_cast cast_storage": lambda _, x: x,
        "amp_multicast": lambda _, *arrays: arrays,
    }
)
