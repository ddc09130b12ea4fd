"""Arithmetic on floats where one side has a single value for each row, as in dividing rows by their sums.

Staging would write each value out for its whole row, which takes a third as long as the arithmetic.
"""

from mxops.kernels cimport codes
from mxops.kernels.codes cimport real

FUNCTIONS = frozenset([codes.ADD, codes.SUBTRACT, codes.MULTIPLY, codes.DIVIDE, codes.DIVIDE_UNLESS_NAN])


cdef inline real evaluate(Function function, real a, real b) noexcept nogil:
    if function == codes.ADD:
        return a + b
    if function == codes.SUBTRACT:
        return a - b
    if function == codes.MULTIPLY:
        return a * b
    cdef real quotient = a / b
    return <real>0 if function == codes.DIVIDE_UNLESS_NAN and b != b else quotient


cdef inline void apply_by_rows(
    Function function, real* y, const Runs* runs, int scalar_input, Py_ssize_t columns
) noexcept nogil:
    cdef const real* scalars = <const real*>runs.inputs[scalar_input]
    cdef const real* x = <const real*>runs.inputs[1 - scalar_input]
    cdef Py_ssize_t row, i
    cdef real scalar
    for row in range(runs.length // columns):
        scalar = scalars[row]
        if scalar_input == 0:
            for i in range(columns):
                y[i] = evaluate[real](function, scalar, x[i])
        else:
            for i in range(columns):
                y[i] = evaluate[real](function, x[i], scalar)
        x, y = x + columns, y + columns


cdef void apply_typed(Function function, real* y, const Runs* runs, int scalar_input, Py_ssize_t columns) noexcept nogil:
    # Each function is spelled as a constant, which gives it a loop of its own once inlined.
    if function == codes.ADD:
        apply_by_rows(codes.ADD, y, runs, scalar_input, columns)
    elif function == codes.SUBTRACT:
        apply_by_rows(codes.SUBTRACT, y, runs, scalar_input, columns)
    elif function == codes.MULTIPLY:
        apply_by_rows(codes.MULTIPLY, y, runs, scalar_input, columns)
    elif function == codes.DIVIDE:
        apply_by_rows(codes.DIVIDE, y, runs, scalar_input, columns)
    else:
        apply_by_rows(codes.DIVIDE_UNLESS_NAN, y, runs, scalar_input, columns)


cdef void apply_to_row_scalars(
    Function function, DType dtype, const Runs* runs, int scalar_input, Py_ssize_t columns
) noexcept nogil:
    """Like `apply`, but the run of `scalar_input` has one item for every so many `columns` of the others."""
    if dtype == codes.FLOAT32:
        apply_typed(function, <float*>runs.results[0], runs, scalar_input, columns)
    else:
        apply_typed(function, <double*>runs.results[0], runs, scalar_input, columns)
