"""Sharing one kernel call among threads.

A job is made of units that do not depend on each other, so the bits never depend on the thread count. Each thread has
one contiguous run of units, whose data it is likely to find in its own cache; handing them out in turn takes twice as
long. In a large job a run is claimed in pieces, each half as long as the one before. A thread that finishes early
helps a slower one from the far end of that one's run, where the pieces are small.

Every kernel is written like this:

    cdef Team team = form_team(units, cost, scratch_size)
    cdef int threads = team.size, thread  # `team.size` in the prange would make every thread take the GIL
    with nogil:
        if threads == 1:
            work(..., team, 0)
        else:
            for thread in prange(threads, num_threads=threads):
                work(..., team, thread)

    cdef void work(..., Team team, int thread) noexcept nogil:
        cdef Share share = join(team, thread)
        while claim(team, &share):
            ...  # the units from share.first up to share.end, with share.scratch

A team of one stays out of OpenMP altogether: even an idle region costs a microsecond, and a forked child may hang in
one. A team serves one pass. A thread has the caller's floating-point mode only within the loop, and never leaves that
before `claim` ends it. Equal runs of units should be about equal work. Where the bits depend on how the job is cut,
`count_parts` cuts it, and the parts are the units.
"""

cimport cython
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from mxops.kernels.runtime.openmp cimport seconds, start_team


cdef extern from "<fenv.h>" nogil:
    int fegetenv(fenv_t* mode)
    int fesetenv(const fenv_t* mode)


cdef extern from * nogil:
    int RELAXED "__ATOMIC_RELAXED"
    uint64_t fetch_and_add "__atomic_fetch_add"(uint64_t* counter, uint64_t amount, int ordering)

# Costs count bytes moved, or time in those terms. Below the first, waking a thread takes longer than it saves.
cdef double SMALLEST_SHARED = 512 << 10
cdef double PART_COST = 32 << 10
cdef double MOST_PARTS = 256
# Each claim costs a cache miss or two, which helping with so few parts would not repay.
cdef Py_ssize_t LONGEST_UNSHARED_RUN = 8
# After a threaded call, BLAS's threads spin for about this long. One of ours may then wait milliseconds for a core.
cdef double BLAS_SPIN_SECONDS = 0.1
cdef double SMALLEST_SHARED_BESIDE_BLAS = 64 << 20
cdef double blas_rests_at = 0


@cython.final
@cython.freelist(4)
cdef class Team:
    """The threads of one call, each with its own scratch memory on cache lines of its own."""

    def __dealloc__(self):
        free(self.allocation)


def expect_spinning_blas():
    """Until its threads have gone to sleep, only long jobs are shared."""
    global blas_rests_at
    blas_rests_at = seconds() + BLAS_SPIN_SECONDS


cdef Team form_team(Py_ssize_t units, double cost, Py_ssize_t scratch_size):
    cdef Py_ssize_t parts = count_parts(units, cost)
    cdef Team team = Team.__new__(Team)
    cdef bint is_shared = parts > 1 and (cost >= SMALLEST_SHARED_BESIDE_BLAS or seconds() >= blas_rests_at)
    # Always the whole team, since OpenMP ends and restarts threads when a team changes size.
    team.size = start_team() if is_shared else 1
    if team.size > 1:
        fegetenv(&team.callers_mode)
    team.units, team.scratch_size, team.pieces = units, whole_lines(scratch_size), 1
    if team.size > 1 and (parts > LONGEST_UNSHARED_RUN * team.size or parts == MOST_PARTS):
        while team.size << (team.pieces + 1) <= parts:
            team.pieces += 1
    cdef Py_ssize_t claims_size = 64 * team.size if team.pieces > 1 else 0
    if scratch_size or claims_size:
        team.allocation = malloc(claims_size + team.size * team.scratch_size + 64)
        if team.allocation == NULL:
            raise MemoryError(f"cannot allocate {scratch_size} bytes of scratch for each of {team.size} threads")
        team.claims = <uint64_t*>memset(<void*>whole_lines(<Py_ssize_t>team.allocation), 0, claims_size)
        team.scratch = <uint8_t*>team.claims + claims_size
    return team


cdef inline void cut_piece(Team team, Share* share, int owner, int piece) noexcept nogil:
    cdef Py_ssize_t end = part_start(owner + 1, team.size, team.units)
    cdef Py_ssize_t length = end - part_start(owner, team.size, team.units)
    share.first, share.end = end - (length >> piece), end - (length >> (piece + 1) if piece + 1 < team.pieces else 0)


cdef inline bint claim_later_piece(Team team, Share* share) noexcept nogil:
    """A run's first piece is its owner's. For the others it has one counter, on a cache line of its own.

    The low half counts its owner's claims, from the front, and the high half those of helpers, from the back.
    """
    cdef int owner, front, back
    cdef uint64_t before
    while team.pieces > 1 and share.runs_done < team.size:
        owner = (share.thread + share.runs_done) % team.size
        before = fetch_and_add(&team.claims[8 * owner], 1ULL << 32 if share.runs_done else 1, RELAXED)
        front, back = 1 + <int>(before & 0xFFFFFFFFULL), <int>(before >> 32)
        if front + back < team.pieces:
            cut_piece(team, share, owner, team.pieces - 1 - back if share.runs_done else front)
            return True
        share.runs_done += 1
    return False


cdef bint claim(Team team, Share* share) noexcept nogil:
    """Move `share` on to units that nobody has taken, if there are any."""
    if team.size == 1:
        share.first, share.end = share.end, team.units
        return share.first < share.end
    if share.runs_done < 0:
        share.runs_done = 0
        fegetenv(&share.own_mode)
        fesetenv(&team.callers_mode)
        cut_piece(team, share, share.thread, 0)
        if share.first < share.end:
            return True
    elif claim_later_piece(team, share):
        return True
    fesetenv(&share.own_mode)  # other libraries may use the same threads
    return False


cdef Py_ssize_t count_parts(Py_ssize_t units, double cost) noexcept:
    """The most parts that are worth making of a job of `units` indivisible pieces."""
    if cost < SMALLEST_SHARED:
        return 1
    cdef Py_ssize_t parts = 1
    # A power of two divides evenly among most teams.
    while 2 * parts <= min(cost / PART_COST, MOST_PARTS):
        parts *= 2
    return max(1, min(units, parts))
