# build: -fopenmp
"""softmax(queries times keys) times values, for a few queries at a time, so that the scores never leave the cache."""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from mxops.kernels.axis.block cimport Block
from mxops.kernels.axis.loops cimport SOFTMAX, apply_to_rows
from mxops.kernels.blocks.codes cimport FLOAT32
from mxops.kernels.blocks.spans cimport readable, writable
from mxops.kernels.frozen.direct cimport mix_tile
from mxops.kernels.frozen.tiles cimport TABLE_WIDTH, TILE_PIXELS, Ending, Taps, bare_ending, one_tap, parts
from mxops.kernels.runtime.team cimport Share, Team, claim, form_team, join

from mxops.kernels.frozen.direct import VECTOR_LANES, VECTORS_IN_TILE

cdef enum:
    BAND = 8 * TILE_PIXELS  # queries

cdef int lanes = VECTOR_LANES, panel_width = VECTOR_LANES * VECTORS_IN_TILE

# Matrices whose rows are contiguous. Strides count items.
cdef struct Stack:
    float* start
    Py_ssize_t stride, pitch, rows, columns

cdef struct Job:
    Stack queries, keys, values, result
    const double* lengths
    Py_ssize_t bands, keys_pitch, values_pitch
    double scale


cdef void multiply(
    const float* rows, Py_ssize_t row_pitch, Py_ssize_t count, Py_ssize_t depth, const float* matrix,
    Py_ssize_t matrix_pitch, float* target, Py_ssize_t target_pitch, Py_ssize_t columns,
) noexcept nogil:
    cdef const float* table[TABLE_WIDTH]
    cdef Taps taps = one_tap(table, matrix, depth, matrix_pitch)
    cdef Ending end
    cdef Py_ssize_t panel, tile, i, width, first
    for panel in range(parts(columns, panel_width)):
        taps.weights, width = matrix + panel * panel_width, min(panel_width, columns - panel * panel_width)
        for tile in range(parts(count, TILE_PIXELS)):
            first = tile * TILE_PIXELS
            end = bare_ending(target + first * target_pitch + panel * panel_width, target_pitch, 0)
            end.pixels, end.lanes = min(count - first, <Py_ssize_t>TILE_PIXELS), (width - 1) % lanes + 1
            for i in range(TABLE_WIDTH):
                table[i] = rows + min(first + i, count - 1) * row_pitch
            mix_tile(&taps, &end, parts(width, lanes))


cdef void pack(const Job* job, Py_ssize_t matrix, float* keys, float* values) noexcept nogil:
    cdef const float* key = job.keys.start + matrix * job.keys.stride
    cdef const float* value = job.values.start + matrix * job.values.stride
    cdef Py_ssize_t row, column
    for row in range(job.keys.rows):
        memcpy(values + row * job.values_pitch, value + row * job.values.pitch, job.values.columns * sizeof(float))
        for column in range(job.keys.columns):
            keys[column * job.keys_pitch + row] = key[row * job.keys.pitch + column]


cdef inline Py_ssize_t packed_items(const Job* job) noexcept nogil:
    return job.keys.columns * job.keys_pitch + job.keys.rows * job.values_pitch


cdef void work(const Job* job, Team team, int thread) noexcept nogil:
    cdef Share share = join(team, thread)
    cdef float* keys = <float*>memset(share.scratch, 0, packed_items(job) * sizeof(float))
    cdef float* values = keys + job.keys.columns * job.keys_pitch
    cdef float* scores = keys + packed_items(job)
    cdef Py_ssize_t unit, matrix, first, packed = -1
    cdef Block block
    block.inputs[0] = block.results[0] = scores
    block.extent, block.constant = job.keys.rows, job.scale
    while claim(team, &share):
        for unit in range(share.first, share.end):
            matrix, first = unit // job.bands, unit % job.bands * BAND
            if matrix != packed:
                pack(job, matrix, keys, values)
            packed, block.rows = matrix, min(job.queries.rows - first, <Py_ssize_t>BAND)
            block.inputs[1] = job.lengths + matrix * job.queries.rows + first if job.lengths else NULL
            multiply(
                job.queries.start + matrix * job.queries.stride + first * job.queries.pitch, job.queries.pitch,
                block.rows, job.keys.columns, keys, job.keys_pitch, scores, block.extent, block.extent,
            )
            apply_to_rows(SOFTMAX, FLOAT32, &block)
            multiply(
                scores, block.extent, block.rows, block.extent, values, job.values_pitch,
                job.result.start + matrix * job.result.stride + first * job.result.pitch, job.result.pitch,
                job.values.columns,
            )


cdef Stack stack_of(view, const uint8_t[::1] spanned) except *:
    cdef Py_ssize_t offset = view.offset
    return Stack(<float*>&spanned[offset], view.strides[0] // 4, view.strides[1] // 4, view.shape[1], view.shape[2])


@cython.final
cdef class Attend:
    """For views of (matrices, rows, columns) float32 items, none empty. The lengths are float64, one for each query."""

    cdef tuple views, reaches
    cdef double scale

    def __init__(self, queries, keys, values, result, double scale):
        self.views, self.scale = (queries, keys, values, result), scale
        self.reaches = tuple([view.reach for view in self.views])

    def __call__(self, queries, keys, values, lengths, result):
        cdef Job job
        cdef Py_ssize_t matrices = self.views[0].shape[0]
        cdef const uint8_t[::1] spanned
        job.queries = stack_of(self.views[0], readable(queries, self.reaches[0]))
        job.keys = stack_of(self.views[1], readable(keys, self.reaches[1]))
        job.values = stack_of(self.views[2], readable(values, self.reaches[2]))
        job.result = stack_of(self.views[3], writable(result, self.reaches[3]))
        job.lengths, job.scale, job.bands = NULL, self.scale, parts(job.queries.rows, BAND)
        if lengths is not None:
            spanned = readable(lengths, matrices * job.queries.rows * sizeof(double))
            job.lengths = <const double*>&spanned[0]
        # An odd number of lines, so that a column's items do not evict each other.
        job.keys_pitch, job.values_pitch = (parts(job.keys.rows, 16) | 1) * 16, parts(job.values.columns, 16) * 16
        cdef double cost = <double>matrices * job.queries.rows * packed_items(&job)
        cdef Team team = form_team(matrices * job.bands, cost, 4 * (packed_items(&job) + BAND * job.keys.rows))
        cdef int threads = team.size, thread
        with nogil:
            if threads == 1:
                work(&job, team, 0)
            else:
                for thread in prange(threads, num_threads=threads):
                    work(&job, team, thread)
