from mxops.kernels.codes cimport DType


cdef void convert(void* target, DType to, const void* source, DType of, Py_ssize_t n) noexcept nogil
cdef void accumulate(void* target, const void* source, DType dtype, Py_ssize_t n) noexcept nogil
