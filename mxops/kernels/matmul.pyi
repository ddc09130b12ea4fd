from collections.abc import Sequence

from mxops.kernels.planning.tiling import Tiling
from mxops.kernels.planning.view import Array, DType, View

class MatMul:
    def __init__(
        self, views: Sequence[View], working: DType, tiling: Tiling, stages: Sequence[bool], spills: bool, cost: float
    ) -> None: ...
    def __call__(self, a_array: Array, b_array: Array, c_array: Array) -> None: ...
