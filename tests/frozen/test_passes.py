"""Each rewriting does its work, leaves alone what it must, and can be switched off."""

import numpy as np
import pytest

from frozen.nets import Net, assert_agree, check
from mxops.frozen.passes import (
    PASSES,
    with_epilogues,
    with_folded_scales,
    with_packed_weights,
    with_prepared_recurrences,
    without_identities,
    without_pads,
)
from mxops.frozen.predictor import Predictor
from mxops.kernels.frozen.attention import Attend
from mxops.kernels.frozen.kernel import Stages

BORDER = (0, 0, 0, 0, 1, 1, 2, 2)


@pytest.fixture
def net():
    return Net()


def calls_after(passes, net, *outputs):
    """The operators that are left, once the results have been checked."""
    model, inputs = net.model(*outputs)
    predictor = Predictor(model.symbol, model.params, passes)
    assert_agree(predictor(inputs), model(inputs))
    return [node.op.name for node, _, _ in predictor._graph.calls]


def schedule_of(net, *outputs):
    return check(net, *outputs)._predictor.schedule_for(net.inputs)[0]


def kinds_of_step(net, *outputs):
    return [type(run) for _, run, _ in schedule_of(net, *outputs).instructions]


def test_constants_are_folded_and_their_sources_dropped(net):
    y = net("dot", net.input(2, 3), net("transpose", net("exp", net.weight(4, 3))))
    assert calls_after([], net, y) == ["dot"]
    assert [weight.shape for weight in check(net, y)._predictor.weights().values()] == [(3, 4)]


def test_a_constant_that_grows_much_is_not_kept(net):
    table = net("broadcast_add", net.weight(600, 1), net.weight(1, 600))
    assert calls_after([], net, net("dot", net.input(2, 600), table)) == ["broadcast_add", "dot"]


def test_arithmetic_on_shapes_takes_no_step(net):
    x = net.input(2, 3)
    sizes = net("sqrt", net("Cast", net("shape_array", x), dtype="float32"))
    assert len(kinds_of_step(net, net("broadcast_mul", net("transpose", x), sizes))) == 1


def test_identities_go(net):
    y = net("Dropout", net("BlockGrad", net("_copy", net("exp", net.input(2, 3)))))
    assert calls_after([without_identities], net, y) == ["exp"]
    assert len(calls_after([], net, y)) == 4
    assert calls_after(PASSES, net, net("Dropout", net.input(9, 9), mode="always", seed=1)) == ["Dropout"]


@pytest.mark.parametrize(
    ("changes", "layout", "stays"),
    [
        ({}, "NCHW", False),
        ({}, "NHWC", True),
        ({"mode": "edge"}, "NCHW", True),
        ({"constant_value": 1}, "NCHW", True),
        ({"pad_width": (0, 0, 0, 0, 0, 1, 0, 1)}, "NCHW", True),
    ],
)
def test_only_an_even_border_of_zeros_joins_a_convolution(net, changes, layout, stays):
    x = net("Pad", net.input(2, 3, 5, 6), **{"mode": "constant", "pad_width": BORDER, **changes})
    y = net.convolve(x, 4, (3, 3), pad=(1, 0), stride=(2, 1), layout=layout)
    assert calls_after([without_pads], net, y) == ["Pad"] * stays + ["Convolution"]


def test_fixed_float32_weights_are_packed(net):
    y = net.dense(net.convolve(net.input(2, 4, 5, 5), 6, (3, 3), groups=2), 7)
    assert calls_after([with_packed_weights], net, y) == ["layer", "layer"]
    assert calls_after([], net, y) == ["Convolution", "FullyConnected"]
    given = net("FullyConnected", y, net.input(3, 7), num_hidden=3, no_bias=True)
    assert calls_after(PASSES, net, given)[-1] == "FullyConnected"
    wide = Net(dtype="float64")
    assert calls_after(PASSES, wide, wide.dense(wide.input(2, 3), 4)) == ["FullyConnected"]


def test_norms_and_factors_join_the_layer(net):
    y = net("broadcast_mul", net.weight(4, 1, 1), net.normalize(net.convolve(net.input(2, 3, 4, 4), 4)))
    y = net("_div_scalar", net("broadcast_sub", y, net.weight(1, 4, 1, 1)), scalar=3)
    assert calls_after([with_packed_weights, with_folded_scales], net, y) == ["layer"]
    assert len(calls_after([with_packed_weights], net, y)) == 5
    assert calls_after([with_folded_scales], net, net.normalize(net.normalize(net.input(2, 3, 4)))) == ["layer"]


@pytest.mark.parametrize(
    "follow",
    [
        lambda net, y: net("broadcast_mul", y, net.weight(4)),
        lambda net, y: net("broadcast_mul", y, net.weight(1, 1, 4, 1, 1)),
        lambda net, y: net("broadcast_sub", net.weight(4, 1, 1), y),
        lambda net, y: net("_div_scalar", y, scalar=0),
        lambda net, y: net.normalize(y, axis=3),
    ],
    ids=["by column", "more axes", "subtracted", "infinite", "norm by column"],
)
def test_other_factors_stay_apart(net, follow):
    assert len(calls_after(PASSES, net, follow(net, net.convolve(net.input(4, 4, 4, 4), 4)))) == 2


@pytest.mark.parametrize("name", ["relu", "LeakyReLU", "tanh"])
@pytest.mark.parametrize("shape", [(2, 4, 5, 5), (4, 1, 1), (3, 1, 1, 1, 5)])
def test_a_residual_and_an_activation_join_the_layer(net, name, shape):
    y, other = net.convolve(net.input(2, 3, 5, 5), 4), net.input(*shape)
    early, late = net(name, net("broadcast_add", other, y)), net("broadcast_add", net(name, y), other)
    assert calls_after([with_packed_weights, with_epilogues], net, early) == ["layer"]
    assert len(calls_after([with_packed_weights], net, early)) == 3
    assert len(calls_after(PASSES, net, late)) == 1 + (name == "tanh")


def test_slopes_follow_the_axes_that_an_addend_brings(net):
    y = net("broadcast_add", net.dense(net.input(4, 5), 4), net.input(2, 4, 4))
    check(net, net("LeakyReLU", y, net.weight(4), act_type="prelu"))


def test_nothing_joins_a_layer_whose_result_is_read_elsewhere(net):
    y = net.dense(net.input(2, 3), 4)
    assert calls_after(PASSES, net, net("relu", net("_copy", y)), y) == ["layer", "relu"]


@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_relu", "rnn_tanh"])
@pytest.mark.parametrize("passes", [[], [with_prepared_recurrences]], ids=["off", "alone"])
def test_recurrent_weights_are_prepared(net, mode, passes):
    attrs = {"bidirectional": True, "state_outputs": True, "use_sequence_length": True}
    model, inputs = net.model(*net.recur(net.input(5, 3, 7), mode, 19, 2, **attrs))
    predictor = Predictor(model.symbol, model.params, passes)
    assert_agree(predictor(inputs), model(inputs))
    assert ("w0" in predictor._graph.arguments) == (not passes)
    np.testing.assert_array_equal(predictor.weights()["w0"], model.params["w0"], strict=True)


@pytest.mark.parametrize("left_out", PASSES, ids=lambda rewrite: rewrite.__name__)
def test_any_pass_may_be_left_out(net, left_out):
    x = net.input(2, 4, 5, 5)
    y = net.convolve(net("Pad", x, mode="constant", pad_width=BORDER), 4, (3, 5))
    y = net("relu", net("elemwise_add", net("Dropout", net.normalize(y)), x))
    (y,) = net.recur(net("Reshape", y, shape=(0, 0, -1)), "gru", 3)
    assert calls_after(PASSES, net, y) == ["layer", "Reshape", "RNN"]
    calls_after([rewrite for rewrite in PASSES if rewrite is not left_out], net, y)


def test_branches_are_computed_into_their_concatenation(net):
    x = net.convolve(net.input(2, 3, 6, 6), 8)
    branches = net.convolve(x, 5), x, net("Pooling", x, kernel=(3, 3), pad=(1, 1))
    y = net("Pooling", net.convolve(net("Concat", *branches), 4), global_pool=True, pool_type="avg")
    assert kinds_of_step(net, y)[1:] == [Stages]  # after the input is laid out


def test_residuals_are_added_in_place(net):
    x = net.convolve(net.input(1, 1, 30, 30), 32)
    for _ in range(6):
        x = net("elemwise_add", net.convolve(net.convolve(x, 4), 32), x)
    assert schedule_of(net, net.convolve(x, 1)).arena_bytes < 1.5 * x.array.nbytes


def test_an_addend_that_is_still_needed_is_not_overwritten(net):
    x = net.convolve(net.input(1, 3, 9, 9), 20)
    y = net("elemwise_add", net.convolve(x, 20, (3, 3), pad=(1, 1)), x)
    z = net("elemwise_add", net.convolve(net.convolve(y, 4), 20), y)
    check(net, net.convolve(net("elemwise_mul", z, y), 2))


@pytest.mark.parametrize(("axis", "is_shared", "is_fused"), [(-1, False, True), (1, False, False), (-1, True, False)])
def test_attention_is_one_step_unless_its_weights_are_wanted(net, axis, is_shared, is_fused):
    scores = net("_div_scalar", net("batch_dot", net.input(2, 5, 4), net.input(2, 7, 4), transpose_b=True), scalar=2)
    weights = net("softmax", scores, axis=axis)
    steps = kinds_of_step(net, net("batch_dot", weights, net.input(2, 7, 3)), *[weights] * is_shared)
    assert (steps == [Attend]) == is_fused


def test_interleaved_attention_is_one_step(net):
    prefix, memory = "_contrib_interleaved_matmul_encdec", net.input(7, 2, 2 * 3 * 5)
    weights = net("softmax", net(f"{prefix}_qk", net.input(4, 2, 3 * 5), memory, heads=3))
    assert kinds_of_step(net, net(f"{prefix}_valatt", memory, weights, heads=3)) == [Attend]
