from mxops.base.types import Array
from mxops.kernels.frozen.layers import Stage

MOST_IN_CHAIN: int

class Stages:
    planned: list[Stage]
    def __init__(self, stages: list[Stage], images: list[list[tuple[int, int, int]]], sizes: list[int]) -> None: ...
    def __call__(self, *arrays: Array, times: Array | None = None) -> None: ...
