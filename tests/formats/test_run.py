"""`mxops run`, and the call that `mxops inspect` suggests."""

import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mxops
from mxops.cli import main
from mxops.cli.batches import in_batches

MODELS = Path(__file__).parents[1] / "data/models"
X = mxops.Variable("x")
ROWS = np.random.default_rng(0).normal(size=(11, 2, 3))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With the digit reader's archive, its images, and a model of a - b."""
    monkeypatch.chdir(tmp_path)
    shutil.make_archive("model", "gztar", MODELS / "digits")
    with np.load(MODELS / "digits/io.npz") as io:
        np.save("images.npy", io["in:data"].astype("uint8"))
    mxops.subtract(mxops.Variable("a"), mxops.Variable("b"), name="gap").save("gap-symbol.json")
    mxops.save_params("gap-0000.params", {})
    np.savez("both.npz", b=[1.0], a=[5.0], other=[0.0])
    np.savez("one.npz", [1.0])
    np.save("lr=5.npy", [5.0])


def run(line):
    return main(["run", *line.split()])


def written(path="outputs.npz"):
    with np.load(path) as outputs:
        return dict(outputs)


@pytest.mark.parametrize("size", [1, 5, 31, 32])
def test_outputs_are_mxnets_at_any_batch_size(size, capsys):
    assert run(f"model.tar.gz images.npy --batch-size {size}") == 0
    assert_allclose(written()["softmax_output"], written(MODELS / "digits/io.npz")["out:0"], atol=1e-5)
    assert capsys.readouterr() == ("wrote outputs.npz\n  softmax_output  (32, 10)  float32\n", "")


@pytest.mark.parametrize(
    "inputs", ["both.npz", "lr=5.npy one.npz", "b=one.npz lr=5.npy", "b=both.npz a=lr=5.npy", "both.npz:a b=both.npz:b"]
)
def test_ways_to_name_inputs(inputs):
    assert (run(f"gap {inputs} -o y.npz --epoch 0"), written("y.npz")) == (0, {"gap_output": 4})


def test_inner_outputs():
    assert run("model.tar.gz images.npy --outputs conv1_output,_divscalar0_output") == 0
    assert_allclose(written()["_divscalar0_output"], np.load("images.npy") / 16)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gap one.npz", "needs b"),
        ("gap one.npz one.npz one.npz", "too many inputs"),
        ("gap c=one.npz", "no input 'c'"),
        ("gap both.npz:c", "no array 'c', but b, a, other"),
        ("gap absent.npy", "absent.npy: No such file"),
        ("gap gap-symbol.json", "not an .npy or .npz file"),
        ("gap cut.npy", "cut.npy: "),
        ("gap objects.npz", "objects.npz: "),
        ("gap both.npz -o both.npz", "being read"),
        ("gap both.npz -o images.npy", "exists"),
        ("gap both.npz -o absent/y.npz", "folder does not exist"),
        ("model.tar.gz both.npz", "FILE.npz:KEY"),
        ("model.tar.gz one.npz", "conv1"),
        ("model.tar.gz images.npy --outputs conv1", "did you mean conv1_output"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(line, message, capsys):
    Path("cut.npy").write_bytes(Path("images.npy").read_bytes()[:-9])
    np.savez("objects.npz", np.array([{}]))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert (run(line), {path: path.read_bytes() for path in Path().iterdir()}) == (1, before)
    error = capsys.readouterr().err
    assert (error.count("\n"), message in error) == (1, True), error


def test_only_a_named_target_is_replaced():
    assert [run("gap both.npz"), run("gap both.npz"), run("gap both.npz -o outputs.npz")] == [0, 1, 0]


def test_a_terminal_gets_a_progress_bar(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run("model.tar.gz images.npy --batch-size 16")
    assert [bar.count("#") for bar in capsys.readouterr().err.split("\r") if "32 rows" in bar] == [0, 15, 30]


def test_batches_all_have_one_size_and_a_row_may_give_several():
    sizes = set()

    def predict(batch):
        sizes.add(len(batch["x"]))
        return [batch["x"].reshape(-1, 3)]

    assert_allclose(in_batches(predict, {"x": ROWS}, 4)[0], ROWS.reshape(-1, 3))
    assert sizes == {4}


@pytest.mark.parametrize(
    ("symbol", "expected", "size"),
    [
        (mxops.cumsum(X, axis=0), ROWS.cumsum(0), 4),
        (mxops.cumsum(X, axis=0), ROWS.cumsum(0), 1),
        (mxops.sum(X, axis=0), ROWS.sum(0), 2),
        (mxops.transpose(X), ROWS.T, 4),
        (mxops.reshape(X, (11, 6)), ROWS.reshape(11, 6), 4),
    ],
)
def test_rows_that_belong_together_are_not_cut(symbol, expected, size):
    with pytest.warns(UserWarning, match="all rows were predicted at once"):
        assert_allclose(in_batches(mxops.Model(symbol, {}), {"x": ROWS}, size)[0], expected)


def test_a_graph_with_a_fixed_batch_of_one():
    assert_allclose(in_batches(mxops.Model(mxops.reshape(X, (1, 6)), {}), {"x": ROWS}, 1)[0], ROWS.reshape(11, 6))


@pytest.mark.parametrize("name", ["attention", "digits", "elementwise", "factorisation", "gru", "skip_gram"])
def test_the_call_that_inspect_shows_works(name, capsys):
    assert main(["inspect", str(MODELS / name)]) == 0
    *_, loading, calling, _, command = (line.strip() for line in capsys.readouterr().out.splitlines())
    names = {"np": np, "mxops": mxops}
    exec(f"{loading}\n{calling}", names)
    for key, array in eval(calling.replace("outputs = model", "dict"), names).items():
        np.save(key, array)
    assert (main(shlex.split(command)[1:]), len(written())) == (0, len(names["outputs"]))


def test_inspect_infers_shapes_and_says_when_they_do_not_fit(capsys):
    def inspect(line):
        assert main(["inspect", "model.tar.gz", *line.split()]) == 0
        return " ".join(capsys.readouterr().out.split())

    assert "data (?, 1, ?, ?) labels" in inspect("")
    assert "conv1_output (?, 8, 6, 9)" in inspect("--outputs conv1_output --shape N,1,6,9")
    assert "the shapes do not fit: node 'conv1'" in inspect("--shape data=1,3,8,8")
