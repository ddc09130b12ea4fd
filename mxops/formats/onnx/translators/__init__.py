"""Importing this fills the table."""

from mxops.formats.onnx.translators import (  # noqa: F401
    boxes,
    diagonals,
    drawing,
    elementwise,
    images,
    indexing,
    layers,
    normalizations,
    reductions,
    sequences,
    shapes,
    windows,
)
