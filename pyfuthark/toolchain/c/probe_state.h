// The probe's state during a call, and its clocks.

// Reading a thread's CPU time is a system call of about a microsecond, so it is done
// this seldom. That is still far less than the time slice that a preempted thread loses.
#define PF_CPU_READING_INTERVAL_NS 400000

// The cost of a chunk or a loop, after Cilkscale. Neither depends on which thread ran what.
struct pf_cost {
  int64_t work_ns;  // All its work, with that of the loops inside, less preemption.
  int64_t ideal_ns;  // The least time in which the threads could run its parts.
};

// A running chunk. Thread 0 has one more at the bottom, for the call itself.
struct pf_frame {
  int depth;
  bool alone;  // No other chunk runs meanwhile, bar those inside this one.
  int64_t inner_ns;  // Spent in loops launched from here, waiting and stealing included.
  struct pf_cost inner;
};

// Written by its own thread only, except that thread 0 collects `busy_ns` after a join.
struct pf_thread {
  struct pf_counter *counters;
  struct pf_frame *frame;
  int64_t busy_ns;
  int64_t preempted_ns;
  int64_t cpu_ns, cpu_read_at;
  char no_false_sharing[128];
};

struct pf_watch {
  int64_t began, cpu_ns;
};

struct pf_probe {
  int split;
  struct pf_sheet *sheet;  // NULL unless a call is being recorded.
  int width;  // The threads that there are, or that are rehearsed.
  int64_t call_number;  // Its row in the log of calls, or -1 if that is full.
  int64_t bytes_before, peak_before;
  pthread_t caller;

  char no_false_sharing[128];  // Every thread reads the above. Thread 0 writes the rest.
  struct pf_call call;
  struct pf_frame root;
  struct pf_watch gap;
  int previous_task;
  bool in_task;
  int64_t task_ns[PF_SITES + 1];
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
  if (now - thread->cpu_read_at > PF_CPU_READING_INTERVAL_NS) {
    pf_read_cpu(thread, now);
  }
  return (struct pf_watch){.began = now, .cpu_ns = thread->cpu_ns};
}

// A lower bound on the time that the thread has been off its core since the watch began.
static inline int64_t pf_preempted(struct pf_thread *thread, struct pf_watch watch, int64_t now) {
  if (now - watch.began <= PF_CPU_READING_INTERVAL_NS) {
    return 0;
  }
  pf_read_cpu(thread, now);
  return smax64(0, (now - watch.began) - (thread->cpu_ns - watch.cpu_ns));
}

// A row of the log for the caller alone, or -1 if it is full.
static inline int64_t pf_claim_row(struct pf_log *log) {
  if (__atomic_load_n(&log->count, __ATOMIC_RELAXED) >= log->capacity) {
    return -1;
  }
  int64_t row = __atomic_fetch_add(&log->count, 1, __ATOMIC_RELAXED);
  return row < log->capacity ? row : -1;
}

static inline struct pf_loss *pf_loss_at(struct pf_probe *probe, int site) {
  return (struct pf_loss *)probe->sheet->losses + site;
}
