"""What is not served, and calls that are wrong, raise errors that name the cause."""

import numpy as np
import pytest

import mxops.mxnet as mx


def attempt(code):
    x = mx.sym.var("data")
    net = mx.sym.FullyConnected(x, num_hidden=2, name="fc")
    names = {"mx": mx, "np": np, "a": mx.nd.ones((2, 3)), "x": x, "net": net, "module": mx.mod.Module(net)}
    exec(code, {**names, "run": net.simple_bind(mx.cpu(), data=(2, 3))})


@pytest.mark.parametrize(
    ("code", "name", "advice"),
    [
        ("mx.autograd.record()", "mxnet.autograd.record", "mxops.grad"),
        ("mx.image.imread", "mxnet.image.imread", "Pillow"),
        ("mx.io.ImageRecordIter", "mxnet.io.ImageRecordIter", "NDArrayIter"),
        ("mx.gluon.nn.Dense", "mxnet.gluon.nn.Dense", "SymbolBlock.imports"),
        ("mx.gluon.model_zoo.vision.resnet18_v1", "vision.resnet18_v1", "export"),
        ("mx.gluon.Trainer", "mxnet.gluon.Trainer", "mxops.optimizer"),
        ("mx.contrib.onnx.export_model", "onnx.export_model", "mxops.export_onnx"),
        ("mx.np.ones", "mxnet.np.ones", "NumPy"),
        ("mx.nd.sparse.csr_matrix", "sparse.csr_matrix", "RowSparse"),
        ("mx.nd.zeros(2, stype='csr')", "sparse.zeros", "RowSparse"),
        ("mx.nd.random.exponential", "random.exponential", "NumPy"),
        ("mx.nd.contrib.quantize", "contrib.quantize", "list_ops"),
        ("mx.sym.Custom", "mxnet.symbol.Custom", "get_internals"),
        ("mx.mod.BucketingModule", "BucketingModule", "each bucket"),
        ("mx.rtc", "mxnet.rtc", "load_model"),
        ("a.attach_grad()", "NDArray.attach_grad", "mxops.grad"),
        ("module.fit", "Module.fit", "only predicts"),
        ("run.backward()", "Executor.backward", "only predicts"),
        ("mx.model.FeedForward(net).fit", "FeedForward.fit", "only predicts"),
    ],
)
def test_what_is_not_served(code, name, advice):
    with pytest.raises(AttributeError, match=f"does not serve .*{name}: .*{advice}"):
        attempt(code)


@pytest.mark.parametrize(
    "statement",
    [
        "from mxops.mxnet.io import ImageRecordIter",
        "from mxops.mxnet.gluon.nn import Dense",
        "from mxops.mxnet import rtc",
        "import mxops.mxnet.rtc",
    ],
)
def test_an_import_shows_the_advice_too(statement):
    with pytest.raises(ImportError, match="does not serve"):
        attempt(statement)


def test_the_long_names_of_classes():
    assert mx.ndarray.ndarray.NDArray is mx.nd.NDArray
    assert mx.symbol.symbol.Symbol is mx.sym.Symbol


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("a + np.ones(3)", TypeError, "not NDArray and ndarray"),
        ("np.ones(3) * a", TypeError, "not ndarray and NDArray"),
        ("a + x", TypeError, "not NDArray and Symbol"),
        ("a.astype('uint8') - 127.5", ValueError, "127.5"),
        ("mx.nd.exp(np.ones(3))", TypeError, "data must be of type NDArray"),
        ("mx.nd.exp(a, scale=2)", TypeError, "no parameters.*scale"),
        ("mx.nd.dot(a)", TypeError, "rhs is missing"),
        ("mx.nd.sum(a, 0, axis=1)", TypeError, "once"),
        ("mx.nd.Pooling(a, (2,), 'max', True)", TypeError, "by keyword"),
        ("mx.nd.random.uniform(0, 1, 3, 'float64')", TypeError, "by keyword"),
        ("mx.nd.exp(a, out=a[0])", ValueError, r"out must have the shape \(2, 3\)"),
        ("mx.sym.FullyConnected(x, gamma=x, num_hidden=1)", TypeError, "gamma"),
        ("a.asscalar()", ValueError, "not a scalar"),
        ("bool(a)", ValueError, "not a scalar"),
        ("a[0].copyto(a)", ValueError, "cannot be written"),
        ("row = a[0]; row += a", ValueError, "cannot be written"),
        ("a[2]", IndexError, "out of bounds"),
        ("net.get_internals()['fc']", ValueError, "'fc'"),
        ("net(data=x)", TypeError, "does not serve calling a Symbol"),
        ("net.bind(mx.cpu(), {'data': a})", ValueError, "lacks fc_weight, fc_bias"),
        ("net.simple_bind(mx.cpu())", ValueError, "shapes of data, fc_weight"),
        ("run.forward(data=a[0:1])", ValueError, r"bound with the shape \(2, 3\)"),
        ("run.copy_params_from({'other': a})", ValueError, "no argument other"),
        ("run.reshape(data=(2, 4))", ValueError, "fc_weight would get the shape"),
        ("mx.mod.Module(net, data_names=['image'])", ValueError, "data_names has image"),
        ("module.forward(mx.io.DataBatch([a]))", ValueError, "call bind first"),
        ("module.bind([('data', (2, 3))]); module.predict(a)", ValueError, "call set_params first"),
        ("module.bind([('data', (2, 3))]); module.init_params(); module.predict(a)", ValueError, "call set_params"),
        ("module.bind([('data', (2, 3))]); module.init_params(None, {'w': a})", ValueError, "no value for fc_weight"),
        ("mx.io.NDArrayIter(a, np.ones(3))", ValueError, "one number of rows"),
        ("mx.io.NDArrayIter(a, last_batch_handle='roll_over')", ValueError, "'pad', 'discard'"),
        ("mx.metric.create('f1')", ValueError, "does not serve the metric 'f1'"),
        ("mx.gluon.SymbolBlock(net, x)(a)", ValueError, "fc_weight has no value"),
        ("mx.model.load_checkpoint('absent', 3)", FileNotFoundError, "absent-symbol.json"),
    ],
)
def test_a_wrong_call(code, error, message):
    with pytest.raises(error, match=message):
        attempt(code)
