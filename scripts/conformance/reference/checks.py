"""Refusals, and the checks of axes and sizes that the families share."""

import math
import sys
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


class Refused(ValueError):
    """The operator does not accept these attributes or inputs."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refused(message)


def checked_axis(axis: int, rank: int) -> int:
    require(-rank <= axis < rank, f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def checked_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    found = tuple(checked_axis(axis, rank) for axis in axes)
    require(len(set(found)) == len(found), f"repeated axis in {found}")
    return found


def check_output_size(*factors: int) -> None:
    require(math.prod(factors) <= sys.maxsize, "the output size is too large")
