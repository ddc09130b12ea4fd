"""The dtypes of NumPy mode. They are MXNet 2's, since the next layer's weights count on them."""

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mxops.base.dtypes import ARITHMETIC, DTypeSet, working_dtype
from mxops.base.params import Params
from mxops.base.types import DType

BOOL, UINT8, INT64, FLOAT32, FLOAT64 = map(np.dtype, (np.bool_, np.uint8, np.int64, np.float32, np.float64))
# No classic entry computes with anything that holds every uint64.
NUMBERS = DTypeSet.of("?efdbBhHiIq", "bool, float16, float32, float64 or an integer dtype other than uint64")


class Typing(NamedTuple):
    """The data are cast to `operands` before the formula, and its value to `result`."""

    operands: DType
    result: DType


# From the parameters and the dtype of each data input.
TypingRule: TypeAlias = Callable[..., Typing]


def common(*dtypes: DType) -> DType:
    """As NumPy promotes, except that an integer never widens a float."""
    floats = [dtype for dtype in dtypes if dtype.kind == "f"]
    return functools.reduce(np.promote_types, floats or dtypes)


def computable(dtype: DType) -> DType:
    """A dtype that classic arithmetic takes, and that holds this one's values."""
    return dtype if dtype in ARITHMETIC.members else UINT8 if dtype == BOOL else INT64


def computed_as(result: DType) -> Typing:
    return Typing(computable(result), result)


def moved(_params: Params, *dtypes: DType) -> Typing:
    return Typing(common(*dtypes), common(*dtypes))


def arithmetic(_params: Params, *dtypes: DType) -> Typing:
    return computed_as(common(*dtypes))


def real(_params: Params, *dtypes: DType) -> Typing:
    """Integers give float32."""
    return computed_as(common(*dtypes) if common(*dtypes).kind == "f" else FLOAT32)


def function(params: Params, dtype: DType) -> Typing:
    """Integers of one byte give float16."""
    return computed_as(np.dtype(np.float16)) if dtype.itemsize == 1 else real(params, dtype)


def predicate(_params: Params, *dtypes: DType) -> Typing:
    return Typing(computable(np.result_type(*dtypes)), BOOL)


def rounded_once(rule: TypingRule) -> TypingRule:
    """For a formula of several steps, which must not pass float16 between them."""

    def widened(params: Params, *dtypes: DType) -> Typing:
        operands, result = rule(params, *dtypes)
        return Typing(working_dtype(operands), result)

    return widened
