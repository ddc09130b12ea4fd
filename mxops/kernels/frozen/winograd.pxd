from mxops.kernels.frozen.layer cimport Layer, Part, Places


cdef void share_image(const Layer* layer, const Places* at, Part part) noexcept nogil
cdef void share_filters(const Layer* layer, const Places* at, Part part) noexcept nogil
cdef void convolve(const Layer* layer, const Places* at, Part part) noexcept nogil
