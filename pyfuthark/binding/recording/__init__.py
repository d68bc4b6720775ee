"""Raw recordings of what the scheduler did. `profiling` makes tables of them."""
