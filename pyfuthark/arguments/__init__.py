"""Arguments for an entry point, from the command line or from a program's test blocks."""
