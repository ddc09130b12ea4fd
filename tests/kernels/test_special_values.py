"""power and hypot on every pair of special values, against C's, in vector bodies and in tails."""

import numpy as np
import pytest

import mxops

pytestmark = pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def specials(dtype):
    limits = np.finfo(dtype)
    last_odd = 2.0 ** (limits.nmant + 1) - 1
    sizes = [0, limits.smallest_subnormal, limits.tiny, 0.5, 1, 1.5, 2, 3, last_odd, last_odd + 1, limits.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)


def pairs(dtype):
    return [grid.ravel() for grid in np.meshgrid(specials(dtype), specials(dtype))]


def in_c(function, a, b):
    """NumPy hands long doubles to the C library."""
    return function(a.astype(np.longdouble), b.astype(np.longdouble)).astype(a.dtype)


def assert_same(found, expected, signed_zeros=True):
    limits = np.finfo(found.dtype)
    np.testing.assert_allclose(found, expected, 4 * float(limits.eps), float(limits.smallest_subnormal))
    if signed_zeros:
        numbers = ~np.isnan(expected)
        np.testing.assert_array_equal(np.signbit(found[numbers]), np.signbit(expected[numbers]))


@pytest.mark.parametrize("name", ["power", "hypot"])
@pytest.mark.parametrize("run", [625, 3])
def test_arrays(dtype, name, run):
    a, b = pairs(dtype)
    found = [getattr(mxops, name)(a[start : start + run], b[start : start + run]) for start in range(0, a.size, run)]
    assert_same(np.concatenate(found), in_c(getattr(np, name), a, b))


@pytest.mark.parametrize("name", ["power", "hypot"])
def test_scalars(dtype, name):
    x = np.tile(specials(dtype), 3)
    for scalar in specials(dtype):
        filled = np.full_like(x, scalar)
        assert_same(getattr(mxops, name)(x, float(scalar)), in_c(getattr(np, name), x, filled))
        assert_same(getattr(mxops, name)(float(scalar), x), in_c(getattr(np, name), filled, x))


def power_slopes(a, b):
    by_base = np.where(b == 0, 0, b * a ** (b - 1))
    return by_base, np.where((a == 0) & (b >= 0), 0, a**b * np.log(a))


def hypot_slopes(a, b):
    length = np.hypot(a, b)
    return np.where(length == 0, 0, a / length), np.where(length == 0, 0, b / length)


@pytest.mark.parametrize(("name", "slopes"), [("_power", power_slopes), ("_hypot", hypot_slopes)])
@pytest.mark.parametrize("run", [225, 3])
def test_gradients(dtype, name, slopes, run):
    sizes = np.array([0, 0.5, 1, 1.5, 2, 3, np.inf], dtype)
    values = np.concatenate([sizes, -sizes, [np.nan]], dtype=dtype)
    for a, b in np.stack(np.meshgrid(values, values), -1).reshape(-1, run, 2).transpose(0, 2, 1).copy():
        found = mxops.get_op(name).backward([np.ones_like(a)], [a, b], mxops.invoke(name, [a, b]), {})
        for gradient, expected in zip(found, slopes(a.astype(np.longdouble), b.astype(np.longdouble)), strict=True):
            assert_same(gradient, expected.astype(dtype), signed_zeros=False)
