"""No entry of the table escapes the checks."""

import mxops
from table.samples import SAMPLES

OPERATORS = [mxops.get_op(name) for name in mxops.list_ops()]


def test_every_forward_operator_has_samples():
    sampled = {mxops.get_op(sample.op) for sample in SAMPLES}
    assert [op.name for op in OPERATORS if not op.is_backward and op not in sampled] == []


def test_every_backward_operator_is_some_gradient():
    reached = {mxops.get_op(op.gradient.operator) for op in OPERATORS if op.gradient}
    assert [op.name for op in OPERATORS if op.is_backward and op not in reached] == []
