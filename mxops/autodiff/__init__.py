"""Gradients of Python functions that are made of NumPy code and mxops calls."""
