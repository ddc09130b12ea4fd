"""The operators that saved models are made of."""

from mxops.ops.layers.activations import activation
from mxops.ops.layers.axes import reshape_like, squeeze, swapaxes
from mxops.ops.layers.creation import zeros
from mxops.ops.layers.dense import fully_connected
from mxops.ops.layers.dropping import dropout
from mxops.ops.layers.joining import concat, split, stack
from mxops.ops.layers.losses import linear_regression_output, logistic_regression_output, make_loss
from mxops.ops.layers.normalization import layer_norm
from mxops.ops.layers.probabilities import log_softmax, softmax
from mxops.ops.layers.selecting import pick, where
from mxops.ops.layers.softmax_head import softmax_output

# MXNet's spellings.
Activation = activation
Concat = concat
Dropout = dropout
FullyConnected = fully_connected
LayerNorm = layer_norm
LinearRegressionOutput = linear_regression_output
LogisticRegressionOutput = logistic_regression_output
MakeLoss = make_loss
SliceChannel = split
SoftmaxOutput = softmax_output
SwapAxis = swapaxes

__all__ = [
    "Activation",
    "Concat",
    "Dropout",
    "FullyConnected",
    "LayerNorm",
    "LinearRegressionOutput",
    "LogisticRegressionOutput",
    "MakeLoss",
    "SliceChannel",
    "SoftmaxOutput",
    "SwapAxis",
    "activation",
    "concat",
    "dropout",
    "fully_connected",
    "layer_norm",
    "linear_regression_output",
    "log_softmax",
    "logistic_regression_output",
    "make_loss",
    "pick",
    "reshape_like",
    "softmax",
    "softmax_output",
    "split",
    "squeeze",
    "stack",
    "swapaxes",
    "where",
    "zeros",
]
