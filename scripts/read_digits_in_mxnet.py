"""Read handwritten digits, as a script written for MXNet does. It runs there, and with `python -m mxops.mxnet`."""

import sys

import mxnet as mx
import numpy as np

folder = sys.argv[1]
with np.load(f"{folder}/digits.npz") as digits:
    images, labels = digits["test_images"], digits["test_labels"]

symbol, arg_params, aux_params = mx.model.load_checkpoint(f"{folder}/model", 0)
module = mx.mod.Module(symbol, context=mx.cpu(), label_names=None)
module.bind(data_shapes=[("data", images.shape)], for_training=False)
module.set_params(arg_params, aux_params, allow_missing=True)
module.forward(mx.io.DataBatch([mx.nd.array(images)]))
read = module.get_outputs()[0].asnumpy().argmax(axis=1)
print(f"{np.sum(read == labels)} of {len(labels)} digits read right")
