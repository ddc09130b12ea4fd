# build: simd
"""Windows over an image, tap by tap: convolutions, dense layers, depthwise layers and pooling.

A tile reads its pixels through a table of pointers, in which padding is one shared pixel. So nothing is unfolded.
"""

from mxops.kernels.frozen.layer cimport WEIGH, Slide
from mxops.kernels.frozen.tiles cimport (
    LANES, MAXIMISING, MIXING, TABLE_WIDTH, TILE_PIXELS, TILE_VECTORS, WEIGHING, Panel, advance, along,
    apply_function, compute_rows, ending_of, fetch_pixels, finish_tile, float_load, float_vector, panel_of, parts,
)

VECTOR_LANES, PIXELS_IN_TILE, VECTORS_IN_TILE, POINTERS_PER_TAP = LANES, TILE_PIXELS, TILE_VECTORS, TABLE_WIDTH

# A pixel of the target.
cdef struct Cursor:
    Py_ssize_t sample, y, x

# Taps from `first` up to `end`, and `depth` of their channels from `channel` on.
cdef struct Stretch:
    Py_ssize_t first, end, channel, depth


cdef void mix_tile(const Taps* taps, const Ending* end, int vectors) noexcept nogil:
    if end.pixels > 4:
        compute_rows(taps, end, MIXING, 6, vectors)
    elif end.pixels > 2:
        compute_rows(taps, end, MIXING, 4, vectors)
    else:
        compute_rows(taps, end, MIXING, 2, vectors)


cdef inline Cursor cursor_at(const Layer* layer, Py_ssize_t pixel) noexcept nogil:
    cdef Py_ssize_t row = pixel // layer.x.places
    return Cursor(row // layer.y.places, row % layer.y.places, pixel % layer.x.places)


cdef inline bint is_pointwise(const Slide* slide) noexcept nogil:
    return slide.taps == 1 and slide.stride == 1 and slide.pad == 0


cdef inline void point_at_run(const float** table, const float* first, Py_ssize_t pitch, int pixels) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(TABLE_WIDTH):
        table[i] = first + min(i, pixels - 1) * pitch


cdef void point_at_windows(
    const float** table, const Layer* layer, const float* source, Cursor* cursor, int pixels, Stretch stretch
) noexcept nogil:
    """Moves the cursor past the pixels. The last one also fills the table's other columns."""
    cdef Py_ssize_t[TABLE_WIDTH] top, left, corner, found
    cdef Slide y = layer.y, x = layer.x
    cdef Py_ssize_t pitch = layer.images[0].pitch * sizeof(float), padding = <Py_ssize_t>layer.padding
    cdef Py_ssize_t i, tap, down = 0, across = 0, shift = 0
    cdef Cursor at = cursor[0]
    cdef bint is_inside
    for i in range(TABLE_WIDTH):
        if i < pixels:
            down, across = at.y * y.stride - y.pad, at.x * x.stride - x.pad
            shift = ((at.sample * y.extent + down) * x.extent + across) * pitch
            at.x += 1
            if at.x == x.places:
                at = Cursor(at.sample + 1, 0, 0) if at.y + 1 == y.places else Cursor(at.sample, at.y + 1, 0)
        top[i], left[i], corner[i] = down, across, <Py_ssize_t>source + shift
    cursor[0] = at
    down = across = 0
    if stretch.first:
        down, across = stretch.first // x.taps * y.dilate, stretch.first % x.taps * x.dilate
    for tap in range(stretch.end - stretch.first):
        shift = (down * x.extent + across) * pitch
        for i in range(TABLE_WIDTH):
            is_inside = (<size_t>(top[i] + down) < <size_t>y.extent) & (<size_t>(left[i] + across) < <size_t>x.extent)
            found[i] = corner[i] + shift if is_inside else padding
        for i in range(TABLE_WIDTH):
            table[tap * TABLE_WIDTH + i] = <const float*>found[i]
        across += x.dilate
        if across == x.taps * x.dilate:
            down, across = down + y.dilate, 0


cdef inline int next_height(Py_ssize_t left) noexcept nogil:
    """Two tiles of four beat one of six and one of two, whose loads would set the pace."""
    return 4 if TILE_PIXELS < left <= 8 else min(left, TILE_PIXELS)


cdef inline void mix_stretch(
    const Layer* layer, const Places* at, Part part, const Panel* panel, Stretch stretch
) noexcept nogil:
    """Meanwhile the tiles fetch the weights that come next, between them."""
    cdef const float** table = <const float**>at.workspace
    cdef Py_ssize_t pitch = layer.images[0].pitch, pixel = part.first, taps_in_all = layer.y.taps * layer.x.taps
    cdef Py_ssize_t levels = (stretch.end - stretch.first) * stretch.depth
    cdef bint is_first = stretch.first == 0 and stretch.channel == 0
    cdef bint is_last = stretch.end == taps_in_all and stretch.channel + stretch.depth == layer.channels
    cdef bint is_run = is_pointwise(&layer.y) and is_pointwise(&layer.x)
    cdef Cursor cursor = Cursor(0, 0, 0) if is_run else cursor_at(layer, pixel)
    cdef const float* weights = panel.weights + (stretch.first * layer.channels + stretch.channel) * layer.panel_width
    cdef Taps taps = Taps(
        table, weights, <const char*>(weights + levels * layer.panel_width), stretch.end - stretch.first,
        panel.channel + stretch.channel, stretch.depth, layer.panel_width,
        min(64, parts(layer.panel_width * sizeof(float), parts(part.end - part.first, TILE_PIXELS))),
    )
    cdef Ending end = ending_of(layer, at, panel.filter, panel.width)
    if not is_first:
        end.bias, end.early, end.early_pitch = NULL, end.target, end.target_pitch
    if not is_last:
        end.bounds = end.slopes = end.late = NULL
    advance(&end, pixel)
    while pixel < part.end:
        end.pixels = next_height(part.end - pixel)
        if is_run:
            point_at_run(table, at.source + pixel * pitch, pitch, end.pixels)
        else:
            point_at_windows(table, layer, at.source, &cursor, end.pixels, stretch)
        if is_first:
            fetch_pixels(end.target, end.target_pitch, end.pixels, panel.width)
        if is_first and end.early and end.early != end.target:
            fetch_pixels(end.early, end.early_pitch, end.pixels, panel.width)
        if end.late:
            fetch_pixels(end.late, end.late_pitch, end.pixels, panel.width)
        mix_tile(&taps, &end, panel.vectors)
        if is_last and layer.has_function:
            apply_function(layer, &end, panel.width)
        pixel, taps.ahead = pixel + end.pixels, taps.ahead + levels * taps.ahead_step
        advance(&end, end.pixels)


cdef void mix(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """The depth goes in stretches whose weights stay in the cache: several whole taps, or a part of one."""
    cdef Py_ssize_t taps = layer.y.taps * layer.x.taps, together = max(1, layer.depth_block // layer.channels)
    cdef Py_ssize_t index, tap, channel, depth
    cdef Panel panel
    for index in range(part.first_panel, part.end_panel):
        panel, tap, channel = panel_of(layer, index), 0, 0
        while tap < taps:
            depth = min(layer.depth_block, layer.channels - channel)
            mix_stretch(layer, at, part, &panel, Stretch(tap, min(tap + together, taps), channel, depth))
            channel += depth
            if channel == layer.channels:
                tap, channel = tap + together, 0


cdef void fold_channels(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """Each channel on its own. One table serves all the panels."""
    cdef const float** table = <const float**>at.workspace
    cdef Stretch whole = Stretch(0, layer.y.taps * layer.x.taps, 0, 1)
    cdef Taps taps = Taps(table, NULL, NULL, whole.end, 0, 1, layer.panel_width, 0)
    cdef Py_ssize_t pitch = layer.images[0].pitch, pixel = part.first, index, width
    cdef bint is_run = is_pointwise(&layer.y) and is_pointwise(&layer.x)
    cdef Cursor cursor = cursor_at(layer, pixel)
    cdef Ending end
    cdef int pixels
    while pixel < part.end:
        pixels = min(part.end - pixel, <Py_ssize_t>TILE_PIXELS)
        if is_run:
            point_at_run(table, at.source + pixel * pitch, pitch, pixels)
        else:
            point_at_windows(table, layer, at.source, &cursor, pixels, whole)
        for index in range(part.first_panel, part.end_panel):
            taps.channel = index * layer.panel_width
            taps.weights, width = along(layer.weights, taps.channel * whole.end), layer.filters - taps.channel
            width = min(width, layer.panel_width)
            end = ending_of(layer, at, taps.channel, width)
            end.pixels = pixels
            advance(&end, pixel)
            if layer.method == WEIGH:
                compute_rows(&taps, &end, WEIGHING, TILE_PIXELS, parts(width, LANES))
            else:
                compute_rows(&taps, &end, MAXIMISING, TILE_PIXELS, parts(width, LANES))
            if layer.has_function:
                apply_function(layer, &end, width)
        pixel += pixels


cdef void average(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """Of whole images. Rows are summed on their own first, so that a large image does not drift."""
    cdef Py_ssize_t pitch = layer.images[0].pitch, sample, channel, _y, _x
    cdef Py_ssize_t end_channel = min(part.end_panel * layer.panel_width, layer.filters)
    cdef const float* pixel
    cdef float_vector total, row
    cdef Ending end
    for sample in range(part.first, part.end):
        channel = part.first_panel * layer.panel_width
        while channel < end_channel:
            end = ending_of(layer, at, channel, min(<Py_ssize_t>LANES, end_channel - channel))
            advance(&end, sample)
            pixel = at.source + sample * layer.y.extent * layer.x.extent * pitch + channel
            total = float_load(pixel, 0)
            for _y in range(layer.y.extent):
                row = float_load(pixel, 0)
                for _x in range(layer.x.extent):
                    row, pixel = row + float_load(pixel, end.lanes), pixel + pitch
                total += row
            finish_tile(&total, &end, 1, 1)
            channel += LANES
