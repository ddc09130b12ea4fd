"""Gradient descent: plain, with momentum, and with Nesterov's."""

from mxops.base import attributes
from mxops.base.params import attribute, scalar_attribute
from mxops.core.call.execution import call
from mxops.core.types import Operand, Output, Request, Result
from mxops.kernels.update.loops import Rule
from mxops.ops.training.entries import ClippedParams, register_mixed_update, register_update


class SGDParams(ClippedParams):
    lazy_update: bool = attribute(attributes.flag, True)


class MomentumParams(ClippedParams):
    momentum: float = scalar_attribute(attributes.real, 0.0)


class SGDMomentumParams(MomentumParams):
    lazy_update: bool = attribute(attributes.flag, True)


SGD_UPDATE = register_update(Rule.SGD, SGDParams, takes_rows=True)
SGD_MOM_UPDATE = register_update(Rule.SGD_MOM, SGDMomentumParams, "mom", takes_rows=True)
NAG_MOM_UPDATE = register_update(Rule.NAG_MOM, MomentumParams, "mom")
register_mixed_update(Rule.SGD, SGDParams)
register_mixed_update(Rule.SGD_MOM, SGDMomentumParams, "mom")
register_mixed_update(Rule.NAG_MOM, MomentumParams, "mom")


def sgd_update(
    weight: Operand,
    grad: Operand,
    lr: float,
    *,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: bool = True,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of gradient descent: `weight - lr * grad`.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like or RowSparse
        Its gradient.
    lr : float
        The learning rate.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight = np.ones(2)
    >>> mxops.sgd_update(weight, [2.0, -1.0], lr=0.1, out=weight)
    array([0.8, 1.1])
    """
    return call(SGD_UPDATE, (weight, grad), (lr, wd, rescale_grad, clip_gradient, lazy_update), out, req, name)


def sgd_mom_update(
    weight: Operand,
    grad: Operand,
    mom: Operand,
    lr: float,
    *,
    momentum: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: bool = True,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step with momentum: `mom` becomes `momentum * mom - lr * grad`, and is added to the weight.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like or RowSparse
        Its gradient.
    mom : ndarray
        A state of the weight's shape and dtype, at first zeros: the last step. It changes in place.
    lr : float
        The learning rate.
    momentum : float, default 0
        The share of `mom` that is kept.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, mom = np.ones(2), np.zeros(2)
    >>> mxops.sgd_mom_update(weight, [2.0, -1.0], mom, lr=0.1, momentum=0.9, out=weight)
    array([0.8, 1.1])
    """
    return call(
        SGD_MOM_UPDATE,
        (weight, grad, mom),
        (lr, wd, rescale_grad, clip_gradient, momentum, lazy_update),
        out,
        req,
        name,
    )


def nag_mom_update(
    weight: Operand,
    grad: Operand,
    mom: Operand,
    lr: float,
    *,
    momentum: float = 0.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take Nesterov's step: `mom` becomes `momentum * mom - lr * grad`, and the weight moves by that formula again.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    mom : ndarray
        A state of the weight's shape and dtype, at first zeros: the velocity. It changes in place.
    lr : float
        The learning rate.
    momentum : float, default 0
        The share of `mom` that is kept.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, mom = np.ones(2), np.zeros(2)
    >>> mxops.nag_mom_update(weight, [2.0, -1.0], mom, lr=0.1, momentum=0.5, out=weight)
    array([0.7 , 1.15])
    """
    return call(NAG_MOM_UPDATE, (weight, grad, mom), (lr, wd, rescale_grad, clip_gradient, momentum), out, req, name)
