# Many short jobs in one parallel region, each of which needs the results of the one before.
#
# A thread goes on to the next leg when all units of this one are done, whoever did them. So nobody waits for a thread
# that has no unit, or that never came. Each takes its own run of units from the front, then the others' from the back.
from libc.stdint cimport uint64_t

from mxops.kernels.runtime.team cimport Team, form_team, part_start


cdef extern from "waiting.h" nogil:
    uint64_t add_to_counter(uint64_t* counter, uint64_t amount)
    uint64_t read_counter(const uint64_t* counter)
    void wait_for_count(const uint64_t* counter, uint64_t count)

cdef enum:
    COUNTERS_IN_LINE = 8

# One thread's part in one job. It is at the run from `first` up to `end`, after so many `turns`.
# The job has a cache line for the claims on each run, and one for the units that are done.
cdef struct Leg:
    uint64_t* counters
    Py_ssize_t units, first, end, done
    int threads, thread, turns
    bint did_last


cdef inline Team form_relay(double cost, Py_ssize_t scratch_size):
    """A team in which each thread claims once, and goes through all the legs within that claim."""
    cdef Team team = form_team(1 << 16, cost, scratch_size)
    team.pieces = 1
    return team


cdef inline Py_ssize_t counters_for(Py_ssize_t legs, int threads) noexcept nogil:
    """They must start at zero."""
    return legs * (threads + 1) * COUNTERS_IN_LINE


cdef inline Leg start_leg(uint64_t* counters, Py_ssize_t leg, Py_ssize_t units, int threads, int thread) noexcept nogil:
    """A lone unit always goes to the same thread, which then has its operands."""
    cdef int turns = threads if units == 1 and thread else 0
    return Leg(counters + counters_for(leg, threads), units, 0, 0, 0, threads, thread, turns, False)


cdef inline void report(Leg* leg) noexcept nogil:
    if leg.done:
        leg.done += add_to_counter(leg.counters + leg.threads * COUNTERS_IN_LINE, leg.done)
        leg.did_last, leg.done = leg.done == leg.units, 0


cdef inline Py_ssize_t next_unit(Leg* leg) noexcept nogil:
    """-1 once all are done. A run's counter has the claims from the front in its low half, and the others above."""
    cdef uint64_t* total = leg.counters + leg.threads * COUNTERS_IN_LINE
    cdef uint64_t* claims
    cdef uint64_t before
    cdef Py_ssize_t front, back
    cdef int owner
    while leg.turns < leg.threads:
        if leg.turns and not leg.done and read_counter(total) == <uint64_t>leg.units:
            return -1
        owner = (leg.thread + leg.turns) % leg.threads
        claims = leg.counters + owner * COUNTERS_IN_LINE
        leg.first, leg.end = part_start(owner, leg.threads, leg.units), part_start(owner + 1, leg.threads, leg.units)
        before = add_to_counter(claims, 1ULL << 32 if leg.turns else 1)
        front, back = before & 0xFFFFFFFFULL, before >> 32
        if front + back < leg.end - leg.first:
            leg.done += 1
            return leg.end - 1 - back if leg.turns else leg.first + front
        report(leg)
        leg.turns += 1
    wait_for_count(total, leg.units)
    return -1
