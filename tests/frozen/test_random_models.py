"""Seeded random models give the same once frozen."""

import pytest

from frozen.nets import check
from frozen.random_nets import RandomNet


@pytest.mark.parametrize("seed", range(120))
def test_small_models(seed):
    net = RandomNet(seed)
    check(net, *net.outputs)


@pytest.mark.parametrize("seed", range(200, 212))
def test_large_images(seed):
    net = RandomNet(seed, sides=(40, 57, 64))
    check(net, *net.outputs)


@pytest.mark.parametrize("dtype", ["float16", "float64"])
@pytest.mark.parametrize("seed", range(300, 312))
def test_other_dtypes(seed, dtype):
    net = RandomNet(seed, dtype)
    check(net, *net.outputs)
