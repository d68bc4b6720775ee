"""From a .fut file to a shared library: find the compilers, splice, compile, cache."""
