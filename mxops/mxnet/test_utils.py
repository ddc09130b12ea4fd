"""`mx.test_utils`, which scripts ask whether there is a GPU."""

from mxops.mxnet._parts import unserved

__all__ = ["list_gpus"]
__getattr__ = unserved.lookup("mxnet.test_utils")


def list_gpus() -> range:
    """None, so that a script which asks picks the CPU."""
    return range(0)
