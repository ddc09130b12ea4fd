"""Checking derivatives of any order against central differences, along random directions."""

import numpy as np
from numpy.testing import assert_allclose

import mxops
from mxops.autodiff.trees import leaves, map_leaves

STEP = 1e-6


def assert_derivatives(function, arguments, order=2, tolerance=2e-6):
    """`function` takes the structure `arguments`, and returns any structure of float64 arrays."""
    rng = np.random.default_rng(order)
    weights = [rng.normal(size=np.shape(part)) for part in leaves(function(map_leaves(np.copy, arguments)))]
    direction = map_leaves(lambda leaf: rng.normal(size=np.shape(leaf)), arguments)

    def number(values):
        # The sine makes each head depend on the arguments, so that a linear function's rule is differentiated too.
        return sum(np.sum(np.sin(part / 8) * w) for part, w in zip(leaves(function(values)), weights, strict=True))

    def moved(step):
        parts = iter(leaves(direction))
        return number(map_leaves(lambda leaf: np.array(leaf + step * next(parts)), arguments))

    gradient = mxops.grad(number)
    found = leaves(gradient(arguments))
    assert [(part.shape, part.dtype) for part in found] == [(np.shape(leaf), "float64") for leaf in leaves(arguments)]
    slope = sum(np.sum(part * along) for part, along in zip(found, leaves(direction), strict=True))
    assert np.isfinite(slope)
    assert_allclose(slope, (moved(STEP) - moved(-STEP)) / (2 * STEP), rtol=tolerance, atol=2e-9, err_msg=f"{order=}")
    if order > 1:
        assert_derivatives(gradient, arguments, order - 1, tolerance)
