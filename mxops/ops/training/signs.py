"""Steps of one size, against the sign of the gradient or of its average."""

from mxops.base import attributes
from mxops.base.params import scalar_attribute
from mxops.core.call.execution import call
from mxops.core.types import Operand, Output, Request, Result
from mxops.kernels.update.loops import Rule
from mxops.ops.training.entries import ClippedParams, register_update


class SignumParams(ClippedParams):
    momentum: float = scalar_attribute(attributes.real, 0.0)
    wd_lh: float = scalar_attribute(attributes.real, 0.0)


SIGNSGD_UPDATE = register_update(Rule.SIGNSGD, ClippedParams)
SIGNUM_UPDATE = register_update(Rule.SIGNUM, SignumParams, "mom")


def signsgd_update(
    weight: Operand,
    grad: Operand,
    lr: float,
    *,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of signSGD: `weight - lr * sign(grad)`.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    lr : float
        The learning rate.
    wd : float, default 0
        Shrinks the weight, by `lr * wd` of it.
    rescale_grad : float, default 1
        As in MXNet, it has no effect.
    clip_gradient : float, default -1
        As in MXNet, it has no effect.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight = np.ones(2)
    >>> mxops.signsgd_update(weight, [2.0, -1.0], lr=0.1, out=weight)
    array([0.9, 1.1])
    """
    return call(SIGNSGD_UPDATE, (weight, grad), (lr, wd, rescale_grad, clip_gradient), out, req, name)


def signum_update(
    weight: Operand,
    grad: Operand,
    mom: Operand,
    lr: float,
    *,
    momentum: float = 0.0,
    wd_lh: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of Signum: `weight + lr * sign(mom)`, after `mom` has taken in the gradient.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    mom : ndarray
        A state of the weight's shape and dtype, at first zeros: the moving average of -grad. It changes in place.
    lr : float
        The learning rate.
    momentum : float, default 0
        The share of `mom` that is kept.
    wd_lh : float, default 0
        Shrinks the weight itself, by `lr * wd_lh` of it.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, mom = np.ones(2), np.zeros(2)
    >>> mxops.signum_update(weight, [2.0, -1.0], mom, lr=0.1, momentum=0.9, out=weight)
    array([0.9, 1.1])
    """
    return call(
        SIGNUM_UPDATE, (weight, grad, mom), (lr, wd, rescale_grad, clip_gradient, momentum, wd_lh), out, req, name
    )
