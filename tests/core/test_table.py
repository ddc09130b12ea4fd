"""The table's entries against what MXNet declares."""

import dataclasses
import pickle

import numpy as np
import pytest

import mxops
from ops.helpers import refused
from table.calls import backward, backward_entry, backward_entry_name
from table.samples import SAMPLES

SLICE = "begin end step"
DOT = "transpose_a transpose_b forward_stype"
PREDICATES = {
    "equal": "Equal",
    "not_equal": "Not_Equal",
    "greater": "Greater",
    "greater_equal": "Greater_Equal",
    "lesser": "Lesser",
    "lesser_equal": "Lesser_Equal",
    "logical_and": "Logical_And",
}

# name: aliases, inputs, parameters, backward entry
DECLARED = {
    "Reshape": ("reshape", "data", "shape reverse target_shape keep_highest", "_backward_copy"),
    "Flatten": ("flatten _npx_batch_flatten", "data", "", "_backward_copy"),
    "transpose": ("", "data", "axes", None),
    "expand_dims": ("_npi_expand_dims", "data", "axis", "_backward_copy"),
    "slice": ("crop _npx_slice _npi_slice _sparse_slice", "data", SLICE, "_backward_slice"),
    "_slice_assign": ("_crop_assign _npi_slice_assign", "lhs rhs", SLICE, "_backward_slice_assign"),
    "_crop_assign_scalar": ("_slice_assign_scalar _npi_slice_assign_scalar", "data", f"{SLICE} scalar", None),
    "slice_axis": ("", "data", "axis begin end", "_backward_slice_axis"),
    "dot": ("_sparse_dot", "lhs rhs", DOT, "_backward_dot"),
    "batch_dot": ("_npx_batch_dot", "lhs rhs", DOT, "_backward_batch_dot"),
    "clip": ("_npi_clip _sparse_clip", "data", "a_min a_max", "_backward_clip"),
    "repeat": ("_np_repeat", "data", "repeats axis", "_backward_repeat"),
    "tile": ("_npi_tile", "data", "reps", "_backward_tile"),
    "reverse": ("flip", "data", "axis", "_backward_reverse"),
    "_power": ("_Power", "lhs rhs", "", "_backward_power"),
    "_maximum": ("_Maximum", "lhs rhs", "", "_backward_maximum"),
    "_minimum": ("_Minimum", "lhs rhs", "", "_backward_minimum"),
    "_hypot": ("_Hypot", "lhs rhs", "", "_backward_hypot"),
    "prod": ("", "data", "axis keepdims exclude", "_backward_prod"),
    "nanprod": ("", "data", "axis keepdims exclude", "_backward_nanprod"),
    "Embedding": (
        "_npx_embedding _sparse_Embedding",
        "data weight",
        "input_dim output_dim dtype sparse_grad",
        "_backward_Embedding",
    ),
    "_contrib_SparseEmbedding": ("", "data weight", "input_dim output_dim dtype deterministic", None),
    "take": ("_npi_take", "a indices", "axis mode", "_backward_take"),
    "batch_take": ("", "a indices", "", "_backward_batch_take"),
    "one_hot": ("_npx_one_hot", "indices", "depth on_value off_value dtype", None),
    "_npi_fill_diagonal": ("", "a", "val wrap", None),
    **{name: (f"_sparse_{name}", "data", "", None) for name in ("sin", "cos", "tan", "sign")},
    **{f"_{name}": (f"_{title}", "lhs rhs", "", None) for name, title in PREDICATES.items()},
    **{f"broadcast_{name}": ("", "lhs rhs", "", None) for name in PREDICATES},
    **{
        f"_{name}_scalar": (f"_{title.replace('_', '')}Scalar", "data", "scalar is_int", None)
        for name, title in PREDICATES.items()
    },
    "broadcast_to": ("", "data", "shape", None),
    "broadcast_like": ("", "lhs rhs", "lhs_axes rhs_axes", None),
    "shape_array": ("_npx_shape_array", "data", "", None),
}


@pytest.mark.parametrize("name", DECLARED)
def test_names_inputs_parameters_and_backward_entry(name):
    aliases, inputs, parameters, entry = DECLARED[name]
    op = mxops.get_op(name)
    assert (op.name, set(op.aliases)) == (name, set(aliases.split()))
    assert all(mxops.get_op(alias) is op and alias not in mxops.list_ops() for alias in op.aliases)
    assert (op.input_names(), op.num_outputs()) == (inputs.split(), 1)
    assert [field.name for field in dataclasses.fields(op.params)] == parameters.split()
    assert backward_entry_name(name) == entry
    assert op.deterministic


@pytest.mark.parametrize("name", [name for name, (*_, entry) in DECLARED.items() if entry])
def test_the_gradient_is_what_the_backward_entry_gives(name):
    sample = next(sample for sample in SAMPLES if sample.op == name)
    method, entry = backward(sample), backward_entry(sample)
    method.check(method.run(method.operands), entry.run(entry.operands, out=entry.buffers()))


SQUARE = np.array([[1.0, 2.0], [3.0, 4.0]])
TOP_ROW = {"begin": (0,), "end": (1,)}

# name: inputs, parameters, and the gradients when the head gradient counts 1, 2, ... in C order
GRADIENTS = {
    "transpose": ([SQUARE], {}, [[[1, 3], [2, 4]]]),
    "_slice_assign": ([SQUARE, SQUARE[1:]], TOP_ROW, [[[0, 0], [3, 4]], [[1, 2]]]),
    "_crop_assign_scalar": ([SQUARE], {**TOP_ROW, "scalar": 9}, [[[0, 0], [3, 4]]]),
    "batch_take": ([SQUARE, np.array([1, 0])], {}, [[[0, 1], [2, 0]], None]),
    "one_hot": ([np.array([1, 0])], {"depth": 2}, [None]),
    "_npi_fill_diagonal": ([SQUARE], {"val": 9}, [[[0, 2], [3, 0]]]),
    "sin": ([np.zeros(2)], {}, [[1, 2]]),
    "cos": ([np.full(2, np.pi / 2)], {}, [[-1, -2]]),
    "sign": ([SQUARE], {}, [[[0, 0], [0, 0]]]),
    "broadcast_lesser": ([SQUARE, SQUARE[0]], {}, [[[0, 0], [0, 0]], [0, 0]]),
    "broadcast_to": ([SQUARE[0]], {"shape": (2, 0)}, [[4, 6]]),
    "broadcast_like": ([SQUARE[:, :1], SQUARE], {}, [[[3], [7]], [[0, 0], [0, 0]]]),
    "shape_array": ([SQUARE], {}, [[[0, 0], [0, 0]]]),
}


@pytest.mark.parametrize("name", GRADIENTS)
def test_gradients_have_the_stated_values(name):
    inputs, attrs, expected = GRADIENTS[name]
    (y,) = mxops.invoke(name, inputs, attrs)
    head = np.arange(1, y.size + 1, dtype=y.dtype).reshape(y.shape)
    found = mxops.get_op(name).backward([head], inputs, [y], attrs)
    assert [None if gradient is None else gradient.tolist() for gradient in found] == expected


@pytest.mark.parametrize(
    ("names", "inputs"),
    [
        ("copy reshape slice slice_axis repeat tile reverse", "gradient"),
        ("dot batch_dot power maximum minimum hypot", "gradient lhs rhs"),
        ("clip Embedding", "gradient data"),
        ("prod nanprod", "gradient data output"),
        ("take", "gradient indices"),
    ],
)
def test_inputs_of_backward_operators(names, inputs):
    for name in names.split():
        assert mxops.get_op(f"_backward_{name}").input_names() == inputs.split()


@pytest.mark.parametrize(
    ("names", "pairs"),
    [
        ("Reshape Flatten expand_dims _backward_copy _slice_assign _crop_assign_scalar", {(0, 0)}),
        ("_power _maximum _minimum _hypot", {(0, 0), (1, 0)}),
        ("_backward_power _backward_maximum _backward_minimum _backward_hypot", {(0, 1)}),
    ],
)
def test_in_place_pairs(names, pairs):
    assert [name for name in names.split() if not pairs <= set(mxops.get_op(name).inplace)] == []


def test_flags():
    scratch = ["batch_dot", "reverse", "Embedding", "take"]
    scratch += [f"_backward_{name}" for name in scratch]
    scratch += ["prod", "nanprod", "_maximum", "_minimum", "_hypot", "_npi_fill_diagonal"]
    assert [name for name in scratch if not mxops.get_op(name).needs_scratch] == []
    misnamed = [name for name in mxops.list_ops() if mxops.get_op(name).is_backward != ("_backward" in name)]
    assert misnamed == ["_backward_gather_nd"]  # MXNet's is called as a forward operator, with a shape


def test_lookups_that_fail():
    with refused("'revrse'.*reverse", KeyError):
        mxops.get_op("revrse")
    with refused("_npx_foreach", KeyError):
        mxops.invoke("_npx_foreach", [[1]])
    with refused("string", TypeError):
        mxops.get_op(None)


def test_names_are_sorted_and_entries_pickle_as_themselves():
    assert mxops.list_ops() == sorted(mxops.list_ops())
    assert pickle.loads(pickle.dumps(mxops.get_op("flip"))) is mxops.get_op("reverse")
