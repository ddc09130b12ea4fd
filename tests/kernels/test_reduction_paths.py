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


ROW_LENGTHS = [*range(2, 35), 255, 256, 257, 511, 512, 571]


@pytest.mark.parametrize("name", ["prod", "nanprod"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_products_whose_parts_leave_the_range(name, dtype):
    rng, most = np.random.default_rng(0), np.finfo(dtype).maxexp - 2
    for length in ROW_LENGTHS:
        ups = rng.integers(-most, most + 1, (23, length // 2)) * rng.integers(2, size=(23, 1))
        exponents = rng.permuted(np.hstack([ups, -ups, np.zeros((23, length % 2), int)]), axis=1)
        exponents[:5].sort()
        x = np.ldexp(np.ones((), dtype), exponents.astype(np.int32))
        x[:, -1] *= -1.5
        expected = np.full(23, -1.5, dtype)
        x[7, 0], x[11, 0], x[13, :2] = 0, np.inf, (0, np.inf)
        expected[[7, 11, 13]] = -0.0, -np.inf, np.nan
        x[17], x[17, 0], expected[17] = 2, np.nan, np.nan
        if name == "nanprod":
            x[17, 1:], x[17, -1], expected[17] = 1, 3, 3
        for found in mxops.invoke(name, [x], {"axis": 1}) + mxops.invoke(name, [x.T.copy()], {"axis": 0}):
            np.testing.assert_array_equal(found, expected, err_msg=f"rows of {length}")
            assert np.signbit(found[7])


@pytest.mark.parametrize("name", ["sum", "prod"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_row_does_not_depend_on_its_place_or_its_neighbours(name, dtype):
    rng = np.random.default_rng(0)
    for length in [*ROW_LENGTHS, 9001]:
        x = np.tile(np.exp(rng.normal(0, 0.1, length)).astype(dtype), (19, 1))
        x[[2, 12]] = np.finfo(dtype).max
        found = mxops.invoke(name, [x], {"axis": 1})[0]
        assert np.isinf(found[[2, 12]]).all()
        assert len(set(np.delete(found, [2, 12]))) == 1, f"rows of {length}"


@pytest.mark.parametrize(("shape", "axis"), [((70_001, 3), 1), ((2, 41, 43, 47), 0), ((3,) * 12, 5)])
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_gradients_of_many_products_with_zeros(shape, axis, dtype):
    rng = np.random.default_rng(0)
    check("prod", [small(rng, shape, dtype)], {"axis": axis}, rng=rng)
