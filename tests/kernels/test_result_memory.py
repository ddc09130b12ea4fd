"""The cache of result buffers, and how much memory a call needs beside its results."""

import tracemalloc

import numpy as np
import pytest

import mxops
from mxops.kernels.runtime import memory


@pytest.mark.parametrize("size", [10, 10_000, 600_000])
def test_results_own_their_data_and_can_be_resized(size):
    y = mxops.reverse(np.arange(size), 0)
    assert y.flags.owndata
    assert y.base is None
    y.resize(3 * size, refcheck=False)
    np.testing.assert_array_equal(y, np.pad(np.arange(size)[::-1], (0, 2 * size)))
    y.resize(2, refcheck=False)
    assert y.tolist() == [size - 1, size - 2]


def test_a_freed_buffer_is_used_again():
    x = np.zeros(54_321)
    address = mxops.reverse(x, 0).ctypes.data
    held = memory.cached_bytes()
    y = mxops.reverse(x, 0)
    assert y.ctypes.data == address
    assert memory.cached_bytes() <= held - y.nbytes


def test_as_many_buffers_as_a_training_step_frees_are_kept():
    buffers = [memory.empty((40_000,), np.dtype(np.uint8)) for _ in range(200)]
    buffers.clear()
    held = memory.cached_bytes()
    buffers += [memory.empty((40_000,), np.dtype(np.uint8)) for _ in range(200)]
    assert held - memory.cached_bytes() >= 200 * 40_000


def test_live_results_and_views_are_never_overwritten():
    rng, live = np.random.default_rng(0), {}
    for mark in range(400):
        live[mark] = mxops.reverse(np.full(rng.integers(9000, 11_000), mark), 0)[1:]
        if len(live) > 80 or rng.integers(3) == 0:
            assert (live.pop(key := rng.choice(list(live))) == key).all()
    assert all((view == mark).all() for mark, view in live.items())


def test_the_cache_is_bounded():
    # The pages are never touched, so these cost no real memory.
    for size in [memory.CACHE_LIMIT // 3 + 1, memory.CACHE_LIMIT + 1]:
        buffers = [memory.empty((size,), np.dtype(np.uint8)) for _ in range(4)]
        while buffers:
            buffers.pop()
            assert memory.cached_bytes() <= memory.CACHE_LIMIT


def test_numpy_keeps_its_own_allocator():
    mxops.reverse(np.zeros(54_321), 0)
    held = memory.cached_bytes()
    other = np.empty(54_321)
    assert memory.cached_bytes() == held
    del other
    assert memory.cached_bytes() == held


CALLS = [
    ("transpose", [(700, 900)], {}),
    ("reverse", [(700, 900)], {"axis": (1,)}),
    ("repeat", [(700, 900)], {"repeats": 2, "axis": 1}),
    ("tile", [(700, 900)], {"reps": (2, 1)}),
    ("slice", [(700, 900)], {"begin": (0, 0), "end": (700, 900), "step": (1, 2)}),
    ("clip", [(700, 900)], {"a_min": 0, "a_max": 1}),
    ("_power", [(700, 900), (700, 900)], {}),
    ("broadcast_hypot", [(700, 900), (1, 900)], {}),
    ("prod", [(700, 900)], {"axis": 0}),
    ("nanprod", [(700, 900)], {"axis": 1}),
    ("prod", [(210_000, 6)], {"axis": 1}),
    ("sum", [(700, 900)], {}),
    ("_slice_assign", [(700, 900), (350, 898)], {"begin": (0, 1), "end": (700, 899), "step": (2, 1)}),
    ("_crop_assign_scalar", [(700, 900)], {"begin": (5,), "end": (9,), "scalar": 1}),
    ("_npi_fill_diagonal", [(700, 900)], {"val": (1, 2)}),
    ("take", [(700, 900), (700,)], {}),
    ("batch_dot", [(9000, 8, 8), (9000, 8, 8)], {}),
]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("req", ["write", "add"])
@pytest.mark.parametrize(("name", "shapes", "attrs"), CALLS, ids=[call[0] for call in CALLS])
def test_no_full_size_temporary(name, shapes, attrs, req, dtype):
    inputs = [np.ones(shape, dtype) for shape in shapes]
    outputs = mxops.invoke(name, inputs, attrs)
    heads = [np.ones_like(outputs[0])]
    gradients = [np.zeros_like(x) for x in inputs]
    tracemalloc.start()
    try:
        with mxops.num_threads(2):
            mxops.invoke(name, inputs, attrs, out=outputs, req=req)
            mxops.get_op(name).backward(heads, inputs, outputs, attrs, out=gradients, req=req)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < inputs[0].nbytes / 2
