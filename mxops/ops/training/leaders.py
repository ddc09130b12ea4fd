"""Rules that follow the leader: the new weight minimises a model of all the losses so far."""

from mxops.base import attributes
from mxops.base.params import scalar_attribute
from mxops.core.call.execution import call
from mxops.core.types import Operand, Output, Request, Result
from mxops.kernels.update.loops import Rule
from mxops.ops.training.entries import ClippedParams, StepParams, register_update


class FTRLParams(ClippedParams):
    lamda1: float = scalar_attribute(attributes.real, 0.01)
    beta: float = scalar_attribute(attributes.real, 1.0)


class FTMLParams(StepParams):
    clip_grad: float = scalar_attribute(attributes.real, -1.0)
    beta1: float = scalar_attribute(attributes.real, 0.6)
    beta2: float = scalar_attribute(attributes.real, 0.999)
    epsilon: float = scalar_attribute(attributes.real, 1e-8)
    t: int = scalar_attribute(attributes.integer)

    def check(self) -> None:
        if self.t < 1:
            raise ValueError(f"t counts the steps from 1, so it cannot be {self.t}")

    def settings(self) -> dict[str, float]:
        return {**vars(self), "clip_gradient": self.clip_grad}


FTRL_UPDATE = register_update(Rule.FTRL, FTRLParams, "z", "n", takes_rows=True)
FTML_UPDATE = register_update(Rule.FTML, FTMLParams, "d", "v", "z")


def ftrl_update(
    weight: Operand,
    grad: Operand,
    z: Operand,
    n: Operand,
    lr: float,
    *,
    lamda1: float = 0.01,
    beta: float = 1.0,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of FTRL-Proximal (McMahan and others, 2013). A weight whose `z` is within `lamda1` of 0 becomes 0.

    With a `RowSparse` gradient, only its stored rows change.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like or RowSparse
        Its gradient.
    z, n : ndarray
        States like the weight, at first zeros: sums of adjusted gradients and of squares. They change in place.
    lr : float
        The learning rate.
    lamda1 : float, default 0.01
        The strength of the L1 penalty.
    beta : float, default 1
        Damps the first steps.
    wd : float, default 0
        The strength of the L2 penalty.
    clip_gradient : float, default -1
        Bounds the magnitude of the gradient. If negative, nothing is clipped.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, z, n = np.ones(2), np.zeros(2), np.zeros(2)
    >>> mxops.ftrl_update(weight, [2.0, -1.0], z, n, lr=1, lamda1=1, beta=1, out=weight)
    array([0. , 0.5])
    """
    return call(FTRL_UPDATE, (weight, grad, z, n), (lr, wd, rescale_grad, clip_gradient, lamda1, beta), out, req, name)


def ftml_update(
    weight: Operand,
    grad: Operand,
    d: Operand,
    v: Operand,
    z: Operand,
    lr: float,
    t: int,
    *,
    beta1: float = 0.6,
    beta2: float = 0.999,
    epsilon: float = 1e-08,
    wd: float = 0.0,
    rescale_grad: float = 1.0,
    clip_grad: float = -1.0,
    out: Output = None,
    req: Request = "write",
    name: str | None = None,
) -> Result:
    """Take a step of Follow the Moving Leader (Zheng and Kwok, 2017). The new weight is `-z / d`.

    Parameters
    ----------
    weight : array_like
        Floats. To change it in place, give it as `out` too.
    grad : array_like
        Its gradient.
    d, v, z : ndarray
        States like the weight, at first zeros: the divisor, the average grad², the dividend. They change in place.
    lr : float
        The learning rate.
    t : int
        The number of this step, from 1.
    beta1 : float, default 0.6
        The share of `z` that is kept.
    beta2 : float, default 0.999
        The share of `v` that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    clip_grad : float, default -1
        Bounds the magnitude of the gradient after `wd` is applied. If negative, nothing is clipped.

    Returns
    -------
    ndarray
        The new weight.

    Examples
    --------
    >>> weight, d, v, z = np.ones(2), np.zeros(2), np.zeros(2), np.zeros(2)
    >>> mxops.ftml_update(weight, [2.0, -1.0], d, v, z, lr=0.1, t=1, epsilon=0, out=weight)
    array([0.9, 1.1])
    """
    return call(
        FTML_UPDATE,
        (weight, grad, d, v, z),
        (lr, wd, rescale_grad, clip_grad, beta1, beta2, epsilon, t),
        out,
        req,
        name,
    )
