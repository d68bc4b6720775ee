// What the guard offers to Python. cffi reads this file, so it holds declarations only.

// guard/calls.h
void pf_guard_begin_call(struct futhark_context *ctx, int stopping);
char *pf_guard_end_call(struct futhark_context *ctx);

// guard/threads.h
bool pf_guard_can_start(int threads);
void pf_guard_set_threads(struct futhark_context *ctx, int threads);
void pf_guard_after_fork(struct futhark_context *ctx);

// guard/memory.h
void pf_guard_trim(struct futhark_context *ctx, int64_t kept_bytes);

// guard/sharing.h
const int *pf_guard_spare_blocks(struct futhark_context *ctx);
void pf_guard_lend(void *array, int *references);
void *pf_guard_take(struct futhark_context *ctx, void *array, int64_t bytes, int64_t *held);
void pf_guard_recycle(struct futhark_context *ctx, void *memory, int64_t held);
void pf_guard_free(void *memory);
void *pf_guard_alias(struct futhark_context *ctx, void *value, const int64_t *layout, bool sharing);
int pf_guard_own(struct futhark_context *ctx, void *value, const int64_t *layout, bool all);
