"""What `freeze` promises: weights of its own, any size, threads, pickles, errors, and a profile."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import mxops
import mxops.mxnet as mx
from frozen.nets import Net, assert_agree, check
from mxops.cli import main
from mxops.frozen.passes import packing
from mxops.kernels.runtime.levels import LEVELS
from process.fresh_python import output_of

STORED = Path(__file__).parents[1] / "data" / "pickles" / "frozen.pickle"


def network(net, x):
    """It has each kind of packed weight but a recurrent network's, and takes any size."""
    y = net("relu", net.normalize(net.convolve(x, 12, (3, 3), pad=(1, 1))))
    y = net("elemwise_add", net.convolve(net.convolve(y, 12, (3, 3), groups=12, pad=(1, 1)), 12, groups=3), y)
    y = net.convolve(net("transpose", y, axes=(0, 2, 3, 1)), 5, (1, 2), pad=(0, 1), layout="NHWC")
    return net.dense(net("Pooling", y, global_pool=True, pool_type="avg", layout="NHWC"), 4)


def image(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


@pytest.fixture
def model():
    net = Net()
    return net.model(network(net, net.input(1, 3, 4, 4)))[0]


@pytest.fixture
def with_recurrence():
    net = Net()
    rows = net("expand_dims", network(net, net.input(2, 3, 6, 5)), axis=1)
    return net.model(*net.recur(rows, "lstm", 5, projection_size=3, bidirectional=True))


def test_later_changes_to_the_weights_are_not_seen(with_recurrence):
    model, inputs = with_recurrence
    expected, frozen = model(inputs), model.freeze()
    for weight in model.params.values():
        weight[...] = 0
    assert_agree(frozen(inputs), expected)
    assert_agree(pickle.loads(pickle.dumps(frozen))(inputs), expected)


def test_results_share_no_memory_with_inputs_weights_or_each_other():
    net = Net()
    x, weight = net.input(2, 3), net.weight(3)
    y = net("relu", net("elemwise_add", net.dense(x, 3), x))
    outputs = [x, weight, net("exp", weight), net("Flatten", x), y, y]
    frozen, expected = check(net, *outputs), [output.array.copy() for output in outputs]
    for position, result in enumerate(results := frozen(x.array)):
        assert_agree(results[position:], expected[position:])
        result[...] = 7
    weight.array[...] = 7
    assert_agree(frozen(x.array), expected)


@pytest.mark.parametrize(
    "relay",
    [
        np.asfortranarray,
        lambda x: x[::-1, :, ::2, ::-1],
        lambda x: x.transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2)[::-1],
        lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
        lambda x: x.astype(">f4"),
        lambda x: x.astype(np.float64),
        lambda x: (x > 0).astype(np.uint8),
        lambda x: x[:0],
    ],
)
def test_an_input_may_lie_anyhow_and_is_only_read(model, relay):
    x = relay(image(2, 3, 6, 7))
    x.flags.writeable, before = False, x.copy()
    assert_agree(model.freeze()(x), model(x))
    np.testing.assert_array_equal(x, before)


def test_new_sizes_pack_nothing_and_old_plans_are_dropped(model, monkeypatch):
    frozen = model.freeze()
    monkeypatch.delattr(packing, "packed_filters")
    first = weakref.ref(frozen._predictor.schedule_for({"x0": image(1, 3, 2, 2)})[0])
    for size in range(70):
        x = image(1 + size % 3, 3, 1 + size % 10, 3 + size // 10)
        assert_agree(frozen(x), model(x))
    gc.collect()
    assert first() is None


def test_threads_may_call_at_once(model):
    frozen, images = model.freeze(), [image(2, 3, 30, 30 + size) * factor for size in range(3) for factor in (1, -2)]
    with ThreadPoolExecutor(4) as pool:
        for found, expected in zip(pool.map(frozen, images * 8), list(map(model, images)) * 8, strict=True):
            assert_agree(found, expected)


def test_a_pickle_holds_the_weights_exactly(with_recurrence):
    model, inputs = with_recurrence
    loaded = pickle.loads(pickle.dumps(model.freeze()))
    assert loaded.input_names == model.input_names
    assert_agree(loaded(inputs), model(inputs))
    weights = loaded._predictor.weights()
    assert weights.keys() == model.params.keys()
    for name, weight in model.params.items():
        np.testing.assert_array_equal(weights[name], weight, strict=True)


@pytest.mark.parametrize("level", LEVELS)
def test_a_pickle_opens_at_any_simd_level(with_recurrence, level, tmp_path):
    (model, inputs), path = with_recurrence, tmp_path / "pickle"
    path.write_bytes(pickle.dumps((model.freeze(), inputs)))
    program = f"""
        import pathlib, pickle
        path = pathlib.Path({str(path)!r})
        frozen, inputs = pickle.loads(path.read_bytes())
        path.write_bytes(pickle.dumps(frozen(inputs)))
    """
    output_of(program, MXOPS_SIMD=level)
    assert_agree(pickle.loads(path.read_bytes()), model(inputs))


def test_a_stored_pickle_opens():
    """The file holds a frozen model, its inputs, and what the plain model gave. It must never change."""
    frozen, inputs, expected = pickle.loads(STORED.read_bytes())
    assert type(frozen) is mxops.FrozenModel
    assert_agree(frozen(inputs), expected)


@pytest.mark.parametrize(
    ("inputs", "named", "message"),
    [
        ([], {}, "needs x0"),
        ([image(1, 3, 4, 4)] * 2, {}, "takes 1 input"),
        ([], {"y": image(1, 3, 4, 4)}, "no variable 'y'"),
        ([image(1, 5, 4, 4)], {}, "convolution"),
        ([image(3, 4)], {}, "convolution"),
        ([image(1, 3, 4, 4).astype(complex)], {}, "complex128"),
    ],
)
def test_errors_are_like_the_models(model, inputs, named, message):
    with pytest.raises((TypeError, ValueError), match=message) as plain:
        model(*inputs, **named)
    with pytest.raises(plain.type, match=message):
        model.freeze()(*inputs, **named)


def test_a_weight_cannot_be_given(model):
    with pytest.raises(ValueError, match="w0 is a fixed weight"):
        model.freeze()(image(1, 3, 4, 4), w0=model.params["w0"])


def test_random_operators_draw_in_every_call():
    net = Net()
    ones = net.fixed(np.ones(200, np.float32))
    drawn = net("Dropout", ones, mode="always"), net("_random_uniform_like", ones)
    frozen = net.model(*(net("negative", each) for each in drawn))[0].freeze()
    first, second = frozen(), frozen()
    assert set(first[0]) == {0, -2}
    assert not any(map(np.array_equal, first, second))


def test_sparse_values_run_as_in_the_model():
    sparse, net = pytest.importorskip("scipy.sparse"), Net()
    rows = sparse.csr_matrix(np.triu(image(4, 4)))
    check(net, net.dense(net("dot", net.given(rows), net.weight(4, 3)), 2))
    check(net, net.dense(net("dot", net.fixed(rows), net.input(4, 3)), 2))
    check(net, net("cast_storage", net.dense(net.input(2, 3), 4), stype="row_sparse"))


@pytest.mark.parametrize("shape", [(0, 4, 5, 5), (2, 0, 5, 5), (2, 4, 0, 5)])
def test_empty_arrays(shape):
    net = Net()
    x = net.input(*shape)
    y = net("relu", net.normalize(net.convolve(x, 8, (3, 3), pad=(2, 2))))
    check(net, net.dense(net("Pooling", net("Concat", y, y), kernel=(2, 2)), 3), net.dense(x, 3))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_values_that_are_not_finite_pass_through_activations_and_pooling(value):
    net = Net()
    x = net.input(2, 5, 6, 6)
    x.array[0, 1, 2, 3] = value
    follows = [("relu", {}), ("LeakyReLU", {}), ("clip", {"a_min": 0, "a_max": 6}), ("Pooling", {"kernel": (2, 2)})]
    check(net, *(net(name, net.normalize(net.convolve(x, 19)), **attrs) for name, attrs in follows))


def test_the_profile_has_a_line_for_each_layer(model, tmp_path, capsys):
    model.symbol.save(tmp_path / "m-symbol.json")
    mxops.save_params(tmp_path / "m-0000.params", {f"arg:{name}": value for name, value in model.params.items()})
    assert main(["profile", str(tmp_path / "m"), "--shape", "2,3,8,8", "--rounds", "2"]) == 0
    heading, columns, *steps, total = capsys.readouterr().out.splitlines()
    assert heading.startswith("x0 (2, 3, 8, 8): medians of 2 runs")
    assert columns.split() == ["ms", "share", "GFLOP/s", "step", "work"]
    assert [sum(f"({name})" in step for step in steps) for name in ("Pooling", "BatchNorm")] == [1, 0]
    assert "3x3 3>12 at 8x8" in "".join(steps)
    assert {"100.0%", "total"} <= set(total.split())


def test_a_module_sees_new_weights_for_a_packed_layer():
    module = mx.mod.Module(mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=4, name="fc"), label_names=None)
    module.bind([("data", (2, 3))], for_training=False)
    x, bias = image(2, 3), image(4)
    for weight in image(3, 4, 3):
        module.set_params({"fc_weight": mx.nd.array(weight), "fc_bias": mx.nd.array(bias)}, {})
        assert_agree([module.predict(x).asnumpy()], [x @ weight.T + bias])
