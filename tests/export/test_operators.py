"""Each exportable operator's samples give the reference's values in ONNX Runtime, with fixed and with free extents."""

import fnmatch

import numpy as np
import onnxruntime
import pytest

import mxops
from conformance import reference
from conformance.compare import difference
from export.running import exported
from mxops.formats.onnx.table import TRANSLATORS
from mxops.formats.onnx.translation import is_exportable
from mxops.graph.inference import SHAPE, FlatGraph
from mxops.graph.nodes import Entry, Node
from table.samples import SAMPLES

# The forward operators that have no translator, as shell patterns.
NOT_EXPORTED = """
    *_update _linalg_* _random_pdf_* _backward_gather_nd CTCLoss softmax_cross_entropy
    _random_exponential* _random_gamma* _random_*binomial* _random_poisson* _random_randint _shuffle
    _sample_exponential _sample_gamma _sample_*nomial _sample_poisson _sample_unique_zipfian
    GridGenerator SpatialTransformer ROIPooling _contrib_*DeformableConvolution _contrib_*Proposal
    _crop_assign_scalar _slice_assign _scatter_set_nd scatter_nd _sparse_retain _ravel_multi_index _unravel_index
    _npi_fill_diagonal erfinv gamma gammaln
""".split()  # noqa: SIM905

# Settings that must be refused. The key is an operator and a parameter that a sample sets; the value is in the message.
REFUSED = {
    ("BatchNorm", "output_mean_var"): "with output_mean_var",
    ("BatchNorm_v1", "output_mean_var"): "with output_mean_var",
    ("RNN", "projection_size"): "with projection_size",
    ("_contrib_ROIAlign", "position_sensitive"): "with position_sensitive",
}
# The inputs that a model stores, by position.
WEIGHTS = {"Convolution": (1, 2), "Deconvolution": (1, 2), "FullyConnected": (1, 2), "LeakyReLU": (1,), "RNN": (1,)}


def weights_of(sample):
    return (1,) if sample.attrs.get("sample_type") == "bilinear" else WEIGHTS.get(sample.op, ())


def kept_fixed(sample):
    """The inputs whose extents decide a rank or a padding."""
    has_target = sample.op == "Deconvolution" and any(sample.attrs.get("target_shape", ()))
    squeezes_all = "squeeze" in sample.op and sample.attrs.get("axis") is None
    return (0,) if has_target or squeezes_all else (1,) if sample.op == "gather_nd" else ()


def graph_of(name, attrs, count):
    op = mxops.get_op(name)
    variables = tuple(Entry(Node(f"x{at}")) for at in range(count))
    return mxops.Symbol(Node("call", op, op.params_for(attrs, variables), variables).outputs())


def runs_in_onnx(sample):
    """Runtimes refuse many empty arrays."""
    op = mxops.get_op(sample.op)
    if not is_exportable(op) or op.always_draws or not sample.is_repeatable:
        return False
    inputs = sample.draw("float32")
    return all(x.size for x in [*inputs, *reference.forward(sample.op, sample.attrs_for("float32"), inputs)])


EXPORTED_SAMPLES = list(filter(runs_in_onnx, SAMPLES))


def check(sample, dtype, is_free, path):
    attrs, arrays = sample.attrs_for(dtype), sample.draw(dtype)
    symbol = graph_of(sample.op, attrs, len(arrays))
    weights = {f"x{at}": x for at, x in enumerate(arrays) if is_free and at in weights_of(sample)}
    model = mxops.Model(symbol, weights)
    inputs = {name: arrays[int(name[1:])] for name in model.input_names}
    shapes = {name: x.shape for name, x in {**inputs, **weights}.items()}
    if is_free:
        shapes |= {name: (None,) * x.ndim for name, x in inputs.items() if int(name[1:]) not in kept_fixed(sample)}
        graph = FlatGraph(symbol._entries)
        implied = graph.infer(SHAPE, shapes)
        shapes = {name: implied[graph.arguments[name]] for name in inputs}
    predict = exported(model, path, shapes, dtypes={name: x.dtype for name, x in inputs.items()})
    for found, wanted in zip(predict(inputs), reference.forward(sample.op, attrs, arrays), strict=True):
        assert difference(found, wanted) is None


@pytest.mark.parametrize("is_free", [False, True], ids=["fixed", "free"])
@pytest.mark.parametrize("sample", EXPORTED_SAMPLES, ids=str)
def test_samples(sample, is_free, tmp_path):
    if refusals := [text for (op, key), text in REFUSED.items() if op == sample.op and sample.attrs.get(key)]:
        with pytest.raises(ValueError, match=refusals[0]):
            check(sample, "float32", is_free, tmp_path / "model.onnx")
    else:
        check(sample, "float32", is_free, tmp_path / "model.onnx")


@pytest.mark.parametrize("dtype", ["int32", "int64"])
@pytest.mark.parametrize("name", ["broadcast_div", "broadcast_mod", "broadcast_maximum", "broadcast_lesser"])
def test_integers(name, dtype, tmp_path):
    inputs = {
        "x0": np.array([[-7], [0], [7], [2**24 + 1]], dtype),
        "x1": np.array([[-2, 1, 3, 5 * ("mod" not in name)]], dtype),
    }
    model, shapes = mxops.Model(graph_of(name, {}, 2), {}), {"x0": (None, 1), "x1": (1, None)}
    (found,) = exported(model, tmp_path / "model.onnx", shapes, dtypes=dict.fromkeys(inputs, dtype))(inputs)
    assert difference(found, reference.forward(name, {}, list(inputs.values()))[0]) is None


@pytest.mark.parametrize(
    ("name", "attrs", "given", "mean", "deviation"),
    [
        ("_random_normal", {"loc": 3, "scale": 2, "shape": (20_000,)}, [], 3, 2),
        ("_random_uniform", {"low": 1, "high": 4, "shape": (20_000,)}, [], 2.5, 0.75**0.5),
        ("_random_normal_like", {"loc": 3, "scale": 2}, [np.zeros(20_000)], 3, 2),
        ("_random_uniform_like", {"low": 1, "high": 4}, [np.zeros(20_000)], 2.5, 0.75**0.5),
        ("_sample_normal", {"shape": (20_000,)}, [[3, -1], [2, 1]], [3, -1], [2, 1]),
        ("_sample_uniform", {"shape": (20_000,)}, [[1, 0], [4, 3]], [2.5, 1.5], 0.75**0.5),
    ],
)
def test_samplers_have_their_distributions(name, attrs, given, mean, deviation, tmp_path):
    onnxruntime.set_seed(0)
    inputs = {f"x{at}": np.float32(items) for at, items in enumerate(given)}
    model = mxops.Model(graph_of(name, attrs, len(given)), {})
    (drawn,) = exported(model, tmp_path / "model.onnx", dict.fromkeys(inputs, (None,)))(inputs)
    np.testing.assert_allclose(drawn.mean(-1), mean, atol=0.08)
    np.testing.assert_allclose(drawn.std(-1), deviation, atol=0.08)


def test_every_operator_is_exportable_or_listed():
    lacking = [op.name for op in map(mxops.get_op, mxops.list_ops()) if not op.is_backward and not is_exportable(op)]
    assert {name for pattern in NOT_EXPORTED for name in fnmatch.filter(lacking, pattern)} == set(lacking)
    assert [pattern for pattern in NOT_EXPORTED if not fnmatch.filter(lacking, pattern)] == []


def test_every_translator_is_tried():
    tried = {mxops.get_op(sample.op).name for sample in EXPORTED_SAMPLES}
    assert {name for name in TRANSLATORS if not mxops.get_op(name).always_draws} <= tried
