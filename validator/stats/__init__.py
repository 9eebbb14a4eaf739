"""Statistics on arrays: NumPy and SciPy, nothing else."""
