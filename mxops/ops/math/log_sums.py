"""logsumexp. MXNet has no such operator, so it is made of calls that a saved graph can hold."""

import numpy as np

from mxops.base.arrays import is_symbolic
from mxops.base.dtypes import FLOATS, working_dtype
from mxops.base.errors import naming
from mxops.core.call.operands import read_operand
from mxops.core.call.sparse_inputs import to_dense
from mxops.core.types import Axes, Operand, Result
from mxops.ops.index.selecting import where
from mxops.ops.math import reductions
from mxops.ops.math.arithmetic import add, subtract
from mxops.ops.math.comparisons import not_equal
from mxops.ops.math.conversion import block_grad, cast, zeros_like
from mxops.ops.math.unary import exp, log


def _shifted_by_largest(data: Operand, axis: Axes | None, keepdims: bool) -> Result:
    """The shift cancels, so it is a constant to every derivative."""
    top = block_grad(reductions.max(data, axis, keepdims=True))
    # Where the largest item is not finite, it is the result. Nothing is shifted there, and the sum is kept from 0.
    is_special = not_equal(subtract(top, top), 0)
    powers = exp(subtract(data, where(is_special, zeros_like(top), top)))
    logarithms = add(log(add(reductions.sum(powers, axis, keepdims=True), is_special)), top)
    return logarithms if keepdims else reductions.sum(logarithms, axis)


def logsumexp(data: Operand, axis: Axes | None = None, *, keepdims: bool = False) -> Result:
    """Compute `log(sum(exp(data)))` along `axis`, without overflow or underflow.

    An item of -inf counts for nothing and gets the gradient 0. With no other item, or none at all, the result is -inf.
    A Symbol gets the nodes of that formula, which compute in its own dtype and refuse an empty axis, as `max` does.

    Parameters
    ----------
    data : array_like
        Floats.
    axis : int or tuple of int, optional
        The axes to reduce, by default all.
    keepdims : bool, default False
        Leave the reduced axes, with extent 1.

    Returns
    -------
    ndarray
        Of the dtype of `data`. With no axis left, its shape is (1,).

    Examples
    --------
    >>> mxops.logsumexp([[1000.0, 1000.0], [-np.inf, 2.0]], axis=1).round(3)
    array([1000.693,    2.   ])
    """
    with naming("logsumexp"):
        params = reductions.ReduceParams.parse({"axis": axis, "keepdims": keepdims})
        if is_symbolic(data):
            return _shifted_by_largest(data, params.axis, params.keepdims)
        values: Result = data if hasattr(data, "__mxops_call__") else to_dense(read_operand(data, "data"))
        dtype = np.dtype(values.dtype.type)
        FLOATS.require(dtype, "data")
        params.reduced(values.ndim)
    if values.size == 0:
        return subtract(reductions.sum(values, params.axis, keepdims=params.keepdims), np.inf)
    if working_dtype(dtype) == dtype:
        return _shifted_by_largest(values, params.axis, params.keepdims)
    return cast(_shifted_by_largest(cast(values, working_dtype(dtype)), params.axis, params.keepdims), dtype)
