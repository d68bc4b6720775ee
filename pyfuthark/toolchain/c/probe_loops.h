// Times each parallel loop and its chunks, and works out what the loop's shape cost.

// Waking a thread takes tens of microseconds, so less work than this for each is "fine".
#define PF_FINE_WORK_NS 25000
// A launch that took longer than this was held up by the system, not by the scheduler.
#define PF_SLOWEST_LAUNCH_NS 50000

// One run of a loop, on the stack of the thread that launched it.
struct pf_loop {
  struct pf_probe *probe;
  const struct scheduler_parloop *original;
  bool alone;  // Its one chunk has all the threads to itself.
  int64_t chunks, work_ns, longest_ns;  // Chunks add to these atomically.
  int64_t own_ns, own_work_ns, inner_ns;  // Of the one chunk, if it is alone.
};

static inline void pf_raise_to(int64_t *maximum, int64_t value) {
  int64_t seen = __atomic_load_n(maximum, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(maximum, &seen, value, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

static int pf_run_chunk(void *args, int64_t start, int64_t stop, int subtask_id, int tid) {
  struct pf_loop *loop = args;
  const struct scheduler_parloop *original = loop->original;
  struct pf_probe *probe = loop->probe;
  struct pf_sheet *sheet = probe->sheet;
  struct pf_thread *thread = &probe->threads[tid];
  struct pf_frame *outer = thread->frame;
  struct pf_frame frame = {.depth = outer ? outer->depth + 1 : 0, .alone = loop->alone};
  // Claimed at the start, so that a chunk is never kept without the chunks around it.
  int64_t row = probe->call_number < 0 ? -1 : pf_claim_row(sheet->events);
  int64_t preempted_before = thread->preempted_ns;

  thread->frame = &frame;
  struct pf_watch watch = pf_watch_from(thread, pf_now());
  int err = original->fn(original->args, start, stop, subtask_id, tid);
  int64_t ended = pf_now();
  thread->frame = outer;

  int64_t own = ended - watch.began - frame.inner_ns;
  int64_t preempted_inside = thread->preempted_ns - preempted_before;
  int64_t preempted = smin64(own, smax64(0, pf_preempted(thread, watch, ended) - preempted_inside));
  thread->preempted_ns += preempted;
  thread->busy_ns += own;

  struct pf_counter *counter = &thread->counters[original->pf_site];
  counter->runs++;
  counter->iterations += stop - start;
  counter->runtime_ns += ended - watch.began;
  counter->work_ns += own;
  counter->preempted_ns += preempted;

  if (row >= 0) {
    ((struct pf_event *)sheet->events->rows)[row] = (struct pf_event){
        .call = probe->call_number, .site = original->pf_site, .thread = tid,
        .depth = frame.depth, .start_ns = watch.began - sheet->origin_ns,
        .end_ns = ended - sheet->origin_ns, .start = start, .stop = stop};
  }
  if (loop->alone) {
    loop->own_ns = own;
    loop->own_work_ns = own - preempted;
    loop->inner_ns = frame.inner_ns;
  }
  pf_raise_to(&loop->longest_ns, own - preempted + frame.inner.ideal_ns);
  __atomic_fetch_add(&loop->work_ns, own - preempted + frame.inner.work_ns, __ATOMIC_RELAXED);
  __atomic_fetch_add(&loop->chunks, 1, __ATOMIC_RELAXED);
  // The scheduler's join is relaxed. The fences show all the above to the launching thread.
  __atomic_thread_fence(__ATOMIC_RELEASE);
  return err;
}

static inline struct pf_cost pf_loop_cost(const struct pf_loop *loop, int width) {
  int64_t shared = loop->work_ns / width;
  if (loop->chunks > width) {
    int64_t rounds = (loop->chunks + width - 1) / width;
    shared = (int64_t)((double)loop->work_ns * rounds / loop->chunks);
  }
  return (struct pf_cost){loop->work_ns, smax64(loop->longest_ns, shared)};
}

// Adds a loop to the call's breakdown. Threads idle from imbalance for as long as the busiest
// thread, or the longest chain of chunks, keeps the loop going. What is left is overhead.
static inline void pf_add_to_breakdown(struct pf_probe *probe, int threads, struct pf_cost cost,
                                       int64_t wall) {
  int64_t work = 0, critical = smin64(cost.ideal_ns, wall);
  for (int i = 0; i < threads; i++) {
    work += probe->threads[i].busy_ns;
    critical = smax64(critical, probe->threads[i].busy_ns);
    probe->threads[i].busy_ns = 0;
  }
  probe->call.work_ns += work;
  probe->call.imbalance_ns += threads * critical - work;
}

// Books the time that a loop took beyond an even share of its work to one cause.
static inline void pf_blame(struct pf_probe *probe, const struct scheduler_parloop *task,
                            struct pf_cost cost, int64_t wall) {
  struct pf_loss *loss = pf_loss_at(probe, task->pf_site);
  int64_t even = cost.work_ns / probe->width;
  loss->ideal_ns += cost.ideal_ns;
  loss->launches += task->info.nsubtasks > 1;
  if (even < PF_FINE_WORK_NS) {
    loss->fine_runs++;
    loss->fine_ns += smax64(0, smin64(wall, cost.ideal_ns + PF_SLOWEST_LAUNCH_NS) - even);
  } else if (task->iterations < probe->width) {
    loss->starved_runs++;
    loss->starved_iterations += task->iterations;
    loss->starved_ns += cost.ideal_ns - even;
  } else {
    loss->uneven_ns += cost.ideal_ns - even;
  }
}

static int pf_record_loop(struct scheduler *scheduler, struct scheduler_parloop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  struct pf_thread *thread = &probe->threads[worker_local->tid];
  struct pf_frame *frame = thread->frame;
  struct pf_loop loop = {
      .probe = probe, .original = task, .alone = frame->alone && task->info.nsubtasks == 1};
  struct scheduler_parloop timed = *task;
  timed.fn = pf_run_chunk;
  timed.args = &loop;

  int64_t began = pf_now();
  int err = scheduler_execute_task(scheduler, &timed);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  int64_t wall = pf_now() - began;

  struct pf_counter *counter = &thread->counters[task->pf_site];
  counter->total_runs++;
  counter->total_iterations += task->iterations;
  counter->total_ns += wall;

  struct pf_cost cost = pf_loop_cost(&loop, probe->width);
  frame->inner_ns += wall;
  frame->inner.work_ns += cost.work_ns;
  frame->inner.ideal_ns += cost.ideal_ns;
  if (loop.alone) {
    // The loops inside it have answered for themselves.
    thread->busy_ns = 0;
    probe->call.work_ns += loop.own_ns;
    probe->call.imbalance_ns += (scheduler->num_threads - 1) * loop.own_ns;
    struct pf_cost own = {loop.own_work_ns, loop.own_work_ns};
    pf_blame(probe, task, own, wall - loop.inner_ns);
  } else if (frame->alone) {
    pf_add_to_breakdown(probe, scheduler->num_threads, cost, wall);
    pf_blame(probe, task, cost, wall);
  }
  return err;
}

static inline int pf_probe_execute_task(struct scheduler *scheduler,
                                        struct scheduler_parloop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe == NULL || probe->sheet == NULL) {
    return scheduler_execute_task(scheduler, task);
  }
  return pf_record_loop(scheduler, task);
}
