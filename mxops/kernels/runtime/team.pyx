"""Sharing one kernel call among threads.

A job is cut into parts by its shape alone, so the bits never depend on the thread count. Each thread takes one
contiguous run of parts: it then finds its data in its own cache, where handing parts out in turn took twice as
long. A team of one stays out of OpenMP altogether: even an idle region costs a microsecond, and a forked child
must not enter one.
"""

cimport cython
from libc.stdlib cimport free, malloc

from mxops.kernels.runtime.threads import get_num_threads

# Costs count bytes moved, or time in those terms. Below the first, waking a thread takes longer than it saves.
cdef double SMALLEST_SHARED = 512 << 10
cdef double PART_COST = 32 << 10
cdef double MOST_PARTS = 256


@cython.final
@cython.freelist(4)
cdef class Team:
    """The threads of one call, each with its own scratch memory on cache lines of its own."""

    def __dealloc__(self):
        free(self.allocation)


cdef Team form_team(Py_ssize_t parts, Py_ssize_t scratch_size):
    cdef Team team = Team.__new__(Team)
    # Always the whole team, since OpenMP ends and restarts threads when a team changes size.
    team.size = get_num_threads() if parts > 1 else 1
    if scratch_size:
        team.scratch_size = whole_lines(scratch_size)
        team.allocation = malloc(team.size * team.scratch_size + 64)
        if team.allocation == NULL:
            raise MemoryError(f"cannot allocate {scratch_size} bytes of scratch for each of {team.size} threads")
        team.scratch = <uint8_t*>whole_lines(<Py_ssize_t>team.allocation)
    return team


cpdef Py_ssize_t count_parts(Py_ssize_t units, double cost) noexcept:
    """How many parts to make of a job of `units` indivisible pieces."""
    if cost < SMALLEST_SHARED:
        return 1
    cdef Py_ssize_t parts = 1
    # A power of two divides evenly among most teams.
    while 2 * parts <= min(cost / PART_COST, MOST_PARTS):
        parts *= 2
    return max(1, min(units, parts))
