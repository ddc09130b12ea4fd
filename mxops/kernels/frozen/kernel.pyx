# build: -fopenmp
"""Many stages of layers in one parallel region."""

cimport cython
cimport numpy as cnp
from cython.parallel cimport prange
from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from mxops.kernels.blocks.spans cimport readable
from mxops.kernels.elementwise.functions cimport find_function
from mxops.kernels.frozen.layer cimport Image, Layer, Method, Slide
from mxops.kernels.frozen.stages cimport LONGEST_CHAIN, Stage, Worker, run_unit
from mxops.kernels.runtime.memory cimport allocate
from mxops.kernels.runtime.relay cimport Leg, counters_for, form_relay, next_unit, start_leg
from mxops.kernels.runtime.team cimport Share, Team, claim, join

import numpy as np

cnp.import_array()

MOST_IN_CHAIN = LONGEST_CHAIN

cdef cnp.dtype BYTE = np.dtype(np.uint8), FLOAT = np.dtype(np.float32)

# What the threads of one call share.
cdef struct Call:
    const Stage* stages
    Py_ssize_t length, scratch_items
    float** arrays
    float* scratch
    uint64_t* counters
    double* times


cdef const float* items_of(cnp.ndarray array) except? NULL:
    if array is None:
        return NULL
    if cnp.PyArray_TYPE(array) != cnp.NPY_FLOAT32 or not cnp.PyArray_IS_C_CONTIGUOUS(array):
        raise TypeError("a layer's constants must be packed float32")
    return <const float*>cnp.PyArray_DATA(array)


cdef Slide read_slide(slide) except *:
    return Slide(slide.extent, slide.taps, slide.stride, slide.pad, slide.dilate, slide.places)


cdef void read_layer(Layer* layer, planned, list images, Py_ssize_t workspace) except *:
    filters, epilogue, blocking = planned.filters, planned.epilogue, planned.blocking
    layer.method, layer.samples, layer.workspace = <Method><int>planned.method, planned.samples, workspace
    layer.y, layer.x = read_slide(planned.window[0]), read_slide(planned.window[1])
    layer.groups, layer.channels, layer.filters = filters.groups, filters.channels, filters.size
    layer.panel_width, layer.panels_in_group = filters.panel_width, filters.panels_in_group
    layer.weights, layer.padding = items_of(filters.packed), items_of(planned.padding)
    layer.items, layer.blocks, layer.block_items = blocking.items, blocking.blocks, blocking.block_items
    layer.depth_block, layer.shares_image = blocking.depth_block, blocking.shares_image
    layer.splits_panels, layer.panels_first = blocking.splits_panels, blocking.panels_first
    layer.scale, layer.bias = items_of(epilogue.scale), items_of(epilogue.bias)
    layer.bounds, layer.slopes = items_of(epilogue.bounds), items_of(epilogue.slopes)
    layer.has_addend, layer.adds_late = planned.addend is not None, epilogue.adds_late
    layer.has_function, layer.constants = epilogue.function is not None, items_of(epilogue.constants)
    if layer.constants == NULL:  # a function may look at them, even if it has none
        layer.constants = layer.padding
    if layer.has_function:
        layer.function = find_function(epilogue.function, FLOAT)
    for position, (slot, offset, pitch) in enumerate(images):
        layer.images[<int>position] = Image(slot, offset, pitch)


cdef double seconds() noexcept nogil:
    cdef timespec clock
    clock_gettime(CLOCK_MONOTONIC, &clock)
    return clock.tv_sec + 1e-9 * clock.tv_nsec


cdef void work(const Call* call, Team team, int thread) noexcept nogil:
    cdef Share share = join(team, thread)
    cdef Worker worker
    cdef Leg leg
    cdef Py_ssize_t index, unit
    worker.arrays, worker.scratch = call.arrays, call.scratch + thread * call.scratch_items
    while claim(team, &share):
        for index in range(call.length):
            memset(worker.held, 0, sizeof(worker.held))
            leg = start_leg(call.counters, index, call.stages[index].units, team.size, thread)
            while (unit := next_unit(&leg)) >= 0:
                run_unit(&call.stages[index], &worker, unit)
            if call.times and leg.did_last:
                call.times[index] = seconds()


@cython.final
cdef class Stages:
    """Called with an array for each of `sizes`, which are the bytes that it must span.

    `images` has a (slot, offset, pitch) for each image of each layer of each stage.
    """

    cdef Layer* layers
    cdef Stage* stages
    cdef readonly list planned  # keeps the constants alive
    cdef list sizes
    cdef Py_ssize_t scratch_items
    cdef double cost

    def __cinit__(self, list stages, list images, list sizes):
        self.layers = <Layer*>calloc(len(images), sizeof(Layer))
        self.stages = <Stage*>calloc(len(stages), sizeof(Stage))
        if not (self.layers and self.stages):
            raise MemoryError("cannot allocate a plan")
        self.planned, self.sizes = stages, sizes
        cdef Py_ssize_t at = 0, index
        for index, stage in enumerate(stages):
            grain = stage.layers[0].blocking.grain
            self.stages[index] = Stage(&self.layers[at], len(stage.layers), stage.units, grain, stage.bands)
            self.scratch_items, self.cost = max(self.scratch_items, stage.scratch_items), self.cost + stage.cost
            for layer in stage.layers:
                read_layer(&self.layers[at], layer, images[at], stage.workspace)
                at += 1
        self.scratch_items = (self.scratch_items + 1023) // 1024 * 1024  # whole pages

    def __dealloc__(self):
        free(self.layers)
        free(self.stages)

    def __call__(self, *arrays, double[::1] times=None):
        """`times` gets the monotonic clock's reading at the end of each stage."""
        if len(arrays) != len(self.sizes) or (times is not None and len(times) != len(self.planned)):
            raise TypeError(f"{len(self.planned)} stages take {len(self.sizes)} arrays")
        cdef Team team = form_relay(self.cost, 0)
        cdef int threads = team.size, thread
        cdef Py_ssize_t length = len(self.planned), counters = counters_for(length, threads), slot
        cdef cnp.npy_intp size = 4096
        cdef const uint8_t[::1] spanned
        # Few distinct sizes, so that the cache of buffers has one at hand.
        while size < 4 * threads * self.scratch_items + 8 * (counters + len(arrays)) + 64:
            size *= 2
        cdef uint8_t[::1] memory = allocate(1, &size, BYTE, size)
        cdef float* scratch = <float*>((<size_t>&memory[0] + 63) // 64 * 64)
        cdef uint64_t* shared = <uint64_t*>memset(scratch + threads * self.scratch_items, 0, 8 * counters)
        cdef Call call = Call(self.stages, length, self.scratch_items, NULL, scratch, shared, NULL)
        call.arrays = <float**>(shared + counters)
        if times is not None:
            call.times = &times[0]
        for slot in range(len(arrays)):
            spanned = readable(arrays[slot], self.sizes[slot])
            call.arrays[slot] = <float*>&spanned[0]
        with nogil:
            if threads == 1:
                work(&call, team, 0)
            else:
                for thread in prange(threads, num_threads=threads):
                    work(&call, team, thread)
