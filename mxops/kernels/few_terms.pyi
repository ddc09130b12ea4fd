from collections.abc import Sequence

from mxops.kernels.planning.tiling import Tiling
from mxops.kernels.planning.view import Array, View

class FewTerms:
    def __init__(self, source: View, result: View, tiling: Tiling, offsets: Sequence[int]) -> None: ...
    def __call__(self, source_array: Array, result_array: Array) -> None: ...
