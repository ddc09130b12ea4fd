"""Adam and RMSProp, which divide each step by the usual size of its gradient."""

from mxops.base import attributes
from mxops.base.params import attribute, scalar_attribute
from mxops.core.call.execution import call
from mxops.core.types import Operand, Output, Request, Result
from mxops.kernels.update.loops import Rule
from mxops.ops.training.entries import ClippedParams, register_update


class AdamParams(ClippedParams):
    beta1: float = scalar_attribute(attributes.real, 0.9)
    beta2: float = scalar_attribute(attributes.real, 0.999)
    epsilon: float = scalar_attribute(attributes.real, 1e-8)
    lazy_update: bool = attribute(attributes.flag, True)


class RMSPropParams(ClippedParams):
    gamma1: float = scalar_attribute(attributes.real, 0.95)
    epsilon: float = scalar_attribute(attributes.real, 1e-8)
    clip_weights: float = scalar_attribute(attributes.real, -1.0)


class RMSPropAlexParams(RMSPropParams):
    gamma2: float = scalar_attribute(attributes.real, 0.9)


ADAM_UPDATE = register_update(Rule.ADAM, AdamParams, "mean", "var", takes_rows=True)
RMSPROP_UPDATE = register_update(Rule.RMSPROP, RMSPropParams, "n")
RMSPROPALEX_UPDATE = register_update(Rule.RMSPROPALEX, RMSPropAlexParams, "n", "g", "delta")


def adam_update(
    weight: Operand,
    grad: Operand,
    mean: Operand,
    var: Operand,
    lr: float,
    *,
    beta1: float = 0.9,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    lazy_update: bool = True,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of Adam: `weight - lr * mean / (sqrt(var) + epsilon)`, after both have taken in the gradient.

    The bias of the first steps is not corrected. For that, multiply `lr` by `sqrt(1 - beta2**t) / (1 - beta1**t)`.
    `mxops.optimizer.Adam` does so, and keeps the states.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like or RowSparse
        Its gradient.
    mean, var : ndarray
        States like the weight, at first zeros: averages of the gradient and of its square. They change in place.
    lr : float
        The learning rate.
    beta1 : float, default 0.9
        The share of the average gradient that is kept.
    beta2 : float, default 0.999
        The share of the average squared gradient that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    clip_gradient : float, default -1
        Bounds the magnitude of the gradient after `wd` is applied. If negative, nothing is clipped.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, mean, var = np.ones(2), np.zeros(2), np.zeros(2)
    >>> mxops.adam_update(weight, [2.0, -1.0], mean, var, lr=0.1, beta2=0.99, epsilon=0, out=weight)
    array([0.9, 1.1])
    """
    return call(
        ADAM_UPDATE,
        (weight, grad, mean, var),
        (lr, wd, rescale_grad, clip_gradient, beta1, beta2, epsilon, lazy_update),
        out,
        req,
        name,
    )


def rmsprop_update(
    weight: Operand,
    grad: Operand,
    n: Operand,
    lr: float,
    *,
    gamma1: float = 0.95,
    epsilon: float = 1e-08,
    clip_weights: float = -1.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of RMSProp: `weight - lr * grad / sqrt(n + epsilon)`, after `n` has taken in the gradient.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    n : ndarray
        A state of the weight's shape and dtype, at first zeros: the average squared gradient. It changes in place.
    lr : float
        The learning rate.
    gamma1 : float, default 0.95
        The share of `n` that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    clip_weights : float, default -1
        Bounds the magnitude of the new weight. If negative, nothing is clipped.
    clip_gradient : float, default -1
        Bounds the magnitude of the gradient after `wd` is applied. If negative, nothing is clipped.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, n = np.ones(2), np.zeros(2)
    >>> mxops.rmsprop_update(weight, [2.0, -1.0], n, lr=0.1, gamma1=0.75, epsilon=0, out=weight)
    array([0.8, 1.2])
    """
    return call(
        RMSPROP_UPDATE,
        (weight, grad, n),
        (lr, wd, rescale_grad, clip_gradient, gamma1, epsilon, clip_weights),
        out,
        req,
        name,
    )


def rmspropalex_update(
    weight: Operand,
    grad: Operand,
    n: Operand,
    g: Operand,
    delta: Operand,
    lr: float,
    *,
    gamma1: float = 0.95,
    epsilon: float = 1e-08,
    clip_weights: float = -1.0,
    gamma2: float = 0.9,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of Graves's RMSProp, which has momentum and divides by `sqrt(n - g**2 + epsilon)`.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    n, g, delta : ndarray
        States like the weight, at first zeros: averages of grad² and grad, and the last step. They change in place.
    lr : float
        The learning rate.
    gamma1 : float, default 0.95
        The share of the averages that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    clip_weights : float, default -1
        Bounds the magnitude of the new weight. If negative, nothing is clipped.
    gamma2 : float, default 0.9
        The share of `delta` that is kept.
    clip_gradient : float, default -1
        Bounds the magnitude of the gradient after `wd` is applied. If negative, nothing is clipped.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, n, g, delta = np.ones(2), np.zeros(2), np.zeros(2), np.zeros(2)
    >>> mxops.rmspropalex_update(weight, [2.0, -1.0], n, g, delta, lr=0.1, gamma1=0.5, epsilon=0, out=weight)
    array([0.8, 1.2])
    """
    return call(
        RMSPROPALEX_UPDATE,
        (weight, grad, n, g, delta),
        (lr, wd, rescale_grad, clip_gradient, gamma1, epsilon, clip_weights, gamma2),
        out,
        req,
        name,
    )
