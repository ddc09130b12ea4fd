cimport numpy as cnp
from libc.stdint cimport uint8_t


cdef const uint8_t[::1] readable(cnp.ndarray array, Py_ssize_t needed)
cdef uint8_t[::1] writable(cnp.ndarray array, Py_ssize_t needed)


cdef inline (char*, Py_ssize_t) span_of(cnp.ndarray array) noexcept:
    """The lowest address of an array's items, and the bytes from there to the end of the highest."""
    cdef char* start = cnp.PyArray_BYTES(array)
    cdef Py_ssize_t size = cnp.PyArray_ITEMSIZE(array), reach
    cdef int axis
    for axis in range(cnp.PyArray_NDIM(array)):
        if cnp.PyArray_DIM(array, axis) == 0:
            return start, 0
        reach = (cnp.PyArray_DIM(array, axis) - 1) * cnp.PyArray_STRIDE(array, axis)
        start += min(reach, 0)
        size += max(reach, -reach)
    return start, size


cdef inline bint may_share_memory(cnp.ndarray first, cnp.ndarray second) noexcept:
    cdef char* start
    cdef char* other_start
    cdef Py_ssize_t size, other_size
    start, size = span_of(first)
    other_start, other_size = span_of(second)
    return size > 0 and other_size > 0 and start < other_start + other_size and other_start < start + size
