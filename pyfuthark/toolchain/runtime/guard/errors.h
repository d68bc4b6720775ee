// A failure stops the call that it happened in, and no later call.
//
// The stock scheduler never clears `error`, so after one bad index every parallel call fails.

// Outside every chunk, all chunks have been joined, and the return value carries the failure.
static inline int pf_pass_on(struct scheduler *scheduler, int error) {
  if (error != 0 && worker_local->nested == 0) {
    scheduler->error = 0;
  }
  return error;
}

static inline int pf_guard_prepare_task(struct scheduler *scheduler, struct scheduler_segop *task) {
  int pending = scheduler->error;
  return pf_pass_on(scheduler, pending != 0 ? pending : scheduler_prepare_task(scheduler, task));
}

#undef scheduler_prepare_task
#define scheduler_prepare_task pf_guard_prepare_task

// Runs when a function that takes a histogram's or an accumulator's locks returns. An operator that
// fails leaves its lock held, and the locks are static: every later call would spin on it for ever.
static inline void pf_guard_unlock(int32_t **held) {
  if (*held != NULL) {
    __atomic_store_n(*held, 0, __ATOMIC_SEQ_CST);
  }
}
