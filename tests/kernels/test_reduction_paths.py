"""Reductions over any axes: in place, staged, narrow and split."""

import numpy as np
import pytest
from hypothesis import given

import mxops
from kernels.harness import ARITHMETIC, FLOATS, check, distinct, draw_shape, examples, generators, relaid, small


def draw_reduction(rng):
    shape = draw_shape(rng, rng.integers(1, 6))
    axes = rng.permutation(len(shape))[: rng.integers(1, len(shape) + 1)]
    return shape, {"axis": tuple(axes.tolist()), "keepdims": bool(rng.integers(2))}


@examples(80)
@given(generators)
def test_sum_and_mean(rng):
    shape, attrs = draw_reduction(rng)
    x = relaid(rng, small(rng, shape, rng.choice(ARITHMETIC)))
    check("sum", [x], attrs, rng=rng)
    if x.dtype.kind == "f":
        check("mean", [x], attrs, rng=rng, roundings=1)


@examples(50)
@given(generators)
def test_max_and_min(rng):
    shape, attrs = draw_reduction(rng)
    x = distinct(rng, shape, rng.choice(ARITHMETIC))
    if x.dtype.kind == "f":
        x.flat[rng.integers(x.size)] = np.nan
    check(str(rng.choice(["max", "min"])), [relaid(rng, x)], attrs)


@pytest.mark.parametrize("name", ["prod", "nanprod"])
@examples(30)
@given(generators)
def test_products(name, rng):
    shape, attrs = draw_reduction(rng)
    x = rng.choice([-1, 1], shape).astype(rng.choice(ARITHMETIC))
    factors = [2, 3, 2, 3, 0, np.nan if x.dtype.kind == "f" else 5][: rng.integers(4, 7)]
    x.flat[rng.integers(x.size, size=len(factors))] = factors
    check(name, [relaid(rng, x)], attrs, rng=rng)


@pytest.mark.parametrize("name", ["sum", "prod"])
@examples(25)
@given(generators)
def test_rounding_does_not_depend_on_the_thread_count(name, rng):
    shape, attrs = draw_reduction(rng)
    x = np.exp(rng.normal(0, 0.01, shape)).astype(rng.choice(FLOATS))
    results = set()
    for threads in (1, 2, 5):
        with mxops.num_threads(threads):
            results.add(mxops.invoke(name, [x], attrs)[0].tobytes())
    assert len(results) == 1
