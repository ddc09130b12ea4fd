"""From views of arrays to a step: a callable that takes those arrays, in the same order, and does the work.

Planning looks only at shapes, strides and dtypes, so a step is made once and used for every later call alike.
"""

from mxops.kernels.codes import Bounds, Fold, Function, RowFunction
from mxops.kernels.planning.elementwise import plan_elementwise, working_dtype
from mxops.kernels.planning.few_terms import plan_sum_of_copies
from mxops.kernels.planning.indexing import (
    plan_gather,
    plan_one_hot,
    plan_pick,
    plan_pick_gradient,
    plan_row_sums,
    plan_scatter_add,
)
from mxops.kernels.planning.masking import plan_dropout, plan_selection
from mxops.kernels.planning.matmul import plan_matmul
from mxops.kernels.planning.movement import plan_copy, plan_copy_with_diagonal, plan_fill
from mxops.kernels.planning.product_gradient import plan_product_gradient
from mxops.kernels.planning.reduction import Term, plan_reduction
from mxops.kernels.planning.rows import plan_layer_norm, plan_layer_norm_gradient, plan_softmax
from mxops.kernels.planning.steps import Step, do_nothing, in_turn, taking
from mxops.kernels.planning.view import Array, DType, Shape, View

__all__ = [
    "Array",
    "Bounds",
    "DType",
    "Fold",
    "Function",
    "RowFunction",
    "Shape",
    "Step",
    "Term",
    "View",
    "do_nothing",
    "in_turn",
    "plan_copy",
    "plan_copy_with_diagonal",
    "plan_dropout",
    "plan_elementwise",
    "plan_fill",
    "plan_gather",
    "plan_layer_norm",
    "plan_layer_norm_gradient",
    "plan_matmul",
    "plan_one_hot",
    "plan_pick",
    "plan_pick_gradient",
    "plan_product_gradient",
    "plan_reduction",
    "plan_row_sums",
    "plan_scatter_add",
    "plan_selection",
    "plan_softmax",
    "plan_sum_of_copies",
    "taking",
    "working_dtype",
]
