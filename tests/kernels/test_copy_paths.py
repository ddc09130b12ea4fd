"""The strided copy: tiles, byte shuffles, fills and diagonals, for every item size."""

import numpy as np
import pytest
from hypothesis import given

import mxops
from kernels.harness import MOVABLE, Guarded, check, distinct, draw_shape, examples, generators, relaid

ITEM_SIZES = ["uint8", "float16", "float32", "int64", "complex128"]


def draw_array(rng, rank, **options):
    return relaid(rng, distinct(rng, draw_shape(rng, rank, **options), rng.choice(MOVABLE)))


def draw_region(rng, shape):
    steps = [int(rng.choice([1, 1, 2, 3, 5, -1, -2])) for _ in shape]
    begins = [int(rng.integers(min(n, 3))) if step > 0 else n - 1 for n, step in zip(shape, steps, strict=True)]
    return {"begin": tuple(begins), "end": (None,) * len(shape), "step": tuple(steps)}


@examples(60)
@given(generators)
def test_transpose(rng):
    x = draw_array(rng, rng.integers(2, 6))
    check("transpose", [x], {"axes": tuple(rng.permutation(x.ndim).tolist())}, rng=rng)


@examples(40)
@given(generators)
def test_reverse(rng):
    x = draw_array(rng, rng.integers(1, 5))
    check("reverse", [x], {"axis": tuple(rng.permutation(x.ndim)[: rng.integers(1, 4)].tolist())}, rng=rng)


@examples(40)
@given(generators)
def test_repeat_and_tile(rng):
    x = draw_array(rng, rng.integers(1, 4), sizes=(300, 5000, 30_000))
    check("repeat", [x], {"repeats": int(rng.integers(2, 10)), "axis": int(rng.integers(x.ndim))}, rng=rng)
    check("tile", [x], {"reps": tuple(rng.integers(1, 4, x.ndim).tolist())}, rng=rng)


@examples(40)
@given(generators)
def test_slices_and_assignments(rng):
    x = draw_array(rng, rng.integers(1, 4))
    region = draw_region(rng, x.shape)
    check("slice", [x], region, rng=rng)
    values = distinct(rng, mxops.invoke("slice", [x], region)[0].shape, x.dtype.name)
    check("_slice_assign", [x, values], region, rng=rng)
    check("_crop_assign_scalar", [x], {**region, "scalar": int(rng.integers(2))})


@pytest.mark.parametrize("dtype", ITEM_SIZES)
@pytest.mark.parametrize("short", range(2, 10))
def test_short_inner_axes(dtype, short):
    pixels = distinct(np.random.default_rng(short), (3, 1471, short), dtype)
    planes = pixels.reshape(3, short, 1471)
    check("reverse", [pixels], {"axis": (1,)})
    check("reverse", [pixels], {"axis": (2,)})
    check("transpose", [pixels], {"axes": (0, 2, 1)})
    check("transpose", [planes], {"axes": (0, 2, 1)})
    check("repeat", [planes], {"repeats": short, "axis": 2})
    check("repeat", [pixels], {"repeats": 2, "axis": 1})
    check("slice", [planes], {"begin": (0, 0, 1), "end": (None,) * 3, "step": (1, 1, short)})


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("shape", [(700, 700), (50_001, 3), (3, 5000), (40, 40, 40)])
@pytest.mark.parametrize("wrap", [False, True])
def test_fill_diagonal(dtype, shape, wrap):
    expected = distinct(np.random.default_rng(0), shape, dtype)
    found = Guarded(expected)
    np.fill_diagonal(expected, [1, 2, 3], wrap)
    with mxops.num_threads(5):
        mxops.fill_diagonal(found.array, [1, 2, 3], wrap=wrap)
    assert found.is_intact()
    np.testing.assert_array_equal(found.array, expected)


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_channels_that_overlap_along_another_axis(dtype):
    pixels = distinct(np.random.default_rng(0), 9100, dtype)
    width = pixels.itemsize
    windows = np.lib.stride_tricks.as_strided(pixels, (5, 3000, 3), (width, 3 * width, width), writeable=False)
    check("transpose", [windows], {"axes": (0, 2, 1)})


@pytest.mark.parametrize("shape", [(3, 37, 12, 33), (2, 12, 37, 64), (1, 128, 32, 32)])
def test_transposing_long_items(shape):
    check("transpose", [distinct(np.random.default_rng(0), shape, "float32")], {"axes": (0, 2, 1, 3)})


@pytest.mark.parametrize("shape", [(70, 90), (5001, 3), (9, 9, 9)])
@pytest.mark.parametrize("wrap", [False, True])
def test_adding_a_filled_diagonal_to_a_strided_out(shape, wrap):
    rng = np.random.default_rng(0)
    x, out = distinct(rng, shape, "int32"), np.asfortranarray(distinct(rng, shape, "int32"))[::-1]
    filled = x.copy()
    np.fill_diagonal(filled, [1, 2, 3, 4], wrap)
    expected, doubled = out + filled, x + filled
    np.testing.assert_array_equal(
        mxops.fill_diagonal(x, [1, 2, 3, 4], wrap, inplace=False, out=out, req="add"), expected
    )
    np.testing.assert_array_equal(mxops.fill_diagonal(x, [1, 2, 3, 4], wrap, inplace=False, out=x, req="add"), doubled)
