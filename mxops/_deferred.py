"""The public operators that load when one of them is first used, or when the table is asked for one."""

from mxops import contrib, linalg, random  # noqa: F401 (they fill the table)
from mxops.core.pickling import publish
from mxops.ops.index.points import gather_nd, scatter_nd
from mxops.ops.index.raveling import ravel_multi_index, unravel_index
from mxops.ops.index.sorting import argmax, argmax_channel, argmin, argsort, sort, topk
from mxops.ops.math.angles import arccos, arcsin, arctan, degrees, radians
from mxops.ops.math.hyperbolic import arccosh, arcsinh, arctanh, cosh, sinh
from mxops.ops.math.log_sums import logsumexp
from mxops.ops.math.logarithms import expm1, log1p, log2, log10
from mxops.ops.math.logic import logical_not, logical_or, logical_xor
from mxops.ops.math.mixed_precision import amp_cast, amp_multicast
from mxops.ops.math.norms import norm
from mxops.ops.math.roots import cbrt, rcbrt, reciprocal, rsqrt
from mxops.ops.math.rounding import ceil, fix, floor, mod, rint, trunc
from mxops.ops.math.rounding import round as round
from mxops.ops.math.running_sums import cumsum
from mxops.ops.math.special import erfinv, gamma, gammaln
from mxops.ops.math.statistics import moments, nansum
from mxops.ops.nn.activations import activation
from mxops.ops.nn.batch_normalization import batch_norm
from mxops.ops.nn.convolutions import convolution, deconvolution
from mxops.ops.nn.criteria import mae_regression_output, softmax_cross_entropy
from mxops.ops.nn.dense import fully_connected
from mxops.ops.nn.gelu import gelu
from mxops.ops.nn.group_normalization import group_norm, instance_norm
from mxops.ops.nn.losses import linear_regression_output, logistic_regression_output, make_loss
from mxops.ops.nn.magnitudes import l2_normalization, lrn
from mxops.ops.nn.normalization import layer_norm
from mxops.ops.nn.poolings import pooling
from mxops.ops.nn.probabilities import log_softmax, softmax, softmin
from mxops.ops.nn.ramps import hard_sigmoid, smooth_l1, softsign
from mxops.ops.nn.rectifiers import leaky_relu
from mxops.ops.nn.softmax_activation import softmax_activation
from mxops.ops.nn.softmax_head import softmax_output
from mxops.ops.sequence.ctc import ctc_loss
from mxops.ops.sequence.padded import sequence_last, sequence_mask, sequence_reverse
from mxops.ops.sequence.recurrent import rnn
from mxops.ops.shape.diagonals import diag
from mxops.ops.shape.filling import eye, full, ones, size_array
from mxops.ops.shape.fitting import broadcast_axis, slice_like
from mxops.ops.shape.ranges import arange, linspace
from mxops.ops.shape.splitting import split_v2
from mxops.ops.shape.storages import cast_storage
from mxops.ops.training.adaptive import adam_update, rmsprop_update, rmspropalex_update
from mxops.ops.training.descent import nag_mom_update, sgd_mom_update, sgd_update
from mxops.ops.training.leaders import ftml_update, ftrl_update
from mxops.ops.training.signs import signsgd_update, signum_update
from mxops.ops.vision import pixels  # noqa: F401 (fills the table)
from mxops.ops.vision.blocks import depth_to_space, space_to_depth
from mxops.ops.vision.cropping import Crop
from mxops.ops.vision.regions import roi_pooling
from mxops.ops.vision.upsampling import up_sampling
from mxops.ops.vision.warping import bilinear_sampler, grid_generator, spatial_transformer

# MXNet's spellings of the same functions.
Activation = activation
BatchNorm = batch_norm
BilinearSampler = bilinear_sampler
Convolution = convolution
CTCLoss = ctc_loss
Deconvolution = deconvolution
FullyConnected = fully_connected
GridGenerator = grid_generator
GroupNorm = group_norm
InstanceNorm = instance_norm
L2Normalization = l2_normalization
LRN = lrn
LayerNorm = layer_norm
LeakyReLU = leaky_relu
LinearRegressionOutput = linear_regression_output
LogisticRegressionOutput = logistic_regression_output
MAERegressionOutput = mae_regression_output
MakeLoss = make_loss
Pooling = pooling
ROIPooling = roi_pooling
RNN = rnn
SequenceLast = sequence_last
SequenceMask = sequence_mask
SequenceReverse = sequence_reverse
SoftmaxActivation = softmax_activation
SoftmaxOutput = softmax_output
SpatialTransformer = spatial_transformer
UpSampling = up_sampling
broadcast_logical_or = logical_or
broadcast_logical_xor = logical_xor
broadcast_mod = modulo = mod
broadcast_axes = broadcast_axis

__all__ = [
    "LRN",
    "RNN",
    "Activation",
    "BatchNorm",
    "BilinearSampler",
    "CTCLoss",
    "Convolution",
    "Crop",
    "Deconvolution",
    "FullyConnected",
    "GridGenerator",
    "GroupNorm",
    "InstanceNorm",
    "L2Normalization",
    "LayerNorm",
    "LeakyReLU",
    "LinearRegressionOutput",
    "LogisticRegressionOutput",
    "MAERegressionOutput",
    "MakeLoss",
    "Pooling",
    "ROIPooling",
    "SequenceLast",
    "SequenceMask",
    "SequenceReverse",
    "SoftmaxActivation",
    "SoftmaxOutput",
    "SpatialTransformer",
    "UpSampling",
    "activation",
    "adam_update",
    "amp_cast",
    "amp_multicast",
    "arange",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctanh",
    "argmax",
    "argmax_channel",
    "argmin",
    "argsort",
    "batch_norm",
    "bilinear_sampler",
    "broadcast_axes",
    "broadcast_axis",
    "broadcast_logical_or",
    "broadcast_logical_xor",
    "broadcast_mod",
    "cast_storage",
    "cbrt",
    "ceil",
    "convolution",
    "cosh",
    "ctc_loss",
    "cumsum",
    "deconvolution",
    "degrees",
    "depth_to_space",
    "diag",
    "erfinv",
    "expm1",
    "eye",
    "fix",
    "floor",
    "ftml_update",
    "ftrl_update",
    "full",
    "fully_connected",
    "gamma",
    "gammaln",
    "gather_nd",
    "gelu",
    "grid_generator",
    "group_norm",
    "hard_sigmoid",
    "instance_norm",
    "l2_normalization",
    "layer_norm",
    "leaky_relu",
    "linear_regression_output",
    "linspace",
    "log1p",
    "log2",
    "log10",
    "log_softmax",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logistic_regression_output",
    "logsumexp",
    "lrn",
    "mae_regression_output",
    "make_loss",
    "mod",
    "modulo",
    "moments",
    "nag_mom_update",
    "nansum",
    "norm",
    "ones",
    "pooling",
    "radians",
    "ravel_multi_index",
    "rcbrt",
    "reciprocal",
    "rint",
    "rmsprop_update",
    "rmspropalex_update",
    "rnn",
    "roi_pooling",
    "rsqrt",
    "scatter_nd",
    "sequence_last",
    "sequence_mask",
    "sequence_reverse",
    "sgd_mom_update",
    "sgd_update",
    "signsgd_update",
    "signum_update",
    "sinh",
    "size_array",
    "slice_like",
    "smooth_l1",
    "softmax",
    "softmax_activation",
    "softmax_cross_entropy",
    "softmax_output",
    "softmin",
    "softsign",
    "sort",
    "space_to_depth",
    "spatial_transformer",
    "split_v2",
    "topk",
    "trunc",
    "unravel_index",
    "up_sampling",
]

# round is public too, but a star import must not hide the builtin.
publish("mxops", [round, *(globals()[name] for name in __all__)])
