"""From a shared library to Python calls. The only importer of cffi and futhark_ffi."""
