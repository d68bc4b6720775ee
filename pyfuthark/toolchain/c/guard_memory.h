// Allocation that reports its failures, and blocks that cross to and from NumPy uncopied.

#include <sys/mman.h>
#include <unistd.h>

enum {
  PF_CACHE_LINE = 64,
  PF_ALIGN_FROM = 1 << 16,      // below this, malloc's fast path is worth more than alignment
  PF_HUGE_PAGES_FROM = 1 << 22, // the smallest size sure to hold a whole huge page
  PF_TOLERATED_SLACK = 4096,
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
  int64_t used = ctx->cur_mem_usage_default += size;
  int64_t peak = __atomic_load_n(&ctx->peak_mem_usage_default, __ATOMIC_RELAXED);
  while (used > peak && !__atomic_compare_exchange_n(&ctx->peak_mem_usage_default, &peak, used,
                                                     true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

// The stock version exits on a negative size, does not check malloc, and takes another chunk's
// error for its own, which buries the cause and leaks the block.
static int pf_guard_alloc(struct futhark_context *ctx, struct memblock *block, int64_t size,
                          const char *desc) {
  if (size < 0) {
    set_error(ctx, msgprintf("Error: an array has a negative size (%lld bytes).", (long long)size));
    return FUTHARK_PROGRAM_ERROR;
  }
  // The call is lost already. Failing here lets Ctrl-C stop sequential code that allocates.
  if (ctx->scheduler.error != 0) {
    if (worker_local->nested == 0) {
      ctx->scheduler.error = 0;
    }
    return FUTHARK_PROGRAM_ERROR;
  }
  memblock_unref(ctx, block, desc);

  size_t held = (size_t)size;
  int *references = malloc(sizeof(int));
  void *memory = references == NULL ? NULL : pf_find_memory(ctx, &held, desc);
  if (memory == NULL) {
    free(references);
    set_error(ctx, msgprintf("Failed to allocate %lld bytes, with %lld in use.", (long long)size,
                             (long long)ctx->cur_mem_usage_default));
    return FUTHARK_OUT_OF_MEMORY;
  }
  *references = 1;
  *block = (struct memblock){
      .references = references, .mem = memory, .size = (int64_t)held, .desc = desc};
  pf_count_memory(ctx, block->size);
  return FUTHARK_SUCCESS;
}

#define memblock_alloc pf_guard_alloc

// Gives an array from `new_raw` a reference count, without which records of it crash. The lender
// holds one reference throughout, so Futhark never frees the memory, and the count shows whether
// a result still points into it.
void pf_guard_lend(void *array, int *references) {
  struct memblock *block = array;
  *references = 2;
  block->references = references;
  block->size = 0;
  block->desc = "lent by Python";
}

// Hands over an array's memory, to be freed by `pf_guard_free`; the array must still be freed.
// NULL if something else refers to the block, or if `bytes` is only a small part of it.
void *pf_guard_take(struct futhark_context *ctx, void *array, int64_t bytes) {
  struct memblock *block = array;
  if (block->references == NULL || *block->references != 1 ||
      block->size > 2 * bytes + PF_TOLERATED_SLACK) {
    return NULL;
  }
  ctx->cur_mem_usage_default -= block->size;
  free(block->references);
  block->references = NULL;
  return block->mem;
}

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

void pf_guard_free(void *memory) { free(memory); }
