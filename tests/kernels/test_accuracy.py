"""The error bounds of docs/accuracy.md, against long double or exact arithmetic."""

import math

import numpy as np
import pytest

import mxops

COUNT = 40_001
WIDE = np.longdouble


@pytest.fixture(params=["float32", "float64"])
def dtype(request):
    if np.finfo(WIDE).nmant < np.finfo(request.param).nmant + 10:
        pytest.skip("long double is too narrow here to judge float64")
    with np.errstate(all="ignore"):
        yield np.dtype(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def worst_ulp(found, exact):
    """Infinite where one side is NaN or overflows and the other does not."""
    limits = np.finfo(found.dtype)
    rounded = exact.astype(found.dtype)
    _, exponent = np.frexp(np.clip(abs(exact), limits.tiny, limits.max))
    errors = abs(found - exact) / np.ldexp(WIDE(limits.eps), exponent - 1)
    errors[~np.isfinite(rounded)] = 0
    errors[np.isnan(errors) | (~np.isfinite(rounded) & (found != rounded))] = np.inf
    errors[np.isnan(found) & np.isnan(rounded)] = 0
    return float(errors.max())


def signs(rng, shape=COUNT):
    return rng.choice(np.array([-1, 1], np.int8), shape)


def whole_range(rng, dtype):
    """Positive numbers of every exponent, subnormal ones too."""
    limits = np.finfo(dtype)
    exponents = rng.integers(limits.minexp - limits.nmant, limits.maxexp, COUNT, np.int32)
    return np.ldexp(rng.uniform(1, 1.9999, COUNT), exponents).astype(dtype)


def positives(rng, dtype):
    near_one = 1 + signs(rng) * np.exp2(rng.uniform(-np.finfo(dtype).nmant, -1, COUNT))
    return np.concatenate([whole_range(rng, dtype), near_one, rng.uniform(0.5, 2, COUNT)]).astype(dtype)


def logs_of_results(rng, dtype, count):
    limits = np.finfo(dtype)
    return rng.uniform(math.log(limits.smallest_subnormal) - 2, math.log(limits.max) + 2, count)


def power_operands(rng, dtype):
    """Exponents that send each base anywhere in the range, then modest ones."""
    a = positives(rng, dtype)
    far = logs_of_results(rng, dtype, a.size) / np.log(np.where(a == 1, 2, a))
    return np.tile(a, 2), np.concatenate([far, rng.normal(0, 1, a.size)]).astype(dtype)


def hypot_operands(rng, dtype):
    a = whole_range(rng, dtype) * signs(rng)
    return np.tile(a, 2), np.concatenate([whole_range(rng, dtype), a * rng.uniform(-1, 1, COUNT)]).astype(dtype)


def gradients(name, inputs, attrs=None):
    outputs = mxops.invoke(name, inputs, attrs)
    return mxops.get_op(name).backward([np.ones_like(outputs[0])], inputs, outputs, attrs)


def test_power(rng, dtype):
    a, b = power_operands(rng, dtype)
    assert worst_ulp(mxops.power(a, b), a.astype(WIDE) ** b) <= (1 if dtype == "float32" else 2)


@pytest.mark.parametrize("exponent", [-2, -1, -0.5, 0.5, 1.5, 2, 3])
def test_power_with_a_scalar_exponent(rng, dtype, exponent):
    a = positives(rng, dtype)[::7]
    assert worst_ulp(mxops.power(a, exponent), a.astype(WIDE) ** WIDE(exponent)) <= 2


def test_power_gradient_by_base(rng, dtype):
    a, b = power_operands(rng, dtype)
    lowered = a.astype(WIDE) ** b / a
    judged = (dtype == "float32") | is_normal(lowered.astype(dtype))
    assert worst_ulp(gradients("_power", [a, b])[0][judged], (b * lowered)[judged]) <= (1 if dtype == "float32" else 4)


def test_power_gradient_by_exponent(rng, dtype):
    a, b = power_operands(rng, dtype)
    raised = a.astype(WIDE) ** b
    judged = (dtype == "float32") | is_normal(raised.astype(dtype))
    exact = raised * np.log(a.astype(WIDE))
    assert worst_ulp(gradients("_power", [a, b])[1][judged], exact[judged]) <= (1 if dtype == "float32" else 4)


def is_normal(x):
    return np.isfinite(x) & (abs(x) >= np.finfo(x.dtype).tiny)


def test_hypot(rng, dtype):
    a, b = hypot_operands(rng, dtype)
    assert worst_ulp(mxops.hypot(a, b), np.hypot(a.astype(WIDE), b)) <= 1.5


def test_hypot_gradients(rng, dtype):
    sides = hypot_operands(rng, dtype)
    length = np.hypot(sides[0].astype(WIDE), sides[1])
    for found, side in zip(gradients("_hypot", list(sides)), sides, strict=True):
        assert worst_ulp(found, side / length) <= 2.5


def test_log(rng, dtype):
    x = positives(rng, dtype)
    assert worst_ulp(mxops.log(x), np.log(x.astype(WIDE))) <= 1.5


@pytest.mark.parametrize(
    ("name", "exact", "bound"),
    [("exp", np.exp, 1.5), ("sigmoid", lambda x: 1 / (1 + np.exp(-x)), 3), ("tanh", np.tanh, 3)],
)
def test_exponentials(rng, dtype, name, exact, bound):
    parts = [whole_range(rng, dtype) * signs(rng), logs_of_results(rng, dtype, COUNT), rng.normal(0, 2, COUNT)]
    x = np.concatenate([*parts, [np.inf, -np.inf, np.nan, 0]]).astype(dtype)
    assert worst_ulp(mxops.invoke(name, [x])[0], exact(x.astype(WIDE))) <= bound


def test_exp_does_not_depend_on_its_neighbours(rng, dtype):
    """Runs of moderate values take a shorter way, which an infinity among them rules out."""
    x = rng.uniform(-1, 1, COUNT).astype(dtype) * (86 if dtype == "float32" else 700)
    mixed = np.where(np.arange(COUNT) % 16 == 0, -np.inf, x).astype(dtype)
    assert worst_ulp(mxops.exp(x), np.exp(x.astype(WIDE))) <= 1.5
    assert mxops.exp(x)[x == mixed].tobytes() == mxops.exp(mixed)[x == mixed].tobytes()


def along(axis, rows):
    return np.ascontiguousarray(rows if axis else rows.T)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(2000, 3), (300, 70), (20, 5001)])
@pytest.mark.parametrize("spread", [0.01, 60])
def test_prod_and_its_gradient(rng, dtype, axis, shape, spread):
    logs = rng.uniform(-spread, spread, shape) / 2
    x = along(axis, (np.exp(logs - logs.mean(1, keepdims=True)) * signs(rng, shape)).astype(dtype))
    mantissas, exponents = np.frexp(x.astype(WIDE))
    exact = np.ldexp(mantissas.prod(axis, keepdims=True), exponents.sum(axis, np.int32, keepdims=True))
    bound = 1 if dtype == "float32" else shape[1]
    assert worst_ulp(mxops.prod(x, axis, keepdims=True), exact) <= bound
    assert worst_ulp(gradients("prod", [x], {"axis": axis})[0], exact / x) <= bound + 2


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("length", [2, 4, 8, 12])
def test_prod_of_factors_from_the_whole_range(rng, dtype, axis, length):
    rows = whole_range(rng, dtype)[: 3000 * length].reshape(-1, length)
    x = along(axis, rows)
    exact = x.astype(WIDE).prod(axis, keepdims=True)
    bound = 1 if dtype == "float32" else length
    assert worst_ulp(mxops.prod(x, axis, keepdims=True), exact) <= bound
    assert worst_ulp(gradients("prod", [x], {"axis": axis})[0], exact / x) <= bound + 2


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shape", [(1, 1_000_003), (3, 300_001), (17, 100_001)])
@pytest.mark.parametrize("values", ["uniform", "constant"])
def test_long_sums_do_not_drift(rng, dtype, axis, shape, values):
    rows = (rng.random(shape) if values == "uniform" else np.full(shape, 0.1)).astype(dtype)
    x, exact = along(axis, rows), rows.astype(WIDE).sum(1)
    bound = 1 if dtype == "float32" else 16 if values == "uniform" else 512
    assert worst_ulp(mxops.sum(x, axis), exact) <= bound
    assert worst_ulp(mxops.mean(x, axis), exact / shape[1]) <= bound


def test_sums_over_an_outer_axis_and_a_very_short_one_do_not_drift(dtype):
    x = np.full((3000, 16, 2), 1 / 3, dtype)
    assert worst_ulp(mxops.sum(x, (0, 2)), x.astype(WIDE).sum((0, 2))) <= 16


def wrapped(values, dtype):
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


@pytest.mark.parametrize("name", ["uint8", "int8", "int32", "int64"])
def test_integers_are_exact(rng, name):
    limits = np.iinfo(name)
    a, b = rng.integers(limits.min, limits.max, (2, 1001), name, endpoint=True)
    a[:3], b[:3] = [limits.min, limits.max, limits.max], [limits.min, limits.max, 1]
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    np.testing.assert_array_equal(mxops.hypot(a, b), wrapped([math.isqrt(x * x + y * y) for x, y in pairs], name))
    powers = [pow(x, y & limits.max, 2**64) for x, y in pairs]
    np.testing.assert_array_equal(mxops.power(a, b & limits.max), wrapped(powers, name))
    rows = a.reshape(-1, 7)
    others = [math.prod(row[:i] + row[i + 1 :]) for row in rows.tolist() for i in range(7)]
    np.testing.assert_array_equal(gradients("prod", [rows], {"axis": 1})[0].ravel(), wrapped(others, name))


def test_a_long_float32_sum_survives_partial_sums_beyond_its_range():
    row = np.repeat(np.float32([2.0**127, -(2.0**127), 2.0**100]), 1024)
    assert mxops.sum(row).item() == 2.0**110


def test_a_power_does_not_depend_on_its_neighbours(rng, dtype):
    """Runs of ordinary operands take a shorter way, which a zero among them rules out."""
    a = np.exp2(rng.uniform(-20, 20, COUNT)).astype(dtype)
    b = rng.uniform(-8, 8, COUNT).astype(dtype)
    b[::11], a[::13] = 0, 1
    mixed = np.where(np.arange(COUNT) % 16 == 0, 0, a).astype(dtype)
    plain, disturbed = ([mxops.power(base, b), *gradients("_power", [base, b])] for base in (a, mixed))
    assert worst_ulp(plain[0], a.astype(WIDE) ** b) <= (1 if dtype == "float32" else 2)
    for first, second in zip(plain, disturbed, strict=True):
        assert first[mixed != 0].tobytes() == second[mixed != 0].tobytes()
