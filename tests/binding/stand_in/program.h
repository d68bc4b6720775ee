// A library shaped as Futhark 0.26's are. No name follows the compiler's pattern, so a binding
// that guessed a name instead of reading the manifest would fail.
#include <stdbool.h>
#include <stdint.h>

struct futhark_context;
struct futhark_context_config;
struct futhark_context_config *futhark_context_config_new(void);
void futhark_context_config_set_num_threads(struct futhark_context_config *cfg, int n);
void futhark_context_config_free(struct futhark_context_config *cfg);
struct futhark_context *futhark_context_new(struct futhark_context_config *cfg);
void futhark_context_free(struct futhark_context *ctx);

struct pair {
  int32_t first, second;
};
struct pairs {
  int64_t count;
  struct pair items[];
};
int standin_free(struct futhark_context *ctx, void *value);
int standin_store(void);
int standin_restore(void);
int standin_new_pair(struct futhark_context *ctx, struct pair **out, int32_t a, int32_t b);
int standin_first(struct futhark_context *ctx, int32_t *out, const struct pair *pair);
int standin_second(struct futhark_context *ctx, int32_t *out, const struct pair *pair);
int standin_variant(struct futhark_context *ctx, const struct pair *option);
int standin_some(struct futhark_context *ctx, struct pair **out, int32_t value);
int standin_new_pairs(struct futhark_context *ctx, struct pairs **out, struct pair **all, int64_t n);
int standin_index(struct futhark_context *ctx, struct pair **out, struct pairs *all, int64_t i);
const int64_t *standin_shape(struct futhark_context *ctx, struct pairs *all);
int standin_divide(struct futhark_context *ctx, struct pair **out, int32_t a, int32_t b);
int standin_total(struct futhark_context *ctx, int32_t *out, const struct pairs *all);
int standin_live_values(void);
