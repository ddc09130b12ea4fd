"""Reading little-endian fields and arrays from a file whose size fields may lie."""

import io
import math
import os
import struct

import numpy as np

from mxops.base.types import Array, DType, Shape
from mxops.graph.limits import MAX_RANK

_CHUNK_ITEMS = 1 << 16


class BinaryReader:
    """Nothing is allocated until the file is known to hold the bytes that will fill it."""

    def __init__(self, file: io.BufferedIOBase, size: int | None = None) -> None:
        """Give the `size` of a file whose end is costly to seek."""
        self._file = file
        self.remaining = file.seek(0, os.SEEK_END) if size is None else size
        file.seek(0)

    def require(self, size: int, what: str) -> None:
        if size > self.remaining:
            raise ValueError(
                f"the file is truncated or damaged: {size} bytes are needed for {what}, but {self.remaining} remain"
            )

    def _fill(self, buffer: memoryview, what: str) -> None:
        if self._file.readinto(buffer) != len(buffer):
            raise ValueError(f"the file was truncated during the reading of {what}")
        self.remaining -= len(buffer)

    def take(self, size: int, what: str) -> bytearray:
        self.require(size, what)
        buffer = bytearray(size)
        self._fill(memoryview(buffer), what)
        return buffer

    def integer(self, code: str, what: str) -> int:
        """`code` is the field's letter in the `struct` module."""
        return int(struct.unpack(f"<{code}", self.take(struct.calcsize(f"<{code}"), what))[0])

    def extents(self, rank: int, code: str) -> Shape:
        if not 0 <= rank <= MAX_RANK:
            raise ValueError(f"the file is damaged: a shape claims {rank} axes")
        layout = struct.Struct(f"<{rank}{code}")
        shape = layout.unpack(self.take(layout.size, "a shape"))
        if any(extent < 0 for extent in shape):
            raise ValueError(f"the file is damaged: the shape {shape} has a negative extent")
        return shape

    def array(self, shape: Shape, dtype: DType) -> Array:
        """Read straight into the result, which is therefore aligned though the file is not."""
        what = f"{dtype} values of shape {shape}"
        self.require(math.prod(shape) * dtype.itemsize, what)
        values = np.empty(shape, dtype.newbyteorder("<"))
        raw = values.reshape(-1).view(np.uint8)
        self._fill(raw.data, what)
        if dtype.kind == "b":
            np.minimum(raw, 1, out=raw)  # any other byte is no valid bool
        return values.astype(dtype, copy=False).view(dtype)

    def bfloat16_array(self, shape: Shape) -> Array:
        """A bfloat16 is the top half of a float32. Widening a chunk at a time avoids a second copy."""
        self.require(math.prod(shape) * 2, f"bfloat16 values of shape {shape}")
        values = np.empty(shape, np.float32)
        bits = values.reshape(-1).view(np.uint32)
        for start in range(0, bits.size, _CHUNK_ITEMS):
            chunk = bits[start : start + _CHUNK_ITEMS]
            chunk[:] = self.array(chunk.shape, np.dtype(np.uint16))
            chunk <<= 16
        return values
