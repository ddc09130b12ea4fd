"""Scatter-add without atomics: each row of the result is summed by one thread, in the order of the indices.

Sums are kept in double or int64 and rounded once. Arrays are contiguous: the source is (slabs, count, inner)
and the result (slabs, extent, inner). The kernels differ in how many rows have totals at a time.
"""
