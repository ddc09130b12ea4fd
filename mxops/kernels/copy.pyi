from mxops.kernels.planning.shuffle import Pattern
from mxops.kernels.planning.tiling import Tiling
from mxops.kernels.planning.view import Array, View

class Copy:
    def __init__(
        self, source: View, target: View, tiling: Tiling, width: int, streams: bool, pitch: int, pattern: Pattern | None
    ) -> None: ...
    def __call__(self, source_array: Array, target_array: Array) -> None: ...
