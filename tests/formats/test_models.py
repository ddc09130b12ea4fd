import pickle
from pathlib import Path

import numpy as np
import pytest

import mxops
from conformance.compare import difference
from conformance.corpus import bundled_corpora, read_corpus
from saved_files.jobs import graph_of

MODELS = Path(__file__).parents[1] / "data" / "models"
NAMES = ["attention", "elementwise", "factorisation", "gru", "lookup", "lstm", "skip_gram", "text_classifier"]


def paths(name):
    return MODELS / name / "model-symbol.json", MODELS / name / "model-0000.params"


def recorded(name, kind):
    with np.load(MODELS / name / "io.npz") as io:
        return {key.partition(":")[2]: io[key] for key in io if key.startswith(f"{kind}:")}


@pytest.fixture
def as_model(tmp_path):
    def as_model(symbol, arrays):
        symbol.save(tmp_path / "graph")
        mxops.save_params(tmp_path / "weights", arrays)
        return mxops.load_model(tmp_path / "graph", tmp_path / "weights")

    return as_model


@pytest.mark.parametrize("name", NAMES)
def test_outputs_are_mxnets(name):
    model, inputs = mxops.load_model(*paths(name)), recorded(name, "in")
    assert sorted(model.input_names) == sorted(inputs)
    for got, want in zip(model(**inputs), recorded(name, "out").values(), strict=True):
        assert difference(got, want) is None


@pytest.mark.parametrize("name", NAMES)
def test_gradients_are_mxnets(name):
    model, expected = mxops.load_model(*paths(name)), recorded(name, "grad")
    run = model.symbol.bind(model.params, dict.fromkeys(model.params, "write"))
    run.forward(recorded(name, "in"))
    gradients = run.backward(list(recorded(name, "head").values()))
    assert set(gradients) == set(expected)
    for key, want in expected.items():
        assert difference(np.asarray(gradients[key]), want) is None, key


@pytest.mark.parametrize("name", ["attention", "factorisation", "gru", "lstm", "skip_gram", "text_classifier"])
def test_any_batch_size_also_after_pickling(name):
    model = pickle.loads(pickle.dumps(mxops.load_model(*paths(name))))
    for rows in ([1], [2, 0, 1] * 11):
        first, *_ = model({key: value[rows] for key, value in recorded(name, "in").items()})
        assert difference(first, recorded(name, "out")["0"][rows]) is None


def test_loss_heads_predict_without_labels(as_model):
    cases = [case for corpus in bundled_corpora() for case in read_corpus(corpus) if case.operator.endswith("Output")]
    assert len(cases) >= 90
    for case in (case for case in cases[::2] if case.outputs):
        symbol, arrays = graph_of(case)
        model = as_model(symbol, {})
        assert model.input_names == ["input0"]
        for given in (arrays, {"input0": arrays["input0"]}):
            assert difference(model(given)[0], case.outputs[0]) is None, case.id


def test_a_missing_or_unknown_input_is_named():
    model = mxops.load_model(*paths("attention"))
    with pytest.raises(ValueError, match="needs mask"):
        model(x=np.ones((1, 5, 8), "float32"))
    with pytest.raises(ValueError, match="no variable 'data'"):
        model(data=np.ones(1))


@pytest.mark.parametrize(("arrays", "message"), [([np.ones(1)], "no names"), ({"0.weight": np.ones(1)}, "export")])
def test_weights_that_do_not_belong_are_refused(arrays, message, as_model):
    with pytest.raises(ValueError, match=message):
        as_model(mxops.exp(mxops.Variable("x")), arrays)


def test_swapped_paths_are_noticed():
    with pytest.raises(ValueError, match="swapped"):
        mxops.load_model(*reversed(paths("attention")))


def test_all_missing_operators_are_listed(tmp_path):
    graph, weights = paths("attention")
    renamed = graph.read_text().replace('"op": "LayerNorm"', '"op": "Custom"')
    (tmp_path / "graph").write_text(renamed.replace('"op": "softmax"', '"op": "WarpCTC"'))
    with pytest.raises(ValueError, match="lacks the operators Custom, WarpCTC"):
        mxops.load_model(tmp_path / "graph", weights)


def test_an_input_without_its_name_is_told_the_names():
    with pytest.raises(TypeError, match="by name: user, item"):
        mxops.load_model(*paths("factorisation"))(np.zeros(3))


@pytest.fixture
def with_custom_head(tmp_path):
    hidden = mxops.multiply(mxops.negative(mxops.Variable("x"), name="flip"), mxops.Variable("w"), name="hidden")
    graph, weights = tmp_path / "graph", tmp_path / "weights"
    mxops.exp(hidden + mxops.Variable("b")).save(graph)
    graph.write_text(graph.read_text().replace('"exp"', '"Custom"'))
    mxops.save_params(weights, {"arg:w": np.array([1.0, 10.0]), "arg:b": np.ones(2)})
    return graph, weights


@pytest.mark.parametrize(
    ("outputs", "weights", "expected"),
    [(["hidden_output", "flip_output"], ["w"], [[-2, -30], [-2, -3]]), ("flip_output", [], [[-2, -3]])],
)
def test_outputs_cut_off_a_head_that_cannot_run(with_custom_head, outputs, weights, expected):
    model = mxops.load_model(*with_custom_head, outputs=outputs)
    assert (model.input_names, list(model.params)) == (["x"], weights)
    assert [result.tolist() for result in model(x=np.array([2.0, 3.0]))] == expected


@pytest.mark.parametrize(
    ("outputs", "error", "message"),
    [
        (["hidden"], ValueError, "did you mean hidden_output"),
        (["???"], ValueError, r"no output .\?\?\?.; from the last back, there are \w+_output"),
        ([], TypeError, "outputs must be"),
        ([0], TypeError, "outputs must be"),
    ],
)
def test_a_wrong_output_is_refused(with_custom_head, outputs, error, message):
    with pytest.raises(error, match=message):
        mxops.load_model(*with_custom_head, outputs=outputs)
