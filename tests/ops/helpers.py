"""Short ways to write small cases. Data is float32 unless a test says otherwise."""

import math

import numpy as np
import pytest

import mxops

FLOATS = ["float16", "float32", "float64"]
ARITHMETIC = [*FLOATS, "uint8", "int8", "int32", "int64"]


def f32(values):
    return np.array(values, "float32")


def ramp(*shape):
    return np.arange(math.prod(shape), dtype="float32").reshape(shape)


def zeros(*shape):
    return np.zeros(shape, "float32")


def gradients(name, inputs, head=None, out=None, req="write", **attrs):
    """By default for a head gradient of ones."""
    outputs = mxops.invoke(name, inputs, attrs)
    heads = [np.ones_like(outputs[0]) if head is None else head]
    return mxops.get_op(name).backward(heads, inputs, outputs, attrs, out=out, req=req)


def assert_equal(got, want):
    np.testing.assert_array_equal(got, np.array(want, got.dtype), strict=True)


def assert_close(got, want, rtol=1e-6):
    assert got.shape == np.shape(want)
    np.testing.assert_allclose(got, want, rtol=rtol)


def refused(pattern, error=ValueError):
    return pytest.raises(error, match=pattern)
