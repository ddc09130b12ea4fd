"""SGD, Adam and AdamW: their settings, and what those mean to the kernel."""

import math
from typing import ClassVar

import numpy as np

from mxops.base import attributes
from mxops.base.errors import brief
from mxops.kernels.update.loops import Rule
from mxops.optimizer.stepping import Optimizer

_Readers = dict[str, attributes.Reader[float]]
# The kernel neither scales nor clips the gradient.
_AS_GIVEN = {"rescale_grad": 1.0, "clip_gradient": -1.0}


def _from_zero(limit: float, wanted: str) -> attributes.Reader[float]:
    def read(value: object) -> float:
        number = attributes.real(value)
        if not 0 <= number < limit:
            raise ValueError(f"must be {wanted}, not {brief(value)}")
        return float(number)

    return read


_amount = _from_zero(float(np.finfo(np.float32).max), "a finite float32 and not negative")
_share = _from_zero(1, "at least 0 and below 1")


class SGD(Optimizer):
    """Gradient descent: `weight -= learning_rate * velocity`, where `velocity = momentum * velocity + gradient`.

    Each parameter is also an attribute, which may be changed between steps.

    Parameters
    ----------
    learning_rate : float
        The size of a step.
    momentum : float, default 0
        The share of the velocity that is kept. With 0 there is no state.
    nesterov : bool, default False
        Step by `momentum * velocity + gradient`, which looks one step ahead.
    weight_decay : float, default 0
        The factor of the weight that is added to the gradient.

    Examples
    --------
    >>> weight, optimizer = np.zeros(1), mxops.optimizer.SGD(0.1, momentum=0.5)
    >>> for _ in range(2):
    ...     optimizer.update(weight, np.ones(1))
    >>> weight
    array([-0.25])
    """

    _READERS: ClassVar[_Readers] = {
        "learning_rate": _amount,
        "momentum": _share,
        "nesterov": attributes.flag,
        "weight_decay": _amount,
    }
    momentum: float
    nesterov: bool
    weight_decay: float

    def __init__(
        self, learning_rate: float, *, momentum: float = 0.0, nesterov: bool = False, weight_decay: float = 0.0
    ) -> None:
        super().__init__(learning_rate=learning_rate, momentum=momentum, nesterov=nesterov, weight_decay=weight_decay)

    def _rule(self) -> tuple[Rule, tuple[str, ...]]:
        if not self.momentum:
            return Rule.SGD, ()
        return Rule.NESTEROV if self.nesterov else Rule.HEAVY_BALL, ("velocity",)

    def _kernel_settings(self, _steps: int) -> dict[str, float]:
        return {**_AS_GIVEN, "lr": self.learning_rate, "momentum": self.momentum, "wd": self.weight_decay}


class _Adaptive(Optimizer):
    _READERS: ClassVar[_Readers] = {
        "learning_rate": _amount,
        "beta1": _share,
        "beta2": _share,
        "epsilon": _amount,
        "weight_decay": _amount,
    }
    beta1: float
    beta2: float
    epsilon: float
    weight_decay: float

    def _rule(self) -> tuple[Rule, tuple[str, ...]]:
        return Rule.ADAM, ("mean", "square")

    def _kernel_settings(self, steps: int) -> dict[str, float]:
        """Both averages start at 0. The correction for that moves into the rate and epsilon."""
        root = math.sqrt(1 - self.beta2**steps)
        rate = self.learning_rate * root / (1 - self.beta1**steps)
        return {**_AS_GIVEN, "lr": rate, "beta1": self.beta1, "beta2": self.beta2, "epsilon": self.epsilon * root}


class Adam(_Adaptive):
    """Adam: `weight -= learning_rate * mean / (sqrt(square) + epsilon)`.

    `mean` and `square` are moving averages of the gradient and of its square, corrected for starting at 0.
    Each parameter is also an attribute, which may be changed between steps.

    Parameters
    ----------
    learning_rate : float, default 0.001
        The size of a step.
    beta1 : float, default 0.9
        The share of `mean` that is kept.
    beta2 : float, default 0.999
        The share of `square` that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    weight_decay : float, default 0
        The factor of the weight that is added to the gradient.

    Examples
    --------
    >>> weight = np.ones(2)
    >>> mxops.optimizer.Adam(0.1).update(weight, np.array([200.0, -3.0]))
    >>> weight
    array([0.9, 1.1])
    """

    def __init__(
        self,
        learning_rate: float = 1e-3,
        *,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, beta1=beta1, beta2=beta2, epsilon=epsilon, weight_decay=weight_decay
        )

    def _kernel_settings(self, steps: int) -> dict[str, float]:
        return {**super()._kernel_settings(steps), "wd": self.weight_decay}


class AdamW(_Adaptive):
    """`Adam`, but the decay shrinks the weight itself and stays out of the averages.

    Each parameter is also an attribute, which may be changed between steps.

    Parameters
    ----------
    learning_rate : float, default 0.001
        The size of a step.
    beta1 : float, default 0.9
        The share of the average gradient that is kept.
    beta2 : float, default 0.999
        The share of the average squared gradient that is kept.
    epsilon : float, default 1e-8
        Keeps the divisor from 0.
    weight_decay : float, default 0.01
        Each step first multiplies the weight by `1 - learning_rate * weight_decay`.

    Examples
    --------
    >>> weight = np.ones(2)
    >>> mxops.optimizer.AdamW(0.1, weight_decay=0.5).update(weight, np.array([200.0, 0.0]))
    >>> weight
    array([0.85, 0.95])
    """

    def __init__(
        self,
        learning_rate: float = 1e-3,
        *,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(
            learning_rate=learning_rate, beta1=beta1, beta2=beta2, epsilon=epsilon, weight_decay=weight_decay
        )

    def _kernel_settings(self, steps: int) -> dict[str, float]:
        return {**super()._kernel_settings(steps), "shrinkage": self.learning_rate * self.weight_decay}
