"""No entry of the table escapes the checks."""

import mxops
from mxnet2_samples import numpy_mode_operators
from table.calls import backward_entry_name
from table.samples import SAMPLES

OPERATORS = [mxops.get_op(name) for name in mxops.list_ops()]


def test_every_forward_operator_has_samples():
    """Those of NumPy mode are MXNet 2's own calls, which tests/ops/test_numpy_mode.py checks."""
    sampled = {mxops.get_op(sample.op) for sample in SAMPLES} | numpy_mode_operators()
    assert [op.name for op in OPERATORS if not op.is_backward and op not in sampled] == []


def test_every_backward_operator_is_some_gradient():
    reached = {backward_entry_name(sample.op) for sample in SAMPLES} - {None}
    assert {op.name for op in OPERATORS if op.is_backward} == reached
