"""Cases recorded from MXNet, the tools that record and run them, and a NumPy reference."""
