// The arrays of the variants that a sum is not.
//
// A sum has room for every variant's payload. Its constructor knows no sizes and leaves the other
// variants' arrays empty, so an entry point that wants a [3]f32 there refuses the value. The splice
// marks those arrays, and they become zeros of the right shape once that is known.

struct pf_array {
  struct memblock mem;
  int64_t shape[];
};

static const char pf_unused[] = "unused by its variant";

static inline void pf_guard_mark_unused(void *array) {
  ((struct pf_array *)array)->mem.desc = pf_unused;
}

static inline bool pf_guard_is_unused(const void *array) {
  return ((const struct pf_array *)array)->mem.desc == pf_unused;
}

// If it cannot, the shape stays as it is, and the caller's own check of sizes fails.
static inline void pf_guard_fit(struct futhark_context *ctx, void *opaque, int rank,
                                const int64_t *shape) {
  if (!pf_guard_is_unused(opaque)) {
    return;
  }
  int64_t bytes = sizeof(int64_t); // the widest element
  for (int d = 0; d < rank; d++) {
    if (shape[d] < 0 || __builtin_mul_overflow(bytes, shape[d], &bytes)) {
      return;
    }
  }
  struct pf_array *array = opaque;
  if (memblock_alloc(ctx, &array->mem, bytes, "another variant's payload") == FUTHARK_SUCCESS) {
    memset(array->mem.mem, 0, (size_t)bytes);
    memcpy(array->shape, shape, (size_t)rank * sizeof(int64_t));
  }
}

static inline struct pf_array *pf_field_at(void *value, size_t offset) {
  struct pf_array *field;
  memcpy(&field, (char *)value + offset, sizeof(field));
  return field;
}

// Fits one field of every element to the first that uses it. False if none does.
static inline bool pf_guard_fit_elements(struct futhark_context *ctx, void **elements,
                                         int64_t count, size_t offset, int rank) {
  for (int64_t model = 0; model < count; model++) {
    struct pf_array *used = pf_field_at(elements[model], offset);
    if (!pf_guard_is_unused(used)) {
      for (int64_t i = 0; i < count; i++) {
        pf_guard_fit(ctx, pf_field_at(elements[i], offset), rank, used->shape);
      }
      return true;
    }
  }
  return false;
}
