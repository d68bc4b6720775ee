"""The PCA of a Dask array. Dask schedules, and `fut/blocks.fut` does the arithmetic."""
