# build: -fopenmp
"""The packed matrix product, behind dot, dense layers and convolution."""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport uint8_t

from mxops.kernels.blocks.spans cimport readable, writable
from mxops.kernels.gemm.packed_loops cimport multiply_block, open_workspace, workspace_size
from mxops.kernels.gemm.product cimport MOST_AXES, Axes, Block, Matrices, Product, offset_of
from mxops.kernels.runtime.team cimport Share, Team, claim, form_team, join, part_start

from mxops.kernels.gemm.packed_loops import DEEPEST_BLOCK, MOST_PANELS_IN_BLOCK, ROWS_IN_TILE

cdef enum:
    A
    B
    C
    BIAS


cdef void read_axes(Axes* axes, pairs) except *:
    if not 1 <= len(pairs) <= MOST_AXES:
        raise ValueError(f"a matrix cannot have {len(pairs)} axes as one")
    axes.count = len(pairs)
    for axis, (extent, stride) in enumerate(pairs):
        axes.extents[<int>axis], axes.strides[<int>axis] = extent, stride


cdef void read_matrices(Matrices* matrices, operand) except *:
    read_axes(&matrices.batch, operand.batch)
    read_axes(&matrices.rows, operand.rows)
    read_axes(&matrices.columns, operand.columns)


@cython.final
cdef class PackedProduct:
    """Called with (a, b, c, bias), of which the last may be None.

    With several slabs of depth, c has a batch of results for each. A unit is one group of rows in one block of panels.
    Neighbouring groups are computed together, so that b is packed once for them; that changes no sum.
    """

    cdef Product product
    cdef Py_ssize_t offsets[4]
    cdef Py_ssize_t needed[4]
    cdef Py_ssize_t batches, slabs, column_blocks, row_groups, groups_at_once, rows, depth, tile_rows
    cdef bint adds
    cdef readonly double cost

    def __init__(self, a, b, c, bias, blocking, double scale=1):
        cdef int i
        if blocking.depth > DEEPEST_BLOCK or blocking.panels_in_block > MOST_PANELS_IN_BLOCK:
            raise ValueError(f"the blocks of {blocking} are too large")
        read_matrices(&self.product.a, a)
        read_matrices(&self.product.b, b)
        read_matrices(&self.product.c, c)
        if bias:
            read_matrices(&self.product.bias, bias)
            self.product.has_row_bias = bias.shape[2] == 1 or not bias.columns[0][1]
        for i, view in enumerate([a.view, b.view, c.view, bias and bias.view]):
            if view:
                self.offsets[i], self.needed[i] = view.offset, view.reach
        (self.batches, self.rows, self.depth), self.product.columns = a.shape, b.shape[2]
        self.product.run, self.product.gap = c.view.shape[c.view.ndim - 1] if c.gap else b.shape[2], c.gap
        self.product.width, self.adds, self.tile_rows = c.view.dtype.itemsize, c.view.adds, ROWS_IN_TILE
        self.product.vectors, self.product.panels = blocking.vectors, blocking.panels
        self.product.block_depth, self.product.block_panels = blocking.depth, blocking.panels_in_block
        self.product.packs_a, self.product.packs_b = blocking.packs_a, blocking.packs_b
        self.product.turns_b, self.product.staged_rows = blocking.turns_b, blocking.staged_rows
        self.product.scale = scale
        self.slabs, self.column_blocks, self.cost = blocking.slabs, blocking.column_blocks, blocking.cost
        self.row_groups, self.groups_at_once = blocking.row_groups, blocking.groups_at_once

    cdef const uint8_t* start_of(self, array, int operand) except? NULL:
        cdef const uint8_t[::1] items
        if array is None:
            return NULL
        items = readable(array, self.needed[operand])
        return &items[self.offsets[operand]]

    def __call__(self, a_array, b_array, c_array, bias_array):
        cdef uint8_t[::1] c = writable(c_array, self.needed[C])
        cdef Block whole
        whole.a, whole.b, whole.c = self.start_of(a_array, A), self.start_of(b_array, B), &c[self.offsets[C]]
        whole.bias, whole.addend = self.start_of(bias_array, BIAS), whole.c if self.adds else NULL
        cdef Py_ssize_t units = self.slabs * self.batches * self.column_blocks * self.row_groups
        cdef Team team = form_team(units, self.cost, workspace_size(&self.product))
        cdef int threads = team.size, thread
        with nogil:
            if threads == 1:
                self.multiply_shares(&whole, team, 0)
            else:
                for thread in prange(threads, num_threads=threads):
                    self.multiply_shares(&whole, team, thread)

    cdef void multiply_shares(self, const Block* whole, Team team, int thread) noexcept nogil:
        cdef Share share = join(team, thread)
        cdef Py_ssize_t unit, group, groups
        cdef Block block
        open_workspace(&self.product, share.scratch)
        while claim(team, &share):
            unit = share.first
            while unit < share.end:
                group = unit % self.row_groups
                groups = min(share.end - unit, self.row_groups - group, self.groups_at_once)
                block = self.block_at(whole[0], unit // self.row_groups)
                block.first_row, block.end_row = self.first_row_of(group), self.first_row_of(group + groups)
                multiply_block(&self.product, &block, share.scratch)
                unit += groups

    cdef inline Py_ssize_t first_row_of(self, Py_ssize_t group) noexcept nogil:
        cdef Py_ssize_t tiles = (self.rows + self.tile_rows - 1) // self.tile_rows
        return min(self.rows, part_start(group, self.row_groups, tiles) * self.tile_rows)

    cdef inline Block block_at(self, Block block, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t column_block = number % self.column_blocks, result = number // self.column_blocks
        cdef Py_ssize_t slab = result // self.batches, batch = result % self.batches
        block.first_panel = part_start(column_block, self.column_blocks, self.product.panels)
        block.end_panel = part_start(column_block + 1, self.column_blocks, self.product.panels)
        block.first_depth = part_start(slab, self.slabs, self.depth)
        block.end_depth = part_start(slab + 1, self.slabs, self.depth)
        block.a += offset_of(&self.product.a.batch, batch)
        block.b += offset_of(&self.product.b.batch, batch)
        block.c += offset_of(&self.product.c.batch, result)
        if block.addend:
            block.addend += offset_of(&self.product.c.batch, result)
        if block.bias:
            block.bias += offset_of(&self.product.bias.batch, batch)
        return block
