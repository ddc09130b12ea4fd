"""What inference must find. That it never finds anything false is checked for the whole table elsewhere."""

import numpy as np
import pytest

import mxops
from ops.helpers import refused

_ = None
CUT = {"begin": (1,), "end": (3,)}
TABLE = {"input_dim": 9, "output_dim": 4}

# operator, attributes, the known inputs and output, then what follows
CASES = [
    ("clip", {"a_min": 0}, [(2, _), (_, 3)], [(2, 3), (2, 3)]),
    ("reverse", {"axis": 0}, [_, (2, _)], [(2, _), (2, _)]),
    ("_hypot", {}, [(2, _, _), (_, 3, _), (_, _, 0)], [(2, 3, 0)] * 3),
    ("transpose", {}, [(2, _), (3, _)], [(2, 3), (3, 2)]),
    ("transpose", {"axes": (1, 2, 0)}, [_, (3, _, 2)], [(2, 3, _), (3, _, 2)]),
    ("expand_dims", {"axis": -1}, [_, (2, _)], [(2,), (2, 1)]),
    ("Reshape", {"shape": (0, -3, -2)}, [(_, 2, 3, _), _], [(_, 2, 3, _), (_, 6, _)]),
    ("Reshape", {"shape": (-1, 2)}, [(_, 4), _], [(_, 4), (_, 2)]),
    ("Reshape", {"shape": (-1, 2)}, [(_, 4), (6, 2)], [(3, 4), (6, 2)]),
    ("slice", CUT, [(5, _), _], [(5, _), (2, _)]),
    ("slice_axis", {"axis": 0, "begin": 1, "end": 3}, [(_, 4), _], [(_, 4), (_, 4)]),
    ("repeat", {"repeats": 2, "axis": 0}, [(_, 3), _], [(_, 3), (_, 3)]),
    ("prod", {"axis": 0}, [(_, 3), _], [(_, 3), (3,)]),
    ("nanprod", {}, [(_, _), _], [(_, _), (1,)]),
    ("_slice_assign", CUT, [(5, 4), _, _], [(5, 4), (2, 4), (5, 4)]),
    ("Embedding", TABLE, [(_, 2), _, _], [(_, 2), (9, 4), (_, 2, 4)]),
    ("take", {}, [(_, 3), (2,), _], [(_, 3), (2,), (2, 3)]),
    ("dot", {}, [(_, _), (3, 4), _], [(_, 3), (3, 4), (_, 4)]),
    ("batch_dot", {}, [(_, 2, 3), (5, _, _), _], [(5, 2, 3), (5, 3, _), (5, 2, _)]),
    ("Flatten", {}, [(_, 2, 3), _], [(_, 2, 3), (_, 6)]),
    ("tile", {"reps": (2,)}, [_, _], [_, _]),
    ("one_hot", {"depth": 3}, [(), _], [(), (3,)]),
    ("_npi_fill_diagonal", {"val": 1}, [(_, 3), _], [(_, 3), (_, 3)]),
]


@pytest.mark.parametrize(("name", "attrs", "known", "found"), CASES)
def test_what_follows_from_partial_shapes(name, attrs, known, found):
    assert mxops.get_op(name).infer_shape(known[:-1], attrs, known[-1:]) == (found[:-1], found[-1:])


@pytest.mark.parametrize(
    ("name", "attrs", "known"),
    [
        ("_power", {}, [(2, _), (3, _), _]),
        ("_power", {}, [(0,), (3,), _]),
        ("clip", {"a_min": 0}, [(), (_,)]),
        ("Reshape", {"shape": (5,)}, [(_, 2), _]),
        ("expand_dims", {"axis": 0}, [_, (2, 3)]),
        ("repeat", {"repeats": 2, "axis": 0}, [(_,), (5,)]),
        ("dot", {}, [(_, 2), (3, _), _]),
        ("Embedding", TABLE, [_, (_, 5), _]),
        ("transpose", {}, [(-1, 2), _]),
    ],
)
def test_a_contradiction_is_told_from_an_unknown(name, attrs, known):
    with refused(name):
        mxops.get_op(name).infer_shape(known[:-1], attrs, known[-1:])


def test_dtypes_follow_from_any_data_but_never_from_an_index():
    half, single = np.dtype("float16"), np.dtype("float32")
    assert mxops.get_op("dot").infer_type([_, half]) == ([half, half], [half])
    assert mxops.get_op("take").infer_type([_, _], {}, [half]) == ([half, _], [half])
    assert mxops.get_op("take").infer_type([_, half])[1][0] is None
    assert mxops.get_op("Embedding").infer_type([half, _], TABLE) == ([half, single], [single])
    assert mxops.get_op("Embedding").infer_type([_, half], TABLE) == ([_, half], [half])
