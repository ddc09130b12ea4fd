"""The packed kernel on its own: operands that lie in any way, and the bias."""

import numpy as np
import pytest

from mxops.base.views import View
from mxops.kernels.gemm.matrices import Matrices
from mxops.kernels.gemm.packed_plan import Product, plan_packed
from mxops.kernels.routine import Routine


def laid_out(rng, shape, dtype):
    """Whole numbers, with the axes in any order in memory, and perhaps with gaps between the items."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, 2, 3], len(shape))
    memory = rng.integers(-3, 4, [shape[axis] * steps[axis] for axis in order]).astype(dtype)
    return memory, lambda array: array.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]


def multiply(a, b, c, bias=None, adds=False):
    arrays = [a, b, c, bias]
    views = [None if array is None else View.of(source, array) for source, array in enumerate(arrays)]
    plan = plan_packed(Product(*map(Matrices, [*views[:2], views[2]._replace(adds=adds)]), views[3]))
    Routine(plan, range(len(arrays)))(*arrays)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("seed", range(60))
def test_any_layout_with_any_bias(seed, dtype):
    rng = np.random.default_rng(seed)
    batches, rows, columns = rng.integers(1, 3), *rng.choice([1, 2, 5, 16, 49, 64, 131], 2)
    depth = rng.choice([1, 7, 64, 333, 2100])
    shapes = [(batches, rows, depth), (batches, depth, columns)]
    a, b = (show(memory) for memory, show in (laid_out(rng, shape, dtype) for shape in shapes))
    memory, show = laid_out(rng, (batches, rows, columns), dtype)
    expected, adds = memory.copy(), seed % 4 == 0
    bias = rng.integers(-3, 4, (batches, rows, 1) if seed % 2 else columns).astype(dtype) if seed % 3 else None
    show(expected)[...] = sum((x for x in (bias, show(memory) if adds else None) if x is not None), a @ b)

    multiply(a, b, show(memory), bias, adds)
    np.testing.assert_array_equal(memory, expected)


def test_a_long_sum_does_not_drift():
    a, b, c = np.full((1, 4, 1 << 20), 0.1, "float32"), np.ones((1, 1 << 20, 5), "float32"), np.empty((1, 4, 5), "f")
    multiply(a, b, c)
    np.testing.assert_allclose(c, float(np.float32(0.1)) * (1 << 20), rtol=1e-5)
