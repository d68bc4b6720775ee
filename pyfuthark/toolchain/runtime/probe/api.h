// What Python sees of the probe. cffi parses this file, so it holds no macros.

// Rows that Python allocated. The count may pass the capacity, but those rows are not kept.
struct pf_log {
  int64_t count;
  int64_t capacity;
  void *rows;
};

// Where the calls of one entry point are recorded. Python owns all of it, and
// probe/rows.h says what the rows are.
struct pf_group {
  int64_t id;
  int64_t origin_ns;  // Times count from here.
  int64_t rehearsed_threads;  // If not 0, tasks are cut up as they would be for so many threads.
  void *counters;  // PF_COUNTERS_PER_THREAD for each thread.
  void *losses;  // One for each site.
  void *gaps;  // PF_GAPS_PER_SITE for each site, and as many for the end of the call.
  void *allocated;  // PF_ORIGINS_PER_THREAD for each thread.
  int64_t highest_peak;  // Of the call whose `peak_bytes` are in thread 0's rows of `allocated`.
  void *surplus;  // The sum of the calls that no longer fit in their log.
  struct pf_log *calls;
  struct pf_log *events;
  struct pf_log *loops;
  struct pf_log *task_times;

  void *tallies;  // PF_TALLIES and one more, or NULL if lines are not sampled.
  const void *code;  // The library's line table, in the order of addresses.
  int64_t code_count;
  int64_t tick_ns;  // Between samples.
  int64_t signal;  // For the timers to send. 0 if none could be had.
  int64_t unsampled_threads;  // How often a thread worked on a call without a timer.
};

// Must come before a library's first sampled call, which it would otherwise slow.
void pf_sampler_prepare(void);

// Handles a real-time signal that nothing else uses, if there is one, and stores its number.
// Returning it stores 0. No exception in Python can come between the deed and the record.
void pf_sampler_take_signal(void *taken);
void pf_sampler_return_signal(void *taken);

// How long a thread is held up by one signal from a timer. 0 if that could not be measured.
int64_t pf_sampler_cost_ns(int signal);

// Cuts static tasks into `parts` parts from now on. 0 leaves them to the scheduler.
void pf_probe_set_split(struct futhark_context *, int parts);

// Lets idle workers spin before they sleep, from now on.
void pf_probe_set_spin(struct futhark_context *);

// Records into a `struct pf_group` until pf_probe_end. Returns nonzero if memory ran out.
int pf_probe_begin(struct futhark_context *, void *group);
void pf_probe_end(struct futhark_context *, int failed);
