// Times the chunks of a parallel loop, each on the thread that runs it.

#define PF_INLINE static inline __attribute__((always_inline))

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
  struct pf_region *region;  // NULL if its one part has all the threads to itself.
  int64_t origin_ns;
  int64_t call_number : 21, site : 23;
  int64_t callers : 20;  // See `struct pf_base`.

  int64_t chunks, work_ns, longest_ns;  // Chunks update these atomically.
  struct pf_region opened;

  int64_t own_ns, own_work_ns, inner_ns;  // Of the one part, if there is no region.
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

// A running chunk, on its thread's stack.
struct pf_chunk {
  struct pf_frame frame;  // First, so that a thread's frame leads to its chunk.
  struct pf_frame *outer;
  struct pf_loop *loop;
  struct pf_thread *thread;
  struct pf_counter *counter;
  struct pf_event *event;
  struct pf_watch watch;
  struct pf_base outer_base;
  int64_t start, stop, preempted_before, waiting_since;
  int tid;
  bool is_open;
};

PF_INLINE void pf_prepare_chunk(struct pf_chunk *chunk, struct pf_loop *loop, int tid) {
  chunk->loop = loop;
  chunk->tid = tid;
  chunk->thread = &loop->threads[tid];
  chunk->counter = loop->counters + (size_t)tid * PF_COUNTERS_PER_THREAD;
  __builtin_prefetch(chunk->counter, 1);
  __builtin_prefetch(&chunk->counter->preempted_ns, 1);
  chunk->outer = chunk->thread->frame;
  chunk->thread->frame = &chunk->frame;
  chunk->outer_base = chunk->thread->ticker.base;
  chunk->thread->ticker.base =
      (struct pf_base){(uintptr_t)__builtin_frame_address(0), (int)loop->callers};
  chunk->is_open = false;
}

PF_INLINE void pf_open_chunk(struct pf_chunk *chunk, int64_t start, int64_t stop) {
  struct pf_loop *loop = chunk->loop;
  int depth = chunk->outer ? chunk->outer->depth + 1 : 0;
  chunk->frame = (struct pf_frame){.depth = depth, .region = loop->region};
  // Claimed at the start, so that a chunk is never kept without the chunks around it.
  int64_t row = loop->events == NULL ? -1 : pf_claim_row(loop->events);
  chunk->event = row < 0 ? NULL : (struct pf_event *)loop->events->rows + row;
  __builtin_prefetch(chunk->event, 1);
  chunk->start = start;
  chunk->stop = stop;
  chunk->preempted_before = chunk->thread->preempted_ns;
  chunk->is_open = true;
  pf_turn_to(&chunk->thread->ticker, loop->site, 0);
  chunk->watch = pf_watch_from(chunk->thread, pf_now());
}

PF_INLINE void pf_close_chunk(struct pf_chunk *chunk) {
  struct pf_loop *loop = chunk->loop;
  struct pf_thread *thread = chunk->thread;
  struct pf_frame *frame = &chunk->frame;
  struct pf_watch watch = chunk->watch;
  __builtin_prefetch(&loop->chunks, 1);
  int64_t ended = pf_now();
  pf_turn_to(&thread->ticker, PF_IDLE, ended);

  int64_t own = ended - watch.began - frame->inner_ns;
  int64_t preempted_inside = thread->preempted_ns - chunk->preempted_before;
  int64_t preempted = smin64(own, smax64(0, pf_preempted(thread, watch, ended) - preempted_inside));
  thread->preempted_ns += preempted;

  struct pf_counter *counter = chunk->counter;
  counter->runs++;
  counter->iterations += chunk->stop - chunk->start;
  counter->runtime_ns += ended - watch.began;
  counter->work_ns += own;
  counter->preempted_ns += preempted;

  if (chunk->event != NULL) {
    *chunk->event = (struct pf_event){
        .call = loop->call_number, .site = loop->site, .thread = chunk->tid,
        .depth = frame->depth, .start_ns = watch.began - loop->origin_ns,
        .end_ns = ended - loop->origin_ns, .start = chunk->start, .stop = chunk->stop};
  }
  if (loop->region != NULL) {
    pf_add_to_region(loop->region, thread, own);
  } else {
    loop->own_ns += own;
    loop->own_work_ns += own - preempted;
    loop->inner_ns += frame->inner_ns;
  }
  pf_raise_to(&loop->longest_ns, own - preempted + frame->inner.ideal_ns);
  __atomic_fetch_add(&loop->work_ns, own - preempted + frame->inner.work_ns, __ATOMIC_RELAXED);
  __atomic_fetch_add(&loop->chunks, 1, __ATOMIC_RELAXED);
}

PF_INLINE int pf_run_part(struct pf_chunk *chunk, int64_t start, int64_t stop, int subtask_id) {
  int err = chunk->loop->fn(chunk->loop->args, start, stop, subtask_id, chunk->tid);
  if (chunk->is_open) {
    pf_close_chunk(chunk);
  }
  chunk->thread->frame = chunk->outer;
  chunk->thread->ticker.base = chunk->outer_base;
  // The scheduler's join is relaxed. The fences show all the above to the launching thread.
  __atomic_thread_fence(__ATOMIC_RELEASE);
  return err;
}

static int pf_run_chunk(void *loop, int64_t start, int64_t stop, int subtask_id, int tid) {
  struct pf_chunk chunk;
  pf_prepare_chunk(&chunk, loop, tid);
  pf_open_chunk(&chunk, start, stop);
  return pf_run_part(&chunk, start, stop, subtask_id);
}

// From Futhark 0.25.35 the parts of a scan claim blocks until none is left. Each block is a chunk.
// hooks.py puts the calls of `pf_claim_block` and `pf_wait_for_blocks` into the scan.
static int pf_run_blocks(void *loop, int64_t start, int64_t stop, int subtask_id, int tid) {
  struct pf_chunk chunk;
  pf_prepare_chunk(&chunk, loop, tid);
  return pf_run_part(&chunk, start, stop, subtask_id);
}

static inline struct pf_chunk *pf_recorded_chunk(struct scheduler *scheduler, int tid) {
  struct pf_probe *probe = scheduler->pf_probe;
  return probe && probe->group ? (struct pf_chunk *)probe->threads[tid].frame : NULL;
}

// A thread alone reads each block once, but among others it reads it twice: first for its total,
// which later blocks wait for. Returns whether a rehearsal must take that longer way.
static __attribute__((noinline, unused)) bool pf_claim_block(struct scheduler *scheduler, int tid,
                                                             int64_t start, int64_t length) {
  struct pf_chunk *chunk = pf_recorded_chunk(scheduler, tid);
  if (chunk == NULL) {
    return false;
  }
  if (chunk->is_open) {
    pf_close_chunk(chunk);
  }
  pf_open_chunk(chunk, start, start + length);
  return start > 0 && chunk->loop->region != NULL && scheduler->num_threads == 1;
}

// Waiting for the blocks before one's own is not work.
static inline void pf_wait_for_blocks(struct scheduler *scheduler, int tid, bool begins) {
  struct pf_chunk *chunk = pf_recorded_chunk(scheduler, tid);
  if (chunk != NULL) {
    int64_t now = pf_now();
    pf_turn_to(&chunk->thread->ticker, begins ? PF_IDLE : chunk->loop->site, now);
    chunk->frame.inner_ns += begins ? 0 : now - chunk->waiting_since;
    chunk->waiting_since = now;
  }
}
