from mxops.base.types import Array
from mxops.kernels.gemm.blocking import Blocking
from mxops.kernels.gemm.matrices import Matrices

class PackedProduct:
    cost: float
    def __init__(
        self,
        a: Matrices,
        b: Matrices,
        c: Matrices,
        bias: Matrices | None,
        blocking: Blocking,
        scale: float = 1,
    ) -> None: ...
    def __call__(self, a: Array, b: Array, c: Array, bias: Array | None) -> None: ...
