"""SciPy's special functions. They are known by name, and SciPy is imported only once one of them has been called."""

import functools
import importlib
import math

import numpy as np

from mxops.autodiff.functions.elementwise import nonzero
from mxops.autodiff.primitives import primitive
from mxops.autodiff.tape import Function, Value

_LOG_ROOT_TAU = math.log(math.tau) / 2
_ERF_SCALE = 2 / math.sqrt(math.pi)


@functools.cache
def _scipy(name: str) -> Function:
    return getattr(importlib.import_module("scipy.special"), name)  # type: ignore[no-any-return]


def _special(name: str, parameters: str, *rules: Function) -> Function:
    def forward(*args: Value) -> Value:
        return _scipy(name)(*args)

    forward.__name__ = name
    return primitive(forward, parameters, *rules)


def _polygamma_values(x: Value, order: int) -> Value:
    return _scipy("polygamma")(order, x)


def _ratio(x: Value, y: Value) -> Value:
    return x / nonzero(y, np.equal(x, 0) & np.equal(y, 0))


def _density_over_ndtr(x: Value) -> Value:
    """Far to the left both vanish, and their logarithms cancel."""
    return math.sqrt(2 / math.pi) / _scipy("erfcx")(x * -math.sqrt(0.5))


_log_ndtr_slope = primitive(_density_over_ndtr, "x", lambda g, x, out: -g * out * (x + out))
_polygamma: Function = primitive(_polygamma_values, "x order", lambda g, x, order: g * _polygamma(x, order + 1))

_RULES: dict[str, tuple[Function, ...]] = {
    "expit": (lambda g, out: g * (out * (1 - out)),),
    "log_expit": (lambda g, x: g * _scipy("expit")(-x),),
    "logit": (lambda g, x: g / (x * (1 - x)),),
    "erf": (lambda g, x: g * _ERF_SCALE * np.exp(-x * x),),
    "erfc": (lambda g, x: g * -_ERF_SCALE * np.exp(-x * x),),
    "erfinv": (lambda g, out: g / _ERF_SCALE * np.exp(out * out),),
    "ndtr": (lambda g, x: g * np.exp(-x * x / 2 - _LOG_ROOT_TAU),),
    "log_ndtr": (lambda g, x: g * _log_ndtr_slope(x),),
    "gamma": (lambda g, x, out: g * out * _scipy("psi")(x),),
    "gammaln": (lambda g, x: g * _scipy("psi")(x),),
    "psi": (lambda g, x: g * _polygamma(x, 1),),
    "betaln": (
        lambda g, x, y: g * (_scipy("psi")(x) - _scipy("psi")(x + y)),
        lambda g, x, y: g * (_scipy("psi")(y) - _scipy("psi")(x + y)),
    ),
    "xlogy": (lambda g, y: g * np.log(y), lambda g, x, y: g * _ratio(x, y)),
    "xlog1py": (lambda g, y: g * np.log1p(y), lambda g, x, y: g * _ratio(x, 1 + y)),
}

FUNCTIONS = {name: _special(name, "x y", *rules) for name, rules in _RULES.items()}
