"""What NumPy's two dispatch protocols lead to: the table of functions, and the keywords that they share."""

import functools
import inspect
import operator
from collections.abc import Mapping, Sequence

import numpy as np

from mxops.autodiff.functions import elementwise, indexing, linalg, products, reductions, shapes, special
from mxops.autodiff.primitives import array_operand
from mxops.autodiff.tape import Function, Tracer, Value, underlying
from mxops.autodiff.trees import map_leaves
from mxops.autodiff.writes import PLAIN_TARGET, assign, overwrite
from mxops.base.constants import as_operand
from mxops.core.call.sparse_inputs import to_dense
from mxops.sparse.storage import is_sparse

# Their results are constants, which no small change to an argument moves.
CONSTANT = """all allclose any argmax argmin argpartition argsort argwhere around array_equal ceil count_nonzero
    diag_indices_from digitize equal fix flatnonzero floor floor_divide greater greater_equal imag isclose iscomplexobj
    isfinite isin isinf isnan isneginf isposinf isrealobj less less_equal linalg.matrix_rank logical_and logical_not
    logical_or logical_xor ndim nonzero not_equal result_type rint round searchsorted shape sign signbit size
    tril_indices_from triu_indices_from trunc""".split()  # noqa: SIM905

FAMILIES = {
    "Item by item": elementwise.FUNCTIONS,
    "Reductions": reductions.FUNCTIONS,
    "Shapes, joining and splitting": shapes.FUNCTIONS,
    "Selecting and filling": indexing.FUNCTIONS,
    "Products": products.FUNCTIONS,
    "Linear algebra": linalg.FUNCTIONS,
}


def _add_at(target: Value, key: Value, values: Value) -> None:
    if not isinstance(target, Tracer):
        raise TypeError(PLAIN_TARGET)
    key, shape = indexing.read_key(key), underlying(target).shape
    values = np.broadcast_to(array_operand(values), underlying(target)[key].shape)
    assign(target, (...,), target + indexing.spread(values, key, shape))


def _from_first_axis(reduce: Function) -> Function:
    return lambda array, axis=0, **keywords: reduce(array, axis, **keywords)


METHODS: dict[str, Function] = {
    "add.reduce": _from_first_axis(reductions.total),
    "multiply.reduce": _from_first_axis(reductions.product),
    "maximum.reduce": _from_first_axis(reductions.largest),
    "minimum.reduce": _from_first_axis(reductions.smallest),
    "logaddexp.reduce": _from_first_axis(reductions.log_sum),
    "add.accumulate": _from_first_axis(reductions.cumsum),
    "multiply.accumulate": _from_first_axis(reductions.cumprod),
    "add.at": _add_at,
}


def plain(value: Value) -> Value:
    value = underlying(value)
    return to_dense(value) if is_sparse(value) else value


def _sealed(value: Value) -> Value:
    """A traced value's array, which cannot be written even if it was given in the place of `out`."""
    if not isinstance(value, Tracer):
        return value
    array = np.asarray(plain(value)).view()
    array.flags.writeable = False
    return array


def _constant(function: Function) -> Function:
    def compute(*args: Value, **keywords: Value) -> Value:
        args, keywords = map_leaves(_sealed, (args, keywords))
        result = function(*args, **keywords)
        # Rounding gives integers back as they are.
        return result.copy() if args and result is args[0] else result

    return compute


def _by_function(named: Mapping[str, Function]) -> dict[Function, Function]:
    """Without those that this version of NumPy lacks."""
    present = [name for name in named if hasattr(np, name.partition(".")[0])]
    return {operator.attrgetter(name)(np): named[name] for name in present}


_CONSTANTS = {function: _constant(function) for function in _by_function(dict.fromkeys(CONSTANT, plain))}
_TABLE = _CONSTANTS | _by_function({name: each for family in FAMILIES.values() for name, each in family.items()})
_SIGNS = frozenset([np.add, np.subtract, np.multiply, np.divide, np.power, np.remainder])


def beside(value: Value, traced: Value) -> Value:
    """Beside an arithmetic sign, a NumPy scalar or a list takes the traced value's dtype, as does a whole float."""
    if type(value) is float:
        takes_dtype = traced._value.dtype.kind != "f" and value.is_integer()
        return as_operand(value, traced.dtype, "the operand")[()] if takes_dtype else value
    if value is None:
        raise TypeError("None cannot be an operand of + - * / % or **")
    if isinstance(value, np.generic | list | tuple | range) and type(value) is not traced.dtype.type:
        array = array_operand(value)
        return array if isinstance(array, Tracer) else as_operand(value, traced.dtype, "the operand")[()]
    return value


def _unknown(name: str) -> TypeError:
    return TypeError(
        f"{name} has no gradient rule, so it cannot take a traced value; write it with other functions, give it a rule "
        "with mxops.custom_vjp, or use mxops.block_grad to get a constant"
    )


def _called(name: str, function: Function, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    try:
        return function(*args, **keywords)
    except TypeError:
        try:
            inspect.signature(function).bind(*args, **keywords)
        except TypeError as misfit:
            raise TypeError(f"{name} cannot be differentiated with these arguments: {misfit}") from None
        raise


def call_function(function: Function, args: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    """`__array_function__`"""
    if function not in _TABLE:
        raise _unknown(f"{function.__module__}.{function.__name__}")
    if "out" not in keywords:
        return _called(function.__name__, _TABLE[function], args, keywords)
    others = dict(keywords)
    out = others.pop("out")
    result = _called(function.__name__, _TABLE[function], args, others)
    return result if out is None else _stored(out, result)


def _stored(out: Value, result: Value) -> Value:
    if isinstance(out, Tracer) or isinstance(result, Tracer):
        return overwrite(out, result)
    np.copyto(out, result)
    return out


def _outer(function: Function, x: Value, y: Value) -> Value:
    x, y = array_operand(x), array_operand(y)
    return function(x.reshape(x.shape + (1,) * y.ndim), y)


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Value], keywords: dict[str, Value]) -> Value:
    """`__array_ufunc__`"""
    function = _TABLE.get(ufunc) or special.FUNCTIONS.get(ufunc.__name__)
    if method == "__call__" and function and not keywords:
        # This is also how `scalar * traced` arrives.
        if isinstance(inputs[0], np.generic) and ufunc in _SIGNS:
            return function(beside(inputs[0], inputs[1]), inputs[1])
        return function(*inputs)
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    if method != "__call__":
        function = functools.partial(_outer, function) if function and method == "outer" else METHODS.get(name)
    if function is None:
        raise _unknown(name)
    outs = keywords.pop("out", ())
    if method == "__call__":
        result = _call_with_keywords(ufunc, function, inputs, outs, keywords)
    else:
        result = _called(name, function, inputs, keywords)
    return _stored(outs[0], result) if outs else result


def _call_with_keywords(
    ufunc: np.ufunc, function: Function, inputs: Sequence[Value], outs: Sequence[Value], keywords: dict[str, Value]
) -> Value:
    dtype, mask = keywords.pop("dtype", None), keywords.pop("where", True)
    if keywords or len(outs) > 1 or (mask is not True and not outs):
        culprit = ", ".join(keywords) or ("several arrays in out" if outs else "where but no out")
        raise TypeError(f"{ufunc.__name__} cannot be differentiated with {culprit}; see np.where")
    if dtype is not None and ufunc not in _CONSTANTS:
        inputs = [array_operand(value).astype(dtype) for value in inputs]
    if mask is True:
        result = function(*inputs)
    else:
        # Items that are left out get no gradient, whatever their slopes.
        with np.errstate(all="ignore"):
            masked = [x if x is underlying(x) else np.where(mask, x, underlying(x)) for x in inputs]
            result = np.where(mask, function(*masked), outs[0])
    return result if dtype is None else result.astype(dtype, copy=False)
