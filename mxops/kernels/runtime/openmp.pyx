"""What the OpenMP runtime allows."""

from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef extern from "openmp.h":
    enum:
        OPENMP_VERSION

    int omp_get_max_threads()
    int omp_get_num_procs()
    int omp_get_thread_limit()

# The date of the specification, such as 201511; 0 in a serial build.
VERSION = OPENMP_VERSION

cdef int processors = 1
cdef double counted_at = -1


def thread_limit(double stale_seconds=0):
    """The least of OMP_NUM_THREADS (or threadpoolctl's limit), OMP_THREAD_LIMIT and the CPU affinity.

    The affinity takes a system call, so a caller may accept one that was read up to `stale_seconds` ago.
    """
    global processors, counted_at
    cdef timespec clock
    clock_gettime(CLOCK_MONOTONIC, &clock)
    cdef double now = clock.tv_sec + 1e-9 * clock.tv_nsec
    if now - counted_at >= stale_seconds:
        processors, counted_at = omp_get_num_procs(), now
    return min(omp_get_max_threads(), omp_get_thread_limit(), processors)
