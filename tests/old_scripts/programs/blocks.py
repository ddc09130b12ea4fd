"""Gluon's SymbolBlock, in a file that also imports what it needs only to train."""

import os

import mxnet as mx
import numpy as np
from common import DIGITS, MODELS, digits, show
from mxnet import autograd, gluon, nd  # noqa: F401
from mxnet.gluon import nn
from mxnet.gluon.data.vision import transforms  # noqa: F401

ctx = mx.gpu() if mx.context.num_gpus() or mx.test_utils.list_gpus() else mx.cpu()
for name in ("attention", "lstm", "text_classifier"):
    prefix = os.path.join(MODELS, name, "model")
    stored = np.load(os.path.join(MODELS, name, "io.npz"))
    inputs = {key[3:]: nd.array(stored[key], dtype=stored[key].dtype) for key in stored if key.startswith("in:")}
    net = gluon.SymbolBlock.imports(f"{prefix}-symbol.json", list(inputs), f"{prefix}-0000.params", ctx=ctx)
    net.hybridize(static_alloc=True, static_shape=True)
    outputs = net(*(array.as_in_context(ctx) for array in inputs.values()))
    for output in outputs if isinstance(outputs, list) else [outputs]:
        show(name, output)

images = nd.array(digits(4)[0])
internals = mx.sym.load(f"{DIGITS}-symbol.json").get_internals()
names = [name for name in internals.list_outputs() if name.endswith("_output")]
net = nn.SymbolBlock(outputs=[internals[names[1]], internals[names[-2]]], inputs=mx.sym.var("data"))
net.collect_params().load(f"{DIGITS}-0000.params", ctx=ctx)
net.collect_params().reset_ctx(ctx)
print(list(net.collect_params()), [output.shape for output in net(images)])
show("scores", net(images)[1])
weight = next(iter(net.collect_params(".*weight").values()))
weight.set_data(weight.data() * 2)
show("set", net(images)[1])
weight.data()[1:] = 0
show("written", net(images)[1])

inner = gluon.SymbolBlock(internals[names[0]], mx.sym.var("data"), params=net.collect_params())
show("shared", inner(images))
net.export("again", epoch=3)
show("exported", gluon.SymbolBlock.imports("again-symbol.json", "data", "again-0003.params")(images)[1])
