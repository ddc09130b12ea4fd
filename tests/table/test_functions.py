"""A public function is its table entry, on arrays and on Symbols."""

import inspect
import re

import pytest

import mxops
import public_names
from table.calls import TWICE, for_samples, forward, with_own_states
from table.samples import SAMPLES

RENAMED = {
    "_slice_assign": "slice_assign",
    "_crop_assign_scalar": "slice_assign",
    "_npi_fill_diagonal": "fill_diagonal",
    "_zeros": "zeros",
    **{f"_{name}": name for name in ("ones", "full", "eye", "arange", "linspace", "split_v2")},
    **{f"_{name}": name for name in ("ravel_multi_index", "unravel_index")},
}
WITHOUT_FUNCTION = {"_copy", "_contrib_SparseEmbedding", "Pooling_v1"}
WITHOUT_FUNCTION |= {"_rnn_param_concat"}
WITHOUT_FUNCTION |= {"BatchNorm_v1", "_contrib_BatchNormWithReLU", "_contrib_SyncBatchNorm"}
WITHOUT_FUNCTION |= {sample.op for sample in SAMPLES if re.fullmatch(r"_random_(pdf_\w+|\w+_like)", sample.op)}
WITHOUT_FUNCTION |= {"_backward_gather_nd", "_scatter_set_nd", "_sparse_retain"}
WITHOUT_FUNCTION |= {"_square_sum", "_sample_unique_zipfian"}
WITHOUT_FUNCTION |= {"_image_to_tensor", "_image_normalize"}
WITHOUT_FUNCTION |= {"mp_sgd_update", "mp_sgd_mom_update", "mp_nag_mom_update"}
SCALAR_FIRST = {"_rminus_scalar", "_rdiv_scalar", "_rpower_scalar", "_rmod_scalar"}
CALLABLE = [sample for sample in SAMPLES if sample.op not in WITHOUT_FUNCTION]


def function_of(op):
    """The same-shape and scalar forms of a binary operator are reached through its broadcast form's function."""
    if op in RENAMED:
        return getattr(mxops, RENAMED[op])
    if op.startswith("_linalg_"):
        return getattr(mxops.linalg, op.removeprefix("_linalg_"))
    if drawn := re.fullmatch(r"_(?:random_|sample_|(?=shuffle))(\w+)", op):
        return getattr(mxops.random, drawn[1])
    if op.startswith("_contrib_"):
        return getattr(mxops.contrib, op.removeprefix("_contrib_"))
    stem = op.removeprefix("_r" if op in SCALAR_FIRST else "_").removesuffix("_scalar")
    return getattr(mxops, f"broadcast_{stem}" if op.startswith("_") else op)


def prepared(call, operands):
    """The function with the sample's arguments, waiting for `out` and `req`."""
    op, attrs = call.sample.op, {key: value for key, value in call.attrs.items() if key != "num_args"}
    if op.endswith("_scalar"):
        scalar = attrs.pop("scalar", 0)
        operands = [scalar, *operands] if op in SCALAR_FIRST else [*operands, scalar]
    if op == "_npi_fill_diagonal":
        attrs["inplace"] = False
    if op == "_full":
        attrs["val"] = attrs.pop("value")
    if op == "_split_v2":
        attrs["indices_or_sections"] = attrs.pop("indices")[1:] or attrs.pop("sections")
    if op == "amp_multicast":
        del attrs["num_outputs"]
    return lambda **options: function_of(op)(*with_own_states(call.sample, operands), **attrs, **options)


def has_several_outputs(call):
    return len(call.expected) > 1


def test_every_operator_function_is_tried():
    functions = {entry.value for entry in public_names.entries() if re.fullmatch(r"[a-z_\d.]+|Crop", entry.name)}
    operators = {function for function in functions if {"req", "name"} <= set(inspect.signature(function).parameters)}
    # gelu is one kind of LeakyReLU, and is tried in tests/ops/test_gelu.py.
    assert operators == {mxops.gelu, *(function_of(sample.op) for sample in CALLABLE)}


@for_samples(CALLABLE)
def test_a_function_passes_on_its_parameters_out_and_req(sample):
    call = forward(sample)
    function = prepared(call, call.operands)
    for _ in TWICE:
        out = call.buffers()
        if has_several_outputs(call):
            results, filled = function(), function(out=out, req="add")
        else:
            results, filled = [function()], [function(out=out[0], req="add")]
        call.check(results)
        assert list(map(id, filled)) == list(map(id, out))
        call.check(out, [old + new for old, new in zip(call.buffers(), call.expected, strict=True)])


@for_samples([sample for sample in CALLABLE if sample.inputs])
def test_a_function_takes_symbols_but_then_no_out(sample):
    call = forward(sample)
    args = {f"x{position}": x for position, x in enumerate(call.operands)}
    function = prepared(call, [mxops.Variable(name, x.shape, x.dtype) for name, x in args.items()])
    made = function(name="node")
    symbol = mxops.Group(made) if has_several_outputs(call) else made
    assert all(output.startswith("node_") for output in symbol.list_outputs())
    assert symbol.infer_shape()[1] == [y.shape for y in call.expected]
    call.check(symbol.bind(args).forward())
    with pytest.raises(TypeError, match="out"):
        function(out=call.buffers() if has_several_outputs(call) else call.buffers()[0])
