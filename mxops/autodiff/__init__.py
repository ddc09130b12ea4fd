"""Gradients of Python functions that are made of mxops calls."""

from mxops.autodiff.transforms import grad, value_and_grad, vjp

__all__ = ["grad", "value_and_grad", "vjp"]
