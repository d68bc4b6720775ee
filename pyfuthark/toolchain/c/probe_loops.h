// Times each parallel loop and its chunks, and works out what the loop's shape cost.

// Waking a thread takes tens of microseconds, so less work than this for each is "fine".
#define PF_FINE_WORK_NS 25000
// A launch that took longer than this was held up by the system, not by the scheduler.
#define PF_SLOWEST_LAUNCH_NS 50000

// One run of a loop, on the stack of the thread that launched it.
//
// A worker wakes with cold caches, and every miss delays the whole loop. So all that a chunk needs
// is here, not behind a chain of pointers, in one cache line to read and one to write.
struct pf_loop {
  _Alignas(64) parloop_fn fn;
  void *args;
  struct pf_thread *threads;
  struct pf_counter *counters;  // Thread 0's for this loop.
  struct pf_log *events;  // NULL if no more are kept.
  struct pf_region *region;  // NULL if its one chunk has all the threads to itself.
  int64_t origin_ns;
  int32_t call_number, site;

  int64_t chunks, work_ns, longest_ns;  // Chunks update these atomically.
  struct pf_region opened;

  int64_t own_ns, own_work_ns, inner_ns;  // Of the one chunk, if there is no region.
};

static inline void pf_raise_to(int64_t *maximum, int64_t value) {
  int64_t seen = __atomic_load_n(maximum, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(maximum, &seen, value, true,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
}

static inline void pf_add_to_region(struct pf_region *region, struct pf_thread *thread,
                                    int64_t work) {
  __atomic_fetch_add(&region->work_ns, work, __ATOMIC_RELAXED);
  if (thread->region_number != region->number) {
    thread->region_number = region->number;
    thread->busy_ns = 0;
  }
  thread->busy_ns += work;
  pf_raise_to(&region->busiest_ns, thread->busy_ns);
}

static int pf_run_chunk(void *args, int64_t start, int64_t stop, int subtask_id, int tid) {
  struct pf_loop *loop = args;
  struct pf_thread *thread = &loop->threads[tid];
  struct pf_counter *counter = loop->counters + (size_t)tid * PF_COUNTERS_PER_THREAD;
  __builtin_prefetch(counter, 1);
  __builtin_prefetch(&counter->preempted_ns, 1);
  struct pf_frame *outer = thread->frame;
  struct pf_frame frame = {.depth = outer ? outer->depth + 1 : 0, .region = loop->region};
  // Claimed at the start, so that a chunk is never kept without the chunks around it.
  int64_t row = loop->events == NULL ? -1 : pf_claim_row(loop->events);
  struct pf_event *event = row < 0 ? NULL : (struct pf_event *)loop->events->rows + row;
  __builtin_prefetch(event, 1);
  int64_t preempted_before = thread->preempted_ns;

  thread->frame = &frame;
  struct pf_watch watch = pf_watch_from(thread, pf_now());
  int err = loop->fn(loop->args, start, stop, subtask_id, tid);
  __builtin_prefetch(&loop->chunks, 1);
  int64_t ended = pf_now();
  thread->frame = outer;

  int64_t own = ended - watch.began - frame.inner_ns;
  int64_t preempted_inside = thread->preempted_ns - preempted_before;
  int64_t preempted = smin64(own, smax64(0, pf_preempted(thread, watch, ended) - preempted_inside));
  thread->preempted_ns += preempted;

  counter->runs++;
  counter->iterations += stop - start;
  counter->runtime_ns += ended - watch.began;
  counter->work_ns += own;
  counter->preempted_ns += preempted;

  if (event != NULL) {
    *event = (struct pf_event){
        .call = loop->call_number, .site = loop->site, .thread = tid,
        .depth = frame.depth, .start_ns = watch.began - loop->origin_ns,
        .end_ns = ended - loop->origin_ns, .start = start, .stop = stop};
  }
  if (loop->region != NULL) {
    pf_add_to_region(loop->region, thread, own);
  } else {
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
  int tid = worker_local->tid;
  struct pf_frame *frame = probe->threads[tid].frame;
  struct pf_log *events = probe->sheet->events;
  bool keeps_events = probe->call_number >= 0 &&
                      __atomic_load_n(&events->count, __ATOMIC_RELAXED) < events->capacity;
  struct pf_loop loop = {
      .fn = task->fn, .args = task->args, .threads = probe->threads,
      .counters = pf_counter_at(probe, 0, task->pf_site),
      .events = keeps_events ? events : NULL, .region = frame->region,
      .origin_ns = probe->sheet->origin_ns, .call_number = (int32_t)probe->call_number,
      .site = task->pf_site};
  if (loop.region == NULL && task->info.nsubtasks != 1) {
    loop.opened.number = ++probe->regions;
    loop.region = &loop.opened;
  }
  struct scheduler_parloop timed = *task;
  timed.fn = pf_run_chunk;
  timed.args = &loop;

  int64_t began = pf_now();
  int err = scheduler_execute_task(scheduler, &timed);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  int64_t wall = pf_now() - began;
  if (loop.region != NULL && wall > PF_LONG_STRETCH_NS) {
    probe->threads[tid].cpu_read_at = 0;  // It may have spun for long, which no stretch counts.
  }

  struct pf_counter *counter = pf_counter_at(probe, tid, task->pf_site);
  counter->total_runs++;
  counter->total_iterations += task->iterations;
  counter->total_ns += wall;

  struct pf_cost cost = pf_loop_cost(&loop, probe->width);
  frame->inner_ns += wall;
  frame->inner.work_ns += cost.work_ns;
  frame->inner.ideal_ns += cost.ideal_ns;
  if (loop.region == NULL) {
    // The loops inside it have answered for themselves.
    probe->call.work_ns += loop.own_ns;
    probe->call.imbalance_ns += (scheduler->num_threads - 1) * loop.own_ns;
    struct pf_cost own = {loop.own_work_ns, loop.own_work_ns};
    pf_blame(probe, task, own, wall - loop.inner_ns);
  } else if (loop.region == &loop.opened) {
    // Threads idle from imbalance for as long as the busiest thread, or the longest chain of
    // chunks, keeps the region going. What is left of it is overhead.
    int64_t critical = smax64(loop.opened.busiest_ns, smin64(cost.ideal_ns, wall));
    probe->call.work_ns += loop.opened.work_ns;
    probe->call.imbalance_ns += scheduler->num_threads * critical - loop.opened.work_ns;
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
