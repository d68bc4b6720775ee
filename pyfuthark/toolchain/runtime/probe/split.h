// Cuts a static task into more parts than there are threads, so that idle threads can steal.

// Where a reduction, scan or histogram combines arrays, Futhark has room for only so many parts.
#define PF_MOST_COMBINED_PARTS 256

static inline int pf_at_most(const struct scheduler_segop *task, int parts) {
  return task->pf_combines && parts > PF_MOST_COMBINED_PARTS ? PF_MOST_COMBINED_PARTS : parts;
}

// Lets the scheduler decide as if it had so many threads. The parts go to the threads that exist.
static inline int pf_prepare_for(struct scheduler *scheduler, struct scheduler_segop *task,
                                 int threads) {
  threads = pf_at_most(task, threads);
  if (threads == scheduler->num_threads) {
    return scheduler_prepare_task(scheduler, task);
  }
  struct scheduler imagined = *scheduler;
  imagined.num_threads = threads;
  return scheduler_prepare_task(&imagined, task);
}

static inline bool pf_may_split(const struct pf_probe *probe, const struct scheduler *scheduler,
                                const struct scheduler_segop *task) {
  if (probe->split == 0 || task->sched != STATIC || task->pf_cutting != PF_CUT_FREELY) {
    return false;
  }
  // The scheduler's own test for a small task, without its division: tiny tasks come here often.
  bool small = (double)*task->task_time * task->iterations < scheduler->kappa * *task->task_iter;
  return !small && worker_local->nested == 0;
}

static inline struct scheduler_info pf_split(struct scheduler *scheduler,
                                             struct scheduler_segop *task,
                                             struct scheduler_info info, int wanted) {
  int64_t parts = smin64(pf_at_most(task, wanted), task->iterations);
  if (*task->task_iter > 0) {
    // Like the scheduler, make no part that is worth less than its launch.
    double expected_ns = (double)*task->task_time / *task->task_iter * task->iterations;
    parts = (int64_t)fmin(parts, expected_ns / scheduler->kappa);
  }
  if (parts <= info.nsubtasks) {
    return info;
  }
  info.sched = STATIC;
  info.nsubtasks = (int)parts;
  info.iter_pr_subtask = task->iterations / parts;
  info.remainder = task->iterations % parts;
  info.wake_up_threads = 1;  // Otherwise a worker sleeps as soon as its own queue is empty.
  return info;
}
