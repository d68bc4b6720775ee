// Times each parallel loop, and works out what the loop's shape cost.

// Waking a thread takes tens of microseconds, so less work than this for each is "fine".
#define PF_FINE_WORK_NS 25000
// A launch that took longer than this was held up by the system, not by the scheduler.
#define PF_SLOWEST_LAUNCH_NS 50000

static inline struct pf_cost pf_loop_cost(const struct pf_loop *loop, int width) {
  int64_t shared = loop->work_ns / width;
  if (loop->chunks > width) {
    int64_t rounds = (loop->chunks + width - 1) / width;
    shared = (int64_t)((double)loop->work_ns * rounds / loop->chunks);
  }
  return (struct pf_cost){loop->work_ns, smax64(loop->longest_ns, shared)};
}

// Books the time that a loop took beyond an even share of its work to one cause.
// `pieces` is the most that it could be cut into.
static inline void pf_blame(struct pf_probe *probe, const struct scheduler_parloop *task,
                            int64_t pieces, struct pf_cost cost, int64_t wall) {
  struct pf_loss *loss = pf_loss_at(probe, task->pf_site);
  int64_t even = cost.work_ns / probe->width;
  loss->ideal_ns += cost.ideal_ns;
  loss->launches += task->info.nsubtasks > 1;
  bool judged_small = task->info.nsubtasks == 1 && probe->width > 1 && pieces >= probe->width;
  if (even < PF_FINE_WORK_NS || judged_small) {
    loss->fine_runs++;
    loss->fine_ns += smax64(0, smin64(wall, cost.ideal_ns + PF_SLOWEST_LAUNCH_NS) - even);
  } else if (pieces < probe->width) {
    loss->starved_runs++;
    loss->starved_iterations += pieces;
    loss->starved_ns += cost.ideal_ns - even;
  } else {
    loss->uneven_ns += cost.ideal_ns - even;
  }
}

static int pf_record_loop(struct scheduler *scheduler, struct scheduler_parloop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  int tid = worker_local->tid;
  struct pf_frame *frame = probe->threads[tid].frame;
  struct pf_log *events = probe->group->events;
  bool keeps_events = probe->call_number >= 0 &&
                      __atomic_load_n(&events->count, __ATOMIC_RELAXED) < events->capacity;
  struct pf_loop loop = {
      .fn = task->fn, .args = task->args, .threads = probe->threads,
      .counters = pf_counter_at(probe, 0, task->pf_site),
      .events = keeps_events ? events : NULL, .region = frame->region,
      .origin_ns = probe->group->origin_ns, .call_number = probe->call_number,
      .site = task->pf_site,
      .callers = task->pf_has_callers ? pf_callers_here(&probe->threads[tid].ticker) : 0};
  if (loop.region == NULL && task->info.nsubtasks != 1) {
    loop.opened.number = ++probe->regions;
    loop.region = &loop.opened;
  }
  struct scheduler_parloop timed = *task;
  bool claims_blocks = task->pf_cutting == PF_CUT_NEVER;
  timed.fn = claims_blocks ? pf_run_blocks : pf_run_chunk;
  timed.args = &loop;

  int64_t began = pf_now();
  int did = pf_turn_to(&probe->threads[tid].ticker, PF_IDLE, began);
  int err = scheduler_execute_task(scheduler, &timed);
  pf_turn_to(&probe->threads[tid].ticker, did, 0);
  int64_t wall = pf_now() - began;
  if (loop.region != NULL && wall > PF_LONG_STRETCH_NS) {
    probe->threads[tid].cpu_read_at = 0;  // It may have spun for long, which no stretch counts.
  }

  int64_t row = keeps_events && frame == &probe->root ? pf_claim_row(probe->group->loops) : -1;
  if (row >= 0) {
    ((struct pf_outer_loop *)probe->group->loops->rows)[row] = (struct pf_outer_loop){
        probe->call_number, task->pf_site, began - loop.origin_ns, began + wall - loop.origin_ns};
  }

  struct pf_counter *counter = pf_counter_at(probe, tid, task->pf_site);
  counter->total_runs++;
  counter->total_iterations += task->iterations;
  counter->total_ns += wall;

  int64_t pieces = claims_blocks ? loop.chunks : task->iterations;
  int width = claims_blocks ? smax32(1, task->info.nsubtasks) : probe->width;
  struct pf_cost cost = pf_loop_cost(&loop, width);
  frame->inner_ns += wall;
  frame->inner.work_ns += cost.work_ns;
  frame->inner.ideal_ns += cost.ideal_ns;
  if (loop.region == NULL) {
    // The loops inside it have answered for themselves.
    probe->call.work_ns += loop.own_ns;
    probe->call.imbalance_ns += (scheduler->num_threads - 1) * loop.own_ns;
    struct pf_cost own = {loop.own_work_ns, loop.own_work_ns};
    pf_blame(probe, task, pieces, own, wall - loop.inner_ns);
  } else if (loop.region == &loop.opened) {
    // Threads idle from imbalance for as long as the busiest thread, or the longest chain of
    // chunks, keeps the region going. What is left of it is overhead.
    int64_t critical = smax64(loop.opened.busiest_ns, smin64(cost.ideal_ns, wall));
    probe->call.work_ns += loop.opened.work_ns;
    probe->call.imbalance_ns += scheduler->num_threads * critical - loop.opened.work_ns;
    pf_blame(probe, task, pieces, cost, wall);
  }
  return err;
}

static inline int pf_probe_execute_task(struct scheduler *scheduler,
                                        struct scheduler_parloop *task) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe == NULL || probe->group == NULL) {
    return scheduler_execute_task(scheduler, task);
  }
  return pf_record_loop(scheduler, task);
}
