from collections.abc import Sequence

from mxops.kernels.codes import Function
from mxops.kernels.planning.tiling import Tiling
from mxops.kernels.planning.view import Array, DType, View

class Elementwise:
    def __init__(
        self,
        function: Function,
        inputs: Sequence[View],
        results: Sequence[View | None],
        working: DType,
        constants: bytes,
        tiling: Tiling,
        streams: bool,
        scalar_input: int,
        cost: float,
    ) -> None: ...
    def __call__(self, *arrays: Array | None) -> None: ...
