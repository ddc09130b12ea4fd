"""Every write to a weight is seen by the next forward, and the model is prepared again only then."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mxops
import mxops.mxnet as mx
from mxops.mxnet._parts import prediction

NET = mx.sym.dot(mx.sym.var("x"), mx.sym.var("w"))
X = np.array([[1, 2]], "float32")
W = np.array([[1, 2], [3, 4]], "float32")


@pytest.fixture(autouse=True)
def prepared(monkeypatch):
    """The names of the weights of each model that was prepared. Each gets copies, so a missed write shows."""
    made, prepare = [], prediction.prepare

    def with_copies(graph, weights):
        made.append(sorted(weights))
        return prepare(graph, {name: array.copy() for name, array in weights.items()})

    monkeypatch.setattr(prediction, "prepare", with_copies)
    return made


def through_executor(weight):
    run = NET.bind(mx.cpu(), {"x": mx.nd.zeros((1, 2)), "w": weight})
    return weight, lambda: run.forward(x=X)[0].asnumpy()


def through_feed_forward(weight):
    model = mx.model.FeedForward(NET, arg_params={"w": weight})
    return weight, lambda: model.predict(mx.io.NDArrayIter(X, data_name="x"))


def through_block(weight):
    block = mx.gluon.SymbolBlock(NET, mx.sym.var("x"))
    block.params["w"].set_data(weight)
    return block.params["w"].data(), lambda: block(mx.nd.array(X)).asnumpy()


def bound_module():
    module = mx.mod.Module(NET, ["x"], None)
    module.bind([("x", (1, 2))], for_training=False)
    module.set_params({"w": mx.nd.array(W)}, {})
    return module


WRITES = [
    "w[:] = 5",
    "w[0, 1] = 5",
    "w[:, 0] = 5",
    "w[[1]] = 5",
    "w[0][1] = 5",
    "row[:] = 5",
    "row += 1",
    "w.reshape(-1)[2:] = 5",
    "w.detach()[:] = 5",
    "next(iter(w))[:] = 5",
    "w += 1",
    "w -= w[0]",
    "w *= 2",
    "w /= 2",
    "w %= 2",
    "mx.nd.ones((2, 2)).copyto(w)",
    "mx.nd.exp(w, out=w)",
    "mx.nd.zeros(2, out=row)",
    "mx.nd.random.uniform(out=w)",
    "mx.nd.split(mx.nd.ones((2, 2)), 2, axis=0, squeeze_axis=True, out=[w[0], w[1]])",
    "mx.nd.sgd_mom_update(w.copy(), w.copy(), w, lr=1, momentum=0.5)",
]


@pytest.mark.parametrize("start", [through_executor, through_feed_forward, through_block])
@pytest.mark.parametrize("write", WRITES)
def test_a_write_is_seen(start, write, prepared):
    weight, predict = start(mx.nd.array(W))
    names = {"mx": mx, "w": weight, "row": weight[1]}
    for _ in range(3):
        np.testing.assert_array_equal(predict(), X @ W)
    assert prepared == [["w"]]
    exec(write, names)
    assert not np.array_equal(weight.asnumpy(), W)
    for _ in range(3):
        np.testing.assert_allclose(predict(), X @ weight.asnumpy(), rtol=1e-6)
    assert prepared == [["w"], ["w"]]


def test_no_memory_is_shared_with_numpy_or_with_a_result():
    source = W.copy()
    weight = mx.nd.array(source)
    itself = mx.sym.var("w")
    outputs = mx.model.FeedForward(mx.sym.Group([itself, itself.reshape(-1), NET]), arg_params={"w": weight})
    block = mx.gluon.SymbolBlock([itself, itself.reshape(-1), itself.flatten()], itself)
    results = [*outputs.predict(mx.io.NDArrayIter(X, data_name="x")), *block(weight)]
    for array in (source, weight.asnumpy(), np.asarray(weight), pickle.loads(pickle.dumps(weight)), *results):
        array[:] = 0
    np.testing.assert_array_equal(weight.asnumpy(), W)
    with pytest.raises(ValueError, match="does not share"):
        weight.__array__(copy=False)


def test_no_operator_of_one_input_gives_that_inputs_memory():
    array, served = mx.nd.ones((1, 2, 2, 2)), 0
    for name in filter(lambda name: not name.startswith("_backward"), mxops.list_ops()):
        try:
            result = getattr(mx.nd, name)(array)
        except (TypeError, ValueError, IndexError):
            continue
        served += 1
        assert not any(
            np.shares_memory(part._data, array._data) for part in (result if type(result) is list else [result])
        )
    assert served > 80


def test_set_params_is_seen_and_new_shapes_prepare_nothing(prepared):
    module = bound_module()
    for rows in (1, 5, 2):
        np.testing.assert_array_equal(module.predict(np.tile(X, (rows, 1))).asnumpy(), np.tile(X @ W, (rows, 1)))
    module.get_params()[0]["w"][:] = 0
    np.testing.assert_array_equal(module.predict(X).asnumpy(), X @ W)
    assert len(prepared) == 1
    module.set_params({"w": mx.nd.array(-W)}, None)
    np.testing.assert_array_equal(module.predict(X).asnumpy(), X @ -W)
    assert len(prepared) == 2


def test_an_entry_of_arg_dict_may_be_replaced():
    run = NET.bind(mx.cpu(), [mx.nd.array(X), mx.nd.array(W)])
    run.forward()
    run.arg_dict["w"] = mx.nd.array(-W)
    np.testing.assert_array_equal(run.forward()[0].asnumpy(), X @ -W)


def test_the_arguments_whose_shapes_were_given_are_inputs(prepared):
    run = mx.sym.FullyConnected(mx.sym.var("x"), mx.sym.var("w"), num_hidden=2, no_bias=True).simple_bind(
        None, x=(1, 2)
    )
    run.copy_params_from({"w": mx.nd.array(W)})
    for rows in range(1, 5):
        run = run.reshape(x=(rows, 2))
        run.arg_dict["x"][:] = rows
        np.testing.assert_array_equal(run.forward()[0].asnumpy(), np.full((rows, 2), rows) @ W.T)
    assert prepared == [["w"]]


@pytest.mark.parametrize("period", [1, 7])
def test_an_argument_that_keeps_changing_is_an_input_until_it_rests(period, prepared):
    run = NET.bind(mx.cpu(), [mx.nd.array(X), mx.nd.array(W)])
    for step in range(150):
        if step % period == 0:
            run.arg_dict["x"][:] = step
        np.testing.assert_array_equal(run.forward()[0].asnumpy(), run.arg_dict["x"].asnumpy() @ W)
    assert prepared == [["w", "x"], ["w", "x"], ["w"]]
    for _ in range(150):
        np.testing.assert_array_equal(run.forward()[0].asnumpy(), run.arg_dict["x"].asnumpy() @ W)
    assert prepared[3:] == [["w", "x"]]
    run.arg_dict["x"][:] = X
    np.testing.assert_array_equal(run.forward()[0].asnumpy(), X @ W)


def test_writing_a_label_prepares_nothing(prepared):
    run = mx.sym.SoftmaxOutput(NET, name="head").bind(None, [mx.nd.array(X), mx.nd.array(W), mx.nd.zeros(1)])
    for label in range(3):
        run.arg_dict["head_label"][:] = label
        run.forward()
    assert len(prepared) == 1


def test_a_failure_to_prepare_leaves_no_old_weights_in_use(monkeypatch):
    weight, predict = through_executor(mx.nd.array(W))
    predict()
    weight *= 2
    with monkeypatch.context() as patch:
        patch.setattr(prediction, "prepare", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            predict()
    np.testing.assert_array_equal(predict(), 2 * X @ W)


def test_threads_share_one_prepared_model(prepared):
    _, predict = through_block(mx.nd.array(W))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: predict(), range(16)))
    np.testing.assert_array_equal(results, [X @ W] * 16)
    assert len(prepared) == 1


def test_a_weight_without_a_value_is_zeros_with_one_warning():
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, name="fc")
    model = mx.model.FeedForward(net, arg_params={"fc_weight": mx.nd.array(W)})
    with pytest.warns(UserWarning, match="no value was given for fc_bias"):
        np.testing.assert_array_equal(model.predict(X), X @ W.T)
    assert model.predict(np.tile(X, (3, 1))).shape == (3, 2)


@pytest.mark.parametrize(("params", "message"), [({}, "no value for w"), ({"w": mx.nd.ones((3, 2))}, "set_params.*3")])
def test_refused_weights_change_nothing(params, message):
    module = bound_module()
    with pytest.raises(ValueError, match=message):
        module.set_params(params, {})
    np.testing.assert_array_equal(module.predict(X).asnumpy(), X @ W)


def test_weights_may_be_set_after_a_bare_init_params():
    module = mx.mod.Module(NET, ["x"], None)
    module.bind([("x", (1, 2))], for_training=False)
    module.init_params()
    module.set_params({"w": mx.nd.array(W)}, {})
    assert module.predict(X).asnumpy().tolist() == [[7, 10]]
