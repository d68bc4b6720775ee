// Keeping workers off the core of the thread that called the program.
//
// Linux may start or wake a worker on that core, and leave the two to take turns there for dozens of
// milliseconds, so that two threads are no faster than one. A worker that finds itself there moves,
// by barring the core for a moment. Nothing stays pinned. Like spinning, this is done only where
// each thread can have a core.

#ifdef __linux__

// On a machine that is busy anyway, it would otherwise be put back and move again for every task.
#define PF_MOVE_AT_MOST_EVERY_NS 5000000

static inline void pf_note_callers_core(struct worker *worker) {
  if (worker->tid == 0) {
    int core = sched_getcpu();
    if (PF_PEEK(&worker->scheduler->pf_callers_core) != core) { // workers share its cache line
      __atomic_store_n(&worker->scheduler->pf_callers_core, core, __ATOMIC_RELAXED);
    }
  }
}

static void pf_leave_core(int core) {
  struct pf_per_thread *own = pf_this_thread();
  cpu_set_t allowed, others;
  if (get_wall_time_ns() - own->moved_at < PF_MOVE_AT_MOST_EVERY_NS) {
    return;
  }
  own->moved_at = get_wall_time_ns();
  if (core >= 0 && sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    others = allowed;
    CPU_CLR(core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) {
      sched_setaffinity(0, sizeof allowed, &allowed);
    }
  }
}

static inline void pf_avoid_callers_core(struct worker *worker) {
  if (worker->tid != 0 && PF_PEEK(&worker->q.pf_spins)) {
    int core = sched_getcpu();
    if (core == PF_PEEK(&worker->scheduler->pf_callers_core)) {
      pf_leave_core(core);
    }
  }
}

#else
#define pf_note_callers_core(worker)
#define pf_avoid_callers_core(worker)
#endif
