"""Kernels for sparse storage.

The number of stored entries changes from call to call, so these are not planned: each sizes its own parts and
allocates its own result. Arrays are contiguous and native, and structures have passed `is_well_formed`.
"""
