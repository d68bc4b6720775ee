// Blocks that cross to and from NumPy uncopied, and opaque values that are copied only if shared.

enum { PF_TOLERATED_SLACK = 4096 };

static const char pf_lent[] = "lent by Python";

// Gives an array from `new_raw` a reference count, without which records of it crash. The lender
// holds one reference throughout, so Futhark never frees the memory, and the count shows whether
// a result still points into it.
void pf_guard_lend(void *array, int *references) {
  struct memblock *block = array;
  *references = 2;
  block->references = references;
  block->size = 0;
  block->desc = pf_lent;
}

// Hands over an array's memory, to be freed by `pf_guard_free`; the array must still be freed.
// NULL if something else refers to the block, or if `bytes` is only a small part of it.
void *pf_guard_take(struct futhark_context *ctx, void *array, int64_t bytes, int64_t *held) {
  struct memblock *block = array;
  if (block->references == NULL || *block->references != 1 ||
      block->size > 2 * bytes + PF_TOLERATED_SLACK) {
    return NULL;
  }
  pf_uncount_memory(ctx, block->size);
  free(block->references);
  block->references = NULL;
  *held = block->size;
  return block->mem;
}

// Takes such memory back, so that the next call need not fault its pages in afresh.
void pf_guard_recycle(struct futhark_context *ctx, void *memory, int64_t held) {
  host_free(ctx, (size_t)held, "recycled", memory);
}

// The length of the free list, which Python reads faster than it calls `pf_guard_trim`.
const int *pf_guard_spare_blocks(struct futhark_context *ctx) { return &ctx->free_list.used; }

void pf_guard_free(void *memory) { free(memory); }

// The struct of an opaque type, which holds scalars and pointers to arrays. Python fills this in.
struct pf_layout {
  int64_t size, count;
  struct {
    int64_t offset, rank, element_size;
  } arrays[];
};

// A second value in the same memory, or NULL. Unless `sharing`, it counts as no reference, so that
// `value` may be another context's, and it must be given to `pf_guard_own` while `value` lives.
void *pf_guard_alias(struct futhark_context *ctx, void *value, const int64_t *described,
                     bool sharing) {
  const struct pf_layout *layout = (const void *)described;
  char *alias = malloc((size_t)layout->size);
  struct pf_array *arrays[layout->count + 1];
  bool failed = alias == NULL;
  for (int64_t i = 0; i < layout->count; i++) {
    size_t size = sizeof(struct pf_array) + (size_t)layout->arrays[i].rank * sizeof(int64_t);
    if ((arrays[i] = malloc(size)) == NULL) {
      failed = true;
    } else {
      memcpy(arrays[i], pf_field_at(value, (size_t)layout->arrays[i].offset), size);
    }
  }
  if (failed) {
    for (int64_t i = 0; i < layout->count; i++) {
      free(arrays[i]);
    }
    free(alias);
    set_error(ctx, strdup("Failed to allocate a value."));
    return NULL;
  }
  memcpy(alias, value, (size_t)layout->size);
  for (int64_t i = 0; i < layout->count; i++) {
    memcpy(alias + layout->arrays[i].offset, &arrays[i], sizeof(arrays[i]));
    if (sharing && arrays[i]->mem.references != NULL) {
      ++*arrays[i]->mem.references;
    } else {
      arrays[i]->mem.references = NULL;
    }
  }
  return alias;
}

// Moves each of a value's arrays that Python lent to a block of its own. With `all`, also each
// that anything else refers to, so that the value can be overwritten.
int pf_guard_own(struct futhark_context *ctx, void *value, const int64_t *described, bool all) {
  const struct pf_layout *layout = (const void *)described;
  worker_local = &ctx->scheduler.workers[0];
  for (int64_t i = 0; i < layout->count; i++) {
    struct pf_array *array = pf_field_at(value, (size_t)layout->arrays[i].offset);
    bool shared = array->mem.references == NULL || *array->mem.references > 1;
    if (all ? !shared : array->mem.desc != pf_lent) {
      continue;
    }
    uint64_t bytes = (uint64_t)layout->arrays[i].element_size;
    for (int64_t d = 0; d < layout->arrays[i].rank; d++) {
      bytes *= (uint64_t)array->shape[d];
    }
    struct memblock own = {0};
    const char *desc = pf_guard_is_unused(array) ? pf_unused : "copied on write";
    int error = memblock_alloc(ctx, &own, (int64_t)bytes, desc);
    if (error != 0) {
      return error;
    }
    if (bytes > 0) {
      memcpy(own.mem, array->mem.mem, bytes);
    }
    memblock_unref(ctx, &array->mem, desc);
    array->mem = own;
  }
  return FUTHARK_SUCCESS;
}
