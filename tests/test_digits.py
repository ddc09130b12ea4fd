"""The convolutional digit reader that MXNet trained, and the examples that use it."""

import numpy as np
import onnxruntime
import pytest

import fine_tune_digits
import mxops
import tour
from conformance.compare import difference
from fine_tune_digits import FOLDER, FULL_INK, accuracy, read_digits


@pytest.fixture
def model():
    return mxops.load_model(FOLDER / "model-symbol.json", FOLDER / "model-0000.params")


def recorded(kind):
    with np.load(FOLDER / "io.npz") as io:
        return {key.partition(":")[2]: io[key] for key in io if key.startswith(f"{kind}:")}


@pytest.mark.parametrize("rows", [slice(None), slice(3, 4)])
def test_predictions_are_mxnets(model, rows):
    assert model.input_names == ["data"]
    (probabilities,) = model(data=recorded("in")["data"][rows])
    assert difference(probabilities, recorded("out")["0"][rows]) is None


def test_a_training_step_is_mxnets(model):
    expected, states = recorded("grad"), recorded("state")
    assert sorted(model.symbol.list_auxiliary_states()) == sorted(states)
    run = model.symbol.bind(model.params, dict.fromkeys(expected, "write"))
    (probabilities,) = run.forward(recorded("in"), is_train=True)
    assert difference(probabilities, recorded("training")["0"]) is None
    for name, gradient in run.backward().items():
        np.testing.assert_allclose(gradient, expected[name], 0, 1e-4 * np.abs(expected[name]).max(), err_msg=name)
    for name, state in states.items():
        assert difference(model.params[name], state) is None, name


def test_fine_tuning_learns_negatives_and_saves_a_checkpoint(model, tmp_path, capsys):
    images, labels = read_digits("test")
    assert accuracy(model, images, labels) > 0.98
    assert accuracy(model, FULL_INK - images, labels) < 0.5

    fine_tune_digits.main([str(tmp_path / "tuned")])

    assert "epoch 8/8" in capsys.readouterr().out
    tuned = mxops.load_model(tmp_path / "tuned-symbol.json", tmp_path / "tuned-0008.params")
    assert min(accuracy(tuned, images, labels), accuracy(tuned, FULL_INK - images, labels)) > 0.95
    names = (sorted(mxops.load_params(path)) for path in (tmp_path / "tuned-0008.params", FOLDER / "model-0000.params"))
    assert next(names) == next(names)


def test_the_tour_runs_exports_and_keeps_the_old_script(tmp_path, capfd):
    tour.main([str(tmp_path)])
    assert capfd.readouterr().out.endswith("358 of 360 digits read right\n")  # as in MXNet
    (exported,) = onnxruntime.InferenceSession(tmp_path / "digits.onnx").run(None, {"data": recorded("in")["data"]})
    with np.load(tmp_path / "digits.npz") as predicted:
        for found in (predicted["softmax_output"][:32], exported):
            np.testing.assert_allclose(found, recorded("out")["0"], atol=1e-5)
