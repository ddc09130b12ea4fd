# Sums and products of floats, kept in vectors of doubles. `fold` is a constant wherever these inline.
# A product's power of two is moved into an integer after every few factors, so it never leaves the range.
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t

from mxops.kernels cimport codes
from mxops.kernels.codes cimport Fold, real
from mxops.kernels.loops.scalars cimport split_exponent
from mxops.kernels.loops.vectors cimport prefetch_bytes


cdef extern from "doubles.h" nogil:
    enum:
        DOUBLE_LANES

    # Vectors, on which C's arithmetic works lane by lane.
    ctypedef double doubles
    ctypedef int64_t exponents

    doubles all_lanes(double value)
    exponents no_exponents()
    double lane_of(doubles vector, int lane)
    int64_t exponent_of(exponents vector, int lane)
    doubles load_doubles(const double* source, int count, double padding)
    doubles load_floats(const float* source, int count, double padding)
    doubles add_lanes(doubles a, doubles b)
    doubles add_float_vectors(const float* source)
    doubles nans_to_ones(doubles x)
    doubles split_exponents(doubles x, exponents* total)

cdef enum:
    AT_ONCE = 6  # so many floats, or split doubles, can be multiplied within the range of a double
    LONG_ROW = 512
    AHEAD = 1024  # bytes

cdef struct Running:
    doubles values
    exponents powers


cdef inline doubles load_terms(Fold fold, const real* x, int lanes, Running* running) noexcept nogil:
    cdef doubles terms
    if real is float:
        terms = load_floats(x, lanes, fold != codes.SUM)
    else:
        terms = load_doubles(x, lanes, fold != codes.SUM)
    if fold == codes.NANPRODUCT:
        terms = nans_to_ones(terms)
    if real is double:
        if fold != codes.SUM:
            terms = split_exponents(terms, &running.powers)
    return terms


cdef inline doubles joined(Fold fold, doubles a, doubles b) noexcept nogil:
    return add_lanes(a, b) if fold == codes.SUM else a * b


cdef inline void absorb(Fold fold, Running* running, doubles terms) noexcept nogil:
    running.values = joined(fold, running.values, terms)
    if fold != codes.SUM:
        running.values = split_exponents(running.values, &running.powers)


cdef inline void absorb_several(
    Fold fold, Running* running, const real* x, int count, Py_ssize_t step, int lanes
) noexcept nogil:
    """`count` vectors, `step` items apart, of which only the first `lanes` lanes are read."""
    cdef doubles terms = load_terms(fold, x, lanes, running)
    cdef int i
    for i in range(1, count):
        terms = joined(fold, terms, load_terms(fold, x + i * step, lanes, running))
    absorb(fold, running, terms)


cdef inline void absorb_at(
    Fold fold, double* values, int64_t* powers, const real* x, int rows, Py_ssize_t step, int lanes
) noexcept nogil:
    cdef Running running
    running.values = (<doubles*>values)[0]
    running.powers = no_exponents() if fold == codes.SUM else (<exponents*>powers)[0]
    absorb_several(fold, &running, x, rows, step, lanes)
    (<doubles*>values)[0] = running.values
    if fold != codes.SUM:
        (<exponents*>powers)[0] = running.powers


cdef inline void absorb_rows(
    Fold fold, double* values, int64_t* powers, const real* x, int rows, Py_ssize_t step, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t j = 0
    while j + DOUBLE_LANES <= columns:
        absorb_at(fold, values + j, powers + j * (fold != codes.SUM), x + j, rows, step, DOUBLE_LANES)
        j += DOUBLE_LANES
    if j < columns:
        absorb_at(fold, values + j, powers + j * (fold != codes.SUM), x + j, rows, step, columns - j)


cdef inline void fold_real_columns(
    Fold fold, double* values, int64_t* powers, const real* x, Py_ssize_t rows, Py_ssize_t step, Py_ssize_t columns
) noexcept nogil:
    """Totals are updated a whole vector at a time. Those past the last column keep their value, and must exist."""
    while rows >= AT_ONCE:
        absorb_rows(fold, values, powers, x, AT_ONCE, step, columns)
        x, rows = x + AT_ONCE * step, rows - AT_ONCE
    while rows >= 2:
        absorb_rows(fold, values, powers, x, 2, step, columns)
        x, rows = x + 2 * step, rows - 2
    if rows:
        absorb_rows(fold, values, powers, x, 1, step, columns)


cdef inline Py_ssize_t add_long_row(double* value, const float* x, Py_ssize_t length) noexcept nogil:
    """Widening is the slow step of a sum, so a long row is first added in fours. Gives how much of it that took.

    Four floats can overflow where the whole sum does not; then it takes nothing.
    """
    cdef doubles first = all_lanes(0), second = first
    cdef Py_ssize_t run = 8 * DOUBLE_LANES, i = 0
    cdef double total = 0
    cdef int lane
    while i + 2 * run <= length:
        prefetch_bytes(<const uint8_t*>(x + i) + AHEAD, 2 * run * sizeof(float))
        first, second = first + add_float_vectors(x + i), second + add_float_vectors(x + i + run)
        i += 2 * run
    for lane in range(DOUBLE_LANES):
        total += lane_of(first + second, lane)
    if not isfinite(total):
        return 0
    value[0] += total
    return i


cdef inline void fold_real_row(
    Fold fold, double* value, int64_t* power, const real* x, Py_ssize_t length
) noexcept nogil:
    """Two running vectors, so that one's latency hides behind the other's loads."""
    cdef Running first = Running(all_lanes(fold != codes.SUM), no_exponents()), second = first
    cdef Py_ssize_t run = AT_ONCE * DOUBLE_LANES, i = 0
    if real is float:
        if fold == codes.SUM and length >= LONG_ROW:
            i = add_long_row(value, x, length)
            if i == length:
                return
    cdef double total = value[0]
    cdef int lane
    while i + 2 * run <= length:
        absorb_several(fold, &first, x + i, AT_ONCE, DOUBLE_LANES, DOUBLE_LANES)
        absorb_several(fold, &second, x + i + run, AT_ONCE, DOUBLE_LANES, DOUBLE_LANES)
        i += 2 * run
    while i + 4 * DOUBLE_LANES <= length:
        absorb_several(fold, &second, x + i, 4, DOUBLE_LANES, DOUBLE_LANES)
        i += 4 * DOUBLE_LANES
    while i + DOUBLE_LANES <= length:
        absorb_several(fold, &first, x + i, 1, 0, DOUBLE_LANES)
        i += DOUBLE_LANES
    if i < length:
        absorb_several(fold, &second, x + i, 1, 0, length - i)
    absorb(fold, &first, second.values)
    for lane in range(DOUBLE_LANES):
        if fold == codes.SUM:
            total += lane_of(first.values, lane)
        else:
            total *= lane_of(first.values, lane)
            power[0] += exponent_of(first.powers + second.powers, lane)
    value[0] = total if fold == codes.SUM else split_exponent(total, power)
