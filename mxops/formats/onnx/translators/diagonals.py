"""The diagonals of matrices."""

from mxops.base.params import OwnParams
from mxops.formats.onnx.arranging import least, padded, positions, reshape, scalar, transpose
from mxops.formats.onnx.table import translates
from mxops.formats.onnx.values import Value, op


@translates("diag")
def _diagonal(p: OwnParams, x: Value) -> Value:
    above, below = max(p.k, 0), max(-p.k, 0)
    if x.ndim == 1:
        side = x.extents[0] + abs(p.k)
        return op("Where", op("Equal", positions(side, 1) + p.k, positions(side)), padded(x, [above], [below]), 0)
    plane = p.axis1 % x.ndim, p.axis2 % x.ndim
    rows, columns = (x.extents[axis] for axis in plane)
    others = [axis for axis in range(x.ndim) if axis not in plane]
    flat = reshape(transpose(x, [*others, *plane]), [*(x.extents[axis] for axis in others), rows * columns])
    places = positions(least(rows - below, columns - above)) * scalar(columns + 1) + scalar(columns * below + above)
    return op("Gather", flat, places, axis=len(others))
