"""MXNet 2's NumPy-mode operators, each stated once as a formula of classic entries."""
