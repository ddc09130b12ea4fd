"""Grouping equal positions, in time and memory that follow their number and not the axis they point into."""

import numpy as np

cimport cython
from libc.string cimport memset


cdef void sort_by_digit(
    const int64_t[::1] positions, const int64_t* order, int64_t* sorted_order, int64_t[::1] tally, int shift
) noexcept nogil:
    """One stable counting sort. A null `order` stands for 0, 1, 2..."""
    cdef Py_ssize_t mask = tally.shape[0] - 1, before = 0, i, entry, digit
    memset(&tally[0], 0, tally.shape[0] * sizeof(int64_t))
    for i in range(positions.shape[0]):
        tally[(positions[i] >> shift) & mask] += 1
    for digit in range(tally.shape[0]):
        tally[digit], before = before, before + tally[digit]
    for i in range(positions.shape[0]):
        entry = order[i] if order else i
        digit = (positions[entry] >> shift) & mask
        sorted_order[tally[digit]] = entry
        tally[digit] += 1


@cython.final
cdef class Groups:
    """Group g has the position `keys[g]`, and the entries `order[starts[g]:starts[g + 1]]`, both ascending.

    `positions` are in [0, extent), and belong to the caller alone.
    """

    def __init__(self, const int64_t[::1] positions not None, extent):
        cdef Py_ssize_t entries = positions.shape[0], count = 0, i
        cdef int key_bits = max(1, (extent - 1).bit_length())
        # A radix sort whose tally is no larger than about twice the entries, and fits the cache.
        cdef int widest = min(max(8, int(entries).bit_length()), 16)
        cdef int passes = (key_bits + widest - 1) // widest, digit_bits = (key_bits + passes - 1) // passes, done
        cdef int64_t[:, ::1] lists = np.empty((3, entries + 1), np.int64)
        cdef int64_t[::1] tally = np.empty(1 << digit_bits, np.int64)
        cdef int64_t key, previous = -1
        self.order, self.starts, self.keys = lists[(passes - 1) % 2], lists[passes % 2], lists[2]
        with nogil:
            for done in range(passes):
                sort_by_digit(
                    positions, &lists[(done + 1) % 2, 0] if done else NULL, &lists[done % 2, 0], tally,
                    done * digit_bits,
                )
            for i in range(entries):
                # Written every time and kept only when the key is new, since a branch here is unpredictable.
                key = positions[self.order[i]]
                self.starts[count], self.keys[count] = i, key
                count += key != previous
                previous = key
            self.starts[count] = entries
        self.count = count

    def distinct_positions(self):
        return np.array(self.keys[:self.count])
