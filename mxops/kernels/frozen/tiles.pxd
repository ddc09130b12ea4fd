# What both ways of convolving share: the tile of each size, and what follows the sums.
from mxops.kernels.blocks.vectors cimport prefetch
from mxops.kernels.elementwise.functions cimport apply
from mxops.kernels.elementwise.runs cimport Runs
from mxops.kernels.frozen.layer cimport Layer, Places


cdef extern from "pixel_tile.h" nogil:
    ctypedef float float_vector

    enum:
        LANES
        TILE_PIXELS
        TILE_VECTORS
        STRIP_PIXELS
        TABLE_WIDTH
        MIXING
        WEIGHING
        MAXIMISING

    ctypedef struct Taps:
        const float* const* table
        const Py_ssize_t* offsets
        const float* weights
        const char* ahead
        Py_ssize_t table_step, offset_step, taps, channel, depth, weight_pitch, ahead_step

    ctypedef struct Ending:
        const float* scale
        const float* bias
        const float* early
        const float* bounds
        const float* slopes
        const float* late
        float* target
        Py_ssize_t early_pitch, late_pitch, target_pitch
        int pixels, lanes

    ctypedef struct Strip:
        const float* corner
        const float* weights
        Py_ssize_t height, down, pitch, weight_pitch
        unsigned columns

    const Py_ssize_t NO_OFFSET

    float_vector float_load(const float* source, int count)
    void compute_tile(const Taps* taps, const Ending* end, int how, int rows, int vectors)
    void compute_strip(const Strip* strip, const Ending* end, int how, int stride, int lanes)
    void finish_tile(float_vector* sums, const Ending* end, int rows, int vectors)

# The filters that one tile computes, and where their weights and their group's channels start.
cdef struct Panel:
    Py_ssize_t filter, width, channel
    const float* weights
    int vectors


cdef inline Py_ssize_t parts(Py_ssize_t whole, Py_ssize_t part) noexcept nogil:
    return (whole + part - 1) // part


cdef inline void compute_rows(const Taps* taps, const Ending* end, int how, int rows, int vectors) noexcept nogil:
    if vectors == TILE_VECTORS:
        compute_tile(taps, end, how, rows, TILE_VECTORS)
    elif vectors == 1:
        compute_tile(taps, end, how, rows, 1)
    elif vectors == 2 and TILE_VECTORS > 2:
        compute_tile(taps, end, how, rows, 2)
    elif TILE_VECTORS > 3:
        compute_tile(taps, end, how, rows, 3)


cdef inline Panel panel_of(const Layer* layer, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t group = index // layer.panels_in_group, start = index % layer.panels_in_group * layer.panel_width
    cdef Py_ssize_t width = min(layer.panel_width, layer.filters - start)
    cdef Py_ssize_t size = layer.y.taps * layer.x.taps * layer.channels * layer.panel_width
    return Panel(
        group * layer.filters + start, width, group * layer.channels, layer.weights + index * size, parts(width, LANES)
    )


cdef inline const float* along(const float* vector, Py_ssize_t items) noexcept nogil:
    return vector + items if vector else NULL


cdef inline Taps one_tap(const float** table, const float* weights, Py_ssize_t depth, Py_ssize_t pitch) noexcept nogil:
    """For a matrix product that fetches nothing."""
    return Taps(table, &NO_OFFSET, weights, <const char*>weights, 0, 0, 1, 0, depth, pitch, 0)


cdef inline Ending bare_ending(float* target, Py_ssize_t pitch, int lanes) noexcept nogil:
    return Ending(NULL, NULL, NULL, NULL, NULL, NULL, target, pitch, 0, pitch, TILE_PIXELS, lanes)


cdef inline Ending ending_of(const Layer* layer, const Places* at, Py_ssize_t filter, Py_ssize_t width) noexcept nogil:
    """For `width` filters of pixel 0."""
    cdef Ending end = bare_ending(at.target + filter, layer.images[1].pitch, (width - 1) % LANES + 1)
    end.scale, end.bias = along(layer.scale, filter), along(layer.bias, filter)
    end.bounds, end.slopes = layer.bounds, along(layer.slopes, filter)
    if layer.has_addend and layer.adds_late:
        end.late, end.late_pitch = at.addend + filter, layer.images[2].pitch
    elif layer.has_addend:
        end.early, end.early_pitch = at.addend + filter, layer.images[2].pitch
    return end


cdef inline void advance(Ending* end, Py_ssize_t pixels) noexcept nogil:
    end.early, end.late = along(end.early, pixels * end.early_pitch), along(end.late, pixels * end.late_pitch)
    end.target += pixels * end.target_pitch


cdef inline void fetch_pixels(const float* start, Py_ssize_t pitch, int pixels, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i, line
    for i in range(pixels):
        for line in range(parts(width, 16)):
            prefetch(start + i * pitch + 16 * line)


cdef inline void apply_function(const Layer* layer, const Ending* end, Py_ssize_t width) noexcept nogil:
    """An activation that the tile lacks, on what that has just stored."""
    cdef Runs runs
    cdef int i
    runs.constants, runs.length = layer.constants, width
    runs.inputs[1] = runs.inputs[2] = runs.results[1] = NULL
    for i in range(end.pixels):
        runs.inputs[0] = runs.results[0] = end.target + i * end.target_pitch
        apply(&layer.function, &runs)
