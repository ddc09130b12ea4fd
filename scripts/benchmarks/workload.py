"""How one row of the benchmark is declared."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from benchmarks.inputs import Input, InputMaker

# Called as function(module, *inputs), where the module is mxops, numpy, torch or jax.numpy.
# Being handed the module keeps each library out of the others' processes.
Function = Callable[..., Any]

# Tolerances, in epsilons of the result's largest magnitude.
EXACT = 0
ROUNDED = 16
ACCUMULATED = 2000


@dataclass(frozen=True)
class Staged:
    """A spelling with untimed set-up: `stage(module, *inputs)` gives the function to time and its inputs."""

    stage: Callable[..., tuple[Function, Sequence[Any]]]


Spelling = Function | Staged


@dataclass(frozen=True)
class Yardstick:
    """What mxops is held against in place of a copy: the summed times of these mxops spellings."""

    label: str
    parts: Sequence[Spelling]


def bytes_of_all(*inputs: Input) -> int:
    return sum(getattr(value, "nbytes", 0) for value in inputs)


@dataclass(frozen=True)
class Workload:
    name: str
    inputs: Callable[[InputMaker], Sequence[Input]]
    # By library. A library's time is that of its fastest spelling.
    spellings: dict[str, list[Spelling]]
    tolerance: float = EXACT
    # The tolerance is for the root mean square of the errors.
    agrees_on_average: bool = field(default=False, kw_only=True)
    # The input bytes that the work must read; None where a copy is no measure of the work.
    bytes_read: Callable[..., int] | None = bytes_of_all
    yardstick: Yardstick | None = None
    # Entered around the timing of the spellings, but not of the yardstick.
    surroundings: Callable[[], AbstractContextManager[Any]] = nullcontext
    # The spellings return their own time in seconds, and have no result to check.
    self_timed: bool = False
    # Each library's peak memory and time to a first result are measured too, in a fresh process.
    measures_memory: bool = False
    # Modules without which the inputs cannot be made.
    needs: Sequence[str] = ()
    # For a row that is made at run time, the name under which workers know its spellings.
    pattern: str | None = None


def spelled(**by_library: Spelling | list[Spelling]) -> dict[str, list[Spelling]]:
    """The `spellings` of a workload, from one spelling or a list of them for each library."""
    return {name: given if isinstance(given, list) else [given] for name, given in by_library.items()}
