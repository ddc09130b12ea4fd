"""MXNet 2's operators against its recorded results, and against NumPy where those do not reach."""

import itertools

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import mxops
from mxnet2_samples import expression_cases, model_cases, numpy_mode_calls
from mxops.graph.passes.lowering import lowered

CASES = [*expression_cases(), *model_cases()]
every_case = pytest.mark.parametrize("case", CASES, ids=str)


def arrays_of(case):
    return case.model.params | case.inputs


def with_free_batch(case):
    shapes = {name: array.shape for name, array in arrays_of(case).items()}
    return shapes | {name: (None, *x.shape[1:]) for name, x in case.inputs.items() if x.ndim > 2 or name == "data"}


@every_case
def test_results_are_mxnets_in_any_layout(case):
    case.check(case.model(case.inputs))
    case.check(case.model({name: np.asfortranarray(array[::-1])[::-1] for name, array in case.inputs.items()}))


@every_case
def test_a_lowered_graph_is_classic_and_gives_the_same(case):
    symbol, arrays = case.model.symbol, arrays_of(case)
    dtypes = {name: array.dtype for name, array in arrays.items()}
    for shapes in {name: array.shape for name, array in arrays.items()}, with_free_batch(case):
        classic = mxops.Symbol(lowered(symbol._entries, shapes, dtypes))
        case.check(classic.bind({name: arrays[name] for name in arrays}).forward())
        is_undecided = case.label == "np.squeeze(x[:1])" and None in shapes["data0"]
        assert bool(numpy_mode_calls(classic)) == is_undecided
        assert classic.list_outputs() == symbol.list_outputs()


def test_inference_never_contradicts_the_result():
    for case in expression_cases():
        shapes = {name: array.shape for name, array in case.inputs.items()}
        for name, axis in ((name, axis) for name, shape in shapes.items() for axis in range(len(shape))):
            hidden = (*shapes[name][:axis], None, *shapes[name][axis + 1 :])
            (found,) = case.model.symbol.infer_shape_partial(shapes | {name: hidden})[1]
            real = case.expected[0].shape
            assert found is None or all(a in (None, b) for a, b in zip(found, real, strict=True)), case.label


def is_differentiable(case):
    """In float32 alone, on finite values."""
    has_floats = {array.dtype.name for array in arrays_of(case).values()} & {"float16", "float32", "float64"}
    is_finite = all(np.isfinite(array).all() for array in (*case.inputs.values(), *case.expected))
    return has_floats == {"float32"} and case.expected[0].dtype == "float32" and is_finite


@pytest.mark.parametrize("case", [case for case in CASES if is_differentiable(case)], ids=str)
def test_gradients_are_finite_differences(case):
    rng, arrays, symbol, step = np.random.default_rng(0), arrays_of(case), case.model.symbol, 2**-10
    head = np.asarray(rng.normal(size=case.expected[0].shape), "float32")
    varied = [name for name in symbol.list_arguments() if arrays[name].dtype.kind == "f"]
    direction = {name: np.float32(rng.uniform(-1, 1, arrays[name].shape)) for name in varied}
    run = symbol.bind(arrays, dict.fromkeys(varied, "write"))
    run.forward()
    gradients = run.backward([head])

    def output(shift):
        (result,) = symbol.bind(arrays | {name: arrays[name] + shift * direction[name] for name in varied}).forward()
        return np.float64(result)

    slope = sum(np.vdot(gradients[name], direction[name]) for name in varied)
    assert slope == pytest.approx(np.vdot(output(step) - output(-step), head) / (2 * step), rel=1e-2, abs=5e-3)


def run(name, *inputs, **attrs):
    return mxops.invoke(name, list(inputs), attrs)[0]


SHAPES = [(), (1,), (3,), (0,), (3, 3), (1, 3), (3, 0), (0, 3), (2, 3, 3), (1, 3, 1), (2, 1, 3, 3)]


@pytest.mark.parametrize(
    ("name", "attrs", "function"),
    [
        ("_npi_matmul", {}, np.matmul),
        ("_npi_dot", {}, np.dot),
        ("_npi_subtract", {}, np.subtract),
        ("_npi_where_rscalar", {"scalar": 7}, lambda a, b: np.where(a, b, 7)),
        ("_npi_tensordot_int_axes", {"axes": 0}, lambda a, b: np.tensordot(a, b, 0)),
        ("_npi_einsum", {"subscripts": "...ij,...kj->...ki"}, lambda a, b: np.einsum("...ij,...kj->...ki", a, b)),
        ("_npi_einsum", {"subscripts": "abcd,ecf->febda"}, lambda a, b: np.einsum("abcd,ecf->febda", a, b)),
        *[
            (f"_npi_{name}", {}, lambda *two, name=name: getattr(np, name)(two))
            for name in ("hstack", "vstack", "dstack")
        ],
    ],
)
def test_pairs_of_shapes_mean_what_they_do_in_numpy(name, attrs, function):
    rng = np.random.default_rng(0)
    for shapes in itertools.product(SHAPES, repeat=2):
        pair = [np.array(rng.integers(-2, 3, shape), float) for shape in shapes]
        try:
            expected = function(*pair)
        except ValueError:
            with pytest.raises(ValueError, match=name):
                run(name, *pair, **attrs)
        else:
            assert_array_equal(run(name, *pair, **attrs), expected, strict=True, err_msg=str(shapes))


@pytest.mark.parametrize("name", ["sum", "prod", "mean", "max", "var", "any", "all", "argmax"])
def test_reductions_mean_what_they_do_in_numpy(name):
    rng = np.random.default_rng(0)
    for shape, axis, keepdims in itertools.product(SHAPES, [None, (), 0, -1, (0, 2)], [False, True]):
        fits = len(shape) > np.max(axis or 0, initial=0) or axis is None
        is_defined = 0 not in shape or name in ("sum", "prod", "any", "all")
        if fits and is_defined and not (name == "argmax" and isinstance(axis, tuple)):
            data = np.array(rng.integers(-2, 3, shape), float)
            got = run(f"_npi_{name}", data, axis=axis, keepdims=keepdims)
            want = getattr(np, name)(data, axis=axis, keepdims=keepdims)
            assert (got.shape, got.dtype) == (want.shape, want.dtype), (shape, axis)
            assert_allclose(got, want)


@pytest.mark.parametrize(
    ("name", "inputs", "attrs", "expected"),
    [
        ("_npi_rint", [np.float32([-2.5, -1.5, 0.5, 1.5, 2.5, inf])], {}, np.float32([-2, -2, 0, 2, 2, inf])),
        ("_npi_around", [np.int32([15, 25, -36])], {"decimal": -1}, np.int32([20, 20, -40])),
        ("_npi_floor_divide", [np.float64([1, -1]), np.float64(0.1)], {}, np.float64([9, -10])),
        ("_npi_floor_divide", [np.int8([-128, 127, -6]), np.int8([3, -2, 3])], {}, np.int8([-43, -64, -2])),
        ("_npi_true_divide", [np.int32([1]), np.int64([4])], {}, np.float32([0.25])),
        ("_npi_less_scalar", [np.uint8([0, 255])], {"scalar": 256}, np.array([True, True])),
        ("_npi_equal_scalar", [np.int64([2**53, 2**53 + 1])], {"scalar": 2**53 + 1}, np.array([False, True])),
        ("_npi_equal", [np.int32([2**24 + 1]), np.float32([2**24])], {}, np.array([False])),
        ("_npi_add", [np.int16([32767]), np.int16([1])], {}, np.int16([-32768])),
        ("_npi_var", [np.int32([0, 1])], {}, np.float32(0.25)),
        ("_npi_std", [np.float16([-300, 300])], {}, np.float16(300)),
        ("_npi_any", [np.ones(256, bool)], {}, np.True_),
        ("_npi_argmax", [np.arange(301) == 300], {}, np.int64(300)),
        ("_npi_argmax", [np.float16(np.arange(2050) == 2049)], {}, np.int64(2049)),
        ("masked_softmax", [np.float32([[nan, 1], [2, 3]]), [[0, 1], [0, 0]]], {}, np.float32([[0, 1], [0, 0]])),
        ("log_sigmoid", [np.float32([-200, 200])], {}, np.float32([-200, 0])),
    ],
)
def test_hard_result(name, inputs, attrs, expected):
    assert_array_equal(run(name, *inputs, **attrs), expected, strict=True)


@pytest.mark.parametrize(
    ("name", "count", "attrs", "message"),
    [
        ("_npx_reshape", 1, {"newshape": (4, -1)}, "4"),
        ("_npx_reshape", 1, {"newshape": (-3, -4)}, "extent"),
        ("_npi_sum", 1, {"axis": 2}, "axis 2"),
        ("_npi_transpose", 1, {"axes": (0,)}, "axes"),
        ("_npi_norm", 1, {"axis": (0, 1), "flag": 0}, "Frobenius"),
        ("_npi_einsum", 1, {"subscripts": "ii"}, "repeat"),
        ("_npi_einsum", 1, {"subscripts": "ijk"}, "do not fit"),
        ("_npi_repeats", 1, {"repeats": (1, 2)}, "one count"),
        ("_npi_bitwise_and", 2, {}, "int32"),
    ],
)
def test_refusal(name, count, attrs, message):
    with pytest.raises((ValueError, TypeError), match=f"{name}: .*{message}"):
        run(name, *[np.ones((2, 3), "int32")] * count, **attrs)


def test_the_weights_tell_the_shape_of_an_image_that_is_scaled_and_transposed():
    (case, _) = (case for case in model_cases() if "convolutional" in case.label)
    symbol = case.model.symbol
    shapes = symbol.infer_shape_partial({name: array.shape for name, array in case.model.params.items()})[0]
    assert shapes[symbol.list_arguments().index("data")] == (None, None, None, 3)


def test_a_model_narrows_inputs_that_would_promote_each_other():
    total = run("_npi_add", mxops.Variable("a"), mxops.Variable("b"))
    model = mxops.Model(mxops.dot(total, mxops.Variable("weight")), {"weight": np.float32([[1], [10]])})
    assert_array_equal(model([[1.0, 2.0]], [[3.0, 4.0]])[0], np.float32([[64]]), strict=True)
