"""That MXNet itself reads these files is checked by scripts/check_saved_files.py."""

import json

import numpy as np
import pytest

import mxops
from conformance.compare import difference
from mxnet2_samples import expression_cases, model_cases, numpy_mode_operators
from saved_files.jobs import UNKNOWN_TO_MXNET, recorded_cases, unrecorded_calls


@pytest.fixture
def path(tmp_path):
    return tmp_path / "m-symbol.json"


def check_round_trip(job, path):
    job.symbol.save(path)
    results = mxops.load_symbol(path).bind(job.arrays).forward()
    problems = [difference(*pair) for pair in zip(results, job.expected, strict=True)]
    assert not any(problems), (job.label, problems)


def test_every_operator_survives_saving(path):
    jobs = {}
    for job in (*recorded_cases(), *unrecorded_calls()):
        jobs.setdefault(job.symbol._entries[0].node.op.name, []).append(job)
    covered = {*jobs, *UNKNOWN_TO_MXNET, *(op.name for op in numpy_mode_operators())}
    assert covered == {name for name in mxops.list_ops() if not mxops.get_op(name).is_backward}
    for cases in jobs.values():
        for job in cases[::8]:
            check_round_trip(job, path)


def test_numpy_mode_operators_survive_saving(path):
    for case in (*expression_cases(), *model_cases()):
        case.model.symbol.save(path)
        case.check(mxops.Model(mxops.load_symbol(path), case.model.params)(case.inputs))


@pytest.mark.parametrize("job", list(unrecorded_calls()), ids=lambda job: job.label)
def test_unrecorded_calls_keep_their_meaning_and_name(job, path):
    check_round_trip(job, path)
    assert mxops.load_symbol(path).list_outputs() == job.symbol.list_outputs()


def test_dropout_keeps_its_seed(path):
    ones = np.ones(64)
    mxops.dropout(mxops.Variable("x"), 0.5, seed=3).save(path)
    (result,) = mxops.load_symbol(path).bind({"x": ones}).forward()
    np.testing.assert_array_equal(result, mxops.dropout(ones, 0.5, seed=3))


def test_calls_are_written_in_forms_that_mxnet_reads(path):
    x = mxops.transpose(mxops.clip(mxops.Variable("x"), None, 1) * 2.0, (-1, 0))
    mxops.dropout(x, seed=3).save(path)
    assert [node["attrs"] for node in json.loads(path.read_bytes())["nodes"][1:]] == [
        {"a_min": "-inf", "a_max": "1"},
        {"scalar": "2.0"},
        {"axes": "(1, 0)"},
        {"mode": "always", "__seed__": "3"},
    ]


@pytest.mark.parametrize(
    ("shape", "dtype", "is_np_shape"),
    [((None, 3), "float64", False), ((0, None), "uint16", True), ((), "complex64", True), (None, "bool", False)],
)
def test_declarations_survive(shape, dtype, is_np_shape, path):
    mxops.Variable("x", shape, dtype).save(path)
    symbol = mxops.load_symbol(path)
    assert (symbol.infer_shape_partial()[0], symbol.infer_type()[0]) == ([shape], [np.dtype(dtype)])
    assert ("is_np_shape" in json.loads(path.read_bytes())["attrs"]) == is_np_shape


def test_a_graph_that_cannot_be_stored_leaves_the_old_file(path):
    path.write_text("old")
    with pytest.raises(ValueError, match="complex number"):
        mxops.slice_assign(mxops.Variable("x"), 1j, (0,), (1,)).save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
