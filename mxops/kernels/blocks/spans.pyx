"""An array of any dtype and strides as a typed memoryview of the bytes that it spans.

A kernel says how many bytes its plan will reach, so one that is given the wrong array fails here.
"""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo

cnp.import_array()


@cython.final
@cython.no_gc
@cython.freelist(8)
cdef class Span:
    cdef object owner
    cdef char* start
    cdef Py_ssize_t size
    cdef bint read_only

    def __getbuffer__(self, Py_buffer* buffer, int flags):
        PyBuffer_FillInfo(buffer, self, self.start, self.size, self.read_only, flags)


cdef Span checked_span(cnp.ndarray array, Py_ssize_t needed):
    if array is None:
        raise TypeError("a kernel was given None in place of an array")
    cdef Span span = Span.__new__(Span)
    span.owner = array
    span.start, span.size = span_of(array)
    span.read_only = not cnp.PyArray_ISWRITEABLE(array)
    if span.size < needed:
        raise ValueError(f"a kernel planned for {needed} bytes was given an array that spans {span.size}")
    return span


cdef const uint8_t[::1] readable(cnp.ndarray array, Py_ssize_t needed):
    return checked_span(array, needed)


cdef uint8_t[::1] writable(cnp.ndarray array, Py_ssize_t needed):
    return checked_span(array, needed)


def spans_meet(cnp.ndarray first not None, cnp.ndarray second not None):
    """Whether two arrays may share memory, judged by their lowest and highest addresses."""
    return may_share_memory(first, second)


def start_together(cnp.ndarray first not None, cnp.ndarray second not None):
    return cnp.PyArray_BYTES(first) == cnp.PyArray_BYTES(second)
