cimport cython
from libc.stdint cimport uint8_t, uint64_t


@cython.final
cdef class Team:
    cdef int size
    cdef void* allocation
    cdef uint8_t* scratch
    cdef Py_ssize_t scratch_size, parts, run
    cdef uint64_t* claims


cdef Team form_team(Py_ssize_t parts, Py_ssize_t scratch_size)
cdef Py_ssize_t next_part(Team team, int thread) noexcept nogil
cpdef Py_ssize_t count_parts(Py_ssize_t units, double cost) noexcept


cdef inline uint8_t* scratch_of(Team team, int thread) noexcept nogil:
    return team.scratch + thread * team.scratch_size


cdef inline Py_ssize_t part_start(Py_ssize_t part, Py_ssize_t parts, Py_ssize_t units) noexcept nogil:
    """The longer parts are spread evenly, so that any run of parts has its share."""
    return part * (units // parts) + part * (units % parts) // parts


cdef inline Py_ssize_t first_part(Team team, int thread) noexcept nogil:
    """The start of a thread's own run, or -1 if it has none."""
    return thread * team.run if thread < team.parts else -1


cdef inline Py_ssize_t whole_lines(Py_ssize_t size) noexcept nogil:
    return (size + 63) // 64 * 64
