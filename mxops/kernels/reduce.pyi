from mxops.kernels.codes import Fold
from mxops.kernels.planning.reduction import Layout, Term
from mxops.kernels.planning.view import Array, DType, View

class Reduce:
    def __init__(
        self, fold: Fold, term: Term, result: View, total_dtype: DType, layout: Layout, divisor: float, cost: float
    ) -> None: ...
    def __call__(self, *arrays: Array) -> None: ...
