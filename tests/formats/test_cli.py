import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mxops
from mxops.cli import main

DATA = Path(__file__).parents[1] / "data"
GRAPH = DATA / "models" / "text_classifier" / "model-symbol.json"
WEIGHTS = GRAPH.with_name("model-0000.params")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        printed = capsys.readouterr()
        return status, [" ".join(line.split()) for line in printed.out.splitlines()], printed.err

    return run


@pytest.mark.parametrize("files", [(GRAPH, WEIGHTS), (WEIGHTS, GRAPH)])
def test_inspect_a_model(files, run):
    status, lines, _ = run("inspect", *files)
    assert (status, lines[1:5]) == (0, ["inputs:", "tokens", "label", "outputs:"])
    assert {"embed_weight (60, 8) float32", "FullyConnected 2", "mxops has every operator of this graph"} < set(lines)


def test_inspect_marks_what_is_missing(run, tmp_path):
    (tmp_path / "graph").write_text(GRAPH.read_text().replace('"op": "Dropout"', '"op": "Unheard"'))
    status, lines, _ = run("inspect", tmp_path / "graph")
    assert (status, "Unheard 1 MISSING" in lines, lines[-1]) == (0, True, "mxops cannot run: Unheard")


@pytest.mark.parametrize(
    ("name", "kind", "advice"),
    [
        ("_contrib_quantized_conv", "quantised operators", "float model"),
        ("_contrib_dequantize", "quantised operators", "float model"),
        ("_sg_mkldnn_conv", "operators fused", "before MXNet optimised"),
        ("_while_loop", "control flow", "unrolled"),
        ("Custom", "custom operators", "outputs="),
    ],
)
def test_what_is_left_out_by_design_is_explained(name, kind, advice, run, tmp_path):
    (tmp_path / "graph").write_text(GRAPH.read_text().replace('"op": "Dropout"', f'"op": "{name}"'))
    _, lines, _ = run("inspect", tmp_path / "graph")
    assert any(line.startswith(f"{name} 1 not supported: {kind}") for line in lines)
    assert "MISSING" not in " ".join(lines)
    assert lines[-1].startswith(f"{name}: mxops does not run {kind}")
    assert advice in lines[-1]
    with pytest.raises(ValueError, match="cannot be run") as refusal:
        mxops.load_symbol(tmp_path / "graph").bind({})
    assert str(refusal.value).endswith(lines[-1])


def test_inspect_arrays(run, tmp_path):
    mxops.save_params(tmp_path / "odd", {"a\x1b[2J": np.ones(1)})
    _, lines, _ = run("inspect", DATA / "params" / "csr.params", tmp_path / "odd")
    assert {"some (4, 5) float32 csr", r"a\x1b[2J (1,) float64"} < set(lines)


# Names that take four cells of a terminal each, and how they are shown.
FOUR_CELLS = {
    "plain": ("abcd", "abcd"),
    "wide": ("重み", "重み"),
    "full width": ("\uff41\uff42", "\uff41\uff42"),
    "combining": ("e\u0301te\u0301s", "e\u0301te\u0301s"),
    "wide and combining": ("\u304b\u3099\u304d", "\u304b\u3099\u304d"),
    "Hangul in parts": ("\u1112\u1161\u11abab", "\u1112\u1161\u11abab"),
    "control": ("a\nb", r"a\nb"),
}


@pytest.mark.parametrize(("name", "shown"), FOUR_CELLS.values(), ids=FOUR_CELLS)
def test_inspect_keeps_its_columns_in_line(name, shown, tmp_path, capsys):
    mxops.save_params(tmp_path / "odd", {name: np.ones(1), "sixsix": np.ones(1)})
    main(["inspect", str(tmp_path / "odd")])
    assert capsys.readouterr().out.splitlines()[2:] == [f"  {shown}    (1,)  float64", "  sixsix  (1,)  float64"]


def test_inspect_keeps_its_columns_in_line_on_an_ascii_terminal(tmp_path, monkeypatch):
    mxops.save_params(tmp_path / "odd", {"é": np.ones(1), "sixsix": np.ones(1), "x" * 500: np.ones(1)})
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    main(["inspect", str(tmp_path / "odd")])
    assert sys.stdout.buffer.getvalue().splitlines()[2:4] == [rb"  \xe9    (1,)  float64", b"  sixsix  (1,)  float64"]


@pytest.mark.parametrize(
    "name",
    ["../x", "a/../../x", r"..\x", "/etc/x", "C:/x", "a\0b", "./a", "b//c", "a.npy", "long" * 20_000],
    ids=lambda name: ascii(name[:12]),
)
def test_convert_refuses_a_name_that_is_unsafe_or_collides(name, run, tmp_path):
    mxops.save_params(tmp_path / "m.params", {"a": np.zeros(1), name: np.ones(1)})
    status, _, error = run("convert", tmp_path / "m.params")
    assert (status, [file.name for file in tmp_path.iterdir()]) == (1, ["m.params"])
    assert f"the name {repr(name)[:20]}" in error


@pytest.mark.parametrize("sample", sorted(DATA.glob("params/*.params")), ids=lambda path: path.stem)
def test_convert(sample, run, tmp_path):
    assert run("convert", sample, tmp_path / "out.npz")[0] == 0
    with np.load(tmp_path / "out.npz") as got, np.load(sample.with_suffix(".npz")) as want:
        assert set(got) == set(want)
        for name in want:
            np.testing.assert_array_equal(got[name], want[name], strict=True)


def test_convert_takes_any_name_and_overwrites_nothing_unasked(run, tmp_path):
    source = tmp_path / "m-0000.params"
    mxops.save_params(source, dict.fromkeys(["file", "allow_pickle", "block/w:0", "a..b", "b.npy", ""], np.ones(1)))
    assert [run("convert", *files)[0] for files in ([source], [source], [source, source])] == [0, 1, 1]
    with np.load(tmp_path / "m-0000.npz") as archive:
        assert list(archive) == list(mxops.load_params(source))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inspect", "absent.json"], "absent.json: No such file"),
        (["inspect", DATA / "models"], "models; name one of"),
        (["convert", GRAPH], "not a .params file"),
        (["convert", WEIGHTS, "absent/out.npz"], "out.npz: No such file"),
    ],
)
def test_errors_are_one_line(arguments, message, run):
    status, lines, error = run(*arguments)
    assert (status, lines, error.count("\n"), message in error) == (1, [], 1, True)


def test_a_wrong_command_line_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["inspect"])
    assert capsys.readouterr().err.count("\n") == 1


def test_info_runs_as_a_module():
    done = subprocess.run([sys.executable, "-m", "mxops", "info"], capture_output=True, text=True, check=True)
    assert done.stdout.startswith(f"mxops: {mxops.__version__}\n")


def test_convert_never_replaces_its_source(run, tmp_path):
    source = tmp_path / "weights.npz"
    source.write_bytes(WEIGHTS.read_bytes())
    status, _, error = run("convert", source, source)
    assert (status, source.read_bytes()) == (1, WEIGHTS.read_bytes())
    assert "being converted" in error
