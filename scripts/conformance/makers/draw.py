"""Seeded random shapes, arrays and attribute spellings, from which requests are made."""

import dataclasses
import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..corpus import Array
from ..reference import RULES

Shape = tuple[int, ...]

NAN, INF = math.nan, math.inf
# Lengths 11, 7 and 3 share no factor with the 5 ranks, so cycling through both meets every pair.
ALL_DTYPES = (
    "float32", "float64", "float16", "uint8", "float32", "int8", "float64", "int32", "float32", "int64",
    "float16",
)  # fmt: skip
REAL_DTYPES = ("float32", "float64", "float16", "float32", "float64", "float32", "float16")
BLAS_DTYPES = ("float32", "float64", "float32")
INDEX_DTYPES = (
    "float32", "float32", "float64", "float16", "int32", "int32", "int64", "int64", "int8", "uint8",
)  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Request:
    op: str
    attrs: dict[str, str]
    inputs: list[Array]
    gradient: bool = True  # False: record the forward result only
    invalid: bool = False  # must be refused
    risky: bool = False  # may harm MXNet's process, so it gets one of its own
    head_grads: list[Array] | None = None
    graded_outputs: int | None = None  # only so many outputs get a head gradient other than zero


@dataclasses.dataclass(frozen=True)
class Plan:
    """`count` valid requests for `op`, each from `make(draw, op, dtype, rank)`."""

    op: str
    make: Callable[["Draw", str, str, int], Request]
    count: int = 33
    dtypes: tuple[str, ...] = ALL_DTYPES


Refusals = Callable[["Draw", Iterable[str]], Iterator[Request]]


class Draw:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.pick, self.between = self.rng.choice, self.rng.randint

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def axis(self, rank: int) -> int:
        return self.between(-rank, rank - 1)

    def shape(self, rank: int, limit: int = 48) -> Shape:
        top = {1: 9, 2: 6, 3: 4}.get(rank, 3)
        while True:
            shape = tuple(self.between(2, top) if self.chance(0.8) else 1 for _ in range(rank))
            if math.prod(shape) <= limit:
                return shape

    def any_shape(self, rank: int, limit: int = 16) -> Shape:
        """Like `shape`, but now and then 0-d."""
        return () if self.chance(0.08) else self.shape(rank, limit)

    def array(self, shape: Shape, dtype: str, element: Callable[[], float]) -> Array:
        return np.array([element() for _ in range(math.prod(shape))], dtype).reshape(shape)

    def reals(self, shape: Shape, dtype: str, low: float = -2.0, high: float = 2.0) -> Array:
        return self.array(shape, dtype, lambda: self.rng.uniform(low, high))

    def signed(self, shape: Shape, dtype: str, low: float, high: float) -> Array:
        """Reals of either sign with magnitudes between `low` and `high`."""
        return self.array(shape, dtype, lambda: self.pick([1, -1]) * self.rng.uniform(low, high))

    def integers(self, shape: Shape, dtype: str, low: int, high: int) -> Array:
        low = max(low, 0) if dtype == "uint8" else low
        return self.array(shape, dtype, lambda: self.between(low, high))

    def sprinkle(self, x: Array, values: Sequence[float], probability: float = 0.25) -> Array:
        for at in np.ndindex(*x.shape):
            if self.chance(probability):
                x[at] = self.pick(values)
        return x

    def data(self, shape: Shape, dtype: str) -> Array:
        """Anything the dtype can hold, for operators that only move values."""
        if dtype == "bool":
            return self.integers(shape, dtype, 0, 1)
        if "int" in dtype:
            limits = np.iinfo(dtype)
            return self.integers(shape, dtype, int(limits.min), int(limits.max))
        x = self.reals(shape, dtype, -9, 9)
        return self.sprinkle(x, [NAN, INF, -INF, -0.0]) if self.chance(0.08) else x

    def indices(self, shape: Shape, extent: int, inside: bool, dtype: str | None = None) -> Array:
        dtype = dtype or self.pick(INDEX_DTYPES)
        low, high = (0, extent - 1) if inside else (-2 * extent - 1, 2 * extent + 1)
        at = self.integers(shape, dtype, low, high)
        if "float" in dtype and self.chance(0.4):
            at = at + self.array(shape, dtype, lambda: self.pick([0, 0.25, 0.5, 0.75]))
            at = np.minimum(at, high).astype(dtype)
        return at

    def constant(self, dtype: str) -> float:
        """A parameter value that the dtype can hold once any fraction is dropped."""
        if dtype == "uint8":
            return self.pick([0, 1, 7, 200, 2.75])
        return self.pick([0, 1, -1, 7, -100, 2.75, -2.75, 0.1, 1e-3])

    def spell(self, key: str, value: object) -> str:
        """One of the ways in which MXNet's front ends have written `value`."""
        if isinstance(value, bool):
            return self.pick([str(value), str(value), str(value).lower(), str(int(value))])
        if not isinstance(value, tuple):
            return str(value)
        if len(value) == 1 and key in ("axis", "reps", "shape", "val") and self.chance(0.3):
            return str(value[0])
        style = self.pick(["python", "python", "list", "tight", "long"])
        suffix = "L" if style == "long" and key != "val" else ""
        items = ["None" if item is None else f"{item}{suffix}" for item in value]
        if style == "list":
            return "[" + self.pick([",", ", "]).join(items) + "]"
        body = (", " if style == "python" else ",").join(items)
        return f"({body},)" if len(items) == 1 else f"({body})"

    def request(
        self,
        op: str,
        inputs: Sequence[Array],
        defaults: Mapping[str, object] | None = None,
        gradient: bool = True,
        risky: bool = False,
        **attrs: Any,
    ) -> Request:
        """A valid request, at times under an alias. A parameter at its default is usually not written."""
        for key, default in (defaults or {}).items():
            if attrs[key] == default and self.chance(0.7):
                del attrs[key]
        if RULES[op].aliases and self.chance(0.3):
            op = self.pick(RULES[op].aliases)
        texts = {key: self.spell(key, value) for key, value in attrs.items()}
        return Request(op, texts, list(inputs), gradient, risky=risky)

    def invalid(self, op: str, *inputs: Shape | Array, **attrs: Any) -> Request:
        """A request that no sound implementation accepts. A shape stands for any floats of that shape."""
        dtype = self.pick(["float32", "float64"])
        arrays = [self.integers(x, dtype, 0, 9) if isinstance(x, tuple) else x for x in inputs]
        return dataclasses.replace(self.request(op, arrays, None, False, True, **attrs), invalid=True)


def all_finite(*arrays: Array) -> bool:
    return all(np.isfinite(x).all() for x in arrays)
