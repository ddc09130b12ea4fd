"""The library against every case recorded from MXNet, and the command that reports on them."""

import dataclasses
import gzip
from pathlib import Path

import numpy as np
import pytest

import regression
from conformance.compare import difference, disagreement
from conformance.corpus import CORPUS_FOLDER, Case, bundled_corpora, by_operator, read_corpus, write_corpus
from conformance.implementations import Library

GROUPS = [
    pytest.param(cases, id=f"{path.name.split('.')[0]}-{operator}")
    for path in bundled_corpora()
    for operator, cases in by_operator(read_corpus(path)).items()
]
FLIP = Case("reverse/0", "flip", {"axis": "0"}, [np.array([1.0, 2.0])], [np.array([2.0, 1.0])], exact=True)


@pytest.mark.parametrize("cases", GROUPS)
def test_library_agrees_with_mxnet(cases: list[Case]) -> None:
    library = Library()
    failures = [f"{case.id}: {problem}" for case in cases if (problem := disagreement(case, library))]
    assert not failures, "\n".join(failures)


def test_no_seed_case_is_lost() -> None:
    assert len(read_corpus(CORPUS_FOLDER / "seeds.jsonl.gz")) == 1523


@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 1e-2), ("float32", 1e-5), ("float64", 1e-13)])
def test_tolerance_grows_with_the_recorded_value(dtype: str, tolerance: float) -> None:
    want = np.array([0, 3], dtype)
    bound = tolerance * np.array([1, 4])
    assert difference((want + 0.9 * bound).astype(dtype), want) is None
    assert difference((want + [1.1, 0] * bound).astype(dtype), want)
    assert difference((want + [0, 1.1] * bound).astype(dtype), want)
    assert difference((want + 0.9 * bound).astype(dtype), want, exact=True)


@pytest.mark.parametrize(
    ("got", "want"),
    [
        ([1e308], [np.inf]),
        ([-np.inf], [np.inf]),
        ([np.nan], [0.0]),
        ([0.0], [np.nan]),
        ([2**60 + 1], [2**60]),
        ([1], [1.0]),
        (1.0, [1.0]),
    ],
)
def test_no_tolerance_hides_a_difference_of_kind(got: object, want: object) -> None:
    assert difference(np.array(got), np.array(want))


def test_runner_passes_a_right_corpus(tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    write_corpus(tmp_path / "right.jsonl.gz", [FLIP])
    assert regression.main([str(tmp_path / "right.jsonl.gz")]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["reverse", "1", "0", "0", "0"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"outputs": FLIP.inputs},
        {"outputs": None},
        {"outputs": FLIP.outputs * 2},
        {"head_grads": FLIP.inputs, "input_grads": FLIP.inputs},
        {"head_grads": FLIP.inputs, "input_grads": [None]},
        {"op": "no_such_operator", "outputs": None},
    ],
)
def test_runner_names_a_failing_case(wrong: dict, tmp_path: Path, capsys: pytest.CaptureFixture[str]) -> None:
    write_corpus(tmp_path / "wrong.jsonl.gz", [FLIP, dataclasses.replace(FLIP, id="reverse/1", **wrong)])
    assert regression.main([str(tmp_path / "wrong.jsonl.gz")]) == 1
    printed = capsys.readouterr().out
    assert "FAILED reverse/1" in printed
    assert printed.endswith("2 cases, 1 failed\n")


@pytest.mark.parametrize(
    "content",
    [None, b"text", gzip.compress(b"{}")[:-4], *map(gzip.compress, [b"", b"text", b"\xff", b"{}", b"[1]"])],
    ids=["missing", "plain", "truncated", "empty", "no-json", "no-text", "no-case", "no-object"],
)
def test_runner_refuses_other_files_in_one_line(
    content: bytes | None, tmp_path: Path, capsys: pytest.CaptureFixture[str]
) -> None:
    path = tmp_path / "other"
    if content is not None:
        path.write_bytes(content)
    assert regression.main([str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line
