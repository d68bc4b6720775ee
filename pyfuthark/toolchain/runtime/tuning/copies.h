// Copies of small arrays, such as a row that a map returns.
//
// The runtime searches each copy's strides for a transpose or a permutation, which takes longer than
// moving a few dozen elements. Strides are mostly constants, so this test costs next to nothing.
// Where it passes, the runtime would have ended in the same memcpy.

// The number of elements, if both sides are dense and in row-major order, and otherwise -1.
PF_UNSEEN int64_t pf_dense_size(int rank, int64_t *to, int64_t *from, int64_t *shape) {
  int64_t size = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    if (to[axis] != size || from[axis] != size) {
      return -1;
    }
    size = mul64(size, shape[axis]);
  }
  return size;
}

#define PF_COPY(name, type)                                                                       \
  PF_UNSEEN void pf_copy_##name(struct futhark_context *ctx, int rank, type *to, int64_t to_at,   \
                                int64_t *to_strides, type *from, int64_t from_at,                 \
                                int64_t *from_strides, int64_t *shape) {                          \
    int64_t size = pf_dense_size(rank, to_strides, from_strides, shape);                          \
    if (size > 0) {                                                                               \
      memmove(to + to_at, from + from_at, size * sizeof(type));                                   \
    } else {                                                                                      \
      lmad_copy_##name(ctx, rank, to, to_at, to_strides, from, from_at, from_strides, shape);     \
    }                                                                                             \
  }

PF_COPY(1b, uint8_t)
PF_COPY(2b, uint16_t)
PF_COPY(4b, uint32_t)
PF_COPY(8b, uint64_t)

#define lmad_copy_1b pf_copy_1b
#define lmad_copy_2b pf_copy_2b
#define lmad_copy_4b pf_copy_4b
#define lmad_copy_8b pf_copy_8b
