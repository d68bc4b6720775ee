// What each origin allocated, and what it held at the call's peak. origins.py numbers them, and
// puts these functions in place of the guard's.

// A block has no room for its origin, but for its description. Each of these is an empty one.
static const char pf_origin_names[PF_ALL_ORIGINS];

// Non-NULL while an entry point that is being recorded runs.
static inline struct pf_probe *pf_memory_probe(struct futhark_context *ctx) {
  struct pf_probe *probe = ctx->scheduler.pf_probe;
  return probe != NULL && probe->in_entry ? probe : NULL;
}

// An origin gets a further row for each way in which its function is reached, while there are any.
static __attribute__((noinline)) int pf_with_callers(struct pf_probe *probe, int origin) {
  bool is_serial = worker_local->tid == 0 && probe->threads[0].frame == &probe->root;
  int callers = is_serial ? pf_callers_here(&probe->threads[0].ticker) : 0;
  for (int number = PF_ORIGINS; callers != 0 && number < PF_ALL_ORIGINS; number++) {
    struct pf_allocated *row = pf_allocated_at(probe, 0, number);
    if (row->callers == 0 || (row->callers == callers && row->origin == origin)) {
      row->callers = callers;
      row->origin = origin;
      return number;
    }
  }
  return origin;
}

// In a function that was not inlined, an origin is given as its complement. Finding its callers
// takes a microsecond, which is too long for small blocks and in chunks.
static inline int pf_row_for(struct futhark_context *ctx, int origin, int64_t size) {
  if (origin >= 0) {
    return origin;
  }
  struct pf_probe *probe = pf_is_counted(size) ? pf_memory_probe(ctx) : NULL;
  return probe != NULL ? pf_with_callers(probe, ~origin) : ~origin;
}

// Copying every origin's bytes at each new peak would be slow. Instead an origin puts its own
// aside when they first change after one.
static __attribute__((noinline)) void pf_hold(struct pf_probe *probe, int origin, int64_t bytes) {
  struct pf_holdings *all = &probe->holdings;
  while (__atomic_test_and_set(&all->locked, __ATOMIC_ACQUIRE)) {
    sched_yield();
  }
  struct pf_holding *own = &all->of[origin];
  own->at_peak = pf_held_at_peak(all, origin);
  own->peaks_seen = all->peaks;
  own->now += bytes;
  all->now += bytes;
  if (all->now > all->peak) {
    all->peak = all->now;
    all->peaks++;
  }
  __atomic_clear(&all->locked, __ATOMIC_RELEASE);
}

static inline void pf_note_freed(struct futhark_context *ctx, int origin, int64_t held) {
  struct pf_probe *probe = pf_is_counted(held) ? pf_memory_probe(ctx) : NULL;
  if (probe != NULL) {
    pf_hold(probe, origin, -held);
  }
}

static inline void pf_note_obtained(struct futhark_context *ctx, int origin, int64_t asked,
                                    int64_t held) {
  struct pf_probe *probe = pf_memory_probe(ctx);
  if (probe != NULL) {
    struct pf_allocated *row = pf_allocated_at(probe, worker_local->tid, origin);
    row->allocations++;
    row->allocated_bytes += asked;
    if (pf_is_counted(held)) {
      pf_hold(probe, origin, held);
    }
  }
}

static inline int pf_probe_alloc(int origin, struct futhark_context *ctx, struct memblock *block,
                                 int64_t size, const char *desc) {
  origin = pf_row_for(ctx, origin, size);
  int error = pf_guard_alloc(ctx, block, size, &pf_origin_names[origin]);
  if (error == 0) {
    pf_note_obtained(ctx, origin, size, block->size);
  }
  return error;
}

// hooks.py has `memblock_unref` call this for the last reference.
static void pf_probe_unref(struct futhark_context *ctx, const struct memblock *block) {
  uintptr_t origin = (uintptr_t)block->desc - (uintptr_t)pf_origin_names;
  if (origin < PF_ALL_ORIGINS) {
    pf_note_freed(ctx, (int)origin, block->size);
  }
}

static inline int pf_probe_grow(int origin, struct futhark_context *ctx, unsigned char **memory,
                                int64_t *held, int64_t size) {
  origin = pf_row_for(ctx, origin, size);
  pf_note_freed(ctx, origin, *held);
  int error = pf_guard_grow(ctx, memory, held, size);
  if (error == 0) {
    pf_note_obtained(ctx, origin, size, *held);
  }
  return error;
}

static inline void pf_probe_release(int origin, struct futhark_context *ctx, unsigned char *memory,
                                    int64_t held) {
  pf_note_freed(ctx, pf_row_for(ctx, origin, held), held);
  pf_guard_release(ctx, memory, held);
}
