// The probe's state during a call, and its clocks.

// A thread's CPU time shows whether it was preempted, but reading it is a system call of over a
// microsecond. So it is read only after a stretch that is long enough to hide a lost time slice,
// or when the last reading is old. In between, short stretches are added to it at face value.
#define PF_LONG_STRETCH_NS 400000
#define PF_OLD_READING_NS 4000000

#define PF_ALL_ORIGINS (PF_ORIGINS + PF_CALLED_ORIGINS)

// The spare ones keep two threads' counters off the same cache line.
#define PF_COUNTERS_PER_THREAD (PF_SITES + 1)
#define PF_ORIGINS_PER_THREAD (PF_ALL_ORIGINS + 2)

// The cost of a chunk or a loop, after Cilkscale. Neither depends on which thread ran what.
struct pf_cost {
  int64_t work_ns;  // All its work, with that of the loops inside, less preemption.
  int64_t ideal_ns;  // The least time in which the threads could run its parts.
};

// A run of a loop in several parts that is inside no other such run, and so has all the threads
// to share out. The chunks of the loops inside it belong to it too.
struct pf_region {
  int64_t number;
  int64_t work_ns, busiest_ns;  // Chunks update these atomically.
};

// A running chunk. Thread 0 has one more at the bottom, for the call itself.
struct pf_frame {
  int depth;
  struct pf_region *region;  // NULL if no other chunk runs meanwhile, bar those inside this one.
  int64_t inner_ns;  // Spent in loops launched from here, waiting and stealing included.
  struct pf_cost inner;
};

// What a thread is doing: one of these, or the site whose own code it runs.
#define PF_IDLE (-1)
#define PF_SERIAL_AFTER(site) (PF_SITES + 1 + (site))

// Where a thread's own stack ends, and the node for the calls that led there: in a chunk, those of
// the thread that launched its loop.
struct pf_base {
  uintptr_t top;
  int callers;
};

// What a thread shares with its signal handler.
struct pf_ticker {
  void (*on_tick)(struct pf_ticker *, int overruns, void *interrupted);
  struct pf_group *group;  // NULL unless a call is being sampled.
  struct pf_counter *counters;
  volatile int doing;
  volatile bool run_down;  // Its timer has to be set before it works.
  volatile bool has_worked;  // Since the last tick.
  bool has_timer;
  int timer;
  int64_t tick_ns;
  volatile struct pf_base base;
  int64_t cpu_ns, read_at;
  int64_t faults, faults_read_at;
};

// Written by its own thread only, but for the ticker as a call starts and ends.
struct pf_thread {
  struct pf_frame *frame;
  struct pf_ticker ticker;
  int64_t region_number, busy_ns;  // Its work in the latest region that it took part in.
  int64_t preempted_ns;
  int64_t cpu_ns, cpu_read_at;
  char no_false_sharing[128];
};

struct pf_watch {
  int64_t began, cpu_ns;
};

// The bytes that each origin holds during a call. See probe/memory.h.
struct pf_holdings {
  bool locked;
  int64_t now, peak, peaks;
  struct pf_holding {
    int64_t now, at_peak, peaks_seen;
  } of[PF_ALL_ORIGINS];
};

static inline int64_t pf_held_at_peak(const struct pf_holdings *all, int origin) {
  const struct pf_holding *own = &all->of[origin];
  return own->peaks_seen == all->peaks ? own->at_peak : own->now;
}

struct pf_probe {
  int split;
  struct pf_group *group;  // NULL unless a call is being recorded.
  int width;  // The threads that there are, or that are rehearsed.
  int64_t call_number;  // Its row in the log of calls, or -1 if that is full.
  int64_t bytes_before, peak_before;
  pthread_t caller;
  bool in_entry;

  char no_false_sharing[128];  // Every thread reads the above. Thread 0 writes the rest.
  struct pf_call call;
  struct pf_frame root;
  int64_t regions;
  struct pf_watch gap;
  int previous_task;
  bool in_task;
  int64_t task_ns[PF_SITES + 1];
  struct pf_holdings holdings;
  char no_more_false_sharing[128];
  struct pf_thread threads[];
};

static inline int64_t pf_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline int64_t pf_now(void) {
  return pf_clock(CLOCK_MONOTONIC);
}

static inline void pf_read_cpu(struct pf_thread *thread, int64_t now) {
  thread->cpu_ns = pf_clock(CLOCK_THREAD_CPUTIME_ID);
  thread->cpu_read_at = now;
}

static inline struct pf_watch pf_watch_from(struct pf_thread *thread, int64_t now) {
  if (now - thread->cpu_read_at > PF_OLD_READING_NS) {
    pf_read_cpu(thread, now);
  }
  return (struct pf_watch){.began = now, .cpu_ns = thread->cpu_ns};
}

// The time that the thread has been off its core since the watch began.
static inline int64_t pf_preempted(struct pf_thread *thread, struct pf_watch watch, int64_t now) {
  if (now - watch.began <= PF_LONG_STRETCH_NS) {
    thread->cpu_ns = watch.cpu_ns + (now - watch.began);
    return 0;
  }
  pf_read_cpu(thread, now);
  return smax64(0, (now - watch.began) - (thread->cpu_ns - watch.cpu_ns));
}

// A row of the log for the caller alone, or -1 if it is full.
static inline int64_t pf_claim_row(struct pf_log *log) {
  int64_t row = __atomic_fetch_add(&log->count, 1, __ATOMIC_RELAXED);
  return row < log->capacity ? row : -1;
}

static inline struct pf_counter *pf_counter_at(struct pf_probe *probe, int tid, int site) {
  return (struct pf_counter *)probe->group->counters + (size_t)tid * PF_COUNTERS_PER_THREAD + site;
}

static inline struct pf_allocated *pf_allocated_at(struct pf_probe *probe, int tid, int origin) {
  struct pf_allocated *rows = probe->group->allocated;
  return rows + (size_t)tid * PF_ORIGINS_PER_THREAD + origin;
}

static inline struct pf_loss *pf_loss_at(struct pf_probe *probe, int site) {
  return (struct pf_loss *)probe->group->losses + site;
}
