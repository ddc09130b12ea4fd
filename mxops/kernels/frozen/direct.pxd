from mxops.kernels.frozen.layer cimport Layer, Part, Places
from mxops.kernels.frozen.tiles cimport Ending, Taps


cdef void mix_tile(const Taps* taps, const Ending* end, int vectors) noexcept nogil
cdef void mix(const Layer* layer, const Places* at, Part part) noexcept nogil
cdef void fold_channels(const Layer* layer, const Places* at, Part part) noexcept nogil
cdef void average(const Layer* layer, const Places* at, Part part) noexcept nogil
