"""Small helpers for every package. They import nothing of ours but `errors`."""
