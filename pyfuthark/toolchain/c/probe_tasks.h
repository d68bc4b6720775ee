// Times each task, notes what the scheduler chose for it, and places the serial code between.

// One run of a task, on the stack of the thread that launched it.
struct pf_task {
  struct pf_probe *probe;
  struct scheduler *scheduler;
  struct scheduler_segop *original;
};

// Ends the stretch of serial code that leads up to `site`.
static inline void pf_close_gap(struct pf_probe *probe, int site, int64_t now) {
  struct pf_gap *gap = (struct pf_gap *)probe->sheet->gaps + site * PF_GAPS_PER_SITE;
  struct pf_gap *last = gap + PF_GAPS_PER_SITE - 1;
  while (gap < last && gap->runs > 0 && gap->after != probe->previous_task) {
    gap++;
  }
  gap->after = gap < last ? probe->previous_task : PF_SEVERAL_SITES;
  gap->runs++;
  gap->wall_ns += now - probe->gap.began;
  gap->preempted_ns += pf_preempted(&probe->threads[0], probe->gap, now);
}

static inline void pf_count_task(struct pf_counter *counter, const struct scheduler_segop *task,
                                 int parts, int64_t wall) {
  counter->runs++;
  counter->iterations += task->iterations;
  counter->runtime_ns += wall;
  if (parts <= 1) {
    counter->sequential_runs++;
  } else if (task->sched == DYNAMIC) {
    counter->dynamic_runs++;
  } else {
    counter->static_runs++;
  }
}

static int pf_record_task(struct pf_task *run, bool nested, int tid, struct scheduler_info info) {
  struct pf_probe *probe = run->probe;
  struct scheduler_segop *task = run->original;
  struct pf_thread *thread = &probe->threads[tid];
  struct pf_frame *frame = thread->frame;
  segop_fn version = nested ? task->nested_fn : task->top_level_fn;
  // A histogram launches its reduction without a chunk in between.
  bool outermost = frame == &probe->root && !probe->in_task;
  int64_t in_loops_before = frame->inner_ns;

  int64_t began = pf_now();
  if (outermost) {
    pf_close_gap(probe, task->pf_site, began);
    probe->in_task = true;
    probe->call.iterations += task->iterations;
  }
  int err = version(task->args, task->iterations, tid, info);
  int64_t ended = pf_now();

  // A nested version is the site after its task's.
  struct pf_counter *counter = pf_counter_at(probe, tid, task->pf_site + nested);
  pf_count_task(counter, task, info.nsubtasks, ended - began);
  if (outermost) {
    int64_t in_loops = frame->inner_ns - in_loops_before;
    pf_loss_at(probe, task->pf_site)->serial_ns += ended - began - in_loops;
    probe->task_ns[task->pf_site] += ended - began;
    probe->in_task = false;
    probe->previous_task = task->pf_site;
    probe->gap = pf_watch_from(thread, ended);
  }
  return err;
}

static int pf_run_top_level(void *args, int64_t iterations, int tid, struct scheduler_info info) {
  struct pf_task *run = args;
  if (pf_may_split(run->probe, run->scheduler, run->original)) {
    info = pf_split(run->scheduler, run->original, info, run->probe->split);
  }
  if (run->probe->sheet == NULL) {
    return run->original->top_level_fn(run->original->args, iterations, tid, info);
  }
  return pf_record_task(run, false, tid, info);
}

static int pf_run_nested(void *args, int64_t iterations, int tid, struct scheduler_info info) {
  struct pf_task *run = args;
  if (run->probe->sheet == NULL) {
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

  if (probe->sheet && probe->sheet->rehearsed_threads && task->pf_cutting != PF_CUT_NEVER) {
    // The decision is made for a wider machine. The parts still go to the threads that exist.
    struct scheduler wider = *scheduler;
    wider.num_threads = probe->width;
    return scheduler_prepare_task(&wider, &intercepted);
  }
  return scheduler_prepare_task(scheduler, &intercepted);
}

static inline int pf_probe_prepare_task(struct scheduler *scheduler, struct scheduler_segop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe == NULL || (probe->sheet == NULL && !pf_may_split(probe, scheduler, task))) {
    return scheduler_prepare_task(scheduler, task);
  }
  return pf_intercept_task(scheduler, task);
}
