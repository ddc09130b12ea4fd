# build: -fopenmp
"""One direction of one recurrent layer, through all its steps.

A step is one or two stages: a product of the rows that the last one left, and a cell. Threads meet after each stage.
They keep the same panels throughout, so that their share of the weights stays in their own caches.
"""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport uint8_t, uint64_t

from mxops.kernels.blocks.spans cimport readable
from mxops.kernels.runtime.relay cimport Leg, counters_for, form_relay, next_unit, start_leg
from mxops.kernels.runtime.team cimport Share, Team, claim, join
from mxops.kernels.sequence.loops cimport advance, open_workspace, pack_panel, packed_size, workspace_size
from mxops.kernels.sequence.stages cimport MOST_ROWS, SLOTS, Cell, Stage

import numpy as np

from mxops.kernels.gemm.packed_loops import ROWS_IN_TILE, VECTOR_SIZE, VECTORS_IN_PANEL

cdef enum:
    ENOUGH_UNITS = 8
    CHEAPER_MEETING = 2
    PACKING = -1  # in place of a step

# Where an operand starts in its array, and the bytes that the array must span.
cdef struct Extent:
    Py_ssize_t offset, reach


@cython.final
cdef class Pass:
    """A stage, cut into units. It is opened with (weights, packed weights, *operands by slot).

    Without weights, the packed ones are ready.
    """

    cdef Stage stage
    cdef Extent[2 + SLOTS] extents
    cdef readonly Py_ssize_t packed_bytes

    def __init__(self, cell, weights, operands, clipping):
        cdef Stage* stage = &self.stage
        self.extents[0] = Extent(weights.offset, weights.reach)
        stage.rows = 1
        stage.cell, stage.width = <Cell><int>cell, weights.dtype.itemsize
        stage.clipping.low, stage.clipping.high, stage.clipping.for_nan = clipping
        stage.groups, stage.columns, stage.depth = weights.shape
        stage.group_stride, stage.column_stride, stage.depth_stride = weights.strides
        for slot, view in enumerate(operands):
            if view:
                stage.rows, self.extents[2 + <int>slot] = view.shape[1], Extent(view.offset, view.reach)
                stage.operands[<int>slot].step_stride, stage.operands[<int>slot].row_stride = view.strides[:2]
        stage.vectors = parts(stage.columns * stage.width, VECTOR_SIZE)
        stage.panels = parts(stage.vectors, VECTORS_IN_PANEL)
        stage.panels += stage.panels % 2 if stage.panels > 1 else 0
        stage.bands = max(parts(stage.rows, MOST_ROWS), min(ENOUGH_UNITS // stage.panels, stage.rows // 16))
        stage.band_rows = min(parts(parts(stage.rows, stage.bands), ROWS_IN_TILE) * ROWS_IN_TILE, stage.rows)
        stage.bands = parts(stage.rows, stage.band_rows)
        self.packed_bytes = packed_size(stage)
        self.extents[1] = Extent(0, self.packed_bytes)

    cdef double open(self, Stage* stage, arrays) except -1:
        """Threads may run one plan at the same time, so each call has a `stage` of its own. Gives a step's cost."""
        cdef int slot
        stage[0] = self.stage
        stage.weights, stage.packed = start_of(arrays[0], self.extents[0]), start_of(arrays[1], self.extents[1])
        for slot in range(SLOTS):
            stage.operands[slot].start = start_of(arrays[2 + slot], self.extents[2 + slot])
        return self.packed_bytes * max(1, stage.rows / 4.0)


cdef inline Py_ssize_t parts(Py_ssize_t whole, Py_ssize_t part) noexcept:
    return (whole + part - 1) // part


cdef uint8_t* start_of(array, Extent extent) except? NULL:
    if array is None:
        return NULL
    cdef const uint8_t[::1] items = readable(array, extent.reach)
    return <uint8_t*>&items[extent.offset]


cdef inline void run_stage(const Stage* stage, Py_ssize_t step, Leg leg, uint8_t* workspace) noexcept nogil:
    cdef Py_ssize_t unit
    while (unit := next_unit(&leg)) >= 0:
        # To and fro: of weights that outgrow the cache, those used last are still there.
        unit = leg.first + leg.end - 1 - unit if step % 2 else unit
        if step != PACKING:
            advance(stage, step, unit // stage.bands, unit % stage.bands, workspace)
        elif stage.weights and unit % stage.bands == 0:
            pack_panel(stage, unit // stage.bands)


cdef void work(
    const Stage* stages, int count, Py_ssize_t steps, uint64_t* counters, Team team, int thread
) noexcept nogil:
    cdef Share share = join(team, thread)
    cdef Py_ssize_t step, units
    cdef Leg leg
    cdef int i
    while claim(team, &share):
        for i in range(count):
            open_workspace(&stages[i], share.scratch + i * workspace_size())
        for step in range(PACKING, steps):
            for i in range(count):
                units = stages[i].panels * stages[i].bands
                leg = start_leg(counters, (step - PACKING) * count + i, units, team.size, thread)
                run_stage(&stages[i], step, leg, share.scratch + i * workspace_size())


def sweep(Py_ssize_t steps, Pass first not None, Pass second, *arrays):
    """`arrays` are those of the `first` pass, and then those of the `second`, if there is one."""
    cdef Stage[2] stages
    cdef int count = 2 if second else 1
    cdef double cost = first.open(&stages[0], arrays) + (second.open(&stages[1], arrays[2 + SLOTS:]) if second else 0)
    # Threads that are awake already meet far sooner than they are woken.
    cdef Team team = form_relay(cost * min(steps + 1, CHEAPER_MEETING), count * workspace_size())
    cdef int threads = team.size, thread
    cdef uint64_t[::1] counters = np.zeros(counters_for((steps + 1) * count, threads), np.uint64)
    with nogil:
        if threads == 1:
            work(stages, count, steps, &counters[0], team, 0)
        else:
            for thread in prange(threads, num_threads=threads):
                work(stages, count, steps, &counters[0], team, thread)
