// The rows that the probe fills in. binding/recording/rows.py lists the same fields.
//
// A "site" is a task, a task's nested version or a loop, numbered by sites.py.
// PF_SITES, one past the last, stands for the start or the end of a call.

// One site on one thread.
struct pf_counter {
  int64_t runs, iterations, runtime_ns;  // Of a task, or of a loop's chunks.
  int64_t total_runs, total_iterations, total_ns;  // Of the whole loops that it launched.
  int64_t work_ns;  // In chunks, without the loops inside them.
  int64_t preempted_ns;  // The part of work_ns that the thread spent off its core.
  int64_t static_runs, dynamic_runs, sequential_runs;
  int64_t page_faults;  // Only while sampling.
};

// What a site cost the call as a whole. Only thread 0 writes these.
struct pf_loss {
  int64_t scheduler_time_ns, scheduler_iterations;  // Growth of the context's own counters.
  int64_t serial_ns;  // An outermost task's time outside its loops.
  // The rest is about the runs of a loop that had all the threads to itself.
  int64_t ideal_ns;  // Their length if launching were free and no thread were preempted.
  int64_t launches;  // Those that had several parts.
  int64_t uneven_ns;  // Lost to parts of different cost.
  int64_t starved_ns, starved_runs, starved_iterations;  // Lost to having too few iterations.
  int64_t fine_ns, fine_runs;  // Lost in runs that were too small to pay for a launch.
};

// Serial code that ran before some outermost task, and after the one named here.
struct pf_gap {
  int64_t after, runs, wall_ns, preempted_ns;
};

#define PF_GAPS_PER_SITE 8
#define PF_SEVERAL_SITES (-1)

struct pf_call {
  int64_t group, count, failed, start_ns, wall_ns, peak_bytes;
  int64_t own_ns;  // Serial code.
  int64_t work_ns;  // Chunks.
  int64_t imbalance_ns;
  int64_t iterations;  // Of its outermost tasks. It tells calls on different inputs apart.
  int64_t binding_ns, arguments_ns, caller;  // Python fills these in.
};

// One chunk.
struct pf_event {
  int64_t call, site, thread, depth, start_ns, end_ns, start, stop;
};

// One run of a loop that is inside no other. All of a call outside these is serial code.
struct pf_outer_loop {
  int64_t call, site, start_ns, end_ns;
};

// The time that one call spent in one outermost task.
struct pf_task_time {
  int64_t call, site, wall_ns;
};

// One origin of allocations (see origins.py) on one thread.
struct pf_allocated {
  int64_t allocations, allocated_bytes;
  int64_t peak_bytes;  // On thread 0: what it held at the peak of the call with the highest.
  int64_t origin, callers;  // On thread 0, in the rows for origins with callers. See memory.h.
};

#define PF_CALLED_ORIGINS 256

// A node in the tree of calls. Its key holds a thread's `doing` plus 1, its parent's row plus 1, a
// stack and an activity. A node with no `doing` only leads to others, and has no samples.
struct pf_tally {
  int64_t key, samples;
};

#define PF_TALLIES 32768
#define PF_PARENT_BITS 16
#define PF_STACK_BITS 22
#define PF_ACTIVITY_BITS 3

enum { PF_COMPUTE, PF_ATOMIC, PF_COPY, PF_ALLOCATION, PF_LIBRARY, PF_PAGE_FAULT };

// The machine code from `address` up to the next row's. toolchain/line_table.py writes these.
// Stacks are numbered as in the build's list. 0 is the empty one.
struct pf_code {
  int32_t address;
  int32_t stack;  // From the C function that holds the code.
  int32_t callers;  // The part of it that leads to what this code calls or launches.
  int32_t activity;
};

#define PF_RUNTIME (-1)  // The stack of code that works for whichever line called it.
