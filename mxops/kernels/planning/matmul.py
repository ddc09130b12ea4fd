"""Matrix products: NumPy's BLAS for large ones, and our own kernel for the rest."""

import numpy as np

from mxops.kernels.codes import Fold, Function
from mxops.kernels.loops.matrices import VECTOR_SIZE
from mxops.kernels.matmul import MatMul
from mxops.kernels.planning.elementwise import plan_elementwise, working_dtype
from mxops.kernels.planning.movement import plan_fill
from mxops.kernels.planning.reduction import Term, plan_reduction
from mxops.kernels.planning.steps import Step, taking
from mxops.kernels.planning.tiling import Axis, Tiling
from mxops.kernels.planning.view import Array, DType, View
from mxops.kernels.runtime.memory import empty

# Multiplications in one product. In a batch our kernel threads over whole matrices, which BLAS cannot do.
_LARGEST_ALONE = 1 << 20
_LARGEST_IN_A_BATCH = 1 << 24
# Our kernel and BLAS both sum in the operands' dtype; deeper sums are cut up so that they do not drift.
_DEEPEST_IN_KERNEL = 1 << 10
_DEEPEST_IN_BLAS = 1 << 14
_BLOCK_BYTES = 16 << 10
_PANEL_BYTES = 256 << 10


def _swapped(view: View) -> View:
    return view.transposed((0, 2, 1))


def _plan_blas(a: View, b: View, c: View) -> Step:
    working, depth = working_dtype(c.dtype), a.shape[2]
    slab = _DEEPEST_IN_BLAS if working == np.float32 else depth
    product_view = View.dense(c.shape, working if depth <= slab else np.dtype(np.float64))
    deliver = None if product_view == c else plan_elementwise(Function.IDENTITY, [product_view], [c])

    def multiply(a_array: Array, b_array: Array, c_array: Array) -> None:
        left, right = a.on(a_array).astype(working, copy=False), b.on(b_array).astype(working, copy=False)
        product = empty(c.shape, product_view.dtype) if deliver else c.on(c_array)
        with np.errstate(all="ignore"):
            np.matmul(left[..., :slab], right[:, :slab], out=product)
            for start in range(slab, depth, slab):
                product += left[..., start : start + slab] @ right[:, start : start + slab]
        if deliver:
            deliver(product, c_array)

    return multiply


def _tile(a: View, b: View, c: View, working: DType) -> Tiling:
    (batches, rows, columns), depth = c.shape, a.shape[2]
    pair = 2 * VECTOR_SIZE // working.itemsize
    column_tile = max(1, _PANEL_BYTES // (depth * 2 * VECTOR_SIZE)) * pair
    while columns > column_tile and 0 < columns % column_tile < pair // 2:
        column_tile += pair  # so that the last block too is at least a vector wide
    row_tile = 192 if batches >= 16 else 48
    matrix_bytes = (rows * depth + depth * columns + rows * columns) * working.itemsize
    axes = [
        Axis(batches, (a.strides[0], b.strides[0], c.strides[0])).tiled(_BLOCK_BYTES // matrix_bytes),
        Axis(rows, (a.strides[1], 0, c.strides[1])).tiled(row_tile),
        Axis(columns, (0, b.strides[2], c.strides[2])).tiled(column_tile),
    ]
    return Tiling(axes, [a.offset, b.offset, c.offset])


def _plan_kernel(a: View, b: View, c: View) -> Step:
    (_, rows, columns), depth, width = c.shape, a.shape[2], c.dtype.itemsize
    working = np.dtype(np.int32) if width == 1 else working_dtype(c.dtype)
    converts = working != c.dtype
    # With a row or two, transposing b would cost as much as the product; inner products read it as it lies.
    if not converts and rows <= 2 and depth >= 16 and a.strides[2] == b.strides[1] == width:
        b = b._replace(strides=(b.strides[0], width, b.strides[2] if columns > 1 else 0))
        spills, stages = False, (False, False, c.adds)
    else:
        spills = columns * working.itemsize < VECTOR_SIZE
        stages = (converts, converts or spills or b.strides[2] != width, converts or spills or c.adds)
    cost = a.nbytes + b.nbytes + c.nbytes + c.nbytes * depth / 4
    return MatMul((a, b, c), working, _tile(a, b, c, working), stages, spills, cost)


def plan_matmul(a: View, b: View, c: View) -> Step:
    """`step(a, b, c)`: c = a @ b, on (batches, rows, columns) views of contiguous arrays. c is dense."""
    (batches, rows, columns), depth = c.shape, a.shape[2]
    if c.size == 0 or depth == 0:
        return taking(plan_fill(c), 2)
    if rows == columns == 1 and depth > _DEEPEST_IN_KERNEL:
        return plan_reduction(Fold.SUM, Term([a, _swapped(b)], Function.MULTIPLY), c)
    largest = _LARGEST_IN_A_BATCH if batches > 1 else _LARGEST_ALONE
    if c.dtype.kind == "f" and (depth > _DEEPEST_IN_KERNEL or rows * columns * depth > largest):
        return _plan_blas(a, b, c)
    if columns == 1 and rows > 1:
        return taking(_plan_kernel(_swapped(b), _swapped(a), c.reshaped((batches, 1, rows))), 1, 0, 2)
    return _plan_kernel(a, b, c)
