# Sums and products of floats, kept in vectors of doubles. `multiplies` is a constant wherever these inline.
# A product's power of two is moved into an integer after every few factors, so it never leaves the range.
from libc.stdint cimport int64_t

from mxops.kernels.codes cimport real
from mxops.kernels.loops.scalars cimport split_exponent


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
    doubles split_exponents(doubles x, exponents* total)

cdef struct Running:
    doubles values
    exponents powers


cdef inline doubles load_terms(bint multiplies, const real* x, int count, Running* running) noexcept nogil:
    """As factors, six of these can be multiplied within the range of a double. Floats can as they are."""
    if real is float:
        return load_floats(x, count, multiplies)
    elif multiplies:
        return split_exponents(load_doubles(x, count, 1), &running.powers)
    else:
        return load_doubles(x, count, 0)


cdef inline void absorb(bint multiplies, Running* running, doubles terms) noexcept nogil:
    if multiplies:
        running.values = split_exponents(running.values * terms, &running.powers)
    else:
        running.values = running.values + terms


cdef inline void absorb_one(bint multiplies, Running* running, const real* x, int count) noexcept nogil:
    absorb(multiplies, running, load_terms(multiplies, x, count, running))


cdef inline void absorb_four(
    bint multiplies, Running* running, const real* x, Py_ssize_t step, int count
) noexcept nogil:
    cdef doubles a = load_terms(multiplies, x, count, running)
    cdef doubles b = load_terms(multiplies, x + step, count, running)
    cdef doubles c = load_terms(multiplies, x + 2 * step, count, running)
    cdef doubles d = load_terms(multiplies, x + 3 * step, count, running)
    absorb(multiplies, running, (a * b) * (c * d) if multiplies else (a + b) + (c + d))


cdef inline void absorb_six(bint multiplies, Running* running, const real* x) noexcept nogil:
    """As many adjacent vectors as a product has room for, since moving the exponent is the slow step."""
    cdef doubles a = load_terms(multiplies, x, DOUBLE_LANES, running)
    cdef doubles b = load_terms(multiplies, x + DOUBLE_LANES, DOUBLE_LANES, running)
    cdef int pair
    cdef doubles terms = a * b if multiplies else a + b
    for pair in range(1, 3):
        a = load_terms(multiplies, x + 2 * pair * DOUBLE_LANES, DOUBLE_LANES, running)
        b = load_terms(multiplies, x + (2 * pair + 1) * DOUBLE_LANES, DOUBLE_LANES, running)
        terms = terms * (a * b) if multiplies else terms + (a + b)
    absorb(multiplies, running, terms)


cdef inline void absorb_at(
    bint multiplies, double* values, int64_t* powers, const real* x, Py_ssize_t step, int rows, int count
) noexcept nogil:
    cdef Running running
    running.values = (<doubles*>values)[0]
    running.powers = (<exponents*>powers)[0] if multiplies else no_exponents()
    if rows == 4:
        absorb_four(multiplies, &running, x, step, count)
    else:
        absorb_one(multiplies, &running, x, count)
    (<doubles*>values)[0] = running.values
    if multiplies:
        (<exponents*>powers)[0] = running.powers


cdef inline void absorb_rows(
    bint multiplies, double* values, int64_t* powers, const real* x, Py_ssize_t step, int rows, Py_ssize_t columns
) noexcept nogil:
    cdef Py_ssize_t j = 0
    while j + DOUBLE_LANES <= columns:
        absorb_at(multiplies, values + j, powers + j, x + j, step, rows, DOUBLE_LANES)
        j += DOUBLE_LANES
    if j < columns:
        absorb_at(multiplies, values + j, powers + j, x + j, step, rows, columns - j)


cdef inline void fold_real_columns(
    bint multiplies, double* values, int64_t* powers, const real* x, Py_ssize_t rows, Py_ssize_t step,
    Py_ssize_t columns,
) noexcept nogil:
    """Totals are updated a whole vector at a time. Those past the last column keep their value, and must exist."""
    cdef Py_ssize_t row
    for row in range(0, rows - 3, 4):
        absorb_rows(multiplies, values, powers, x + row * step, step, 4, columns)
    for row in range(rows - rows % 4, rows):
        absorb_rows(multiplies, values, powers, x + row * step, step, 1, columns)


cdef inline void fold_real_row(
    bint multiplies, double* value, int64_t* power, const real* x, Py_ssize_t length
) noexcept nogil:
    """Two running vectors, so that one's latency hides behind the other's loads."""
    cdef Running first = Running(all_lanes(multiplies), no_exponents()), second = first
    cdef Py_ssize_t i = 0
    cdef double total = value[0]
    cdef int lane
    while i + 12 * DOUBLE_LANES <= length:
        absorb_six(multiplies, &first, x + i)
        absorb_six(multiplies, &second, x + i + 6 * DOUBLE_LANES)
        i += 12 * DOUBLE_LANES
    while i + 4 * DOUBLE_LANES <= length:
        absorb_four(multiplies, &second, x + i, DOUBLE_LANES, DOUBLE_LANES)
        i += 4 * DOUBLE_LANES
    while i + DOUBLE_LANES <= length:
        absorb_one(multiplies, &first, x + i, DOUBLE_LANES)
        i += DOUBLE_LANES
    if i < length:
        absorb_one(multiplies, &second, x + i, length - i)
    absorb(multiplies, &first, second.values)
    for lane in range(DOUBLE_LANES):
        if multiplies:
            total *= lane_of(first.values, lane)
            power[0] += exponent_of(first.powers + second.powers, lane)
        else:
            total += lane_of(first.values, lane)
    value[0] = split_exponent(total, power) if multiplies else total
