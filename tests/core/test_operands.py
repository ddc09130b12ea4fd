"""What may be an input, a scalar, `out` and `req`."""

import array

import numpy as np
import pytest

import mxops
from ops.helpers import assert_equal, f32, gradients, ramp, refused, zeros
from table import layouts


class OnlyDLPack:
    def __init__(self, data):
        self.data = data

    def __dlpack__(self, **options):
        return self.data.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.data.__dlpack_device__()


@pytest.mark.parametrize(
    "make", [*layouts.WRITABLE, layouts.read_only, OnlyDLPack, memoryview, np.ndarray.tolist, tuple]
)
def test_anything_that_numpy_or_dlpack_can_read(make):
    assert_equal(mxops.prod(make(f32([2, 3, 4]))), [24])


def test_a_list_or_buffer_on_its_own_is_read_as_numpy_does():
    for value in [1, 2], [1.0], [True], array.array("h", [1]):
        assert mxops.reverse(value, 0).dtype == np.asarray(value).dtype


@pytest.mark.parametrize("value", [None, "12", ["a"], np.array([1], object), np.ma.ones(2), [[1], [1, 2]], {}])
def test_other_inputs_are_refused_by_name(value):
    with refused("prod: data", (TypeError, ValueError)):
        mxops.prod(value)


def test_arrays_are_never_promoted():
    for other in np.ones(2), np.array(1.0):
        with refused("float32.*float64", TypeError):
            mxops.maximum(ramp(2), other)


@pytest.mark.parametrize("function", [mxops.exp, mxops.mean, lambda x: mxops.divide(x, 2)])
def test_real_functions_point_integers_to_a_cast(function):
    with refused("int32.*cast", TypeError):
        function(np.int32([1]))


def test_adding_needs_an_arithmetic_dtype():
    with refused("int16", TypeError):
        mxops.reverse(np.int16([1]), 0, out=np.int16([1]), req="add")


@pytest.mark.parametrize("dtype", ["float16", "uint8", "int64"])
@pytest.mark.parametrize("operand", [2, 2.0, np.float64(2), np.int8(2), [2], (2.0,)])
def test_a_scalar_or_list_takes_the_dtype_of_the_array(operand, dtype):
    x = np.array([1], dtype)
    for result in mxops.maximum(x, operand), mxops.maximum(operand, x):
        assert (result.tolist(), result.dtype) == ([2], dtype)


@pytest.mark.parametrize(("dtype", "value"), [("int32", 0.5), ("uint8", -1), ("int8", 128), ("int64", np.nan)])
def test_an_operand_beside_integers_must_be_whole_and_in_range(dtype, value):
    for function in mxops.power, mxops.maximum:
        with refused(f"scalar is {value}"):
            function(np.array([4, 9], dtype), value)
        with refused(f"rhs is {value}"):
            function(np.array([4, 9], dtype), [1, value])


STORES = {
    "scalar": lambda value, dtype: mxops.slice_assign(np.zeros(1, dtype), value, 0, 1),
    "on_value": lambda value, dtype: mxops.one_hot([0], 1, on_value=value, dtype=dtype),
    "off_value": lambda value, dtype: mxops.one_hot([1], 1, off_value=value, dtype=dtype),
    "val": lambda value, dtype: mxops.fill_diagonal(np.zeros((1, 1), dtype), value, inplace=False),
}


@pytest.mark.parametrize("name", STORES)
def test_stored_constants_are_cut_towards_zero_and_must_fit(name):
    for value, dtype in (2**53 + 1, "int64"), (2**64 - 1, "uint64"), (-1.9, "int8"), (255.9, "uint8"):
        assert STORES[name](value, dtype).item() == int(value)
    for value, dtype in (300, "uint8"), (np.nan, "int32"), (2**63, "int64"), (1e6, "float16"), (1j, "float32"):
        with refused(f"{name} is"):
            STORES[name](value, dtype)


def test_an_integer_operand_never_passes_through_a_float():
    big = 2**53 + 1
    for operand in big, [big], [big, 1.0]:
        assert mxops.maximum(np.int64([0, 0]), operand)[0] == big


@pytest.mark.parametrize(
    ("options", "error", "pattern"),
    [
        ({"req": "add"}, ValueError, "out"),
        ({"req": "inplace"}, ValueError, "req.*'inplace'"),
        ({"req": None}, ValueError, "req"),
        ({"out": [0.0, 0.0]}, TypeError, "out"),
        ({"out": np.lib.stride_tricks.as_strided(zeros(1), (2,), (0,))}, ValueError, "out"),
        ({"name": 3}, TypeError, "name"),
    ],
)
def test_bad_options(options, error, pattern):
    with refused(f"reverse: .*{pattern}", error):
        mxops.reverse(ramp(2), 0, **options)


def test_two_results_cannot_share_an_array():
    gradients("_hypot", [ramp(2), ramp(2)], out=[zeros(2), zeros(2)])
    with refused("share memory"):
        gradients("_hypot", [ramp(2), ramp(2)], out=[zeros(2)] * 2)


def test_the_number_of_inputs_is_checked():
    with refused("dot: inputs must have 2"):
        mxops.invoke("dot", [ramp(2)])
    with refused("dot: inputs must be a list", TypeError):
        mxops.invoke("dot", ramp(2, 2))


def test_a_backward_entry_asks_for_out_when_it_cannot_tell_the_shape():
    with refused("out is needed"):
        mxops.invoke("_backward_slice", [ramp(2)], {"begin": 0, "end": 2})


def test_backward_copy_takes_its_shape_from_out_or_else_from_the_gradient():
    assert_equal(mxops.invoke("_backward_copy", [ramp(2, 3)], out=[zeros(6)])[0], ramp(6))
    assert_equal(mxops.invoke("_backward_copy", [ramp(2, 3)])[0], ramp(2, 3))


def test_a_result_too_large_for_memory_is_a_memory_error():
    with refused("tile", MemoryError):
        mxops.tile(ramp(4), 2**56)
