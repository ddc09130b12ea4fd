"""Arrays with the same values in awkward places."""

import tempfile

import numpy as np


def _filled(array, values):
    array[...] = values
    return array


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def strided(x):
    return _filled(np.zeros((*(2 * n for n in x.shape), 2), x.dtype)[(*[slice(None, None, 2)] * x.ndim, ..., 0)], x)


def backwards(x):
    return _filled(np.zeros_like(x, order="C")[(*[slice(None, None, -1)] * x.ndim, ...)], x)


def fortran(x):
    return x.copy(order="F")


def unaligned(x):
    return _filled(np.ndarray(x.shape, x.dtype, bytearray(x.nbytes + 1), offset=1), x)


def byte_swapped(x):
    return x.astype(x.dtype.newbyteorder())


def memory_mapped(x):
    with tempfile.TemporaryFile() as file:
        return _filled(np.memmap(file, x.dtype, "w+", shape=(x.size + 1,))[1:].reshape(x.shape), x)


def broadcast(x):
    """The one layout that changes values: every row is the first."""
    return np.broadcast_to(x[:1] if x.ndim else x, x.shape)


WRITABLE = [np.copy, strided, backwards, fortran, unaligned, byte_swapped, memory_mapped]
READABLE = [*WRITABLE, read_only, broadcast]
