#include "program.h"

#include <stdlib.h>

#include "guard/api.h"

static int live_values;
int standin_live_values(void) { return live_values; }

// There is no runtime to set up or to guard.
struct futhark_context_config *futhark_context_config_new(void) { return NULL; }
void futhark_context_config_set_num_threads(struct futhark_context_config *cfg, int n) {}
void futhark_context_config_free(struct futhark_context_config *cfg) {}
struct futhark_context *futhark_context_new(struct futhark_context_config *cfg) { return NULL; }
void futhark_context_free(struct futhark_context *ctx) {}
bool pf_guard_can_start(int threads) { return true; }
void pf_guard_begin_call(struct futhark_context *ctx, int stopping) {}
char *pf_guard_end_call(struct futhark_context *ctx) { return NULL; }
void pf_guard_after_fork(struct futhark_context *ctx) {}
void pf_guard_trim(struct futhark_context *ctx, int64_t kept_bytes) {}
void pf_guard_free(void *memory) {}
const int *pf_guard_spare_blocks(struct futhark_context *ctx) { return &live_values; }
int pf_guard_own(struct futhark_context *ctx, void *value, const int64_t *layout, bool all) {
  return 0;
}
int standin_store(void) { return 1; }
int standin_restore(void) { return 1; }

int standin_free(struct futhark_context *ctx, void *value) {
  live_values--;
  free(value);
  return 0;
}

int standin_new_pair(struct futhark_context *ctx, struct pair **out, int32_t a, int32_t b) {
  live_values++;
  *out = malloc(sizeof(struct pair));
  **out = (struct pair){a, b};
  return 0;
}

int standin_first(struct futhark_context *ctx, int32_t *out, const struct pair *pair) {
  *out = pair->first;
  return 0;
}

int standin_second(struct futhark_context *ctx, int32_t *out, const struct pair *pair) {
  *out = pair->second;
  return 0;
}

int standin_variant(struct futhark_context *ctx, const struct pair *option) { return option->first; }

int standin_some(struct futhark_context *ctx, struct pair **out, int32_t value) {
  return standin_new_pair(ctx, out, 0, value);
}

int standin_new_pairs(struct futhark_context *ctx, struct pairs **out, struct pair **all,
                      int64_t n) {
  live_values++;
  *out = malloc(sizeof(struct pairs) + n * sizeof(struct pair));
  (*out)->count = n;
  for (int64_t i = 0; i < n; i++) {
    (*out)->items[i] = *all[i];
  }
  return 0;
}

int standin_index(struct futhark_context *ctx, struct pair **out, struct pairs *all, int64_t i) {
  return standin_new_pair(ctx, out, all->items[i].first, all->items[i].second);
}

const int64_t *standin_shape(struct futhark_context *ctx, struct pairs *all) { return &all->count; }

int standin_divide(struct futhark_context *ctx, struct pair **out, int32_t a, int32_t b) {
  return standin_new_pair(ctx, out, a / b, a % b);
}

int standin_total(struct futhark_context *ctx, int32_t *out, const struct pairs *all) {
  *out = 0;
  for (int64_t i = 0; i < all->count; i++) {
    *out += all->items[i].second;
  }
  return 0;
}
