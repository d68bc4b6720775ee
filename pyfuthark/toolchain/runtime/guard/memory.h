// Allocation that reports its failures, counts what is in use, and keeps only so much spare.

#include <sys/mman.h>
#include <unistd.h>

enum {
  PF_CACHE_LINE = 64,
  PF_ALIGN_FROM = 1 << 16,      // below this, malloc's fast path is worth more than alignment
  PF_HUGE_PAGES_FROM = 1 << 22, // the smallest size sure to hold a whole huge page
};

static void *pf_fresh_memory(size_t size) {
  if (size < PF_ALIGN_FROM) {
    return malloc(size > 0 ? size : 1);
  }
  void *memory;
  if (posix_memalign(&memory, PF_CACHE_LINE, size) != 0) {
    return NULL;
  }
#ifdef MADV_HUGEPAGE
  // Faulting a large block in by small pages costs more than filling it.
  if (size >= PF_HUGE_PAGES_FROM) {
    uintptr_t into_page = (uintptr_t)memory % (uintptr_t)sysconf(_SC_PAGESIZE);
    madvise((void *)((uintptr_t)memory - into_page), size + into_page, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

// A block of at least `*size` bytes, or NULL. Sets `*size` to what it holds.
static void *pf_find_memory(struct futhark_context *ctx, size_t *size, const char *tag) {
  fl_mem reused;
  if (!is_small_alloc(*size) && free_list_find(&ctx->free_list, *size, tag, size, &reused) == 0) {
    return (void *)reused;
  }
  void *memory = pf_fresh_memory(*size);
  if (memory == NULL) {
    free_all_in_free_list(ctx);
    memory = pf_fresh_memory(*size);
  }
  return memory;
}

static void pf_count_memory(struct futhark_context *ctx, int64_t size) {
  if (!pf_is_counted(size)) {
    return;
  }
  int64_t used = ctx->cur_mem_usage_default += size;
  int64_t peak = __atomic_load_n(&ctx->peak_mem_usage_default, __ATOMIC_RELAXED);
  while (used > peak && !__atomic_compare_exchange_n(&ctx->peak_mem_usage_default, &peak, used,
                                                     true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

static void pf_uncount_memory(struct futhark_context *ctx, int64_t size) {
  if (pf_is_counted(size)) {
    ctx->cur_mem_usage_default -= size;
  }
}

// The splice works out each size twice: as the compiler does, which wraps round, and in doubles.
static inline int64_t pf_guard_size(int64_t wrapped, double rough) {
  return rough < 0x1p62 && rough > -0x1p62 ? wrapped : INT64_MAX;
}

static inline double pf_times(double a, double b) { return a * b; }
static inline double pf_plus(double a, double b) { return a + b; }
static inline double pf_larger(double a, double b) { return a > b ? a : b; }

// The stock runtime exits on a negative size, does not check malloc, and takes another chunk's
// error for its own, which buries the cause and leaks the block. Sets `*size` to what it got.
static int pf_obtain(struct futhark_context *ctx, unsigned char **memory, int64_t *size,
                     const char *tag) {
  long long wanted = *size;
  if (wanted < 0) {
    set_error(ctx, msgprintf("Error: an array has a negative size (%lld bytes).", wanted));
    return FUTHARK_PROGRAM_ERROR;
  }
  if (wanted == INT64_MAX) {
    set_error(ctx, strdup("Failed to allocate an array of 2**62 bytes or more."));
    return FUTHARK_OUT_OF_MEMORY;
  }
  // The call is lost already. Failing here lets Ctrl-C stop sequential code that allocates.
  if (ctx->scheduler.error != 0) {
    return pf_pass_on(&ctx->scheduler, FUTHARK_PROGRAM_ERROR);
  }
  size_t held = (size_t)wanted;
  *memory = pf_find_memory(ctx, &held, tag);
  if (*memory == NULL) {
    set_error(ctx, msgprintf("Failed to allocate %lld bytes, with %lld in use.", wanted,
                             (long long)ctx->cur_mem_usage_default));
    return FUTHARK_OUT_OF_MEMORY;
  }
  *size = (int64_t)held;
  pf_count_memory(ctx, *size);
  return FUTHARK_SUCCESS;
}

static void pf_guard_release(struct futhark_context *ctx, unsigned char *memory, int64_t size) {
  if (memory != NULL) {
    pf_uncount_memory(ctx, size);
    host_free(ctx, (size_t)size, "released", memory);
  }
}

static int pf_guard_alloc(struct futhark_context *ctx, struct memblock *block, int64_t size,
                          const char *desc) {
  memblock_unref(ctx, block, desc);
  unsigned char *memory;
  int error = pf_obtain(ctx, &memory, &size, desc);
  if (error != 0) {
    return error;
  }
  int *references = malloc(sizeof(int));
  if (references == NULL) {
    pf_guard_release(ctx, memory, size);
    set_error(ctx, strdup("Failed to allocate a reference count."));
    return FUTHARK_OUT_OF_MEMORY;
  }
  *references = 1;
  *block = (struct memblock){.references = references, .mem = memory, .size = size, .desc = desc};
  return FUTHARK_SUCCESS;
}

// Arrays that never leave their function. The stock runtime gives them to realloc, which leaves
// them out of the peak and faults their pages in afresh on every call. The splice turns their
// `free` into `pf_guard_release`.
static int pf_guard_grow(struct futhark_context *ctx, unsigned char **memory, int64_t *held,
                         int64_t size) {
  pf_guard_release(ctx, *memory, *held);
  *memory = NULL;
  int error = pf_obtain(ctx, memory, &size, NULL);
  *held = error == 0 ? size : 0;
  return error;
}

// In a parallel loop, the compiler takes the result of a function that was not inlined for such an
// array too. It then leaks every iteration's but the last, and frees that one even if it is an
// argument. The splice keeps the result's reference count instead.
static inline unsigned char *pf_guard_hold(struct futhark_context *ctx, struct memblock *held,
                                           struct memblock result) {
  memblock_unref(ctx, held, NULL);
  *held = result;
  return result.mem;
}

#define memblock_alloc pf_guard_alloc
#define lexical_realloc pf_guard_grow

// Empties the free list if it holds more than `kept_bytes`. Nothing in the stock runtime does.
void pf_guard_trim(struct futhark_context *ctx, int64_t kept_bytes) {
  int64_t held = 0;
  for (int i = 0; i < ctx->free_list.capacity; i++) {
    if (ctx->free_list.entries[i].valid) {
      held += (int64_t)ctx->free_list.entries[i].size;
    }
  }
  if (held > kept_bytes) {
    free_all_in_free_list(ctx);
  }
}
