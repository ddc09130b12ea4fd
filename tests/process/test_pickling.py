"""Functions, operators and parameters can be sent to another process."""

import functools
import pickle

import numpy as np
from numpy.testing import assert_array_equal

import mxops
from conformance.corpus import bundled_corpora, by_operator, read_corpus


def sent(value):
    return pickle.loads(pickle.dumps(value))


def test_public_functions_and_classes_pickle_by_name():
    public = [value for name, value in vars(mxops).items() if callable(value) and not name.startswith("_")]
    assert mxops.take in public
    assert [value for value in public if sent(value) is not value] == []


def test_operators_and_parameter_classes_pickle_by_name():
    for op in map(mxops.get_op, mxops.list_ops()):
        assert sent(op) is op
        assert sent(op.params) is op.params


def test_parameters_pickle():
    for path in bundled_corpora():
        for first, *_ in by_operator(case for case in read_corpus(path) if case.outputs).values():
            params = mxops.get_op(first.op).params.parse(first.attrs)
            assert repr(sent(params)) == repr(params)


def test_partial_call_and_its_result_pickle():
    x = np.arange(1 << 16).reshape(256, 256)
    assert_array_equal(sent(sent(functools.partial(mxops.repeat, repeats=2, axis=1))(x)), x.repeat(2, 1))


def test_row_sparse_pickles():
    assert_array_equal(sent(mxops.RowSparse([[1.0, 2.0]], [1], (2, 2))).toarray(), [[0, 0], [1, 2]])
