"""How many threads a kernel may use."""

import contextlib
import numbers
import os
import threading
from collections.abc import Iterator

from mxops.kernels.runtime import OPENMP_IS_INHERITED, machine, openmp

# OpenMP ends the process when it cannot start a thread, so an absurd count is refused beforehand.
MOST_THREADS = 1024


def _checked(count: object, source: str) -> int:
    if isinstance(count, bool) or not isinstance(count, numbers.Integral):
        raise TypeError(f"{source}: the thread count must be an integer, not {count!r}")
    if not 1 <= int(count) <= MOST_THREADS:
        raise ValueError(f"{source}: the thread count must be from 1 to {MOST_THREADS}, not {count}")
    return int(count)


def _count_in_environment() -> int | None:
    text = os.environ.get("MXOPS_NUM_THREADS", "").strip()
    if text and not text.isdecimal():
        raise ValueError(f"MXOPS_NUM_THREADS: the thread count must be a positive integer, not {text!r}")
    return _checked(int(text), "MXOPS_NUM_THREADS") if text else None


class _Scope(threading.local):
    count: int | None = None


_scope = _Scope()
_process_count = _count_in_environment()
_must_stay_serial = not openmp.VERSION or OPENMP_IS_INHERITED


def _stay_serial() -> None:
    # A forked child inherits OpenMP's record of a thread pool but not its threads, and would wait for them.
    global _must_stay_serial
    _must_stay_serial = True


os.register_at_fork(after_in_child=_stay_serial)


def team_size(stale_seconds: float = 0.001) -> int:
    """`get_num_threads` for a kernel, which cannot afford to ask for the CPU affinity on every call."""
    if _must_stay_serial:
        return 1
    chosen = _scope.count or _process_count
    return chosen or min(openmp.thread_limit(stale_seconds), machine.cpu_quota() or MOST_THREADS)


def get_num_threads() -> int:
    """Return the number of threads that a large operator call would use here and now.

    It is the first of these that is set: `num_threads`, `set_num_threads`, the environment variable
    `MXOPS_NUM_THREADS`, and then the least of OpenMP's limit and the CPUs available. A forked child and a
    build without OpenMP always use one. Large matrix products follow NumPy's BLAS instead.

    >>> mxops.get_num_threads() >= 1
    True
    """
    return team_size(stale_seconds=0)


def set_num_threads(count: int) -> None:
    """Set the thread count for the whole process. It is not clamped to the number of cores.

    >>> mxops.set_num_threads(mxops.get_num_threads())
    """
    global _process_count
    _process_count = _checked(count, "set_num_threads")


@contextlib.contextmanager
def num_threads(count: int) -> Iterator[None]:
    """Set the thread count within a `with` block, for the calling thread only.

    >>> with mxops.num_threads(1):
    ...     mxops.get_num_threads()
    1
    """
    outer, _scope.count = _scope.count, _checked(count, "num_threads")
    try:
        yield
    finally:
        _scope.count = outer
