# build: simd -ffp-contract=fast
"""One block of a packed matrix product.

b is packed into panels, a tile wide, that together stay in the second-level cache. A strip of a, a tile high, stays in
the nearest cache while it passes over them. It is read where it lies, through tables of offsets, so a may be any
arrangement of an array's axes, even overlapping windows.
"""

from libc.string cimport memcpy, memset

from mxops.kernels.blocks.vectors cimport VECTOR_BYTES
from mxops.kernels.gemm.packing cimport (
    Piece, cut_pieces, gather_columns, gather_rows, list_offsets, prefetch_rows, scatter_rows,
)
from mxops.kernels.gemm.product cimport inner_stride
from mxops.kernels.gemm.tiles cimport TILE_ROWS, TILE_VECTORS, Level, Tile, multiply_tile
from mxops.kernels.runtime.team cimport part_start, whole_lines

cdef enum:
    MOST_DEPTH = 512
    MOST_COLUMNS = 1024
    MOST_PANELS = 64
    BAND_ROWS = 48  # a whole number of tiles and of cache lines

VECTOR_SIZE, ROWS_IN_TILE, VECTORS_IN_PANEL, DEEPEST_BLOCK = VECTOR_BYTES, TILE_ROWS, TILE_VECTORS, MOST_DEPTH
MOST_PANELS_IN_BLOCK = min(MOST_PANELS, MOST_COLUMNS * 4 // (TILE_VECTORS * VECTOR_BYTES))

# Where c is whole vectors in a row, tiles write it in place. Otherwise they are staged, and go there piece by piece.
cdef struct Panel:
    Piece* c_pieces
    Piece* end_of_c_pieces
    Py_ssize_t first_column
    int vectors
    bint is_staged

# A thread's tables, which the next block uses again if it has the same panels or depths. Its buffers follow them.
cdef struct Workspace:
    uint8_t column_bias[(MOST_COLUMNS + 16) * 8]
    Py_ssize_t stage_rows[TILE_ROWS]
    Py_ssize_t a_rows[BAND_ROWS + 1]
    Py_ssize_t c_rows[BAND_ROWS + 1]
    Py_ssize_t bias_rows[BAND_ROWS + 1]
    Level levels[MOST_DEPTH]
    Py_ssize_t a_depths[MOST_DEPTH]
    Py_ssize_t b_depths[MOST_DEPTH]
    Py_ssize_t columns[MOST_COLUMNS + 32]
    Piece b_pieces[MOST_COLUMNS]
    Piece c_pieces[MOST_COLUMNS]
    Panel panels[MOST_PANELS]
    Piece* end_of_b_pieces
    uint8_t* packed_a
    uint8_t* packed_b
    uint8_t* stage
    Py_ssize_t first_panel, first_depth, panel_size, stage_size, strip_size
    int panel_count, pitch


cdef inline int panel_pitch(const Product* product) noexcept nogil:
    return (product.vectors + product.panels - 1) // product.panels * VECTOR_BYTES


cdef inline (Py_ssize_t, Py_ssize_t, Py_ssize_t) buffer_sizes(const Product* product) noexcept nogil:
    """Of a panel, its stage and a strip of a, with their slack. Odd numbers of lines spread over the cache's sets."""
    cdef Py_ssize_t pitch = panel_pitch(product), width = product.width, depth = product.block_depth
    return (
        whole_lines((depth + VECTOR_BYTES // width) * pitch) | 64 if product.packs_b else 0,
        whole_lines((product.staged_rows + TILE_ROWS) * (pitch + VECTOR_BYTES)) | 64,
        whole_lines(depth * TILE_ROWS * width + VECTOR_BYTES) | 64 if product.packs_a else 0,
    )


cdef Py_ssize_t workspace_size(const Product* product) noexcept nogil:
    cdef Py_ssize_t panel, stage, strip
    panel, stage, strip = buffer_sizes(product)
    return whole_lines(sizeof(Workspace)) + product.block_panels * (panel + stage) + BAND_ROWS // TILE_ROWS * strip


cdef void open_workspace(const Product* product, uint8_t* workspace) noexcept nogil:
    cdef Workspace* space = <Workspace*>workspace
    cdef int i
    space.panel_size, space.stage_size, space.strip_size = buffer_sizes(product)
    space.packed_b = workspace + whole_lines(sizeof(Workspace))
    space.stage = space.packed_b + product.block_panels * space.panel_size
    space.packed_a = space.stage + product.block_panels * space.stage_size
    space.first_panel, space.first_depth, space.pitch = -1, -1, panel_pitch(product)
    for i in range(TILE_ROWS):
        space.stage_rows[i] = i * (space.pitch + VECTOR_BYTES)


cdef inline bint lies_in_a_row(const Panel* panel, int width) noexcept nogil:
    cdef Piece* pieces = panel.c_pieces
    cdef int i
    for i in range(panel.end_of_c_pieces - pieces):
        if pieces[i].count * width != VECTOR_BYTES or pieces[i].offset != pieces[0].offset + i * VECTOR_BYTES:
            return False
    return panel.end_of_c_pieces - pieces == panel.vectors


cdef void lay_panel(
    const Product* product, Workspace* space, Panel* panel, Py_ssize_t column, Py_ssize_t end
) noexcept nogil:
    """A last panel that is read in place steps back over its neighbour, so as not to read past the end."""
    cdef int width = product.width, lanes = VECTOR_BYTES // width
    cdef Py_ssize_t stride = inner_stride(&product.c.columns), period = product.run + product.gap, count
    panel.vectors, panel.end_of_c_pieces = (end - column + lanes - 1) // lanes, panel.c_pieces
    panel.first_column = column if product.packs_b else end - panel.vectors * lanes
    while column < end:
        count = min(end - column, product.run - column % period)
        if count > 0:
            list_offsets(space.columns, &product.c.columns, column - column // period * product.gap, count, 0)
            panel.end_of_c_pieces = cut_pieces(
                panel.end_of_c_pieces, space.columns, count, stride, lanes, (column - panel.first_column) * width, width
            )
        column += period - column % period
    panel.is_staged = stride != width or not lies_in_a_row(panel, width)


cdef void lay_panels(const Product* product, const Block* block, Workspace* space) noexcept nogil:
    cdef int width = product.width, lanes = VECTOR_BYTES // width, i
    cdef Py_ssize_t[MOST_PANELS + 1] edges
    space.first_panel, space.panel_count = block.first_panel, block.end_panel - block.first_panel
    for i in range(space.panel_count + 1):
        edges[i] = min(part_start(block.first_panel + i, product.panels, product.vectors) * lanes, product.columns)
    for i in range(space.panel_count):
        space.panels[i].c_pieces = space.panels[i - 1].end_of_c_pieces if i else &space.c_pieces[0]
        lay_panel(product, space, &space.panels[i], edges[i], edges[i + 1])
    if product.packs_b:
        list_offsets(space.columns, &product.b.columns, edges[0], edges[space.panel_count] - edges[0], 2 * lanes)
    space.end_of_b_pieces = space.b_pieces
    for i in range(space.panel_count if product.packs_b and not product.turns_b else 0):
        space.end_of_b_pieces = cut_pieces(
            space.end_of_b_pieces, space.columns + edges[i] - edges[0], edges[i + 1] - edges[i],
            inner_stride(&product.b.columns), lanes, i * space.panel_size, width,
        )


cdef void lay_levels(const Product* product, Workspace* space, Py_ssize_t first, int depth) noexcept nogil:
    cdef Py_ssize_t row_stride = inner_stride(&product.a.rows)
    cdef int k
    space.first_depth = first
    list_offsets(space.a_depths, &product.a.columns, first, depth, 0)
    list_offsets(space.b_depths, &product.b.rows, first, depth, 0)
    for k in range(depth):
        space.levels[k].a = k * TILE_ROWS * product.width if product.packs_a else space.a_depths[k]
        space.levels[k].b = k * space.pitch if product.packs_b else space.b_depths[k]
        space.levels[k].ahead = space.a_depths[k] + (0 if product.packs_a else k // 2 % TILE_ROWS * row_stride)


cdef inline void pack_b(
    const Product* product, Workspace* space, const uint8_t* b, int depth, int width
) noexcept nogil:
    cdef int lanes = VECTOR_BYTES // width, i, j
    cdef Py_ssize_t stride = inner_stride(&product.b.rows if product.turns_b else &product.b.columns)
    if not product.turns_b:
        gather_rows(
            space.packed_b, space.pitch, b, space.b_depths, depth, space.b_pieces, space.end_of_b_pieces, stride, width
        )
        return
    cdef Piece* end = cut_pieces(space.b_pieces, space.b_depths, depth, stride, lanes, 0, space.pitch)
    cdef const Py_ssize_t* columns = space.columns
    for i in range(space.panel_count):
        for j in range(space.panels[i].vectors):
            gather_columns(
                space.packed_b + i * space.panel_size + j * VECTOR_BYTES, space.pitch, b, columns, space.b_pieces, end,
                stride, width,
            )
            columns += lanes


cdef void scale_panels(const Product* product, Workspace* space, int depth) noexcept nogil:
    """They have just been packed, so this is much cheaper than a pass over an operand."""
    cdef float narrow = <float>product.scale
    cdef double wide = product.scale
    cdef uint8_t* vector
    cdef int panel, column, level, i
    for panel in range(space.panel_count):
        for column in range(space.panels[panel].vectors):
            for level in range(depth):
                vector = space.packed_b + panel * space.panel_size + level * space.pitch + column * VECTOR_BYTES
                if product.width == 4:
                    for i in range(VECTOR_BYTES // 4):
                        (<float*>vector)[i] *= narrow
                else:
                    for i in range(VECTOR_BYTES // 8):
                        (<double*>vector)[i] *= wide


cdef inline void pack_band(Workspace* space, const uint8_t* a, int rows, int depth, int width) noexcept nogil:
    """A transposed a has each level of a strip on a cache line of its own, and those would evict each other."""
    cdef Piece[BAND_ROWS] pieces
    cdef Piece* end = pieces
    cdef int i
    for i in range((rows + TILE_ROWS - 1) // TILE_ROWS):
        end = cut_pieces(
            end, space.a_rows + i * TILE_ROWS, min(TILE_ROWS, rows - i * TILE_ROWS), width, VECTOR_BYTES // width,
            i * space.strip_size, width,
        )
    gather_rows(space.packed_a, TILE_ROWS * width, a, space.a_depths, depth, pieces, end, width, width)
    for i in range(rows):
        space.a_rows[i] = i // TILE_ROWS * space.strip_size + i % TILE_ROWS * width
    space.a_rows[rows] = space.a_rows[rows - 1]


cdef void multiply_floats(const Tile* tile, int rows, int vectors) noexcept nogil:
    multiply_tile(tile, rows, vectors, 4)


cdef void multiply_doubles(const Tile* tile, int rows, int vectors) noexcept nogil:
    multiply_tile(tile, rows, vectors, 8)


cdef inline void multiply_strip(
    const Product* product, Workspace* space, const Tile* strip, int rows, uint8_t* stage, bint resumes, bint stays,
    int width,
) noexcept nogil:
    """Staged tiles may hold sums that the strip `resumes`, and it may be that the result `stays` there."""
    cdef Py_ssize_t stride = inner_stride(&product.c.columns), pitch = space.stage_rows[1]
    cdef Tile tile = strip[0]
    cdef Panel* panel
    cdef int i
    for i in range(space.panel_count):
        panel = &space.panels[i]
        tile.b = strip.b + (i * space.panel_size if product.packs_b else panel.first_column * width)
        if strip.bias and not product.has_row_bias:
            tile.bias = space.column_bias + (panel.first_column - space.panels[0].first_column) * width
        if panel.is_staged:
            tile.c, tile.c_rows = stage + i * space.stage_size, space.stage_rows
            tile.addend = tile.c if strip.addend else NULL
            if strip.addend and not resumes:
                gather_rows(
                    tile.c, pitch, strip.addend, strip.c_rows, rows + rows % 2, panel.c_pieces, panel.end_of_c_pieces,
                    stride, width,
                )
            elif not stays:
                prefetch_rows(strip.c, strip.c_rows, rows, panel.c_pieces, panel.end_of_c_pieces, stride)
        else:
            tile.c, tile.c_rows = strip.c + panel.c_pieces.offset, strip.c_rows
            tile.addend = strip.addend + panel.c_pieces.offset if strip.addend else NULL
        (multiply_floats if width == 4 else multiply_doubles)(&tile, rows, panel.vectors)
        if panel.is_staged and not stays:
            scatter_rows(
                strip.c, strip.c_rows, tile.c, pitch, rows, panel.c_pieces, panel.end_of_c_pieces, stride, width
            )


cdef inline Py_ssize_t next_of_a(
    const Product* product, const Workspace* space, Py_ssize_t band_start, int row
) noexcept nogil:
    """What a strip fetches as it goes, at every other level: the next strip, or its share of the next band."""
    if not product.packs_a:
        return space.a_rows[row] + TILE_ROWS * inner_stride(&product.a.rows)
    cdef int strip = row // TILE_ROWS
    return band_start + (BAND_ROWS + strip // 2 * 16) * product.width + strip % 2 * inner_stride(&product.a.columns)


cdef inline void multiply_bands(
    const Product* product, const Block* block, Workspace* space, Tile* strip, bint is_first, bint is_last, int width
) noexcept nogil:
    cdef Py_ssize_t first = block.first_row, band_start
    cdef bint resumes = product.staged_rows and not is_first, stays = product.staged_rows and not is_last
    cdef uint8_t* stage = space.stage
    cdef int rows, row, height
    while first < block.end_row:
        rows, row = min(BAND_ROWS, block.end_row - first), 0
        list_offsets(space.a_rows, &product.a.rows, first, rows, 1)
        list_offsets(space.c_rows, &product.c.rows, first, rows, 1)
        if strip.bias and product.has_row_bias:
            list_offsets(space.bias_rows, &product.bias.rows, first, rows, 1)
        band_start = space.a_rows[0]
        if product.packs_a:
            pack_band(space, block.a, rows, strip.depth, width)
        while row < rows:
            # Seven or eight rows go as two middling tiles: a low one has too few sums to hide their latency.
            height = 4 if TILE_ROWS < rows - row <= 8 else min(TILE_ROWS, rows - row)
            strip.a_rows, strip.c_rows = space.a_rows + row, space.c_rows + row
            strip.bias_rows = space.bias_rows + row if product.has_row_bias else NULL
            strip.ahead = block.a + next_of_a(product, space, band_start, row)
            multiply_strip(product, space, strip, height, stage, resumes, stays, width)
            row, stage = row + height, stage + (height * space.stage_rows[1] if product.staged_rows else 0)
        first += rows


cdef inline void multiply_depths(
    const Product* product, const Block* block, Workspace* space, int width
) noexcept nogil:
    """Each stretch of the depth is summed from zero, and then added to c, so that long sums do not drift."""
    cdef Py_ssize_t first = block.first_depth
    cdef bint is_last
    cdef Tile strip
    strip.a, strip.b, strip.c, strip.addend, strip.levels = block.a, block.b, block.c, block.addend, space.levels
    if product.packs_a:
        strip.a = space.packed_a
    while first < block.end_depth:
        strip.depth = min(product.block_depth, block.end_depth - first)
        is_last = first + strip.depth == block.end_depth
        strip.bias = block.bias if is_last else NULL
        if first != space.first_depth:
            lay_levels(product, space, first, strip.depth)
        if product.packs_b:
            pack_b(product, space, block.b, strip.depth, width)
            if product.scale != 1:
                scale_panels(product, space, strip.depth)
            strip.b = space.packed_b
        multiply_bands(product, block, space, &strip, first == block.first_depth, is_last, width)
        strip.addend, first = block.c, first + strip.depth


cdef void multiply_block(const Product* product, const Block* block, uint8_t* workspace) noexcept nogil:
    cdef Workspace* space = <Workspace*>workspace
    cdef Py_ssize_t first, size
    if block.first_panel != space.first_panel:
        lay_panels(product, block, space)
    if block.bias and not product.has_row_bias:
        first = space.panels[0].first_column * product.width
        size = min(product.columns * product.width - first, space.panel_count * space.pitch)
        memset(<uint8_t*>memcpy(space.column_bias, block.bias + first, size) + size, 0, VECTOR_BYTES)
    if product.width == 4:
        multiply_depths(product, block, space, 4)
    else:
        multiply_depths(product, block, space, 8)
