"""Writing past the cache, reached on small arrays by pretending that the machine has none."""

from unittest import mock

import numpy as np
import pytest

from kernels.harness import check, distinct
from mxops.kernels.planning import tiling

CALLS = {
    "transpose": lambda x: ("transpose", [x], {"axes": (1, 0, 2)}),
    "tiled transpose": lambda x: ("transpose", [x.reshape(len(x), -1)], {}),
    "reverse rows": lambda x: ("reverse", [x], {"axis": (0,)}),
    "reverse pixels": lambda x: ("reverse", [x], {"axis": (1,)}),
    "repeat": lambda x: ("repeat", [x], {"repeats": 2, "axis": 2}),
    "add": lambda x: ("broadcast_add", [x, x[:1]], {}),
    "transposed add": lambda x: ("elemwise_add", [np.asfortranarray(x), x], {}),
    "take rows": lambda x: ("take", [x, np.arange(len(x))[::-1].copy()], {}),
    "take pixels": lambda x: ("take", [x, np.arange(x.shape[1])[::-1].copy()], {"axis": 1}),
}


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64"])
@pytest.mark.parametrize("call", CALLS)
def test_streamed_results(call, dtype):
    # No other test has these shapes, so no plan for them is cached.
    x = distinct(np.random.default_rng(0), (811 // np.dtype(dtype).itemsize, 443, 3), dtype)
    with mock.patch.object(tiling, "largest_cache_bytes", return_value=0) as cache_size:
        check(*CALLS[call](x))
    assert cache_size.called
