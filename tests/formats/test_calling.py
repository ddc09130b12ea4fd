"""How a model takes its inputs."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from mxops import Variable
from mxops.graph.inference import FlatGraph
from mxops.graph.inputs import InputReader

DIGITS = Path(__file__).parents[1] / "data/models/digits"
W = np.array([[1, 2], [3, 4]], "float32")


def dense(weight=W):
    return mxops.Model(mxops.dot(Variable("x"), Variable("w")), {"w": weight})


def test_inputs_go_by_position_name_or_dict():
    model, a, b = mxops.Model(Variable("a") - Variable("self"), {}), np.array([5.0]), np.array([3.0])
    calls = [model(a, b), model(a, self=b), model(self=b, a=a), model({"a": a}, self=b), model(None, a=a, self=b)]
    assert [outputs[0].item() for outputs in calls] == [2] * 5
    with pytest.raises(TypeError, match="takes 2 inputs, not 3"):
        model(a, b, b)
    with pytest.raises(TypeError, match="a is given both"):
        model(a, a=a)


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float64", ">f8"])
def test_images_are_cast_before_the_first_operator(dtype):
    """This model starts with a division, which would cut integers."""
    with np.load(DIGITS / "io.npz") as io:
        (found,) = mxops.load_model(DIGITS)(io["in:data"].astype(dtype))
        assert found.dtype == "float32"
        assert_allclose(found, io["out:0"], atol=1e-5)


@pytest.mark.parametrize(
    "x", [[[0, 0], [0, 1]], np.array([[0, 0], [0, 1]], bool), scipy.sparse.csr_array([[0.0, 0.0], [0.0, 1.0]])]
)
def test_lists_bools_and_sparse_arrays_are_cast(x):
    assert_array_equal(dense()(x)[0], np.array([[0, 0], [3, 4]], "float32"), strict=True)


def test_a_row_sparse_input_is_cast():
    model = mxops.Model(Variable("x") + Variable("w"), {"w": W})
    assert_array_equal(model(mxops.RowSparse([[1.0, 1.0]], [1], (2, 2)))[0], [[1, 2], [4, 5]])


def test_inputs_that_work_keep_their_dtypes():
    halved = mxops.cast(mxops.floor(Variable("x", dtype="float32") + 1), "float32") * Variable("w")
    model = mxops.Model(mxops.Group([halved, -Variable("y")]), {"w": W[0]})
    wrapped, negated = model(np.array([255, 1], "uint8"), np.array([2**53 + 1]))
    assert (wrapped.tolist(), negated.tolist()) == ([0, 4], [-(2**53) - 1])


def test_only_the_inputs_that_need_it_are_cast():
    model = mxops.Model(mxops.Group([mxops.exp(Variable("x")), -Variable("y"), Variable("a") + Variable("b")]), {})
    outputs = model(np.zeros(1, "uint8"), np.zeros(1, "int64"), np.ones(1, "uint8"), np.array([0.5]))
    assert ([y.dtype for y in outputs], outputs[2].item()) == (["float32", "int64", "float64"], 1.5)


def test_indices_are_never_cast():
    flat = mxops.reshape(Variable("at") + 1, (-1,))
    table = np.zeros(2**24 + 2, "int8")
    table[-1] = 7
    picked = mxops.cast(mxops.take(Variable("table"), flat), "float32") * Variable("x")
    assert mxops.Model(picked, {"table": table})(np.array([[2**24]]), np.array([2]))[0].item() == 14
    offset = mxops.Model(mxops.take(Variable("table"), flat + Variable("w")), {"table": table, "w": W[0, :1]})
    with pytest.raises(TypeError, match=r"needs at as float32, not int64; it is an index.*astype"):
        offset(np.array([2**24]))


def test_data_that_only_leads_to_indices_is_cast():
    best = mxops.argmax(mxops.dot(Variable("x"), Variable("w")), axis=1)
    model = mxops.Model(mxops.take(Variable("w"), best), {"w": W})
    assert model(np.ones((1, 2), "uint8"))[0].tolist() == [[3, 4]]


def test_a_cast_to_integers_loses_nothing():
    model = mxops.Model(Variable("x") + Variable("w"), {"w": np.ones(1, "int32")})
    assert_array_equal(model([2.0])[0], np.array([3], "int32"), strict=True)
    for value in (2.5, 2**31, np.nan):
        with pytest.raises(ValueError, match=f"needs x as int32, which cannot hold {value}"):
            model([value])
    with pytest.raises(TypeError, match="complex"):
        dense()(np.ones((1, 2), complex))


def test_casts_follow_weights_that_are_replaced():
    model, x = dense(), np.ones((1, 2))
    assert [model(x)[0].dtype, model(x, w=W.astype("float16"))[0].dtype] == ["float32", "float16"]
    model.params["w"] = W.astype("float64")
    assert model(x)[0].dtype == "float64"


def test_a_reader_infers_once_and_may_keep_its_weights_fixed(monkeypatch):
    reader = InputReader(dense().symbol, {"w": W.dtype})
    reader.read([np.ones((1, 2))], {})
    monkeypatch.delattr(FlatGraph, "infer")
    assert reader.read([np.ones((5, 2))], {})["x"].dtype == "float32"
    with pytest.raises(ValueError, match="w is a fixed weight"):
        reader.read([W], {"w": W})


def test_a_weight_without_a_value_draws_a_warning(tmp_path):
    layer = mxops.fully_connected(Variable("data"), Variable("kernel"), Variable("b"), num_hidden=2)
    (layer * Variable("norm_gamma") * Variable("mask")).save(tmp_path / "m-symbol.json")
    mxops.save_params(tmp_path / "m-0000.params", {"arg:b": W[0]})
    with pytest.warns(UserWarning, match="no value for kernel, norm_gamma;") as warned:
        mxops.load_model(tmp_path)
    assert warned[0].filename == __file__
