"""Sizes that take several blocks and threads, against the reference."""

import numpy as np
import pytest

import mxops
from conformance import reference

TOLERANCES = {"float16": 2e-3, "float32": 4e-6, "float64": 1e-13}
ROWS = [((301, 515), -1), ((20011, 7), 1), ((5, 131, 203), 1), ((777, 3, 50), 0), ((2, 100003), 1), ((3001, 20, 3), 1)]
ROWS += [((3, 2, 20011), 1), ((20011, 4), 1)]


def check(name, attrs, inputs, dtype):
    op, rng = mxops.get_op(name), np.random.default_rng(1)
    expected = reference.forward(name, attrs, inputs)
    heads = [rng.normal(size=y.shape).astype(y.dtype) for y in expected]
    expected += reference.backward(name, attrs, inputs, heads)
    runs = []
    for count in 1, 2, 5:
        with mxops.num_threads(count):
            outputs = mxops.invoke(name, inputs, attrs)
            runs.append(outputs + op.backward(heads, inputs, outputs, attrs))
    for wanted, first, *others in zip(expected, *runs, strict=True):
        if wanted is None:
            assert first is None
            continue
        assert (first.shape, first.dtype) == (wanted.shape, wanted.dtype)
        assert (
            np.abs(first.astype(float) - wanted).max()
            <= TOLERANCES[dtype] * np.abs(wanted).max() + (dtype == "float16") * 1e-6
        )
        assert all(other.tobytes() == first.tobytes() for other in others)


def normal(dtype, *shapes):
    rng = np.random.default_rng(0)
    return [rng.normal(size=shape).astype(dtype) for shape in shapes]


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(("shape", "axis"), ROWS)
@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax(name, shape, axis, dtype):
    check(name, {"axis": axis, "temperature": 0.75}, normal(dtype, shape), dtype)


@pytest.mark.parametrize(("shape", "axis"), ROWS)
def test_softmax_with_lengths_and_a_negative_temperature(shape, axis):
    lengths = np.random.default_rng(2).integers(0, shape[axis] + 2, np.delete(shape, axis))
    check(
        "softmax",
        {"axis": axis, "use_length": True, "temperature": -2},
        [*normal("float32", shape), lengths],
        "float32",
    )


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(("shape", "axis"), ROWS)
def test_layer_norm(shape, axis, dtype):
    attrs = {"axis": axis, "output_mean_var": axis == 1}
    check("LayerNorm", attrs, normal(dtype, shape, shape[axis], shape[axis]), dtype)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_other_layers(dtype):
    shape, labels = (601, 203), np.random.default_rng(2).integers(-1, 203, 601)
    check("FullyConnected", {"num_hidden": 67}, normal(dtype, shape, (67, 203), 67), dtype)
    for kind in "softrelu", "softsign":
        check("Activation", {"act_type": kind}, normal(dtype, shape), dtype)
    check("Concat", {"num_args": 3}, normal(dtype, shape, (601, 1), (601, 400)), dtype)
    check("stack", {"num_args": 2, "axis": 2}, normal(dtype, shape, shape), dtype)
    check("SliceChannel", {"num_outputs": 7}, normal(dtype, shape), dtype)
    check("where", {}, [labels % 2 * 256, *normal(dtype, shape, shape)], dtype)
    check("pick", {}, [*normal(dtype, shape), labels], dtype)
    check("SoftmaxOutput", {"use_ignore": True, "normalization": "valid"}, [*normal(dtype, shape), labels], dtype)
