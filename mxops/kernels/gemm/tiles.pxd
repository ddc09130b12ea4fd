# Choosing the tile of a size. Each is compiled on its own, with its sums in registers.

from libc.stdint cimport uint8_t


cdef extern from "packed_tile.h" nogil:
    enum:
        TILE_ROWS
        TILE_VECTORS

    ctypedef struct Level:
        Py_ssize_t a, b, ahead

    ctypedef struct Tile:
        uint8_t* c
        const uint8_t* a
        const uint8_t* b
        const uint8_t* ahead
        const uint8_t* addend
        const uint8_t* bias
        const Py_ssize_t* a_rows
        const Py_ssize_t* c_rows
        const Py_ssize_t* bias_rows
        const Level* levels
        Py_ssize_t depth

    void multiply_float_tile(const Tile* tile, int rows, int vectors)
    void multiply_double_tile(const Tile* tile, int rows, int vectors)


cdef inline void multiply_sized_tile(const Tile* tile, int rows, int vectors, int width) noexcept nogil:
    if width == 4:
        multiply_float_tile(tile, rows, vectors)
    else:
        multiply_double_tile(tile, rows, vectors)


cdef inline void multiply_rows(const Tile* tile, int rows, int vectors, int width) noexcept nogil:
    if vectors == TILE_VECTORS:
        multiply_sized_tile(tile, rows, TILE_VECTORS, width)
    elif vectors == 1:
        multiply_sized_tile(tile, rows, 1, width)
    elif vectors == 2 and TILE_VECTORS > 2:
        multiply_sized_tile(tile, rows, 2, width)
    elif TILE_VECTORS > 3:
        multiply_sized_tile(tile, rows, 3, width)


cdef inline void multiply_tile(const Tile* tile, int rows, int vectors, int width) noexcept nogil:
    """An odd row is computed twice, since the tables repeat their last entry."""
    if rows > 4:
        multiply_rows(tile, 6, vectors, width)
    elif rows > 2:
        multiply_rows(tile, 4, vectors, width)
    else:
        multiply_rows(tile, 2, vectors, width)
