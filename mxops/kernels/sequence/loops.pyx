# build: simd -ffp-contract=fast
"""One unit of one step of a recurrent layer: a band of sequences by a panel of hidden units.

The weights are packed once for all steps. The tile of the packed product sums every gate of the panel into the
thread's workspace, and the cell is applied while the sums are in the nearest cache.
"""

from libc.string cimport memcpy, memset

from mxops.kernels.blocks.vectors cimport LINE_BYTES, VECTOR_BYTES, prefetch_bytes
from mxops.kernels.gemm.packing cimport turn_pieces
from mxops.kernels.gemm.tiles cimport TILE_ROWS, TILE_VECTORS, Level, Tile, multiply_rows, multiply_tile
from mxops.kernels.runtime.team cimport part_start, whole_lines
from mxops.kernels.sequence.cells cimport STAGED_ITEMS
from mxops.kernels.sequence.rows cimport finish_rows, gate_count, row_of
from mxops.kernels.sequence.stages cimport GATES, MOST_ROWS, SOURCE

cdef enum:
    STRETCH = 256  # of the depth, which a tile sums from zero
    MOST_GATES = 4
    PITCH = TILE_VECTORS * VECTOR_BYTES

# A tile with an odd number of rows writes one more.
cdef struct Workspace:
    uint8_t sums[(MOST_ROWS + 1) * MOST_GATES * PITCH]
    uint8_t staged[STAGED_ITEMS * 8]
    Level levels[STRETCH]
    Py_ssize_t sum_rows[TILE_ROWS]


cdef inline Py_ssize_t first_vector(const Stage* stage, Py_ssize_t panel) noexcept nogil:
    return part_start(panel, stage.panels, stage.vectors)


cdef inline int panel_pitch(const Stage* stage) noexcept nogil:
    return (stage.vectors + stage.panels - 1) // stage.panels * VECTOR_BYTES


cdef inline Py_ssize_t group_size(const Stage* stage) noexcept nogil:
    """Of one gate in one panel. Packing writes whole squares."""
    return (stage.depth + 15) // 16 * 16 * panel_pitch(stage)


cdef Py_ssize_t packed_size(const Stage* stage) noexcept nogil:
    return stage.panels * stage.groups * group_size(stage)


cdef inline void pack_vector(
    const Stage* stage, uint8_t* target, const uint8_t* source, int count, int width
) noexcept nogil:
    """`count` columns whose items lie together along the depth. The last fills the other lanes."""
    cdef int lanes = VECTOR_BYTES // width, pitch = panel_pitch(stage), i
    cdef Py_ssize_t[16] offsets
    cdef Py_ssize_t level = 0
    for i in range(lanes):
        offsets[i] = min(i, count - 1) * stage.column_stride
    while level < stage.depth:
        count = min(lanes, stage.depth - level)
        turn_pieces(target + level * pitch, pitch, source + level * width, offsets, width, count, width)
        level += lanes


cdef void pack_panel(const Stage* stage, Py_ssize_t panel) noexcept nogil:
    cdef int lanes = VECTOR_BYTES // stage.width, pitch = panel_pitch(stage), group, i
    cdef Py_ssize_t first = first_vector(stage, panel) * lanes, level
    cdef int count = min(first_vector(stage, panel + 1) * lanes, stage.columns) - first, size = count * stage.width
    cdef const uint8_t* source
    cdef uint8_t* target
    for group in range(stage.groups):
        source = stage.weights + group * stage.group_stride + first * stage.column_stride
        target = stage.packed + (panel * stage.groups + group) * group_size(stage)
        if stage.depth_stride != stage.width:
            for level in range(stage.depth):
                memcpy(target + level * pitch, source + level * stage.depth_stride, size)
                memset(target + level * pitch + size, 0, pitch - size)
            continue
        for i in range((count + lanes - 1) // lanes):
            if stage.width == 4:
                pack_vector(stage, target, source, min(lanes, count - i * lanes), 4)
            else:
                pack_vector(stage, target, source, min(lanes, count - i * lanes), 8)
            source, target = source + lanes * stage.column_stride, target + VECTOR_BYTES


cdef Py_ssize_t workspace_size() noexcept nogil:
    return whole_lines(sizeof(Workspace))


cdef void open_workspace(const Stage* stage, uint8_t* workspace) noexcept nogil:
    cdef Workspace* space = <Workspace*>workspace
    cdef int i
    # Lanes that belong to no unit are computed too, and leftover subnormal numbers there would be slow.
    memset(space.staged, 0, sizeof(space.staged))
    for i in range(min(<Py_ssize_t>STRETCH, stage.depth)):
        space.levels[i] = Level(i * stage.width, i * panel_pitch(stage), i * LINE_BYTES // 2)
    for i in range(TILE_ROWS):
        space.sum_rows[i] = i * MOST_GATES * PITCH


cdef void multiply_strip(const Tile* strip, int rows, int vectors, int width) noexcept nogil:
    """One sequence alone has a tile of its own, so that it need not be computed twice."""
    cdef Tile tile = strip[0]
    tile.bias = NULL
    if rows == 1:
        multiply_rows(&tile, 1, vectors, width)
    else:
        multiply_tile(&tile, rows, vectors, width)


cdef inline void multiply_band(
    const Stage* stage, Workspace* space, Py_ssize_t step, Py_ssize_t panel, Py_ssize_t first_row, int rows
) noexcept nogil:
    """Meanwhile the strips fetch the next stretch of the weights between them, and each its own rows of the gates."""
    cdef Py_ssize_t start = first_vector(stage, panel), stretches = (stage.depth + STRETCH - 1) // STRETCH, turn, level
    cdef int vectors = first_vector(stage, panel + 1) - start, pitch = panel_pitch(stage), row, height, group, i
    cdef Py_ssize_t[TILE_ROWS] source_rows
    cdef Tile tile
    tile.levels, tile.a_rows, tile.c_rows = space.levels, source_rows, space.sum_rows
    for turn in range(stage.groups * stretches):
        group, level, row = turn // stretches, turn % stretches * STRETCH, 0
        tile.depth = min(<Py_ssize_t>STRETCH, stage.depth - level)
        tile.b = stage.packed + (panel * stage.groups + group) * group_size(stage) + level * pitch
        tile.ahead = tile.b + (tile.depth * pitch if rows > TILE_ROWS else 0)
        while row < rows:
            height = 4 if TILE_ROWS < rows - row <= 8 else min(TILE_ROWS, rows - row)
            for i in range(TILE_ROWS):
                source_rows[i] = min(i, height - 1) * stage.operands[<int>SOURCE].row_stride
            for i in range(height if turn < gate_count(stage.cell) and stage.operands[<int>GATES].start else 0):
                prefetch_bytes(
                    row_of(stage, GATES, step, first_row + row + i) + turn * stage.columns * stage.width
                    + start * VECTOR_BYTES, vectors * VECTOR_BYTES,
                )
            tile.a = row_of(stage, SOURCE, step, first_row + row) + level * stage.width
            tile.c = space.sums + (row * MOST_GATES + group) * PITCH
            tile.addend = tile.c if level else NULL
            multiply_strip(&tile, height, vectors, stage.width)
            row, tile.ahead = row + height, tile.ahead + tile.depth * LINE_BYTES // 2


cdef void advance(
    const Stage* stage, Py_ssize_t step, Py_ssize_t panel, Py_ssize_t band, uint8_t* workspace
) noexcept nogil:
    cdef Workspace* space = <Workspace*>workspace
    cdef int lanes = VECTOR_BYTES // stage.width
    cdef Py_ssize_t first_row = band * stage.band_rows, column = first_vector(stage, panel) * lanes
    cdef int rows = min(stage.band_rows, stage.rows - first_row)
    cdef int units = min(first_vector(stage, panel + 1) * lanes, stage.columns) - column
    multiply_band(stage, space, step, panel, first_row, rows)
    if stage.width == 4:
        finish_rows(stage, <float*>space.staged, space.sums, PITCH, step, first_row, rows, column, units)
    else:
        finish_rows(stage, <double*>space.staged, space.sums, PITCH, step, first_row, rows, column, units)
