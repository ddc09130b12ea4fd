from mxops.kernels.codes cimport DType, Function
from mxops.kernels.loops.runs cimport Runs


cdef void apply(Function function, DType dtype, const Runs* runs) noexcept nogil
