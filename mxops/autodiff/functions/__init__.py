"""What NumPy's functions do with traced values. Each module has a `FUNCTIONS` table, by name under `np.`."""
