cimport cython
from libc.stdint cimport int64_t


@cython.final
cdef class Groups:
    cdef readonly Py_ssize_t count
    cdef int64_t[::1] order
    cdef int64_t[::1] starts
    cdef int64_t[::1] keys
    cdef object storage
