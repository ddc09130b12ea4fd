# build: simd -ffp-contract=fast
"""3x3 convolutions by Winograd's F(4x4, 3x3), in which 36 products give a square of 16 pixels.

Filters and image are evaluated at 0, ±1/√2, ±√2 and infinity, which round less than the usual whole numbers. Each of
the 36 points is then a matrix product of squares by channels with channels by filters.

The filters are transformed anew in every call. That takes less time than reading four times as many bytes from memory
would, and one packing serves every method. The smaller of image and filters is transformed first, and shared. Threads
split the larger, and transform each piece just before they use it.
"""

from mxops.kernels.frozen.direct cimport mix_tile
from mxops.kernels.frozen.layer cimport Slide
from mxops.kernels.frozen.tiles cimport (
    LANES, TABLE_WIDTH, TILE_PIXELS, Ending, Panel, Taps, advance, apply_function, bare_ending, ending_of,
    finish_tile, float_load, float_vector, one_tap, panel_of, parts,
)

cdef enum:
    POINTS = 36

cdef extern from *:
    """
    #define NEAR 0.70710678f
    #define FAR 1.41421356f
    """
    const float NEAR, FAR

# The top left pixel of a square of the target. Its pixels lie as far apart as the taps do.
cdef struct Corner:
    Py_ssize_t sample, y, x


cdef inline Py_ssize_t spacing(Py_ssize_t items) noexcept nogil:
    """Between the matrices of two points: an odd number of lines, so that they do not evict each other."""
    return (parts(items, 16) | 1) * 16


def matrices_size(Py_ssize_t items):
    """The items that the matrices of all points take up."""
    return POINTS * spacing(items)


cpdef Py_ssize_t squares_along(Py_ssize_t places, Py_ssize_t dilate) noexcept nogil:
    if dilate == 1:
        return parts(places, 4)
    return places // (4 * dilate) * dilate + min(places % (4 * dilate), dilate)


cdef inline Py_ssize_t start_of(Py_ssize_t square, Py_ssize_t dilate) noexcept nogil:
    return 4 * square - (3 * (square % dilate) if dilate > 1 else 0)


cdef inline Corner corner_of(const Layer* layer, Py_ssize_t square) noexcept nogil:
    cdef Py_ssize_t across = squares_along(layer.x.places, layer.x.dilate), row = square // across
    cdef Py_ssize_t down = squares_along(layer.y.places, layer.y.dilate)
    return Corner(row // down, start_of(row % down, layer.y.dilate), start_of(square % across, layer.x.dilate))


cdef inline int pixels_from(Py_ssize_t start, const Slide* slide) noexcept nogil:
    return 4 if start + 3 * slide.dilate < slide.places else parts(slide.places - start, slide.dilate)


cdef inline void evaluate_pixels(float_vector* to, Py_ssize_t step, const float_vector* d) noexcept nogil:
    cdef float_vector near_even = d[4] - <float>2 * d[2], near_odd = d[3] - <float>2 * d[1]
    cdef float_vector far_even = d[4] - <float>0.5 * d[2], far_odd = d[3] - <float>0.5 * d[1]
    to[0], to[5 * step] = (d[0] + d[4]) - <float>2.5 * d[2], (d[1] + d[5]) - <float>2.5 * d[3]
    to[step], to[2 * step] = near_even + NEAR * near_odd, near_even - NEAR * near_odd
    to[3 * step], to[4 * step] = far_even + FAR * far_odd, far_even - FAR * far_odd


cdef inline void evaluate_taps(
    float_vector* to, Py_ssize_t step, float_vector first, float_vector middle, float_vector last
) noexcept nogil:
    cdef float_vector near = first + <float>0.5 * last, far = first + <float>2 * last
    to[0], to[step], to[2 * step] = first, near + NEAR * middle, near - NEAR * middle
    to[3 * step], to[4 * step], to[5 * step] = far + FAR * middle, far - FAR * middle, last


cdef inline void interpolate(float_vector* to, Py_ssize_t step, const float_vector* m, Py_ssize_t gap) noexcept nogil:
    """The points' weights, -2/3 and 1/6, are applied here, where they cost least."""
    cdef float_vector near_sum = m[gap] + m[2 * gap], near_gap = (m[gap] - m[2 * gap]) * (NEAR / <float>-1.5)
    cdef float_vector far_sum = m[3 * gap] + m[4 * gap], far_gap = m[3 * gap] - m[4 * gap]
    to[0] = m[0] - <float>(2.0 / 3) * near_sum + <float>(1.0 / 6) * far_sum
    to[step] = near_gap + FAR / <float>6 * far_gap
    to[2 * step] = <float>(1.0 / 3) * (far_sum - near_sum)
    to[3 * step] = m[5 * gap] + <float>0.5 * near_gap + FAR / <float>3 * far_gap


cdef inline void transform_vector(
    float_vector* target, Py_ssize_t gap, const float** pixels, Py_ssize_t channel, int lanes
) noexcept nogil:
    cdef float_vector[POINTS] halfway
    cdef float_vector[6] row
    cdef int y, x
    for y in range(6):
        for x in range(6):
            row[x] = float_load(pixels[6 * y + x] + channel, lanes)
        evaluate_pixels(&halfway[y], 6, row)
    for x in range(6):
        evaluate_pixels(target + x * gap, 6 * gap, &halfway[6 * x])


cdef void transform_image(
    const Layer* layer, const float* source, float* target, Py_ssize_t capacity, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """`target` lies as (blocks of the depth, points, `capacity` squares, channels in a block)."""
    cdef Py_ssize_t block = layer.depth_block, gap = spacing(capacity * block), total = layer.groups * layer.channels
    cdef Py_ssize_t pitch = layer.images[0].pitch, square, channel, within, down, across, y, x
    cdef const float* pixels[POINTS]
    cdef float* into
    cdef Corner corner
    for square in range(first, end):
        corner = corner_of(layer, square)
        for y in range(6):
            down = corner.y + y * layer.y.dilate - layer.y.pad
            for x in range(6):
                across = corner.x + x * layer.x.dilate - layer.x.pad
                pixels[6 * y + x] = source + ((corner.sample * layer.y.extent + down) * layer.x.extent + across) * pitch
                if not (0 <= down < layer.y.extent and 0 <= across < layer.x.extent):
                    pixels[6 * y + x] = layer.padding
        into, channel, within = target + (square - first) * block, 0, 0
        while channel + LANES <= total:
            transform_vector(<float_vector*>(into + within), gap // LANES, pixels, channel, LANES)
            channel, within = channel + LANES, within + LANES
            if within == block:
                into, within = into + POINTS * gap, 0
        if channel < total:
            transform_vector(<float_vector*>(into + within), gap // LANES, pixels, channel, total - channel)


cdef void transform_filters(
    const Layer* layer, const Panel* panel, float* target, Py_ssize_t gap, Py_ssize_t channel, Py_ssize_t depth
) noexcept nogil:
    """`target` lies as (points, `depth` channels, the panel's filters), with its points `gap` apart."""
    cdef const float_vector* taps = <const float_vector*>(panel.weights + channel * layer.panel_width)
    cdef Py_ssize_t tap = layer.channels * layer.panel_width // LANES, at
    cdef float_vector[18] halfway
    cdef int i
    gap //= LANES
    for at in range(depth * layer.panel_width // LANES):
        for i in range(3):
            evaluate_taps(&halfway[i], 3, taps[at + i * tap], taps[at + (3 + i) * tap], taps[at + (6 + i) * tap])
        for i in range(6):
            evaluate_taps(
                <float_vector*>target + at + 6 * i * gap, gap, halfway[3 * i], halfway[3 * i + 1], halfway[3 * i + 2]
            )


cdef inline Ending spaced_out(Ending end, int pixels, Py_ssize_t step) noexcept nogil:
    end.pixels, end.target_pitch = pixels, end.target_pitch * step
    end.early_pitch, end.late_pitch = end.early_pitch * step, end.late_pitch * step
    return end


cdef void finish_squares(
    const Layer* layer, const Places* at, const Panel* panel, const float* sums, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    cdef Py_ssize_t gap = spacing(layer.block_items * layer.panel_width) // LANES, square, width
    cdef float_vector[24] halfway
    cdef float_vector[4] row
    cdef const float_vector* points
    cdef Corner corner
    cdef Ending ending, spaced
    cdef int vector, y, x, height, length
    for square in range(first, end):
        corner = corner_of(layer, square)
        height, length = pixels_from(corner.y, &layer.y), pixels_from(corner.x, &layer.x)
        for vector in range(panel.vectors):
            points = <const float_vector*>(sums + (square - first) * layer.panel_width) + vector
            for x in range(6):
                interpolate(&halfway[x], 6, points + x * gap, 6 * gap)
            width = min(<Py_ssize_t>LANES, panel.width - vector * LANES)
            ending = ending_of(layer, at, panel.filter + vector * LANES, width)
            advance(&ending, (corner.sample * layer.y.places + corner.y) * layer.x.places + corner.x)
            for y in range(height):
                interpolate(row, 1, &halfway[6 * y], 1)
                spaced = spaced_out(ending, length, layer.x.dilate)
                finish_tile(row, &spaced, 4, 1)
                if layer.has_function:
                    apply_function(layer, &spaced, width)
                advance(&ending, layer.x.places * layer.y.dilate)


cdef inline void multiply_point(
    Taps taps, Ending end, const float* image, Py_ssize_t pitch, Py_ssize_t squares, int vectors
) noexcept nogil:
    """`taps.ahead_step` are the bytes to fetch for each channel, which the tiles share between them."""
    cdef const float* table[TABLE_WIDTH]
    cdef Py_ssize_t i
    taps.table = table
    taps.ahead_step = min(64, parts(taps.ahead_step, parts(squares, TILE_PIXELS)))
    while squares:
        end.pixels = 4 if TILE_PIXELS < squares <= 8 else min(squares, TILE_PIXELS)
        for i in range(TABLE_WIDTH):
            table[i] = image + min(i, end.pixels - 1) * pitch
        mix_tile(&taps, &end, vectors)
        image, squares = image + end.pixels * pitch, squares - end.pixels
        taps.ahead += taps.depth * taps.ahead_step
        advance(&end, end.pixels)


cdef inline void convolve_by_shared_filters(const Layer* layer, const Places* at, Part part) noexcept nogil:
    cdef Py_ssize_t width = layer.panel_width, block = layer.depth_block, index, point
    cdef Py_ssize_t sums_gap = spacing(layer.block_items * width), image_gap = spacing(layer.block_items * block)
    cdef Py_ssize_t filters_gap = spacing(layer.channels * width)
    cdef float* sums = at.workspace
    cdef float* image = sums + POINTS * sums_gap
    cdef Taps taps = one_tap(NULL, NULL, layer.channels, width)
    cdef Panel panel
    taps.ahead_step = width * sizeof(float)
    transform_image(layer, at.source, image, layer.block_items, part.first, part.end)
    for index in range(part.first_panel, part.end_panel):
        panel = panel_of(layer, index)
        for point in range(POINTS):
            taps.weights = at.shared + (index * POINTS + point) * filters_gap
            taps.ahead = <const char*>(taps.weights + filters_gap)
            multiply_point(
                taps, bare_ending(sums + point * sums_gap, width, LANES),
                image + (panel.channel // block * POINTS + point) * image_gap, block, part.end - part.first,
                panel.vectors,
            )
        finish_squares(layer, at, &panel, sums, part.first, part.end)


cdef inline void convolve_shared_image(
    const Layer* layer, const Places* at, const Panel* panel, Py_ssize_t first, Py_ssize_t end, bint has_filters
) noexcept nogil:
    """Meanwhile the points fetch the taps of the next block of the depth, four points to each."""
    cdef Py_ssize_t width = layer.panel_width, block = layer.depth_block, channel = 0, point, following
    cdef Py_ssize_t sums_gap = spacing(layer.block_items * width), image_gap = spacing(layer.items * block)
    cdef Py_ssize_t filters_gap = spacing(block * width)
    cdef float* sums = at.workspace
    cdef float* filters = sums + POINTS * sums_gap
    cdef const float* image
    cdef Taps taps = one_tap(NULL, NULL, 0, width)
    cdef Ending ending
    taps.ahead_step = width * sizeof(float) // 4
    while channel < layer.channels:
        taps.depth = min(block, layer.channels - channel)
        if not has_filters:
            transform_filters(layer, panel, filters, filters_gap, channel, taps.depth)
        image = at.shared + (panel.channel + channel) // block * POINTS * image_gap + first * block
        following = channel + block if channel + block < layer.channels else 9 * layer.channels
        for point in range(POINTS):
            taps.weights = filters + point * filters_gap
            taps.ahead = <const char*>(
                panel.weights + (point // 4 * layer.channels + following + point % 4 * block // 4) * width
            )
            ending = bare_ending(sums + point * sums_gap, width, LANES)
            ending.early = ending.target if channel else NULL
            multiply_point(taps, ending, image + point * image_gap, block, end - first, panel.vectors)
        channel += block
    finish_squares(layer, at, panel, sums, first, end)


cdef void convolve(const Layer* layer, const Places* at, Part part) noexcept nogil:
    cdef Py_ssize_t index, first, end
    cdef Panel panel
    if not layer.shares_image:
        convolve_by_shared_filters(layer, at, part)
        return
    for index in range(part.first_panel, part.end_panel):
        panel, first = panel_of(layer, index), part.first
        while first < part.end:
            end = min(first + layer.block_items, part.end)
            convolve_shared_image(
                layer, at, &panel, first, end, first > part.first and layer.depth_block >= layer.channels
            )
            first = end


cdef void share_image(const Layer* layer, const Places* at, Part part) noexcept nogil:
    transform_image(layer, at.source, at.shared + part.first * layer.depth_block, layer.items, part.first, part.end)


cdef void share_filters(const Layer* layer, const Places* at, Part part) noexcept nogil:
    """Its items are channels."""
    cdef Py_ssize_t gap = spacing(layer.channels * layer.panel_width), index
    cdef Panel panel
    for index in range(part.first_panel, part.end_panel):
        panel = panel_of(layer, index)
        transform_filters(
            layer, &panel, at.shared + index * POINTS * gap + part.first * layer.panel_width, gap, part.first,
            part.end - part.first,
        )
