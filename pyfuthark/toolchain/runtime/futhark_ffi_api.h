// What futhark-ffi expects to find in a module beside Futhark's own functions. Read by cffi.
void free(void *memory);
