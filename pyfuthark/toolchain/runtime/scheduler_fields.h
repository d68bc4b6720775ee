// Included inside `struct scheduler`, which is all of a context that the probe's wrappers see.
void *pf_probe;
int pf_callers_core; // see cores.h
