# Depthwise layers and pooling whose windows are three taps wide, as most are. Padding is passed over.
from mxops.kernels.frozen.layer cimport WEIGH, Layer, Part, Places
from mxops.kernels.frozen.tiles cimport (
    LANES, MAXIMISING, STRIP_PIXELS, WEIGHING, Ending, Strip, advance, along, apply_function, compute_strip, ending_of,
)


cdef inline bint goes_in_strips(const Layer* layer) noexcept nogil:
    return layer.x.taps == 3 and layer.x.dilate == layer.y.dilate == 1 and layer.x.stride <= 2


cdef inline void fold_strip(const Layer* layer, Strip strip, Ending end, int how, int stride) noexcept nogil:
    """All its channels, a vector at a time."""
    cdef Py_ssize_t left = layer.filters, in_panel = 0, panel_size = 3 * layer.y.taps * layer.panel_width
    while left > 0:
        compute_strip(&strip, &end, how, stride, min(left, <Py_ssize_t>LANES))
        strip.corner, end.target, left = strip.corner + LANES, end.target + LANES, left - LANES
        if how == WEIGHING:
            end.scale, end.bias, end.slopes = along(end.scale, LANES), along(end.bias, LANES), along(end.slopes, LANES)
            end.early, end.late = along(end.early, LANES), along(end.late, LANES)
            strip.weights, in_panel = strip.weights + LANES, in_panel + LANES
            if in_panel == layer.panel_width:
                strip.weights, in_panel = strip.weights + panel_size - layer.panel_width, 0


cdef inline void fold_strips(const Layer* layer, const Places* at, Part part) noexcept nogil:
    cdef Py_ssize_t pixel = part.first, row = pixel // layer.x.places, x = pixel % layer.x.places
    cdef Py_ssize_t sample = row // layer.y.places, y = row % layer.y.places, top, skipped, left, first, last
    cdef Py_ssize_t pitch = layer.images[0].pitch
    cdef Strip strip = Strip(NULL, NULL, 0, layer.x.extent * pitch, pitch, layer.panel_width, 0)
    cdef Ending end = ending_of(layer, at, 0, layer.filters)
    advance(&end, pixel)
    while pixel < part.end:
        end.pixels = min(<Py_ssize_t>STRIP_PIXELS, layer.x.places - x, part.end - pixel)
        top, left = y * layer.y.stride - layer.y.pad, x * layer.x.stride - layer.x.pad
        skipped, first = min(max(-top, 0), layer.y.taps), max(-left, 0)
        last = min((end.pixels - 1) * layer.x.stride + 3, layer.x.extent - left)
        strip.height = min(layer.y.taps, layer.y.extent - top) - skipped
        strip.columns = (1 << last) - (1 << first) if first < last else 0
        strip.corner = at.source + (sample * layer.y.extent + top + skipped) * strip.down + left * pitch
        strip.weights = along(layer.weights, 3 * skipped * layer.panel_width)
        if layer.method == WEIGH and layer.x.stride == 1:
            fold_strip(layer, strip, end, WEIGHING, 1)
        elif layer.method == WEIGH:
            fold_strip(layer, strip, end, WEIGHING, 2)
        elif layer.x.stride == 1:
            fold_strip(layer, strip, end, MAXIMISING, 1)
        else:
            fold_strip(layer, strip, end, MAXIMISING, 2)
        if layer.has_function:
            apply_function(layer, &end, layer.filters)
        advance(&end, end.pixels)
        pixel, x = pixel + end.pixels, x + end.pixels
        if x == layer.x.places:
            sample, y, x = sample + (y + 1 == layer.y.places), (y + 1) % layer.y.places, 0
