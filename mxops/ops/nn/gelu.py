"""GELU, which MXNet has as one of LeakyReLU's kinds."""

import dataclasses

from mxops.core.call.execution import call
from mxops.core.types import Operand, Output, Request, Result
from mxops.ops.nn.rectifiers import LEAKY_RELU, LeakyReLUParams

_VALUES = dataclasses.astuple(LeakyReLUParams.parse({"act_type": "gelu"}))


def gelu(data: Operand, *, out: Output = None, req: Request = "write", name: str | None = None) -> Result:
    """Multiply each item by the standard normal distribution function of it.

    This is the exact form, not the one with tanh. In a graph it is `leaky_relu` with `act_type="gelu"`.

    Parameters
    ----------
    data : array_like
        Floats.

    Returns
    -------
    ndarray
        In the shape and dtype of `data`.

    Examples
    --------
    >>> mxops.gelu([-1.0, 0.0, 1.0]).round(4)
    array([-0.1587,  0.    ,  0.8413])
    """
    return call(LEAKY_RELU, (data,), _VALUES, out, req, name)
