"""Matrix products of any dtype: the choice of a kernel."""

import numpy as np

from mxops.base.types import Array
from mxops.base.views import View
from mxops.kernels.blocks.codes import Fold
from mxops.kernels.copy.plan import plan_copy, plan_fill
from mxops.kernels.elementwise.plan import plan_elementwise, plan_in_working_dtype
from mxops.kernels.elementwise.terms import term
from mxops.kernels.gemm.blocking import DEEPEST_SLAB
from mxops.kernels.gemm.matrices import Matrices
from mxops.kernels.gemm.packed_plan import Product, plan_bias, plan_packed
from mxops.kernels.gemm.small_plan import DEEPEST_IN_TILES, plan_small, suits_inner_products, suits_rows
from mxops.kernels.reduce.plan import plan_reduction
from mxops.kernels.runtime.levels import LEVEL
from mxops.kernels.steps import Plan, numpy_step

# Multiply-adds in one product. Below this, packing takes longer than it saves.
_SMALLEST_PACKED = 1 << 19
# Nor does it pay where b has only so many items, and the rows of a pass it in the order in which they lie.
_MOST_IN_TINY_B = 512
_SMALLEST_IN_BLAS = 1 << 24
_THIN_SLAB = 1 << 12


def _multiply_by_blas(a: Array, b: Array, c: Array) -> None:
    with np.errstate(all="ignore"):
        np.matmul(a, b, out=c)


def _is_small(a: View, b: View) -> bool:
    (_, rows, depth), columns = a.shape, b.shape[2]
    has_tiny_b = depth * columns <= _MOST_IN_TINY_B and a.strides[2] == a.dtype.itemsize
    return has_tiny_b or (depth <= DEEPEST_IN_TILES and rows * depth * columns < _SMALLEST_PACKED)


def _suits_blas(a: View, b: View) -> bool:
    """The baseline has narrow vectors and no fused multiply-add, where BLAS uses whatever the processor has."""
    (_, rows, depth), columns = a.shape, b.shape[2]
    return LEVEL == "baseline" and depth <= DEEPEST_SLAB and rows * depth * columns >= _SMALLEST_IN_BLAS


def _is_thin(a: View, b: View) -> bool:
    """With a row or two, or one column, the large operand is read once, and that is all the work."""
    return suits_inner_products(a, b) or suits_rows(*((b.swapped(), a.swapped()) if b.shape[2] == 1 else (a, b)))


def _plan_thin_slabs(a: View, b: View, c: View) -> Plan:
    """One deep product, as a batch of shallow ones whose results are added."""
    (_, rows, depth), columns, every = a.shape, b.shape[2], slice(None)
    count, whole = depth // _THIN_SLAB, depth - depth % _THIN_SLAB
    slabs = View.scratch((count + 1, rows, columns), c.dtype)
    lefts, rights = (x.sliced([every, slice(whole)]) for x in (a.swapped(), b))
    lefts, rights = (x.split([(), (count, _THIN_SLAB), x.shape[2:]]) for x in (lefts, rights))
    rest = a.sliced([every, every, slice(whole, None)]), b.sliced([every, slice(whole, None)])
    last = slabs.sliced([slice(count, None)])
    plan = plan_small(lefts.swapped(), rights, slabs.sliced([slice(count)]))
    return plan + (plan_small(*rest, last) if whole < depth else plan_fill(last)) + plan_reduction(Fold.SUM, slabs, c)


def _plan_floats(a: View, b: View, bias: View | None, c: View) -> Plan:
    batches, _, depth = a.shape
    if _is_small(a, b) or (_is_thin(a, b) and depth <= DEEPEST_SLAB):
        return plan_small(a, b, c) + plan_bias(bias, c)
    if _is_thin(a, b) and batches == 1:
        return _plan_thin_slabs(a, b, c) + plan_bias(bias, c)
    if _suits_blas(a, b) and not c.adds:
        return numpy_step(_multiply_by_blas, a, b, c) + plan_bias(bias, c)
    return plan_packed(Product(Matrices(a), Matrices(b), Matrices(c), bias))


def plan_matmul(a: View, b: View, c: View, bias: View | None = None) -> Plan:
    """c = a @ b + bias, on (batches, rows, columns) views into contiguous arrays.

    The bias and the rows of c are dense.
    """
    (_, rows, columns), depth = c.shape, a.shape[2]
    if c.size == 0 or depth == 0:
        return plan_fill(c) + plan_bias(bias, c)
    if columns == 1 and not c.is_dense:  # a column is computed as a row
        column = View.scratch(c.shape, c.dtype)
        return plan_matmul(a, b, column, bias) + plan_copy(column, c)
    # A float16 product must not be rounded before its bias is added.
    if c.dtype.kind != "f" or (_is_small(a, b) and not bias):
        return plan_small(a, b, c) + plan_bias(bias, c)
    if rows == columns == 1 and depth > DEEPEST_IN_TILES and not bias:
        return plan_reduction(Fold.SUM, term("multiply", a, b.swapped()), c)
    return plan_in_working_dtype(_plan_floats, a, b, bias, c)


def plan_scaled_matmul(a: View, b: View, c: View, scale: float) -> Plan:
    """c = scale * a @ b, for floats. Packing scales a factor on the way; elsewhere the smaller one is copied."""
    if scale == 1 or 0 in a.shape + b.shape:
        return plan_matmul(a, b, c)

    def plan(a: View, b: View, c: View) -> Plan:
        if not (_is_small(a, b) or _is_thin(a, b) or _suits_blas(a, b)):
            return plan_packed(Product(Matrices(a), Matrices(b), Matrices(c), scale=scale))
        factor = a if a.size <= b.size else b
        scaled = View.scratch(factor.shape, c.dtype)
        scaling = plan_elementwise({scaled: term("multiply", factor, View.constant(scale, c.dtype))})
        return scaling + (plan_matmul(scaled, b, c) if factor is a else plan_matmul(a, scaled, c))

    return plan_in_working_dtype(plan, a, b, c)
