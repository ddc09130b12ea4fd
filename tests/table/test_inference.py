"""Inference never contradicts the real results, however much is hidden from it."""

import itertools
import random

import pytest

from table.calls import backward_entry, for_calls, for_samples, forward
from table.samples import SAMPLES

MOST_COMBINATIONS = 150


def arrays_of(call):
    return [*call.operands, *call.expected]


def partial_forms(shape):
    return [None, *itertools.product(*[(extent, None) for extent in shape])]


def combinations(choices):
    """All of them, or a seeded selection where there are too many."""
    rng = random.Random(0)
    every = list(itertools.islice(itertools.product(*choices), MOST_COMBINATIONS + 1))
    return every if len(every) <= MOST_COMBINATIONS else [tuple(map(rng.choice, choices)) for _ in every]


def is_part_of(partial, shape):
    if partial is None or shape is None:
        return partial is None
    return len(partial) == len(shape) and all(a in (None, b) for a, b in zip(partial, shape, strict=True))


@for_samples(SAMPLES)
def test_known_inputs_decide_the_outputs(sample):
    call = forward(sample)
    results = call.run(call.operands)
    for infer, trait in (call.op.infer_shape, "shape"), (call.op.infer_type, "dtype"):
        inputs = [getattr(x, trait) for x in call.operands]
        assert infer(inputs, call.attrs) == (inputs, [getattr(y, trait) for y in results])
    assert len(call.op.input_names(call.attrs)) == len(call.operands)
    assert call.op.num_outputs(call.attrs) == len(results)


@for_calls(forward, backward_entry)
def test_hidden_extents_and_ranks_are_found_or_left_unknown(make, sample):
    call = make(sample)
    count, arrays = len(call.operands), arrays_of(call)
    for given in combinations([[None] if x is None else partial_forms(x.shape) for x in arrays]):
        if call.op.name == "_backward_copy" and given[-1] is None:
            continue  # by definition a plain copy, when it is told nothing of its output
        inputs, outputs = call.op.infer_shape(given[:count], call.attrs, given[count:])
        for known, found, array in zip(given, inputs + outputs, arrays, strict=True):
            assert is_part_of(known, found), given
            assert array is None or is_part_of(found, array.shape), (given, found)


@for_calls(forward, backward_entry)
def test_hidden_dtypes_are_found_or_left_unknown(make, sample):
    call = make(sample)
    count, arrays = len(call.operands), arrays_of(call)
    for given in combinations([[None] if x is None else [None, x.dtype] for x in arrays]):
        inputs, outputs = call.op.infer_type(given[:count], call.attrs, given[count:])
        for known, found, array in zip(given, inputs + outputs, arrays, strict=True):
            assert known is None if found is None else array is None or found == array.dtype, given


@for_samples(SAMPLES)
def test_a_contradiction_is_an_error(sample):
    call = forward(sample)
    with pytest.raises(ValueError, match=call.op.name):
        call.op.infer_shape([x.shape for x in call.operands], call.attrs, [(*y.shape, 2) for y in call.expected])
    with pytest.raises(TypeError, match=call.op.name):
        call.op.infer_type([x.dtype for x in call.operands], call.attrs, ["float16"] * len(call.expected))
