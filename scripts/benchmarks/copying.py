"""The peers' threaded copies into a used buffer: the speed limit for moving data."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.workload import Function, Spelling, Staged, spelled


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def _copy_in_bands(numpy: ModuleType, target: np.ndarray, source: np.ndarray) -> tuple[Function, Sequence[Any]]:
    threads = int(os.environ["OMP_NUM_THREADS"])
    own, *others = zip(np.array_split(target, threads), np.array_split(source, threads), strict=True)

    def copy(numpy: ModuleType) -> None:
        pending = [_pool(threads).submit(np.copyto, *band) for band in others]
        np.copyto(*own)
        for band in pending:
            band.result()

    return copy, ()


# JAX is absent because it cannot write into a buffer that it is given.
COPIES: dict[str, list[Spelling]] = spelled(
    numpy=[lambda np, target, source: np.copyto(target, source), Staged(_copy_in_bands)],
    torch=[
        lambda torch, target, source: target.copy_(source),
        # A vector loop, which on some CPUs beats memcpy.
        lambda torch, target, source: torch.neg(source, out=target),
    ],
)


def copy_buffers(bytes_moved: int) -> list[np.ndarray]:
    """A target and a source that together hold `bytes_moved`, with every page touched."""
    return [np.ones(bytes_moved // 8, np.float32) for _ in range(2)]
