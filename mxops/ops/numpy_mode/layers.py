"""The layers that MXNet 2 added or changed."""

import functools
import math

from mxops.base import attributes
from mxops.base.params import Params, attribute
from mxops.ops.numpy_mode import promotion
from mxops.ops.numpy_mode.entries import define
from mxops.ops.numpy_mode.sketches import C, Sketch, where

_REAL = promotion.rounded_once(promotion.real)


class MaskedParams(Params):
    axis: int = attribute(attributes.integer, -1)
    temperature: float | None = attribute(attributes.optional(attributes.real), None)
    # Whether MXNet subtracts the maximum, which changes no result that it gets right.
    normalize: bool = attribute(attributes.flag, True)


class ChannelGroupParams(Params):
    num_groups: int = attribute(attributes.at_least(1), 1)
    eps: float = attribute(attributes.real, 1e-5)
    output_mean_var: bool = attribute(attributes.flag, False)

    def check(self) -> None:
        if self.output_mean_var:
            raise ValueError("output_mean_var must be False")


def _masked(name: str, blank: float, params: MaskedParams, data: Sketch, mask: Sketch) -> Sketch:
    """A row that is masked whole is all `blank`."""
    scores = where(mask, data, data.constant(-math.inf))
    result = getattr(C, name)(scores, axis=params.axis, temperature=params.temperature)
    return where(mask, result, data.constant(blank))


def _group_norm(params: ChannelGroupParams, data: Sketch, gamma: Sketch, beta: Sketch) -> Sketch:
    """`gamma` and `beta` have an item for each channel, where those of `GroupNorm` have one for each group."""
    neutral = (C._full(shape=params.num_groups, value=value, dtype=data.dtype) for value in (1, 0))
    unit = C.GroupNorm(data, *neutral, num_groups=params.num_groups, eps=params.eps)
    gamma, beta = (C.Reshape(each, shape=(-1, *[1] * (data.ndim - 2))) for each in (gamma, beta))
    return C.broadcast_add(C.broadcast_mul(unit, gamma), beta)


def _softplus(data: Sketch) -> Sketch:
    return C.Activation(data, act_type="softrelu")


for _name, _blank in ("softmax", 0), ("log_softmax", -math.inf):
    _formula = functools.partial(_masked, _name, _blank)
    define(f"masked_{_name} _npx_masked_{_name}", _formula, _REAL, MaskedParams, inputs=("data", "mask"), index=1)
define("_npx_group_norm", _group_norm, _REAL, ChannelGroupParams, inputs=("data", "gamma", "beta"))
define("log_sigmoid", lambda _, data: C.negative(_softplus(C.negative(data))), _REAL)
define("mish", lambda _, data: C.elemwise_mul(data, C.tanh(_softplus(data))), _REAL)
