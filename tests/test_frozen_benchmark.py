"""The `frozen` group of the benchmark. Nothing here depends on a time."""

from pathlib import Path

import numpy as np
import pytest

import benchmark
from benchmarks import tables
from benchmarks.frozen.exports import Source, select_models
from benchmarks.frozen.networks import NETWORKS
from benchmarks.inputs import InputMaker
from benchmarks.machine import MEMORY_STATUS
from benchmarks.results import Row, Run

MODELS = Path(__file__).parent / "data" / "models"


@pytest.mark.parametrize("name", NETWORKS)
def test_the_built_models_give_outputs_that_can_be_compared(name):
    model, inputs = NETWORKS[name]()
    for output in model(inputs):
        assert 1e-3 < output.std() < 1e3


def test_models_are_chosen_by_name():
    assert select_models([MODELS], ["lstm", "^gru$"]) == {
        "own_lstm": None,
        "lstm": MODELS / "lstm",
        "gru": MODELS / "gru",
    }
    with pytest.raises(ValueError, match="no model matches 'gru'"):
        select_models([], ["gru"])


def test_the_batch_is_the_axis_that_is_free(tmp_path):
    _, images = Source("digits", MODELS / "digits", tmp_path).workload(16).inputs(InputMaker("listed", "float32"))
    assert images.shape == (16, 1, 8, 8)


def test_a_run_checks_results_against_those_that_it_keeps(tmp_path, capsys):
    options = ["frozen", "^digits$", "--models", str(MODELS), "--batches", "2", "--cache", str(tmp_path)]
    options += ["--libraries", "onnxruntime", "--rounds", "1", "--json", str(tmp_path / "run.json")]
    assert benchmark.main(options) == 0
    (row,) = Run.load(tmp_path / "run.json").rows
    assert (row.name, row.inputs, list(row.seconds)) == ("digits, batch 2", "2x1x8x8", ["onnxruntime"])
    assert bool(row.first_seconds) == bool(row.peak_bytes) == MEMORY_STATUS.exists()
    (expected,) = tmp_path.glob("*/*/expected/*")
    np.save(expected, np.load(expected) * np.float32(1.001))
    assert benchmark.main(options) == 1
    assert "ONNX Runtime failed on digits, batch 2: WrongResultError" in capsys.readouterr().out


def test_each_batch_size_has_a_mean_of_its_own():
    times = [("a", 1, 2e-3), ("b", 1, 8e-3), ("a", 16, 0.5e-3)]
    rows = [Row(name, f"frozen, batch {n}", "", {"mxops": 1e-3, "openvino": peer}) for name, n, peer in times]
    rows[0].first_seconds, rows[0].peak_bytes = {"mxops": 0.02, "openvino": 0.3}, {"mxops": 5e6, "openvino": 9e7}
    report = tables.markdown(Run("a CPU", {"mxops": "1", "openvino": "2"}, 2, "float32", "listed", rows))
    assert "| a |  | **1** | 2 | 2.00 | 20 / 300 | 5 / 90 |" in report
    assert "2 of the 2 models at batch 1: 4.00." in report
    assert "1 of the 1 models at batch 16: 0.50." in report
    assert "measured without ONNX Runtime" in report
