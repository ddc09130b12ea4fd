"""Files that mxops once wrote must open for good. Never change those in data/written; add new ones beside them."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import mxops

WRITTEN = Path(__file__).parents[1] / "data" / "written"

TABLE = np.arange(12, dtype="float32").reshape(4, 3) - 4
ARRAYS = {
    "v2.params": {
        "arg:table": TABLE,
        "größe": np.array([True, False]),
        "rows": mxops.RowSparse(TABLE[:1], [2], (5, 3)),
        "csr": scipy.sparse.csr_array(np.eye(2)),
    },
    "v3.params": {"scalar": np.array(7, "int64"), "empty": np.zeros((0, 2), "float16")},
}


def lookup():
    rows = mxops.embedding(mxops.Variable("words", (None,), "int32"), mxops.Variable("table"), 4, 3, name="rows")
    turned = mxops.reverse(mxops.clip(rows, None, 5.5, name="capped"), -1, name="turned")
    kept = mxops.dropout(turned, 0.0, seed=1, name="kept")
    return mxops.Group([mxops.slice(kept, (None, 1), (None, None), name="cut"), mxops.sum(rows, axis=1, name="total")])


def scalar():
    return mxops.negative(mxops.Variable("x", (), "float64"), name="y")


@pytest.mark.parametrize("name", ARRAYS)
def test_stored_arrays_open_and_are_still_written_so(name, tmp_path):
    loaded = mxops.load_params(WRITTEN / name)
    assert list(loaded) == list(ARRAYS[name])
    for got, want in zip(loaded.values(), ARRAYS[name].values(), strict=True):
        assert type(got) is type(want)
        np.testing.assert_array_equal(*(v.toarray() if hasattr(v, "toarray") else v for v in (got, want)), strict=True)
    mxops.save_params(tmp_path / name, ARRAYS[name])
    assert (tmp_path / name).read_bytes() == (WRITTEN / name).read_bytes()


def test_a_stored_model_runs():
    model = mxops.load_model(WRITTEN / "lookup-symbol.json", WRITTEN / "v2.params")
    cut, total = model(words=np.array([3, 0], "int32"))
    assert (cut.tolist(), total.tolist()) == ([[5.5, 5], [-3, -4]], [18, -9])


def test_a_stored_scalar_graph_keeps_its_shape():
    assert mxops.load_symbol(WRITTEN / "scalar-symbol.json").infer_shape() == ([()], [()], [])


@pytest.mark.parametrize("build", [lookup, scalar])
def test_graphs_are_still_written_so(build, tmp_path):
    build().save(tmp_path / "graph")
    assert (tmp_path / "graph").read_text("utf-8") == (WRITTEN / f"{build.__name__}-symbol.json").read_text("utf-8")
