"""Each operator gives the same frozen: on inputs, on weights, and after a layer that might absorb it."""

import numpy as np
import pytest

from frozen.nets import Net, check
from table.samples import SAMPLES

_USABLE = [sample for sample in SAMPLES if sample.inputs and sample.is_repeatable and not sample.is_update]
# For each operator, the sample with most parameters.
_SAMPLES = list({sample.op: sample for sample in sorted(_USABLE, key=lambda sample: len(sample.attrs))}.values())


def _unchanged_by_layer(net, x):
    """An image then has its channels last."""
    if x.array.dtype != np.float32 or not (x.array.ndim and x.array.size and np.isfinite(x.array).all()):
        return x
    if x.array.ndim not in (3, 4):
        identity = net.fixed(np.eye(x.shape[-1], dtype=np.float32))
        return net("FullyConnected", x, identity, num_hidden=x.shape[-1], no_bias=True, flatten=False)
    kernel = (1,) * (x.array.ndim - 2)
    identity = net.fixed(np.eye(x.shape[1], dtype=np.float32).reshape(x.shape[1], -1, *kernel))
    return net("Convolution", x, identity, kernel=kernel, num_filter=x.shape[1], no_bias=True)


def _inside_larger(net, x):
    """A dense view with an offset."""
    if not (x.array.ndim and x.array.size):
        return x
    return net("slice_axis", net.given(np.concatenate([x.array[::-1], x.array])), axis=0, begin=len(x.array), end=None)


@pytest.mark.parametrize("sample", _SAMPLES, ids=str)
def test_a_frozen_call_matches_the_plain_one(sample):
    net, attrs, arrays = Net(), sample.attrs_for("float32"), sample.draw("float32")
    given, fixed = list(map(net.given, arrays)), list(map(net.fixed, arrays))
    ways = [
        given,
        fixed,
        [_unchanged_by_layer(net, given[0]), *fixed[1:]],
        [_unchanged_by_layer(net, x) for x in given],
        [_inside_larger(net, x) for x in given],
    ]
    outputs = [output for operands in ways for output in net.all(sample.op, *operands, **attrs)]
    for axis in (0, -1) if outputs[0].array.ndim else ():
        outputs.append(net("Concat", *(net(sample.op, *given, **attrs) for _ in range(2)), dim=axis))
    check(net, *outputs)
