"""`mx.base`."""

from mxops.mxnet._parts import unserved

__all__ = ["MXNetError"]
__getattr__ = unserved.lookup("mxnet.base")


class MXNetError(RuntimeError):
    """For the `except` clauses of scripts. The stand-in itself raises Python's own errors, as mxops does."""
