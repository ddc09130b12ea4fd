"""Scatter-add without atomics: each row of the result is summed by one thread, in the order of the indices.

Sums are kept in double or int64 and rounded once. Arrays are contiguous: the source is (slabs, count, inner)
and the result (slabs, extent, inner).
"""

import numpy as np

cimport cython
from cython.parallel cimport prange, threadid
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from mxops.kernels.blocks.spans cimport readable, writable
from mxops.kernels.blocks.staging cimport Port, Stage, deliver_run, lay_stage, open_port, stage_size
from mxops.kernels.groups cimport Groups
from mxops.kernels.loops.convert cimport accumulate
from mxops.kernels.loops.lookup cimport add_to_listed_rows, sum_listed_rows
from mxops.kernels.loops.vectors cimport copy_bytes, prefetch_bytes
from mxops.kernels.runtime.team cimport Team, count_parts, form_team, part_start, scratch_of, whole_lines

cdef enum:
    COLUMNS = 1024  # summed at a time, so that the totals stay in the nearest cache
    SPAN_ITEMS = 32 << 10
    SHORTEST_PRESUMMED = 32


cdef Port open_totals_port(result) except *:
    return open_port(result, np.dtype(np.float64 if result.dtype.kind == "f" else np.int64), (0, 0, 0))


@cython.final
cdef class ScatterBySlab:
    """Called with (source, positions, result). For narrow rows: totals for a whole slab, and no sorting."""

    cdef Port result
    cdef Py_ssize_t slabs, count, inner, slab_items, parts

    def __init__(self, result, Py_ssize_t count):
        self.slabs, extent, self.inner = result.shape
        self.count, self.slab_items = count, extent * self.inner
        self.result = open_totals_port(result)
        self.parts = count_parts(self.slabs, 16.0 * self.slabs * (count * self.inner + self.slab_items))

    def __call__(self, source_array, position_array, result_array):
        cdef const uint8_t[::1] source = readable(
            source_array, self.slabs * self.count * self.inner * self.result.stored_size
        )
        cdef const int64_t[::1] positions = position_array
        cdef uint8_t[::1] result = writable(result_array, self.result.needed)
        cdef Team team = form_team(self.parts, stage_size(&self.result, self.slab_items))
        cdef Py_ssize_t part
        cdef int threads = team.size
        with nogil:
            if threads == 1:
                self.sum_part(source, positions, result, 0, 1, team.scratch)
            else:
                for part in prange(self.parts, num_threads=threads, schedule="static"):
                    self.sum_part(source, positions, result, part, self.parts, scratch_of(team, threadid()))

    cdef void sum_part(
        self, const uint8_t[::1] source, const int64_t[::1] positions, uint8_t[::1] result, Py_ssize_t part,
        Py_ssize_t parts, uint8_t* scratch,
    ) noexcept nogil:
        cdef Py_ssize_t size = self.result.stored_size, slab
        cdef Stage stage
        lay_stage(&stage, &self.result, self.slab_items, scratch)
        for slab in range(part_start(part, parts, self.slabs), part_start(part + 1, parts, self.slabs)):
            memset(stage.values, 0, 8 * self.slab_items)
            add_to_listed_rows(
                stage.values, &source[slab * self.count * self.inner * size], self.result.stored, self.inner,
                &positions[0], self.count,
            )
            deliver_run(&self.result, &stage, &result[slab * self.slab_items * size], self.slab_items, stage.values)


@cython.final
cdef class ScatterByGroup:
    """Called with (source, Groups, result); touches only the rows that have a group.

    With `packs`, group g goes to row g, as in row-sparse storage. The sorted entries are cut into equal spans,
    and a part takes the groups that start in its spans. So that one very common index cannot hold up a thread,
    spans that lie wholly within a group are summed first, by all threads. Parts differ in cost all the same, so
    threads take them as they come free.
    """

    cdef Port result
    cdef bint packs, presums
    cdef Py_ssize_t slabs, count, extent, inner, row_size, presum_size, span, spans, parts

    def __init__(self, result, Py_ssize_t count, bint packs):
        self.slabs, self.extent, self.inner = result.shape
        self.count, self.packs = count, packs
        self.result = open_totals_port(result)
        self.row_size = self.inner * self.result.stored_size
        self.presum_size = whole_lines(8 * self.inner)
        self.span = max(1, SPAN_ITEMS // (self.inner + 16))
        self.spans = (count + self.span - 1) // self.span
        self.presums = self.slabs == 1 and self.span >= SHORTEST_PRESUMMED and self.spans > 2
        self.parts = count_parts(self.slabs * self.spans, (3.0 * self.row_size + 128) * self.slabs * count)

    def __call__(self, source_array, Groups groups not None, result_array):
        cdef Py_ssize_t rows = groups.count if self.packs else self.slabs * self.extent, part, span
        cdef const uint8_t[::1] source = readable(source_array, self.slabs * self.count * self.row_size)
        cdef uint8_t[::1] result = writable(result_array, rows * self.row_size)
        cdef Team team = form_team(self.parts, stage_size(&self.result, COLUMNS))
        cdef Team presums = form_team(1, self.presums * self.spans * self.presum_size)
        cdef int threads = team.size
        with nogil:
            if threads == 1:
                for span in range(self.spans * self.presums):
                    self.presum(source, groups, span, presums.scratch)
                self.sum_part(source, groups, result, 0, 1, team.scratch, presums.scratch)
            else:
                for span in prange(self.spans * self.presums, num_threads=threads, schedule="dynamic"):
                    self.presum(source, groups, span, presums.scratch)
                for part in prange(self.parts, num_threads=threads, schedule="dynamic"):
                    self.sum_part(
                        source, groups, result, part, self.parts, scratch_of(team, threadid()), presums.scratch
                    )

    cdef Py_ssize_t first_group_from(self, Groups groups, Py_ssize_t entry) noexcept nogil:
        cdef Py_ssize_t low = 0, high = groups.count, middle
        while low < high:
            middle = (low + high) // 2
            if groups.starts[middle] < entry:
                low = middle + 1
            else:
                high = middle
        return low

    cdef void presum(
        self, const uint8_t[::1] source, Groups groups, Py_ssize_t span, uint8_t* presums
    ) noexcept nogil:
        cdef Py_ssize_t start = span * self.span
        cdef uint8_t* totals = presums + span * self.presum_size
        if groups.starts[self.first_group_from(groups, start + 1)] >= start + self.span:
            memset(totals, 0, self.inner * 8)
            sum_listed_rows(
                totals, &source[0], self.result.stored, self.row_size, self.inner, &groups.order[start],
                self.span, self.span,
            )

    cdef void sum_part(
        self, const uint8_t[::1] source, Groups groups, uint8_t[::1] result, Py_ssize_t part, Py_ssize_t parts,
        uint8_t* scratch, const uint8_t* presums,
    ) noexcept nogil:
        cdef Py_ssize_t units = self.slabs * self.spans, unit, slab, start, group, row, ahead
        cdef Stage stage
        lay_stage(&stage, &self.result, COLUMNS, scratch)
        for unit in range(part_start(part, parts, units), part_start(part + 1, parts, units)):
            slab, start = unit // self.spans, unit % self.spans * self.span
            for group in range(self.first_group_from(groups, start), self.first_group_from(groups, start + self.span)):
                row = group if self.packs else slab * self.extent + groups.keys[group]
                if not self.packs and group + 4 < groups.count:
                    ahead = slab * self.extent + groups.keys[group + 4]
                    prefetch_bytes(&result[ahead * self.row_size], self.row_size)
                self.sum_group(
                    &source[slab * self.count * self.row_size], groups, group, &result[row * self.row_size], &stage,
                    presums,
                )

    cdef void sum_group(
        self, const uint8_t* source, Groups groups, Py_ssize_t group, uint8_t* target, Stage* stage,
        const uint8_t* presums,
    ) noexcept nogil:
        cdef Py_ssize_t start = groups.starts[group], end = groups.starts[group + 1]
        cdef Py_ssize_t size = self.result.stored_size, column = 0, columns, entry, count
        if end == start + 1:
            if start + 8 < self.count:
                prefetch_bytes(source + groups.order[start + 8] * self.row_size, self.row_size)
            source += groups.order[start] * self.row_size
            if self.result.adds:
                accumulate(target, source, self.result.stored, self.inner)
            else:
                copy_bytes(target, source, self.row_size)
            return
        while column < self.inner:
            columns, entry = min(self.inner - column, <Py_ssize_t>COLUMNS), start
            memset(stage.values, 0, 8 * columns)
            while entry < end:
                count = end - entry if end - start < self.span else min(end - entry, self.span - entry % self.span)
                if self.presums and count == self.span:
                    accumulate(
                        stage.values, presums + entry // self.span * self.presum_size + column * 8,
                        self.result.working, columns,
                    )
                else:
                    sum_listed_rows(
                        stage.values, source + column * size, self.result.stored, self.row_size, columns,
                        &groups.order[entry], count, self.count - entry,
                    )
                entry += count
            deliver_run(&self.result, stage, target + column * size, columns, stage.values)
            column += columns
