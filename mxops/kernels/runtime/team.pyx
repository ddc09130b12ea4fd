"""Sharing one kernel call among threads.

A job is cut into parts at places that cannot change a result, so the bits never depend on the thread count. Each
thread has one contiguous run of parts, whose data it is likely to find in its own cache; handing parts out in turn
takes twice as long. A thread that finishes early helps a slower one, from the far end of that one's run.

A team of one stays out of OpenMP altogether: even an idle region costs a microsecond, and a forked child must not
enter one.
"""

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from mxops.kernels.runtime.threads import team_size


cdef extern from * nogil:
    int RELAXED "__ATOMIC_RELAXED"
    uint64_t fetch_and_add "__atomic_fetch_add"(uint64_t* counter, uint64_t amount, int ordering)

# Costs count bytes moved, or time in those terms. Below the first, waking a thread takes longer than it saves.
cdef double SMALLEST_SHARED = 512 << 10
cdef double PART_COST = 32 << 10
cdef double MOST_PARTS = 256
cdef Py_ssize_t LONGEST_RUN = 16


@cython.final
@cython.freelist(4)
cdef class Team:
    """The threads of one call, each with its own scratch memory on cache lines of its own."""

    def __dealloc__(self):
        free(self.allocation)


cdef Team form_team(Py_ssize_t parts, Py_ssize_t scratch_size):
    """For a job that can be cut into as many as `parts`. The team's own `parts` says how many it hands out."""
    cdef Team team = Team.__new__(Team)
    # Always the whole team, since OpenMP ends and restarts threads when a team changes size.
    team.size = team_size() if parts > 1 else 1
    # Claiming a part costs a cache miss or two, so a small job gives each thread just one.
    team.run = min(max(1, parts // (8 * team.size)), LONGEST_RUN)
    team.parts = min(parts, team.size * team.run)
    team.scratch_size = whole_lines(scratch_size)
    cdef Py_ssize_t claims_size = 64 * team.size if team.run > 1 else 0
    if scratch_size or claims_size:
        team.allocation = malloc(claims_size + team.size * team.scratch_size + 64)
        if team.allocation == NULL:
            raise MemoryError(f"cannot allocate {scratch_size} bytes of scratch for each of {team.size} threads")
        team.claims = <uint64_t*>memset(<void*>whole_lines(<Py_ssize_t>team.allocation), 0, claims_size)
        team.scratch = <uint8_t*>team.claims + claims_size
    return team


cdef Py_ssize_t next_part(Team team, int thread) noexcept nogil:
    """After a thread's `first_part`: one that nobody has taken, or -1.

    Each run has one counter, on a cache line of its own: the low half counts its owner's claims, from the front,
    and the high half those of helpers, from the back.
    """
    cdef Py_ssize_t front, back
    cdef uint64_t before
    cdef int step, owner
    if team.run == 1:
        return -1
    for step in range(team.size):
        owner = (thread + step) % team.size
        before = fetch_and_add(&team.claims[8 * owner], 1ULL << 32 if step else 1, RELAXED)
        front, back = 1 + (before & 0xFFFFFFFFULL), before >> 32
        if front + back < team.run:
            return owner * team.run + (team.run - 1 - back if step else front)
    return -1


cpdef Py_ssize_t count_parts(Py_ssize_t units, double cost) noexcept:
    """The most parts that are worth making of a job of `units` indivisible pieces."""
    if cost < SMALLEST_SHARED:
        return 1
    cdef Py_ssize_t parts = 1
    # A power of two divides evenly among most teams.
    while 2 * parts <= min(cost / PART_COST, MOST_PARTS):
        parts *= 2
    return max(1, min(units, parts))
