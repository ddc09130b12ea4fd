"""A cascade in MTCNN's manner: FeedForward models, a pyramid of image sizes, and a pool of workers."""

import pickle

import mxnet as mx
from common import RANDOM, random_weights, show


def stage(dense):
    net = mx.symbol.Convolution(data=mx.symbol.Variable("data"), kernel=(3, 3), num_filter=4, name="conv1")
    net = mx.symbol.LeakyReLU(data=net, act_type="prelu", name="prelu1")
    net = mx.symbol.Pooling(data=net, pool_type="max", pooling_convention="full", kernel=(2, 2), stride=(2, 2))
    if dense:
        scores = mx.symbol.SoftmaxOutput(mx.symbol.FullyConnected(net, num_hidden=2), name="prob1")
        return mx.symbol.Group([mx.symbol.FullyConnected(net, num_hidden=4), scores])
    scores = mx.symbol.SoftmaxActivation(mx.symbol.Convolution(net, kernel=(1, 1), num_filter=2), mode="channel")
    return mx.symbol.Group([mx.symbol.Convolution(net, kernel=(1, 1), num_filter=4), scores])


for name, net in (("det1", stage(False)), ("det2", stage(True))):
    mx.model.save_checkpoint(name, 1, net, random_weights(net, data=(1, 3, 8, 8)), {})
proposer, refiner = (mx.model.FeedForward.load(name, 1, ctx=mx.cpu(0)) for name in ("det1", "det2"))

for height, width in [(40, 31), (28, 22), (19, 15), (13, 10), (40, 31)]:
    boxes, scores = proposer.predict((RANDOM.randint(0, 256, (1, 3, height, width)) - 127.5) / 128)
    show("boxes", boxes)
    show("scores", scores)
show("uint8", proposer.predict(RANDOM.randint(0, 4, (1, 3, 9, 9)).astype("uint8"))[0])
for count in (1, 7, 128, 131):
    for output in refiner.predict(RANDOM.rand(count, 3, 8, 8)):
        show("refined", output)

crops = RANDOM.rand(5, 3, 8, 8)
show("pickled", pickle.loads(pickle.dumps(refiner)).predict(mx.nd.array(crops))[1])
outputs, data, labels = refiner.predict(mx.io.NDArrayIter(crops, RANDOM.rand(5), batch_size=2), return_data=True)
for array in (*outputs, data, labels):
    show("with data", array)
features = mx.model.FeedForward(
    ctx=mx.cpu(),
    symbol=refiner.symbol.get_internals()["prelu1_output"],
    numpy_batch_size=1,
    arg_params=refiner.arg_params,
    aux_params=refiner.aux_params,
    allow_extra_params=True,
)
show("features", features.predict(crops))
show("two batches", features.predict(crops, num_batch=2))
