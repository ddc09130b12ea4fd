"""The same values laid out otherwise in memory.

Each array ends where its allocation does, so that a sanitizer sees a step past either end.
"""

import random

import numpy as np

from conformance.corpus import Array


def _strided(rng: random.Random, x: Array) -> Array:
    order = rng.sample(range(x.ndim), x.ndim) if rng.random() < 0.5 else list(range(x.ndim))
    steps = [rng.choice([1, 1, -1, 2, -3] if axis >= x.ndim - 2 else [1, -1]) for axis in range(x.ndim)]
    room = [max(0, (x.shape[axis] - 1) * abs(step) + 1) for axis, step in zip(order, steps, strict=True)]
    spaced = np.zeros(room, x.dtype)[(*(slice(None, None, step) for step in steps), ...)]
    return spaced.transpose(np.argsort(order))


def _unaligned(_rng: random.Random, x: Array) -> Array:
    return np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)


def _swapped(_rng: random.Random, x: Array) -> Array:
    return np.zeros(x.shape, x.dtype.newbyteorder())


def _dense(_rng: random.Random, x: Array) -> Array:
    return np.zeros(x.shape, x.dtype)


def relaid(rng: random.Random, x: Array) -> Array:
    """A writable copy of `x` in a random layout."""
    copy = rng.choice([_dense, _dense, _strided, _strided, _strided, _unaligned, _swapped])(rng, x)
    copy[...] = x
    return copy


def with_a_zero_stride(rng: random.Random, x: Array) -> Array:
    """An array like `x` that repeats one slice of it."""
    repeated = rng.randrange(x.ndim or 1)
    first = x[(*(slice(1 if axis == repeated else None) for axis in range(x.ndim)), ...)]
    return np.broadcast_to(first.copy(), x.shape)
