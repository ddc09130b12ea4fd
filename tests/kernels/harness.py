"""Running an operator every way a kernel can be asked to: new, written and added results, on 1, 2 and 5 threads."""

import math

import numpy as np
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

import mxops
from conformance import reference

FLOATS = ["float32", "float64", "float16"]
ARITHMETIC = [*FLOATS, "uint8", "int8", "int32", "int64"]
MOVABLE = [*ARITHMETIC, "bool", "int16", "complex128"]

_GUARD_BYTES = 128
_GUARD = 0xA5
# Around vector widths, tile sizes and the planners' thresholds.
_EXTENTS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 130, 257, 1030]

generators = st.integers(0, 2**32).map(np.random.default_rng)


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def draw_shape(rng, rank, sizes=(300, 20_000, 20_000, 300_000)):
    """Awkward extents, one of them stretched so that the array spans one block, several, or several threads."""
    size = rng.choice(sizes)
    shape = [int(rng.choice(_EXTENTS)) for _ in range(rank)]
    while math.prod(shape) > size:
        shape[np.argmax(shape)] = int(rng.integers(1, 10))
    stretched = rng.integers(rank)
    shape[stretched] = int(shape[stretched] * size // math.prod(shape) + rng.integers(3))
    return tuple(shape)


def distinct(rng, shape, dtype):
    """Values varied enough that a misplaced item shows."""
    values = rng.integers(0, 2 if dtype == "bool" else 2000, shape, np.int16)
    return values + 1j * (values + 1.0) if dtype == "complex128" else values.astype(dtype)


def small(rng, shape, dtype):
    """Whole numbers whose sums are exact in any order."""
    return rng.integers(-3, 4, shape, np.int8).astype(dtype)


def relaid(rng, x):
    """The same values: contiguous, transposed, backwards or spaced out."""
    kind = rng.integers(6)
    if kind == 0:
        return np.asfortranarray(x)
    if kind == 1:
        return x[..., ::-1].copy()[..., ::-1]
    return np.repeat(x, 2, -1)[..., ::2] if kind == 2 else x


class Guarded:
    """A copy of `values`, off any vector boundary, between bytes that no kernel may touch."""

    def __init__(self, values):
        self.start = _GUARD_BYTES + values.itemsize
        self.memory = np.full(self.start + values.nbytes + _GUARD_BYTES, _GUARD, np.uint8)
        self.array = self.memory[self.start : -_GUARD_BYTES].view(values.dtype).reshape(values.shape)
        self.array[...] = values

    def is_intact(self):
        return (self.memory[: self.start] == _GUARD).all() and (self.memory[-_GUARD_BYTES:] == _GUARD).all()


def _assert_matches(found, expected, roundings, context):
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype), context
    if np.array_equal(found, expected):
        return
    if roundings and found.dtype.kind == "f":
        limits = np.finfo(found.dtype)
        error = roundings * float(limits.eps)
        np.testing.assert_allclose(found, expected, error, error * float(limits.tiny), err_msg=context)
    else:
        np.testing.assert_array_equal(found, expected, err_msg=context)


def _check(run, expected, roundings, same_bits, context):
    wanted = [position for position, array in enumerate(expected) if array is not None]
    with mxops.num_threads(1):
        results = run(None, "write")
    for position in wanted:
        _assert_matches(results[position], expected[position], roundings, context)
    can_add = all(expected[position].dtype.name in ARITHMETIC for position in wanted)
    for threads, req in [(2, "write"), (5, "add" if can_add else "write")]:
        outs = {position: Guarded(np.ones_like(expected[position])) for position in wanted}
        with mxops.num_threads(threads):
            run([outs[position].array if position in outs else None for position in range(len(expected))], req)
        for position, out in outs.items():
            message = f"{context}, {req} on {threads} threads"
            assert out.is_intact(), message
            result = results[position]
            _assert_matches(out.array, result + 1 if req == "add" else result, 0 if same_bits else roundings, message)
            assert req == "add" or not same_bits or out.array.tobytes() == result.tobytes(), message
    return results


def check(name, inputs, attrs=None, *, rng=None, roundings=0, same_bits=True):
    """Compare with the reference. With `rng`, which draws the head gradient, compare the gradients too."""
    op, attrs = mxops.get_op(name), attrs or {}
    context = f"{name} {attrs} of {[(x.dtype.name, x.shape, x.strides) for x in inputs]}"

    def forward(out, req):
        return mxops.invoke(name, inputs, attrs, out=out, req=req)

    def backward(out, req):
        return op.backward(heads, inputs, outputs, attrs, out=out, req=req)

    with np.errstate(all="ignore"):
        outputs = _check(forward, reference.forward(name, attrs, inputs), roundings, same_bits, context)
        if rng is not None and outputs[0].dtype.name in ARITHMETIC:
            heads = [rng.integers(1, 4, outputs[0].shape, np.int8).astype(outputs[0].dtype)]
            expected = reference.backward(name, attrs, inputs, heads)
            _check(backward, expected, roundings, same_bits, f"gradient of {context}")
