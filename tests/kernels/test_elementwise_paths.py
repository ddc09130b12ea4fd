"""The elementwise loop: broadcasting, strides, staging and conversion."""

import numpy as np
import pytest
from hypothesis import given

import mxops
from kernels.harness import ARITHMETIC, FLOATS, check, distinct, draw_shape, examples, generators, relaid, small

CASTABLE = [*ARITHMETIC, "bool"]


def broadcast_shapes(rng):
    shape = draw_shape(rng, rng.integers(1, 5), sizes=(300, 10_000, 10_000, 150_000))
    return [tuple(1 if rng.random() < 0.25 else extent for extent in shape) for _ in range(2)]


@pytest.mark.parametrize("name", ["add", "sub", "mul", "maximum", "minimum"])
@examples(20)
@given(generators)
def test_exact_functions(name, rng):
    dtype = rng.choice(ARITHMETIC)
    check(f"broadcast_{name}", [relaid(rng, small(rng, shape, dtype)) for shape in broadcast_shapes(rng)], rng=rng)


@pytest.mark.parametrize("name", ["div", "power", "hypot"])
@examples(15)
@given(generators)
def test_rounded_functions(name, rng):
    dtype = rng.choice(FLOATS)
    inputs = [relaid(rng, rng.uniform(1.1, 2, shape).astype(dtype)) for shape in broadcast_shapes(rng)]
    # The reference's own float64 sums drift.
    check(f"broadcast_{name}", inputs, rng=rng, roundings=2000 if dtype == "float64" else 4)


@examples(25)
@given(generators)
def test_clip_and_scalar_operands(rng):
    x = relaid(rng, distinct(rng, draw_shape(rng, 2), rng.choice(ARITHMETIC)))
    check("clip", [x], {"a_min": 20, "a_max": 100}, rng=rng)
    check("_maximum_scalar", [x], {"scalar": 50}, rng=rng)


@examples(25)
@given(generators)
def test_strided_out_changes_only_its_own_items(rng):
    shape, dtype = draw_shape(rng, 3), rng.choice(ARITHMETIC)
    a, b = small(rng, shape, dtype), small(rng, shape[1:], dtype)
    found = small(rng, (shape[0], shape[1] + 1, 2 * shape[2]), dtype)
    expected = found.copy()
    region = np.s_[::-1, 1:, ::2] if rng.integers(2) else np.s_[:, 1:, : shape[2]]
    expected[region] += a * b
    with mxops.num_threads(5):
        mxops.broadcast_mul(a, b, out=found[region], req="add")
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("source", CASTABLE)
@pytest.mark.parametrize("target", CASTABLE)
def test_cast(source, target):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 127, (67, 131)) if source in FLOATS else rng.integers(-(2**40), 2**40, (67, 131))
    x[::3, ::5] = 0
    check("Cast", [x.astype(source)], {"dtype": target})
    check("Cast", [x.astype(source).T], {"dtype": target})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_float16_widens_exactly(dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        found, expected = mxops.cast(halves, dtype), halves.astype(dtype)
        np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found), np.signbit(expected))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float16_rounds_to_nearest_even_at_every_tie(dtype):
    steps = np.append(np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(dtype), 65536).astype(dtype)
    ties = (steps[:-1] + steps[1:]) / 2
    x = np.concatenate([steps, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [np.inf, 1e38]], dtype=dtype)
    x = np.concatenate([x, -x])
    with np.errstate(over="ignore"):
        expected = x.astype(np.float16)
    np.testing.assert_array_equal(mxops.cast(x, "float16").view(np.uint16), expected.view(np.uint16))
    assert np.isnan(mxops.cast(np.full(37, np.nan, dtype), "float16")).all()


@pytest.mark.parametrize("name", ["broadcast_add", "broadcast_sub", "broadcast_mul", "broadcast_div"])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(7, 401, 4), (5, 401, 7), (3, 41, 31), (5, 41, 32), (3, 7, 333), (2, 3, 20_001)])
def test_one_value_for_each_row(name, dtype, shape):
    rng = np.random.default_rng(0)
    x, values = (rng.uniform(1, 2, extents).astype(dtype) for extents in (shape, (*shape[:2], 2)))
    for scalars in (values[..., :1], values[:1, :, :1].copy(), values[:, :1, :1].copy()):
        check(name, [x, scalars])
        check(name, [scalars, x])
        in_place = x.copy()
        mxops.invoke(name, [in_place, scalars], out=[in_place])
        np.testing.assert_array_equal(in_place, mxops.invoke(name, [x, scalars])[0])
