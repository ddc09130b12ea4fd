"""What the OpenMP runtime allows."""

cdef extern from "openmp.h":
    enum:
        OPENMP_VERSION

    int omp_get_max_threads()
    int omp_get_num_procs()
    int omp_get_thread_limit()

# The date of the specification, such as 201511; 0 in a serial build.
VERSION = OPENMP_VERSION


def thread_limit():
    """The least of OMP_NUM_THREADS (or threadpoolctl's limit), OMP_THREAD_LIMIT and the CPU affinity."""
    return min(omp_get_max_threads(), omp_get_thread_limit(), omp_get_num_procs())
