from mxops.kernels.codes cimport DType, Function
from mxops.kernels.loops.pointwise cimport Runs


cdef void apply_to_row_scalars(
    Function function, DType dtype, const Runs* runs, int scalar_input, Py_ssize_t columns
) noexcept nogil
