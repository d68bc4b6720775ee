// Blocks that cross to and from NumPy uncopied.

enum { PF_TOLERATED_SLACK = 4096 };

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
  pf_uncount_memory(ctx, block->size);
  free(block->references);
  block->references = NULL;
  return block->mem;
}

void pf_guard_free(void *memory) { free(memory); }
