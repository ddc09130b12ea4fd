"""The time that each step of a schedule takes."""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mxops.base.types import Array
from mxops.frozen.run.schedule import Schedule
from mxops.kernels.frozen.kernel import Stages
from mxops.kernels.frozen.layer import Method
from mxops.kernels.frozen.layers import Layer


class Timing(NamedTuple):
    """`operations` are those of the plain formula, where they are known."""

    label: str
    work: str = ""
    operations: int = 0
    seconds: float = 0


def _described(layer: Layer) -> str:
    if layer.method in (Method.TRANSFORM_IMAGE, Method.TRANSFORM_FILTERS):
        return layer.method.name.lower().replace("_", " ")
    down, across = layer.window
    stride = f"/{down.stride}" if down.stride > 1 else ""
    sizes = f"{layer.source.shape[1]}>{layer.target.shape[1]} at {down.places}x{across.places}"
    return f"{layer.method.name.lower()} {down.taps}x{across.taps}{stride} {sizes}"


def _steps(schedule: Schedule) -> Iterator[Timing]:
    for label, run, _ in schedule.instructions:
        if not isinstance(run, Stages):
            yield Timing(label)
            continue
        for layers in (stage.layers for stage in run.planned):
            yield Timing(layers[0].name, ", ".join(map(_described, layers)), sum(each.operations for each in layers))


def _clock() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _seconds(schedule: Schedule, inputs: Sequence[Array]) -> Array:
    _, arrays = schedule.arrays(inputs)
    readings = [_clock()]
    for _, run, pick in schedule.instructions:
        if isinstance(run, Stages):
            run(*pick(arrays), times=(ends := np.empty(len(run.planned))))  # type: ignore[arg-type]
            readings += ends.tolist()
        else:
            run(*pick(arrays))
            readings.append(_clock())
    return np.diff(readings)


def profile(schedule: Schedule, inputs: Sequence[Array], rounds: int) -> list[Timing]:
    """Medians of so many runs, after one that is not counted."""
    schedule.run(inputs)
    medians = np.median([_seconds(schedule, inputs) for _ in range(rounds)], axis=0)
    return [timing._replace(seconds=seconds) for timing, seconds in zip(_steps(schedule), medians, strict=True)]
