# build: simd
"""Functions of whole rows: softmax, layer normalisation and their gradients.

A group of rows stays in the nearest cache, so each function is a few simple passes. Each pass covers the whole
group, so that no row waits for its own sum or division. The first result may be the very same memory as the first
input.
"""

from mxops.kernels.axis.block cimport GROUP
from mxops.kernels.axis.layer_norm cimport layer_norm, layer_norm_gradient
from mxops.kernels.axis.reals cimport double_vector, float_vector, past, reals
from mxops.kernels.axis.softmax cimport softmax, softmax_gradient, softmax_of_few
from mxops.kernels.blocks cimport codes

GROUP_ROWS = GROUP

cdef enum:
    FEW_CLASSES = 4


cdef void apply_to_group(
    RowFunction function, const Block* block, Py_ssize_t first, int rows, reals* result
) noexcept nogil:
    if function == SOFTMAX:
        softmax(block, first, rows, result, False)
    elif function == LOG_SOFTMAX:
        softmax(block, first, rows, result, True)
    elif function == SOFTMAX_GRADIENT:
        softmax_gradient(block, first, rows, result, False)
    elif function == LOG_SOFTMAX_GRADIENT:
        softmax_gradient(block, first, rows, result, True)
    elif function == LAYER_NORM:
        layer_norm(block, first, rows, result)
    elif function == LAYER_NORM_GRADIENT:
        layer_norm_gradient(block, first, rows, result)


cdef inline void apply_typed(RowFunction function, const Block* block, reals* result) noexcept nogil:
    cdef Py_ssize_t first = 0
    if function == SOFTMAX and block.extent <= FEW_CLASSES and block.constant > 0 and not block.inputs[1]:
        if block.extent == 2:  # as a constant, it lets the compiler take many rows at once
            softmax_of_few(block, result, 2)
        else:
            softmax_of_few(block, result, block.extent)
        return
    while first < block.rows:
        apply_to_group(
            function, block, first, min(block.rows - first, <Py_ssize_t>GROUP), past(result, first * block.extent)
        )
        first += GROUP


cdef void apply_to_rows(RowFunction function, DType dtype, const Block* block) noexcept nogil:
    if dtype == codes.FLOAT32:
        apply_typed[float_vector](function, block, <float_vector*>block.results[0])
    else:
        apply_typed[double_vector](function, block, <double_vector*>block.results[0])
