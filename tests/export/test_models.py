"""Whole models: names, free extents, what is refused, and the command."""

import importlib.util
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import scipy.sparse

import check_models
import mxops
from export.running import exported
from mxops import cli
from mxops.formats.onnx.translation import TRANSLATORS
from mxops.graph.passes import rewriting

MODELS = Path(__file__).parents[1] / "data" / "models"
DATA = mxops.Variable("data")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def call(op, *inputs, **attrs):
    return mxops.invoke(op, inputs, attrs)[0]


def predicted(symbol, weights, data):
    """For data of any extents but that of its channels."""
    data = np.float32(data)
    model = mxops.Model(symbol, {name: np.float32(items) for name, items in weights.items()})
    shape = tuple(extent if axis == 1 else None for axis, extent in enumerate(data.shape))
    return exported(model, "model.onnx", {"data": shape})({"data": data})[0]


def test_the_stored_models_agree_with_fixed_and_with_free_extents(capsys):
    assert check_models.main(["--onnx", str(MODELS)]) == 0
    verdicts = {line.split()[0]: line.split(maxsplit=2)[1:] for line in capsys.readouterr().out.splitlines()[:-1]}
    assert verdicts.pop("lookup") == ["lacks", "_slice_assign, _crop_assign_scalar"]
    assert verdicts["digits"][1].endswith("(None, 1, None, None)")
    assert verdicts["lstm"][1].endswith("(None, None)")
    assert {verdicts[name][0] for name in ("attention", "digits", "gru", "lstm", "text_classifier")} == {"agrees"}


def test_a_fixed_gamma_is_ignored():
    weights = {"gamma": [5], "beta": [0.5], "mean": [1], "variance": [3.999]}
    found = predicted(call("BatchNorm", DATA, *map(mxops.Variable, weights)), weights, [[[1, 3]]])
    np.testing.assert_allclose(found, [[[0.5, 1.5]]], rtol=1e-6)


def test_slopes_lie_along_the_channels():
    symbol = call("LeakyReLU", DATA, mxops.Variable("gamma"), act_type="prelu")
    found = predicted(symbol, {"gamma": [0.1, 0.5]}, -np.ones((1, 2, 1, 2)))
    np.testing.assert_allclose(found[0, :, 0], [[-0.1, -0.1], [-0.5, -0.5]])


def test_slopes_that_miss_the_channels_lie_along_the_samples():
    symbol = call("LeakyReLU", DATA, mxops.Variable("gamma"), act_type="prelu")
    found = predicted(symbol, {"gamma": [0.1, 0.5]}, -np.ones((2, 1, 2)))
    np.testing.assert_allclose(found, [[[-0.1, -0.1]], [[-0.5, -0.5]]])


def test_slopes_find_their_axis_when_the_channels_are_free():
    symbol = call("LeakyReLU", DATA, mxops.Variable("gamma"), act_type="prelu")
    predict = exported(mxops.Model(symbol, {"gamma": np.float32([2, 5])}), "model.onnx", {"data": (None, None)})
    assert predict({"data": -np.ones((2, 2), np.float32)})[0].tolist() == [[-2, -5], [-2, -5]]
    assert predict({"data": -np.ones((2, 1), np.float32)})[0].tolist() == [[-2], [-5]]


def test_softmax_over_channels():
    found = predicted(call("SoftmaxActivation", DATA, mode="channel"), {}, [[[[0, 0]], [[0, np.log(3)]]]])
    np.testing.assert_allclose(found[0, :, 0], [[0.5, 0.25], [0.5, 0.75]], rtol=1e-6)


@pytest.mark.parametrize("window", [(3, 2, 1), (2, 2, 0), (2, 3, 1), (3, 3, 0)])
@pytest.mark.parametrize(
    "kind", [{"pool_type": "max"}, {"pool_type": "avg"}, {"pool_type": "avg", "count_include_pad": 0}]
)
def test_one_file_pools_images_of_every_size(window, kind):
    sizes = {name: (size, size) for name, size in zip(("kernel", "stride", "pad"), window, strict=True)}
    attrs = {**kind, **sizes, "pooling_convention": "full"}
    predict = exported(mxops.Model(call("Pooling", DATA, **attrs), {}), "model.onnx", {"data": (1, 1, None, None)})
    for side in range(3, 7):
        x = np.random.default_rng(side).standard_normal((1, 1, side, side + 1), np.float32)
        np.testing.assert_allclose(predict({"data": x})[0], call("Pooling", x, **attrs), atol=1e-6)


def test_a_padding_before_a_pooling_is_not_one_of_plain_zeros():
    """ONNX Runtime 1.19 would make it the pooling's own, which a maximum leaves out."""
    framed = call("Pad", DATA, mode="constant", pad_width=(0, 0, 0, 0, 1, 1, 1, 1))
    symbol = call("Pooling", framed, kernel=(2, 2), stride=(2, 2), pool_type="max")
    assert predicted(symbol, {}, -np.ones((1, 1, 4, 4))).tolist() == [[[[0, 0, 0], [0, -1, 0], [0, 0, 0]]]]
    (filling,) = [x for x in map(onnx.numpy_helper.to_array, onnx.load("model.onnx").graph.initializer) if not x.ndim]
    assert np.signbit(filling)


def test_a_first_state_follows_a_multiple_of_the_free_batch():
    rows = mxops.repeat(DATA, 3, axis=0)
    state = mxops.Symbol([rewriting.call("_zeros", "state", shape=(None, 2))])
    found = predicted(mxops.concat(rows, state, dim=1), {}, np.ones((5, 1)))
    assert found.tolist() == [[1, 0, 0]] * 15


@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh"])
def test_a_sequence_with_no_step_keeps_its_states(mode):
    rng, gates = np.random.default_rng(0), {"lstm": 4, "gru": 3, "rnn_tanh": 1}[mode]
    states = {name: rng.standard_normal((2, 3, 2), np.float32) for name in ["h", "c"][: 1 + (mode == "lstm")]}
    inputs = {"data": rng.standard_normal((4, 3, 2), np.float32), **states, "lengths": np.float32([2, 0, 4])}
    attrs = {"mode": mode, "state_size": 2, "num_layers": 2, "state_outputs": True, "use_sequence_length": True}
    outputs = mxops.invoke("RNN", list(map(mxops.Variable, ["data", "w", *states, "lengths"])), attrs)
    model = mxops.Model(mxops.Group(outputs), {"w": rng.standard_normal(24 * gates, np.float32)})
    found = exported(model, "model.onnx", {"data": (None, None, 2)})(inputs)
    for end, start in zip(found[1:], states.values(), strict=True):
        np.testing.assert_array_equal(end[:, 1], start[:, 1])
    for y, wanted in zip(found, model(inputs), strict=True):
        np.testing.assert_allclose(y, wanted, atol=1e-5)


@pytest.mark.parametrize("sample_ratio", [-1, 2])
def test_an_aligned_region_with_no_area_is_read_at_its_start(sample_ratio):
    attrs = {"pooled_size": (1, 1), "spatial_scale": 0.5, "aligned": True, "sample_ratio": sample_ratio}
    model = mxops.Model(call("_contrib_ROIAlign", DATA, mxops.Variable("rois"), **attrs), {})
    ramp = np.arange(64, dtype=np.float32).reshape(1, 1, 8, 8)
    rois = np.float32([[0, 5, 7, 5, 7], [0, 5, 7, 1, 1], [0, 5, 7, 9, 7], [0, 1, 1, 1, 1]])
    (found,) = exported(model, "model.onnx", {"data": ramp.shape, "rois": (None, 5)})({"data": ramp, "rois": rois})
    np.testing.assert_allclose(found.ravel(), [26, 26, 27, 0], atol=1e-4)


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_the_file_casts_data_to_the_floats_that_the_graph_needs(dtype):
    model = mxops.Model((DATA - 128) * mxops.Variable("w"), {"w": np.float32([0.5, 2])})
    predict = exported(model, "model.onnx", {"data": (2,)}, dtypes={"data": dtype})
    (found,) = predict({"data": np.array([1, 255], dtype)})
    assert (found.dtype, found.tolist()) == (np.float32, [-63.5, 254])


def test_the_file_never_casts_data_to_integers():
    model = mxops.Model(DATA * mxops.Variable("w"), {"w": np.int32([1, 2])})
    with pytest.raises(TypeError, match="float32"):
        mxops.export_onnx(model, "model.onnx", dtypes={"data": "float32"})


def test_a_convolutional_model_is_written_plainly():
    mxops.export_onnx(mxops.load_model(MODELS / "digits"), "model.onnx", {"data": (1, 1, 8, 8)})
    graph = onnx.load("model.onnx").graph
    layers = {"Conv", "BatchNormalization", "Relu", "Add", "MaxPool", "GlobalAveragePool", "Flatten", "Gemm", "Softmax"}
    assert {node.op_type for node in graph.node} <= layers | {"Div"}
    assert [[info.name for info in side] for side in (graph.input, graph.output)] == [["data"], ["softmax_output"]]


def test_outputs_may_repeat_or_be_inputs_or_weights():
    doubled = mxops.relu(DATA * 2, name="twice")
    model = mxops.Model(mxops.Group([doubled, doubled, DATA, mxops.Variable("w")]), {"w": np.float32([7])})
    found = exported(model, "model.onnx", {"data": (None,)})({"data": np.float32([1])})
    assert [y.tolist() for y in found] == [[2], [2], [1], [7]]
    assert [y.name for y in onnx.load("model.onnx").graph.output] == ["twice_output", "twice_output_1", "data", "w"]


def test_sparse_weights_are_written_dense():
    weights = {
        "a": scipy.sparse.csr_array(np.float32([[0, 2], [0, 0]])),
        "b": mxops.RowSparse(np.float32([[3, 4]]), [1], (2, 2)),
    }
    model = mxops.Model(DATA + mxops.Variable("a") + mxops.Variable("b"), weights)
    (found,) = exported(model, "model.onnx", {"data": (2, 2)})({"data": np.ones((2, 2), np.float32)})
    assert found.tolist() == [[1, 3], [4, 5]]


def test_operators_with_no_translator_export_on_weights():
    found = predicted(DATA * mxops.gamma(mxops.Variable("w")), {"w": [3, 4]}, [[1, 2]])
    np.testing.assert_allclose(found, [[2, 12]], rtol=1e-6)


def test_one_error_lists_all_that_cannot_be_exported_and_the_old_file_stays():
    Path("model.onnx").write_text("old")
    symbol = mxops.squeeze(mxops.gamma(mxops.erfinv(mxops.gamma(DATA, name="a"), name="b"), name="c"), name="d")
    with pytest.raises(
        ValueError, match="gamma, at a, c\n  erfinv, at b\n  squeeze with no axis and a free extent, at d"
    ):
        mxops.export_onnx(mxops.Model(symbol, {}), "model.onnx", {"data": (None, 2)})
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("model.onnx", "old")]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (None, r"shape of data; data=\(1, 3\) would suit it. Give shapes in `shapes` or with --shape"),
        ({"data": (None, None)}, r"the graph fixes it at \(None, 3\)"),
        ({"dat": (None, 3)}, "there is no variable 'dat'"),
        ({"data": (-1, 3)}, "the input 'data'"),
    ],
)
def test_wrong_shapes_are_refused(shapes, message):
    symbol = call("FullyConnected", DATA, mxops.Variable("w"), num_hidden=2, no_bias=True)
    with pytest.raises(ValueError, match=message):
        mxops.export_onnx(mxops.Model(symbol, {"w": np.ones((2, 3), np.float32)}), "model.onnx", shapes)
    assert not list(Path().iterdir())


def test_one_error_names_every_input_that_needs_a_shape():
    with pytest.raises(ValueError, match="does not tell the shape of data, other"):
        mxops.export_onnx(mxops.Model(DATA + mxops.Variable("other"), {}), "model.onnx")


def test_the_command_takes_the_shape_that_an_archive_notes(capsys):
    folder = shutil.copytree(MODELS / "digits", Path("digits"))
    (folder / "model-shapes.json").write_text(json.dumps([{"name": "data", "shape": [100, 1, 8, 8]}]))
    with tarfile.open("model.tar.gz", "w:gz") as archive:
        archive.add(folder)
    assert cli.main(["export", "model.tar.gz"]) == 0
    printed = capsys.readouterr()
    assert "(N, 1, 8, 8)" in printed.out
    assert float(printed.out.split(" by ")[1].split()[0]) < 1e-5
    assert cli.main(["export", "model.tar.gz"]) == 1
    assert "model.onnx exists" in capsys.readouterr().err


def test_the_command_takes_shapes_and_dtypes(capsys):
    assert cli.main(["export", str(MODELS / "lstm"), "--shape", "2,N", "--dtype", "int64", "-o", "lstm.onnx"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["input", "data", "(2,", "N)", "int64"]


@pytest.mark.filterwarnings("default")
def test_the_command_shows_a_wrong_file(monkeypatch, capsys):
    monkeypatch.setitem(TRANSLATORS, "Activation", lambda _, x: x)
    cli.main(["export", str(MODELS / "digits")])
    assert "more than float32 rounding" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("absent", "status", "advice"), [("onnx", 1, "pip install onnx"), ("onnxruntime", 0, "With onnx")]
)
def test_the_command_names_a_missing_package(absent, status, advice, monkeypatch, capsys):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == absent else find(name))
    assert cli.main(["export", str(MODELS / "digits")]) == status
    assert advice in "".join(capsys.readouterr())
