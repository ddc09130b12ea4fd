"""A stand-in for `import mxnet`, for scripts that predict with saved models. docs/old-scripts.md says what it serves.

Each module here has the name of MXNet's, and the names in its `__all__` mean what they did in MXNet 1.9.1.

Examples
--------
>>> import mxops.mxnet as mx
>>> (mx.nd.array([[1, 2], [3, 4]]) * 2).sum(axis=0).asnumpy()
array([ 8., 12.], dtype=float32)
"""

import sys

from mxops.mxnet import base, context, executor, gluon, io, metric, model, module, ndarray, random, symbol, test_utils
from mxops.mxnet._parts import importing, unserved
from mxops.mxnet.base import MXNetError
from mxops.mxnet.context import Context, cpu, cpu_pinned, current_context, gpu

__all__ = [
    "Context",
    "MXNetError",
    "base",
    "context",
    "cpu",
    "cpu_pinned",
    "current_context",
    "executor",
    "gluon",
    "gpu",
    "io",
    "metric",
    "mod",
    "model",
    "module",
    "nd",
    "ndarray",
    "random",
    "sym",
    "symbol",
    "test_utils",
]
# The release whose behaviour is followed. Scripts compare it with the one that they need.
__version__ = "1.9.1"

mod, nd, sym = module, ndarray, symbol
__getattr__ = unserved.lookup("mxnet")
sys.meta_path.append(importing.Finder(__name__, sys.modules[__name__]))
