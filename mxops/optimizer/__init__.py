"""Optimisers, which step the structures of arrays that `grad` differentiates. Their formulas are PyTorch's."""

from mxops.core.pickling import publish as _publish
from mxops.optimizer.algorithms import SGD, Adam, AdamW

__all__ = ["SGD", "Adam", "AdamW"]

_publish(__name__, [globals()[name] for name in __all__])
