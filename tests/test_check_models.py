"""The command that compares folders of models with their recorded outputs."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import check_models
import mxops

MODELS = Path(__file__).parent / "data" / "models"


def test_the_stored_models_agree(capsys):
    assert check_models.main([str(MODELS)]) == 0
    count = len(list(MODELS.iterdir()))
    assert f"{count} of {count} models agree" in capsys.readouterr().out


@pytest.mark.parametrize("spoil", [lambda y: y * 1.001, lambda y: y * np.nan, lambda y: y[1:], np.float64])
def test_a_different_output_fails(spoil, tmp_path, capsys):
    folder = shutil.copytree(MODELS / "attention", tmp_path / "attention")
    with np.load(MODELS / "attention/io.npz") as io:
        np.savez(folder / "io.npz", **{**io, "out:0": spoil(io["out:0"])})
    assert check_models.main([str(tmp_path)]) == 1
    assert "FAILED" in capsys.readouterr().out


def test_a_model_may_be_in_its_archive(tmp_path, capsys):
    shutil.make_archive(tmp_path / "packed/model", "gztar", MODELS / "attention")
    shutil.copy(MODELS / "attention/io.npz", tmp_path / "packed")
    assert check_models.main([str(tmp_path)]) == 0
    assert "1 of 1 models agree" in capsys.readouterr().out


def test_seeded_graphs_agree_or_say_what_they_lack(tmp_path, capsys):
    variables = {"x": [[9], "float32", -1, 1, False], "w": [[9], "float32", 0, 50, True]}
    x, w = (check_models.seeded(name, *recipe) for name, recipe in variables.items())
    outputs = [{"shape": [9], "dtype": "float32", "values": (np.tanh(x) * w)[::4].tolist()}]
    (mxops.tanh(mxops.Variable("x")) * mxops.Variable("w")).save(tmp_path / "graph")
    graph = (tmp_path / "graph").read_text()
    for name, op in [("whole", "tanh"), ("other", "sigmoid"), ("plug_in", "WarpCTC")]:
        model = {"inputs": ["x"], "variables": variables, "outputs": outputs}
        model["graph"] = json.loads(graph.replace('"tanh"', f'"{op}"'))
        (tmp_path / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(model).encode()))
    assert check_models.main([str(tmp_path)]) == 1
    other, plug_in, whole, _ = (line.split() for line in capsys.readouterr().out.splitlines())
    assert (other[1], plug_in[1:], whole[1]) == ("FAILED", ["lacks", "WarpCTC"], "agrees")


def test_a_folder_without_models_is_refused(tmp_path, capsys):
    with pytest.raises(SystemExit):
        check_models.main([str(tmp_path)])
    assert f"no model in {tmp_path}" in capsys.readouterr().err
