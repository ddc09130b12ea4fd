# A layer as the loops see it. layers.py describes the fields.
from mxops.kernels.elementwise.functions cimport Function

cpdef enum Method:
    MIX  # a convolution, tap by tap
    WEIGH  # each channel on its own
    MAXIMISE
    AVERAGE  # of a whole image
    WINOGRAD
    TRANSFORM_IMAGE  # these two prepare what all of a WINOGRAD layer's units share
    TRANSFORM_FILTERS

cdef enum:
    IMAGES = 4  # the source, the target, the addend, and what is shared

cdef struct Slide:
    Py_ssize_t extent, taps, stride, pad, dilate, places

# The first pixel lies `offset` items into the array of that `slot`, or of the thread's scratch if that is negative.
cdef struct Image:
    Py_ssize_t slot, offset, pitch

cdef struct Layer:
    Method method
    Slide y, x
    Py_ssize_t samples, groups, channels, filters, panel_width, panels_in_group
    Py_ssize_t items, blocks, depth_block, block_items, workspace
    Image images[IMAGES]
    const float* weights
    const float* padding
    const float* scale
    const float* bias
    const float* slopes
    const float* bounds
    const float* constants
    Function function
    bint has_addend, adds_late, has_function, panels_first, splits_panels, shares_image

# Where pixel 0 of each image lies, for one thread in one call.
cdef struct Places:
    const float* source
    float* target
    const float* addend
    float* shared
    float* workspace

# Pixels or Winograd's squares, by panels of filters.
cdef struct Part:
    Py_ssize_t first, end, first_panel, end_panel
