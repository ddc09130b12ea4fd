# softmax, log_softmax and their gradients, on a group of rows. The constant is 1 / temperature.
from libc.math cimport log
from libc.string cimport memset

from mxops.kernels.axis.block cimport GROUP, Block
from mxops.kernels.axis.folds cimport CHAINS, exponentiate, row_maximum, row_total
from mxops.kernels.axis.reals cimport (
    STRETCH, fetch_early, filled, first_lanes, fused, item_at, lane_count, load, past, reals, set_item, store, total_of,
)


cdef inline Py_ssize_t length_of(const void* lengths, Py_ssize_t row, Py_ssize_t extent) noexcept nogil:
    if lengths == NULL:
        return extent
    cdef double length = (<const double*>lengths)[row]
    return <Py_ssize_t>min(length, <double>extent) if length > 0 else 0


cdef inline void clear_from(reals* y, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    if start < end:
        memset(past(y, start), 0, <char*>past(y, end) - <char*>past(y, start))


cdef inline double total_powers(
    const reals* x, reals* y, bint stores, reals top, reals scale, Py_ssize_t n, Py_ssize_t ahead
) noexcept nogil:
    """Of a whole number of CHAINS vectors."""
    cdef reals[CHAINS] powers
    cdef reals sums
    cdef double total = 0
    cdef int lanes = lane_count(x), i
    cdef Py_ssize_t at = 0, end
    while at < n:
        end = min(n, at + STRETCH * lanes)
        sums = filled(x, 0)
        while at < end:
            for i in range(CHAINS):
                powers[i] = (load(x, at + i * lanes, lanes) - top) * scale
                fetch_early(x, at + i * lanes + ahead)
            exponentiate(&powers[0], CHAINS)
            for i in range(CHAINS if stores else 0):
                store(y, at + i * lanes, lanes, powers[i])
                fetch_early(y, at + i * lanes + ahead)
            sums += (powers[0] + powers[1]) + (powers[2] + powers[3])
            at += CHAINS * lanes
        total += total_of(sums)
    return total


cdef inline void add_last_powers(
    const reals* x, const reals* tops, reals scale, const Py_ssize_t* starts, const int* counts, double* totals,
    reals* kept,
) noexcept nogil:
    """What is left of each row is too short to keep the processor busy, so the rows are taken side by side.

    `kept` gets CHAINS vectors for each row. Part of a vector that was just stored would be slow to read back.
    """
    cdef reals[GROUP] powers, sums
    cdef int[GROUP] taken
    cdef int lanes = lane_count(x), most = 0, done = 0, row
    for row in range(GROUP):
        sums[row] = filled(x, 0)
        most = max(most, counts[row])
    while done < most:
        for row in range(GROUP):
            taken[row] = min(max(counts[row] - done, 0), lanes)
            powers[row] = first_lanes(load(x, starts[row] + done, taken[row]), taken[row], tops[row])
            powers[row] = (powers[row] - tops[row]) * scale
        exponentiate(&powers[0], GROUP)
        for row in range(GROUP):
            sums[row] += first_lanes(powers[row], taken[row], filled(x, 0))
            store(kept + row * CHAINS, done, lanes, powers[row])
        done += lanes
    for row in range(GROUP if most else 0):
        totals[row] += total_of(sums[row])


cdef inline void finish_row(
    const reals* source, reals* y, bint logarithmic, reals top, reals scale, reals amount, Py_ssize_t n
) noexcept nogil:
    """`source` has the logits if `logarithmic`, and otherwise their powers."""
    cdef reals values
    cdef int lanes = lane_count(y), count
    cdef Py_ssize_t at = 0
    while at + lanes <= n:
        values = load(source, at, lanes)
        store(y, at, lanes, (values - top) * scale - amount if logarithmic else values * amount)
        at += lanes
    if at < n:
        count = n - at
        values = load(source, at, count)
        store(y, at, count, (values - top) * scale - amount if logarithmic else values * amount)


cdef inline void softmax(const Block* block, Py_ssize_t first, int rows, reals* y, bint logarithmic) noexcept nogil:
    """(x, lengths) to y."""
    cdef Py_ssize_t extent = block.extent, n, at
    cdef const reals* x = past(<const reals*>block.inputs[0], first * extent)
    cdef double sign = -1 if block.constant < 0 else 1
    cdef double[GROUP] totals
    cdef reals[GROUP] tops
    cdef reals[GROUP * CHAINS] kept
    cdef Py_ssize_t[GROUP] starts
    cdef int[GROUP] counts
    cdef reals scale = filled(x, block.constant), amount
    cdef int lanes = lane_count(x), row
    for row in range(GROUP):
        n = length_of(block.inputs[1], first + row, extent) if row < rows else 0
        counts[row] = <size_t>n % (CHAINS * lanes)
        starts[row] = row * extent + n - counts[row]
        tops[row] = filled(x, sign * row_maximum(past(x, row * extent), sign, n))
    for row in range(GROUP):
        at = row * extent
        totals[row] = total_powers[reals](
            past(x, at), past(y, at), not logarithmic, tops[row], scale, starts[row] - at, rows * extent
        )
    add_last_powers[reals](x, &tops[0], scale, &starts[0], &counts[0], &totals[0], &kept[0])
    for row in range(rows):
        amount = filled(x, log(totals[row]) if logarithmic else 1 / totals[row])
        at, n = row * extent, starts[row] + counts[row]
        if logarithmic:
            finish_row[reals](past(x, at), past(y, at), True, tops[row], scale, amount, n - at)
        else:
            finish_row[reals](past(y, at), past(y, at), False, tops[row], scale, amount, starts[row] - at)
            finish_row[reals](&kept[row * CHAINS], past(y, starts[row]), False, tops[row], scale, amount, counts[row])
        clear_from(y, n, at + extent)


cdef inline void softmax_of_few(const Block* block, reals* y, Py_ssize_t extent) noexcept nogil:
    """A whole block of rows that would each fill a vector badly. The powers are taken across the rows' ends."""
    cdef const reals* x = <const reals*>block.inputs[0]
    cdef Py_ssize_t size = block.rows * extent, row, at
    cdef reals[CHAINS] powers
    cdef reals scale = filled(x, block.constant)
    cdef int lanes = lane_count(x), i
    cdef double top, total
    for row in range(block.rows):
        top = item_at(x, row * extent)
        for at in range(1, extent):
            top = max(top, item_at(x, row * extent + at))
        for at in range(extent):
            set_item(y, row * extent + at, item_at(x, row * extent + at) - top)
    at = 0
    while at < size:
        for i in range(CHAINS):
            powers[i] = load(y, at + i * lanes, min(max(size - at - i * lanes, 0), lanes)) * scale
        exponentiate(&powers[0], CHAINS)
        for i in range(CHAINS):
            store(y, at + i * lanes, min(max(size - at - i * lanes, 0), lanes), powers[i])
        at += CHAINS * lanes
    for row in range(block.rows):
        total = 0
        for at in range(extent):
            total += item_at(y, row * extent + at)
        total = 1 / total
        for at in range(extent):
            set_item(y, row * extent + at, item_at(y, row * extent + at) * total)


cdef inline void gradient_at(
    const reals* g, const reals* y, reals* dx, bint logarithmic, reals total, reals scale, Py_ssize_t at, int count
) noexcept nogil:
    cdef reals output = load(y, at, count)
    if logarithmic:
        exponentiate(&output, 1)
        store(dx, at, count, fused(-total, output, load(g, at, count)) * scale)
    else:
        store(dx, at, count, output * (load(g, at, count) - total) * scale)


cdef inline void softmax_gradient(
    const Block* block, Py_ssize_t first, int rows, reals* dx, bint logarithmic
) noexcept nogil:
    """(g, y, lengths) to dx."""
    cdef Py_ssize_t extent = block.extent, n, at
    cdef const reals* g = past(<const reals*>block.inputs[0], first * extent)
    cdef const reals* y = past(<const reals*>block.inputs[1], first * extent)
    cdef double[GROUP] totals
    cdef reals scale = filled(g, block.constant), total
    cdef int lanes = lane_count(g), row
    for row in range(rows):
        n, at = length_of(block.inputs[2], first + row, extent), row * extent
        totals[row] = row_total(not logarithmic, past(g, at), past(y, at), n)
    for row in range(rows):
        at = row * extent
        n = at + length_of(block.inputs[2], first + row, extent)
        total = filled(g, totals[row])
        while at + lanes <= n:
            gradient_at[reals](g, y, dx, logarithmic, total, scale, at, lanes)
            at += lanes
        if at < n:
            gradient_at[reals](g, y, dx, logarithmic, total, scale, at, n - at)
        clear_from(dx, n, (row + 1) * extent)
