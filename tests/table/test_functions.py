"""A public function is its table entry, on arrays and on Symbols."""

import pytest

import mxops
from table.calls import TWICE, for_samples, forward
from table.samples import SAMPLES

# The samples whose operator has a function of the same name with one argument for each input.
NAMED = [
    sample
    for sample in SAMPLES
    if hasattr(mxops, sample.op)
    and not any(map(callable, (mxops.get_op(sample.op).inputs, mxops.get_op(sample.op).outputs)))
]


@for_samples(NAMED)
def test_a_function_passes_on_its_parameters_out_and_req(sample):
    call, function = forward(sample), getattr(mxops, sample.op)
    for _ in TWICE:
        call.check([function(*call.operands, **call.attrs)])
        (out,) = call.buffers()
        assert function(*call.operands, **call.attrs, out=out, req="add") is out
        call.check([out], [call.buffers()[0] + call.expected[0]])


@for_samples(NAMED)
def test_a_function_takes_symbols_but_then_no_out(sample):
    call, function = forward(sample), getattr(mxops, sample.op)
    variables = [mxops.Variable(f"x{position}", x.shape, x.dtype) for position, x in enumerate(call.operands)]
    assert function(*variables, **call.attrs).infer_shape()[1] == [y.shape for y in call.expected]
    with pytest.raises(TypeError, match="out"):
        function(*variables, **call.attrs, out=call.buffers()[0])
