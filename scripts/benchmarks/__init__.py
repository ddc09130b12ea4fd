"""The parts of scripts/benchmark.py. The rows are in `groups`; `runner` measures them."""
