"""MXNet's tensor operators over NumPy arrays: threaded, vectorised and differentiable.

The names here are the public interface. Subpackages are private.
"""

import importlib as _importlib
import typing as _typing

from mxops import _built  # noqa: F401
from mxops._config import show_config
from mxops._version import __version__
from mxops.core.execution import invoke
from mxops.core.operator import Operator
from mxops.core.row_sparse import RowSparse
from mxops.core.storage import DenseFallbackWarning
from mxops.core.table import get_op, list_ops
from mxops.kernels.runtime.threads import get_num_threads, num_threads, set_num_threads
from mxops.ops import layers
from mxops.ops.arithmetic import (
    add,
    divide,
    elemwise_add,
    elemwise_div,
    elemwise_mul,
    elemwise_sub,
    multiply,
    subtract,
)
from mxops.ops.binary import hypot, maximum, minimum, power
from mxops.ops.clipping import clip
from mxops.ops.conversion import block_grad, cast, ones_like, zeros_like
from mxops.ops.diagonal import fill_diagonal
from mxops.ops.embedding import embedding
from mxops.ops.indexing import batch_take, one_hot, take
from mxops.ops.layers import *  # noqa: F403
from mxops.ops.matrix import batch_dot, dot
from mxops.ops.reductions import max as max
from mxops.ops.reductions import mean, nanprod, prod
from mxops.ops.reductions import min as min
from mxops.ops.reductions import sum as sum
from mxops.ops.reordering import reverse, transpose
from mxops.ops.repetition import repeat, tile
from mxops.ops.reshaping import expand_dims, flatten, reshape
from mxops.ops.slicing import slice as slice
from mxops.ops.slicing import slice_assign, slice_axis
from mxops.ops.unary import abs as abs
from mxops.ops.unary import exp, log, negative, relu, sigmoid, sqrt, square, tanh

# MXNet's spellings of the same functions.
BlockGrad = stop_gradient = block_grad
Cast = cast
Embedding = embedding
Flatten = flatten
Reshape = reshape
broadcast_add = broadcast_plus = add
broadcast_div = divide
broadcast_hypot = hypot
broadcast_maximum = maximum
broadcast_minimum = minimum
broadcast_mul = multiply
broadcast_power = power
broadcast_sub = broadcast_minus = subtract
crop = slice
flip = reverse
max_axis = max
min_axis = min
sum_axis = sum

# abs, max, min, slice and sum are public too, but a star import must not hide the builtins.
__all__ = [
    "BlockGrad",
    "Cast",
    "DenseFallbackWarning",
    "Embedding",
    "Executor",
    "Flatten",
    "Group",
    "Operator",
    "Reshape",
    "RowSparse",
    "Symbol",
    "Variable",
    "__version__",
    "add",
    "batch_dot",
    "batch_take",
    "block_grad",
    "broadcast_add",
    "broadcast_div",
    "broadcast_hypot",
    "broadcast_maximum",
    "broadcast_minimum",
    "broadcast_minus",
    "broadcast_mul",
    "broadcast_plus",
    "broadcast_power",
    "broadcast_sub",
    "cast",
    "clip",
    "crop",
    "divide",
    "dot",
    "elemwise_add",
    "elemwise_div",
    "elemwise_mul",
    "elemwise_sub",
    "embedding",
    "exp",
    "expand_dims",
    "fill_diagonal",
    "flatten",
    "flip",
    "get_num_threads",
    "get_op",
    "grad",
    "hypot",
    "invoke",
    "list_ops",
    "load_model",
    "load_params",
    "load_symbol",
    "log",
    "max_axis",
    "maximum",
    "mean",
    "min_axis",
    "minimum",
    "multiply",
    "nanprod",
    "negative",
    "num_threads",
    "one_hot",
    "ones_like",
    "power",
    "prod",
    "relu",
    "repeat",
    "reshape",
    "reverse",
    "save_params",
    "set_num_threads",
    "show_config",
    "sigmoid",
    "slice_assign",
    "slice_axis",
    "sqrt",
    "square",
    "stop_gradient",
    "subtract",
    "sum_axis",
    "take",
    "tanh",
    "tile",
    "transpose",
    "value_and_grad",
    "vjp",
    "zeros_like",
]
__all__ += layers.__all__

# The layers above the operators load on first use, which keeps `import mxops` quick.
if _typing.TYPE_CHECKING:
    from mxops.autodiff import grad, value_and_grad, vjp
    from mxops.formats import load_model, load_params, load_symbol, save_params
    from mxops.graph import Executor, Group, Symbol, Variable
else:
    _LAYER_OF = {
        **dict.fromkeys(["grad", "value_and_grad", "vjp"], "autodiff"),
        **dict.fromkeys(["load_model", "load_params", "load_symbol", "save_params"], "formats"),
        **dict.fromkeys(["Executor", "Group", "Symbol", "Variable"], "graph"),
    }

    def __getattr__(name: str) -> object:
        if name not in _LAYER_OF:
            raise AttributeError(f"module 'mxops' has no attribute {name!r}")
        return globals().setdefault(name, getattr(_importlib.import_module(f"mxops.{_LAYER_OF[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LAYER_OF})
