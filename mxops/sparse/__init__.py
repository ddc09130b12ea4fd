"""The sparse rules that operators name in their table entries. What all rules share is in core/sparse_calls.py."""
