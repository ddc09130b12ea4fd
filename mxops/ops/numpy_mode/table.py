"""Importing this lists every NumPy-mode operator."""

from mxops.ops.numpy_mode import arithmetic, arranging, functions, layers, products, reductions, reshaping  # noqa: F401
