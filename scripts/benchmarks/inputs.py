"""Seeded inputs at a chosen scale and dtype."""

from typing import NamedTuple

import numpy as np

Input = np.ndarray | int | float | str
Shape = tuple[int, ...]


class Shapes(NamedTuple):
    """One kind of input at every scale."""

    listed: Shape
    cache: Shape  # a few hundred kilobytes
    large: Shape  # ten times the elements
    odd: Shape  # odd extents
    short: Shape  # short innermost rows, about as many elements


SCALES = Shapes._fields
DTYPES = ("float32", "float64")

MATRIX = Shapes((2048, 2048), (256, 256), (6480, 6480), (2039, 2053), (699050, 6))


class InputMaker:
    """Draws arrays for one workload. Wherever it takes `Shapes`, it picks the one for its scale."""

    def __init__(self, scale: str, dtype: str) -> None:
        self.scale = scale
        self.dtype = dtype
        self.rng = np.random.default_rng(0)

    def shape(self, shapes: Shapes | Shape) -> Shape:
        return getattr(shapes, self.scale) if isinstance(shapes, Shapes) else shapes

    def floats(self, shapes: Shapes | Shape, low: float = -100, high: float = 100) -> np.ndarray:
        values = self.rng.random(self.shape(shapes), dtype=self.dtype)
        values *= high - low
        values += low
        return values

    def factors(self, shapes: Shapes | Shape) -> np.ndarray:
        """Values so near 1 that a long product neither overflows nor turns subnormal and slow."""
        return self.floats(shapes, 0.998, 1.002)

    def pixels(self, shapes: Shapes | Shape) -> np.ndarray:
        return self.rng.integers(256, size=self.shape(shapes), dtype=np.uint8)

    def ids(self, shapes: Shapes | Shape, limit: int) -> np.ndarray:
        return self.rng.integers(limit, size=self.shape(shapes), dtype=np.int64)

    def zipf_ids(self, shapes: Shapes | Shape, limit: int) -> np.ndarray:
        """Ids as uneven as the words of a text."""
        return (self.rng.zipf(1.1, self.shape(shapes)).astype(np.int64) - 1) % limit


def describe(inputs: list[Input]) -> str:
    """The arrays' shapes, with the dtype of those that are not floats."""
    return ", ".join(
        "x".join(map(str, value.shape)) + ("" if value.dtype.kind == "f" else f" {value.dtype}")
        for value in inputs
        if isinstance(value, np.ndarray)
    )
