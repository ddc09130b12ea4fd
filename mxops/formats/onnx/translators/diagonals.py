"""The diagonals of matrices."""

import numpy as np

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import reshape
from mxops.formats.onnx.table import translates
from mxops.formats.onnx.values import Inexpressible, Value, constant, op, require


@translates("diag")
def _diagonal(p: OwnParams, x: Value) -> Value:
    require(x.ndim > 1, "of a vector")
    plane = p.axis1 % x.ndim, p.axis2 % x.ndim
    rows, columns = (x.extents[axis] for axis in plane)
    if not (isinstance(rows, int) and isinstance(columns, int)):
        raise Inexpressible("along a free extent")
    others = [axis for axis in range(x.ndim) if axis not in plane]
    flat = reshape(op("Transpose", x, perm=[*others, *plane]), [*(x.extents[axis] for axis in others), rows * columns])
    starts = np.arange(max(-p.k, 0), min(rows, columns - p.k), dtype=np.int64)
    return op("Gather", flat, constant(starts * (columns + 1) + p.k), axis=len(others))
