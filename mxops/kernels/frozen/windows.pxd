# Pointing a tile at the windows of its pixels.
from libc.string cimport memcpy

from mxops.kernels.frozen.layer cimport MIX, Layer, Slide
from mxops.kernels.frozen.tiles cimport NO_OFFSET, TABLE_WIDTH, TILE_PIXELS, Taps

# Taps from `first` up to `end`, and `depth` of their channels from `channel` on.
cdef struct Stretch:
    Py_ssize_t first, end, channel, depth

# Goes through the target's pixels. The next is at (sample, y, x), and is number `pixel`.
# A window that lies inside the image is one pointer and the `offsets`. Only the others need a pointer for each tap.
cdef struct Walk:
    const Layer* layer
    const float* source
    const float** table
    Py_ssize_t* offsets
    Stretch stretch
    Py_ssize_t pixel, sample, y, x, run
    bint is_pointwise


cdef inline bint takes_one_by_one(const Slide* slide) noexcept nogil:
    return slide.taps == 1 and slide.stride == 1 and slide.pad == 0 and slide.places == slide.extent


cdef inline Walk start_walk(
    const Layer* layer, const float* source, float* workspace, Py_ssize_t pixel, Stretch stretch
) noexcept nogil:
    """Where a row of the window lies in one piece, its taps are read as one `run`."""
    cdef Py_ssize_t count = stretch.end - stretch.first, pitch = layer.images[0].pitch, row, tap
    cdef const float** table = <const float**>workspace
    cdef Py_ssize_t* offsets = <Py_ssize_t*>(table + TABLE_WIDTH * count)
    cdef Walk walk
    walk.layer, walk.source, walk.table, walk.offsets, walk.stretch = layer, source, table, offsets, stretch
    walk.pixel, walk.sample, walk.y, walk.x, walk.run = pixel, 0, 0, 0, 1
    walk.is_pointwise = takes_one_by_one(&layer.y) and takes_one_by_one(&layer.x)
    if walk.is_pointwise:
        return walk
    row = pixel // layer.x.places
    walk.sample, walk.y, walk.x = row // layer.y.places, row % layer.y.places, pixel % layer.x.places
    cdef Py_ssize_t down = stretch.first // layer.x.taps, across = stretch.first % layer.x.taps
    for tap in range(count):
        walk.offsets[tap] = (down * layer.y.dilate * layer.x.extent + across * layer.x.dilate) * pitch
        across += 1
        if across == layer.x.taps:
            down, across = down + 1, 0
    if layer.method == MIX and stretch.depth == pitch and layer.x.dilate == 1 and count == layer.y.taps * layer.x.taps:
        walk.run = layer.x.taps
    return walk


cdef inline bint point_at_borders(
    const Walk* walk, const Py_ssize_t* top, const Py_ssize_t* left, const Py_ssize_t* corner
) noexcept nogil:
    """Says whether any tap lies in the image."""
    cdef Slide y = walk.layer.y, x = walk.layer.x
    cdef Py_ssize_t[TABLE_WIDTH] found
    cdef Py_ssize_t padding = <Py_ssize_t>walk.layer.padding, down = 0, across = 0, i, tap, shift
    cdef const float** table = walk.table
    cdef bint is_inside, any_inside = False
    if walk.stretch.first:
        down, across = walk.stretch.first // x.taps * y.dilate, walk.stretch.first % x.taps * x.dilate
    for tap in range(walk.stretch.end - walk.stretch.first):
        shift = walk.offsets[tap] * sizeof(float)
        for i in range(TABLE_WIDTH):
            is_inside = (<size_t>(top[i] + down) < <size_t>y.extent) & (<size_t>(left[i] + across) < <size_t>x.extent)
            found[i] = corner[i] + shift if is_inside else padding
            any_inside |= is_inside
        memcpy(table + tap * TABLE_WIDTH, found, sizeof(found))
        across += x.dilate
        if across == x.taps * x.dilate:
            down, across = down + y.dilate, 0
    return any_inside


cdef inline void read_inside(const Walk* walk, Taps* taps) noexcept nogil:
    taps.offsets, taps.table_step, taps.offset_step = walk.offsets, 0, walk.run
    taps.taps = walk.layer.y.taps if walk.run > 1 else walk.stretch.end - walk.stretch.first
    taps.depth = walk.run * walk.stretch.depth


cdef inline void point_at_next(Walk* walk, Taps* taps, int pixels) noexcept nogil:
    """The last of the pixels also fills the table's other columns."""
    cdef const Slide* y = &walk.layer.y
    cdef const Slide* x = &walk.layer.x
    cdef Py_ssize_t[TABLE_WIDTH] top, left, corner
    cdef Py_ssize_t pitch = walk.layer.images[0].pitch, down = 0, across = 0, start = 0, i
    cdef Py_ssize_t lowest = y.extent - 1 - (y.taps - 1) * y.dilate, furthest = x.extent - 1 - (x.taps - 1) * x.dilate
    cdef bint are_inside = True
    if walk.is_pointwise:
        for i in range(TILE_PIXELS):
            walk.table[i] = walk.source + (walk.pixel + min(i, pixels - 1)) * pitch
        walk.pixel += pixels
        return
    down, across = walk.y * y.stride - y.pad, walk.x * x.stride - x.pad
    if 0 <= down <= lowest and 0 <= across <= furthest - (pixels - 1) * x.stride and walk.x + pixels < x.places:
        start = ((walk.sample * y.extent + down) * x.extent + across) * pitch
        for i in range(TILE_PIXELS):
            walk.table[i] = walk.source + start + min(i, pixels - 1) * x.stride * pitch
        walk.x += pixels
        read_inside(walk, taps)
        return
    for i in range(TABLE_WIDTH):
        if i < pixels:
            down, across = walk.y * y.stride - y.pad, walk.x * x.stride - x.pad
            start = ((walk.sample * y.extent + down) * x.extent + across) * pitch
            are_inside &= (down | across | (lowest - down) | (furthest - across)) >= 0
            walk.x += 1
            if walk.x == x.places:
                walk.sample, walk.y, walk.x = walk.sample + (walk.y + 1 == y.places), (walk.y + 1) % y.places, 0
        top[i], left[i], corner[i] = down, across, <Py_ssize_t>walk.source + start * <Py_ssize_t>sizeof(float)
    if are_inside:
        for i in range(TILE_PIXELS):
            walk.table[i] = <const float*>corner[i]
        read_inside(walk, taps)
    else:
        taps.taps, taps.depth = walk.stretch.end - walk.stretch.first, walk.stretch.depth
        if not point_at_borders(walk, top, left, corner):
            taps.taps = taps.depth = 1  # one item of padding stands for all
        taps.offsets, taps.table_step, taps.offset_step = &NO_OFFSET, TABLE_WIDTH, 0
