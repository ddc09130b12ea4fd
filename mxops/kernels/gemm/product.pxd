# The records of a packed product.

from libc.stdint cimport uint8_t

cdef enum:
    MOST_AXES = 4

# Axes of an array that are counted through as one, outermost first. Strides count bytes.
cdef struct Axes:
    int count
    Py_ssize_t extents[MOST_AXES]
    Py_ssize_t strides[MOST_AXES]

cdef struct Matrices:
    Axes batch, rows, columns

# c = a @ b + addend + bias. The columns of b are cut into `panels`, each some whole `vectors` wide.
# After each `run` of them, c has no place for the next `gap`. blocking.py explains the rest.
cdef struct Product:
    Matrices a, b, c, bias
    Py_ssize_t columns, run, gap, vectors, panels, staged_rows
    double scale  # of b, which must be packed unless this is 1
    int width, block_depth, block_panels
    bint packs_a, packs_b, turns_b, has_row_bias

# Part of one product. The pointers are to the whole matrices, and the last two may be NULL. The addend lies like c.
cdef struct Block:
    uint8_t* c
    const uint8_t* a
    const uint8_t* b
    const uint8_t* addend
    const uint8_t* bias
    Py_ssize_t first_row, end_row, first_panel, end_panel, first_depth, end_depth


cdef inline Py_ssize_t inner_stride(const Axes* axes) noexcept nogil:
    return axes.strides[axes.count - 1]


cdef inline Py_ssize_t offset_of(const Axes* axes, Py_ssize_t position) noexcept nogil:
    cdef Py_ssize_t offset = 0
    cdef int axis
    for axis in range(axes.count - 1, 0, -1):
        offset += position % axes.extents[axis] * axes.strides[axis]
        position //= axes.extents[axis]
    return offset + position * axes.strides[0]
