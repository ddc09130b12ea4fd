"""Module, as embedding scripts, tutorials and SageMaker's handlers use it."""

from collections import namedtuple

import mxnet as mx
import numpy as np
from common import DIGITS, digits, show
from mxnet.io import DataBatch

Batch = namedtuple("Batch", ["data"])
images, labels = digits(23)
sym, arg_params, aux_params = mx.model.load_checkpoint(DIGITS, 0)
print(sorted(arg_params), sorted(aux_params), sym.list_outputs())

# An inner layer, with all the weights and with other image sizes.
layer = [name for name in sym.get_internals().list_outputs() if name.endswith("_output")][4]
embedder = mx.mod.Module(symbol=sym.get_internals()[layer], context=mx.cpu(), label_names=None)
embedder.bind(data_shapes=[("data", (1, 1, 8, 8))])
embedder.set_params(arg_params, aux_params)
for data in (images[:1], images[:3], np.tile(images[:2], (1, 1, 2, 3))):
    embedder.forward(DataBatch(data=(mx.nd.array(data),)), is_train=False)
    show(layer, embedder.get_outputs()[0])
    print(embedder.data_shapes, embedder.output_shapes)
# Bound for training, as it is by default, it normalises by the batch.
embedder.forward(Batch([mx.nd.array(images[:3])]))
show("as in training", embedder.get_outputs()[0])
embedder.forward(Batch([mx.nd.array(images[:3], dtype="uint8")]), is_train=False)
show("afterwards", embedder.get_outputs()[0])

mod = mx.mod.Module(symbol=sym, context=[mx.cpu()], label_names=None)
mod.bind(for_training=False, data_shapes=[("data", (1, 1, 8, 8))], label_shapes=mod._label_shapes)
mod.set_params(arg_params, aux_params, allow_missing=True)
mod.forward(Batch([mx.nd.array(images[:1])]))
show("tutorial", mod.get_outputs()[0])
show("array", mod.predict(mx.nd.array(images[:1])))
weight = next(name for name in sym.list_arguments() if name.endswith("weight"))
arg_params[weight][:] *= -1
show("its own copy", mod.predict(images[:1].astype("float32")))
mod.set_params({weight: arg_params[weight]}, {}, allow_missing=True)
show("set again", mod.predict(mx.nd.array(images[:1])))
embedder.reshape([mx.io.DataDesc("data", (2, 1, 8, 8))])
print(embedder.data_shapes, mod.data_names, mod.output_names, mod.binded, mod.params_initialized)


def model_fn(prefix):
    model = mx.module.Module.load(prefix, 0)
    model.bind([("data", [5, 1, 8, 8])], [("softmax_label", [5])], for_training=False)
    return model


model = model_fn(DIGITS)
batches = mx.io.NDArrayIter(images, labels, batch_size=5)
print(batches.provide_data, batches.provide_label, [batch.pad for batch in batches])
show("padded", model.predict(batches))
show("two batches", model.predict(batches, num_batch=2, always_output_list=True)[0])
print([outputs[0].shape for outputs in model.predict(batches, merge_batches=False)])
for outputs, number, batch in model.iter_predict(batches):
    print(number, batch, batch.label[0], outputs[0].argmax(axis=1))
show("discarded", model.predict(mx.io.NDArrayIter({"data": images}, None, 5, last_batch_handle="discard")))

wrong = mx.io.NDArrayIter(images, np.where(np.arange(23) % 3, labels, 4), batch_size=5)
for metric in (
    "acc",
    ["acc", "ce"],
    mx.metric.TopKAccuracy(3),
    mx.metric.create("top_k_accuracy", top_k=5),
    "mse",
    "mae",
    "rmse",
):
    print([(name, float(score)) for name, score in model.score(wrong, metric)])
accuracy = mx.metric.Accuracy()
model.score(wrong, accuracy, num_batch=1)
print(accuracy, mx.model.FeedForward.load(DIGITS, 0).score(wrong))

model.save_checkpoint("again", 0)
show("saved", model_fn("again").predict(batches))
print([sorted(params) for params in model.get_params()])
np.random.seed(0)  # noqa: NPY002
shuffled = mx.io.NDArrayIter([np.arange(5), np.arange(5) * 2], {"b": np.arange(5), "a": np.ones(5)}, 3, shuffle=True)
print(shuffled.provide_data, shuffled.provide_label, [batch.data[1] for batch in shuffled])
