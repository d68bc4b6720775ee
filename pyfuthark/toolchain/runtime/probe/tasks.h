// Times each task, notes what the scheduler chose for it, and places the serial code between.

// One run of a task, on the stack of the thread that launched it.
struct pf_task {
  struct pf_probe *probe;
  struct scheduler *scheduler;
  struct scheduler_segop *original;
};

// Ends the stretch of serial code that leads up to `site`.
static inline void pf_close_gap(struct pf_probe *probe, int site, int64_t now) {
  struct pf_gap *gap = (struct pf_gap *)probe->group->gaps + site * PF_GAPS_PER_SITE;
  struct pf_gap *last = gap + PF_GAPS_PER_SITE - 1;
  while (gap < last && gap->runs > 0 && gap->after != probe->previous_task) {
    gap++;
  }
  gap->after = gap < last ? probe->previous_task : PF_SEVERAL_SITES;
  gap->runs++;
  gap->wall_ns += now - probe->gap.began;
  gap->preempted_ns += pf_preempted(&probe->threads[0], probe->gap, now);
}

// A histogram launches its reduction without a chunk in between, hence `in_task`.
static inline bool pf_is_in_serial_code(struct pf_probe *probe, int tid) {
  return probe->threads[tid].frame == &probe->root && !probe->in_task;
}

static inline void pf_begin_outermost(struct pf_probe *probe, int site, int64_t iterations,
                                      int64_t now) {
  pf_close_gap(probe, site, now);
  probe->in_task = true;
  probe->call.iterations += iterations;
  pf_turn_to(&probe->threads[0].ticker, site, now);
}

static inline void pf_end_outermost(struct pf_probe *probe, int site, int64_t began, int64_t ended,
                                    int64_t in_loops_ns) {
  pf_turn_to(&probe->threads[0].ticker, PF_SERIAL_AFTER(site), ended);
  pf_loss_at(probe, site)->serial_ns += ended - began - in_loops_ns;
  probe->task_ns[site] += ended - began;
  probe->in_task = false;
  probe->previous_task = site;
  probe->gap = pf_watch_from(&probe->threads[0], ended);
}

static inline void pf_count_task(struct pf_counter *counter, const struct scheduler_segop *task,
                                 int parts, int64_t wall) {
  counter->runs++;
  counter->iterations += task->iterations;
  counter->runtime_ns += wall;
  if (parts <= 1) {
    counter->sequential_runs++;
  } else if (task->sched == DYNAMIC || task->pf_cutting == PF_CUT_NEVER) {
    counter->dynamic_runs++;
  } else {
    counter->static_runs++;
  }
}

static int pf_record_task(struct pf_task *run, bool nested, int tid, struct scheduler_info info) {
  struct pf_probe *probe = run->probe;
  struct scheduler_segop *task = run->original;
  struct pf_frame *frame = probe->threads[tid].frame;
  segop_fn version = nested ? task->nested_fn : task->top_level_fn;
  bool outermost = pf_is_in_serial_code(probe, tid);
  int64_t in_loops_before = frame->inner_ns;

  int64_t began = pf_now();
  if (outermost) {
    pf_begin_outermost(probe, task->pf_site, task->iterations, began);
  }
  int err = version(task->args, task->iterations, tid, info);
  int64_t ended = pf_now();

  // A nested version is the site after its task's.
  struct pf_counter *counter = pf_counter_at(probe, tid, task->pf_site + nested);
  pf_count_task(counter, task, info.nsubtasks, ended - began);
  if (outermost) {
    pf_end_outermost(probe, task->pf_site, began, ended, frame->inner_ns - in_loops_before);
  }
  return err;
}

static int pf_run_top_level(void *args, int64_t iterations, int tid, struct scheduler_info info) {
  struct pf_task *run = args;
  if (pf_may_split(run->probe, run->scheduler, run->original)) {
    info = pf_split(run->scheduler, run->original, info, run->probe->split);
  }
  if (run->probe->group == NULL) {
    return run->original->top_level_fn(run->original->args, iterations, tid, info);
  }
  return pf_record_task(run, false, tid, info);
}

static int pf_run_nested(void *args, int64_t iterations, int tid, struct scheduler_info info) {
  struct pf_task *run = args;
  if (run->probe->group == NULL) {
    return run->original->nested_fn(run->original->args, iterations, tid, info);
  }
  return pf_record_task(run, true, tid, info);
}

// Lets the scheduler decide as usual, but puts us in front of whichever version it picks.
static int pf_intercept_task(struct scheduler *scheduler, struct scheduler_segop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  struct pf_task run = {.probe = probe, .scheduler = scheduler, .original = task};
  struct scheduler_segop intercepted = *task;
  intercepted.args = &run;
  intercepted.top_level_fn = pf_run_top_level;
  intercepted.nested_fn = task->nested_fn ? pf_run_nested : NULL;
  int threads = probe->group ? probe->width : scheduler->num_threads;
  return pf_prepare_for(scheduler, &intercepted, threads);
}

static inline int pf_probe_prepare_task(struct scheduler *scheduler, struct scheduler_segop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe == NULL || (probe->group == NULL && !pf_may_split(probe, scheduler, task))) {
    return pf_prepare_for(scheduler, task, scheduler->num_threads);
  }
  return pf_intercept_task(scheduler, task);
}

// The compiler leaves some copies to the runtime, which makes them on one thread. A large one in
// serial code counts as a task with no loop. sites.py puts these calls round each.
#define PF_SMALLEST_COPY 1024

// Returns when it began, or 0 if it does not count.
static inline int64_t pf_begin_copy(struct scheduler *scheduler, int site, int rank,
                                    const int64_t *shape) {
  int64_t elements = 1;
  for (int axis = 0; axis < rank; axis++) {
    elements = mul64(elements, shape[axis]);
  }
  struct pf_probe *probe = scheduler->pf_probe;
  if (elements < PF_SMALLEST_COPY || probe == NULL || probe->group == NULL ||
      !pf_is_in_serial_code(probe, worker_local->tid)) {
    return 0;
  }
  struct pf_counter *counter = pf_counter_at(probe, 0, site);
  counter->runs++;
  counter->sequential_runs++;
  counter->iterations += elements;
  int64_t began = pf_now();
  pf_begin_outermost(probe, site, elements, began);
  return began;
}

static inline void pf_end_copy(struct scheduler *scheduler, int site, int64_t began) {
  if (began != 0) {
    int64_t ended = pf_now();
    pf_counter_at(scheduler->pf_probe, 0, site)->runtime_ns += ended - began;
    pf_end_outermost(scheduler->pf_probe, site, began, ended, 0);
  }
}
