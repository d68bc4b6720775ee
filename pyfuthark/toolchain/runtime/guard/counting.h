// What a block adds to the context's count of memory in use.
//
// The count is atomic, which would add a tenth to a tiny task, so tiny blocks are left out.

static inline bool pf_is_counted(int64_t size) { return size >= 1024; }
