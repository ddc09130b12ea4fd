# build: simd
"""Windows over an image, tap by tap: convolutions, dense layers, depthwise layers and pooling.

A tile reads its pixels through a table of pointers, in which padding is one shared pixel. So nothing is unfolded.
"""

from mxops.kernels.frozen.layer cimport WEIGH
from mxops.kernels.frozen.strips cimport fold_strips, goes_in_strips
from mxops.kernels.frozen.tiles cimport (
    LANES, MAXIMISING, MIXING, TABLE_WIDTH, TILE_PIXELS, TILE_VECTORS, WEIGHING, Panel, advance, along,
    apply_function, compute_rows, ending_of, fetch_pixels, finish_tile, float_load, float_vector, one_tap, panel_of,
    parts,
)
from mxops.kernels.frozen.windows cimport Stretch, Walk, point_at_next, start_walk

VECTOR_LANES, PIXELS_IN_TILE, VECTORS_IN_TILE, WORDS_PER_TAP = LANES, TILE_PIXELS, TILE_VECTORS, TABLE_WIDTH + 1


cdef void mix_tile(const Taps* taps, const Ending* end, int vectors) noexcept nogil:
    if end.pixels > 4:
        compute_rows(taps, end, MIXING, 6, vectors)
    elif end.pixels > 2:
        compute_rows(taps, end, MIXING, 4, vectors)
    else:
        compute_rows(taps, end, MIXING, 2, vectors)


cdef inline int next_height(Py_ssize_t left) noexcept nogil:
    """Two tiles of four beat one of six and one of two, whose loads would set the pace."""
    return 4 if TILE_PIXELS < left <= 8 else min(left, TILE_PIXELS)


cdef inline void mix_stretch(
    const Layer* layer, const Places* at, Part part, const Panel* panel, Stretch stretch
) noexcept nogil:
    """Meanwhile the tiles fetch the weights that come next, between them."""
    cdef Py_ssize_t pixel = part.first, taps_in_all = layer.y.taps * layer.x.taps
    cdef Py_ssize_t levels = (stretch.end - stretch.first) * stretch.depth
    cdef bint is_first = stretch.first == 0 and stretch.channel == 0
    cdef bint is_last = stretch.end == taps_in_all and stretch.channel + stretch.depth == layer.channels
    cdef Walk walk = start_walk(layer, at.source, at.workspace, pixel, stretch)
    cdef const float* weights = panel.weights + (stretch.first * layer.channels + stretch.channel) * layer.panel_width
    cdef Taps taps = one_tap(walk.table, weights, stretch.depth, layer.panel_width)
    cdef Ending end = ending_of(layer, at, panel.filter, panel.width)
    taps.channel, taps.ahead = panel.channel + stretch.channel, <const char*>(weights + levels * layer.panel_width)
    taps.ahead_step = min(64, parts(layer.panel_width * sizeof(float), parts(part.end - part.first, TILE_PIXELS)))
    if not is_first:
        end.bias, end.early, end.early_pitch = NULL, end.target, end.target_pitch
    if not is_last:
        end.bounds = end.slopes = end.late = NULL
    advance(&end, pixel)
    while pixel < part.end:
        end.pixels = next_height(part.end - pixel)
        point_at_next(&walk, &taps, end.pixels)
        if is_first and layer.images[1].slot >= 0:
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


cdef inline void fold_tiles(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """One table serves all the panels."""
    cdef Py_ssize_t pixel = part.first, count = layer.y.taps * layer.x.taps, index, width
    cdef Walk walk = start_walk(layer, at.source, at.workspace, pixel, Stretch(0, count, 0, 1))
    cdef Taps taps = one_tap(walk.table, NULL, 1, layer.panel_width)
    cdef Ending end
    cdef int pixels
    while pixel < part.end:
        pixels = min(part.end - pixel, <Py_ssize_t>TILE_PIXELS)
        point_at_next(&walk, &taps, pixels)
        for index in range(part.first_panel, part.end_panel):
            taps.channel = index * layer.panel_width
            taps.weights, width = along(layer.weights, taps.channel * count), layer.filters - taps.channel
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


cdef void fold_channels(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """Each channel on its own."""
    if goes_in_strips(layer):
        fold_strips(layer, at, part)
    else:
        fold_tiles(layer, at, part)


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
