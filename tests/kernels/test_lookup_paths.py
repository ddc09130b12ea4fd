"""Gather, scatter-add and one_hot."""

import numpy as np
import pytest
from hypothesis import given

import mxops
from kernels.harness import ARITHMETIC, FLOATS, MOVABLE, check, distinct, draw_shape, examples, generators, small

INDEX_DTYPES = ["int64", "int64", "int32", "int8", "uint8", "uint16", "uint64", "float32", "float64"]
SPREADS = {
    "uniform": lambda rng, extent, count: rng.integers(extent, size=count),
    "zipf": lambda rng, extent, count: rng.zipf(1.3, count) % extent,
    "equal": lambda rng, extent, count: np.full(count, extent // 2),
}


def draw_indices(rng, extent, count):
    """Some are out of range."""
    return rng.integers(-3, extent + 3, count).astype(rng.choice(INDEX_DTYPES))


@examples(70)
@given(generators)
def test_take(rng):
    x = distinct(rng, draw_shape(rng, 3), rng.choice(MOVABLE))
    axis = int(rng.integers(3))
    indices = draw_indices(rng, x.shape[axis], rng.integers(1, 2 * x.shape[axis] + 2))
    check("take", [x, indices], {"axis": axis, "mode": str(rng.choice(["clip", "wrap"]))}, rng=rng)


@examples(25)
@given(generators)
def test_batch_take(rng):
    x = distinct(rng, draw_shape(rng, 2), rng.choice(MOVABLE))
    check("batch_take", [x, draw_indices(rng, x.shape[1], len(x))], rng=rng)


@examples(30)
@given(generators)
def test_one_hot(rng):
    count, depth = draw_shape(rng, 2)
    attrs = {"depth": depth, "on_value": 7, "off_value": int(rng.integers(2)), "dtype": str(rng.choice(ARITHMETIC))}
    check("one_hot", [draw_indices(rng, depth, count)], attrs)


@pytest.mark.parametrize("spread", SPREADS)
@examples(15)
@given(generators)
def test_scatter_add(spread, rng):
    (count, width), extent, dtype = draw_shape(rng, 2), int(rng.choice([5, 300, 3000])), str(rng.choice(ARITHMETIC))
    width = min(width, 1100)
    extent = min(extent, 300_000 // width)
    indices, weight = SPREADS[spread](rng, extent, count), small(rng, (extent, width), dtype)
    attrs = {"input_dim": extent, "output_dim": width, "dtype": dtype}
    check("Embedding", [indices, weight], attrs, rng=rng)

    head, sums = small(rng, (count, width), dtype), np.zeros(weight.shape)
    np.add.at(sums, indices, head.astype(np.float64))
    expected = sums.astype(np.int64).astype(dtype)
    for threads in (1, 2, 5):
        with mxops.num_threads(threads):
            rows = mxops.get_op("Embedding").backward([head], [indices, weight], [head], attrs | {"sparse_grad": True})[
                1
            ]
            table = weight.copy()
            rows.add_to(table, scale=2)
        np.testing.assert_array_equal(rows.indices, np.unique(indices))
        np.testing.assert_array_equal(rows.data, expected[rows.indices])
        np.testing.assert_array_equal(table, weight + 2 * expected)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("dtype", FLOATS)
def test_scatter_rounding_does_not_depend_on_the_thread_count(spread, dtype):
    rng = np.random.default_rng(0)
    indices, head = SPREADS[spread](rng, 500, 9001), rng.normal(size=(9001, 33)).astype(dtype)
    results = set()
    for threads in (1, 2, 5):
        with mxops.num_threads(threads):
            gradients = mxops.get_op("take").backward([head], [head[:500], indices], [head], {})
        results.add(gradients[0].tobytes())
    assert len(results) == 1


def test_a_bad_index_in_the_last_part_leaves_out_untouched():
    indices, out = np.zeros(200_001, np.int32), np.ones(200_001)
    indices[-1] = 9
    with mxops.num_threads(5), pytest.raises(IndexError, match="holds 9"):
        mxops.take(np.zeros(9), indices, mode="raise", out=out)
    assert (out == 1).all()


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize(
    ("width", "dtype"), [(1, "float32"), (3, "int8"), (7, "float16"), (9, "float64"), (16, "float32")]
)
def test_scatter_add_by_bands(spread, width, dtype):
    rng, extent = np.random.default_rng(0), 270_001 // width
    indices = SPREADS[spread](rng, extent, extent // 3)
    check("take", [np.zeros((extent, width), dtype), indices], rng=rng)


@pytest.mark.parametrize("hit", [[0], [4000], [0, 1, 2], [1999, 3999, 4000], [7] * 3000 + [3000]])
@pytest.mark.parametrize("slabs", [1, 3])
def test_scatter_add_clears_the_rows_between_its_groups(hit, slabs):
    check("take", [np.zeros((slabs, 4001, 33), "float32"), np.array(hit)], {"axis": 1}, rng=np.random.default_rng(0))


@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("count", [63, 64, 65, 333])
def test_take_along_many_rows(dtype, count):
    rng = np.random.default_rng(0)
    check("take", [distinct(rng, (1001, 77), dtype), rng.integers(-3, 80, count)], {"axis": 1})
