"""`mx.random`: the seed, and the samplers of `mx.nd.random`."""

from mxops.mxnet import ndarray
from mxops.mxnet._parts import arrays, unserved

__all__ = ["seed"]
__getattr__ = unserved.lookup("mxnet.random", lambda name: getattr(ndarray.random, name, None))


def seed(seed_state: int, ctx: object = "all") -> None:
    """Make the draws of `mx.nd`'s samplers repeat. They are not MXNet's draws."""
    arrays.SEEDS.seed(int(seed_state))
