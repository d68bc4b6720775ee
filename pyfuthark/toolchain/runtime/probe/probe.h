// Per-thread counters for Futhark's multicore scheduler, which has had none since 0.25.6.
//
// Included right after the scheduler, so that the program's calls of it reach our wrappers.
// Unless a call is being recorded or tasks are being split, they only pass the call on.

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

// The values of a task's `pf_cutting`.
enum {
  PF_CUT_FREELY,
  PF_CUT_BY_THREADS,  // Every part costs memory and time, so one for each thread is the most.
  PF_CUT_NEVER  // Its parts ignore their ranges, and claim blocks of iterations as they go.
};

#include "api.h"
#include "rows.h"
#include "state.h"
#include "sampling.h"
#include "chunks.h"
#include "loops.h"
#include "split.h"
#include "tasks.h"

// In probe/memory.h, which needs the context.
struct memblock;
static void pf_probe_unref(struct futhark_context *, const struct memblock *);

static inline int pf_probe_scheduler_init(struct scheduler *scheduler, int threads, double kappa) {
  scheduler->pf_probe = NULL;
  return scheduler_init(scheduler, threads, kappa);
}

static inline int pf_probe_scheduler_destroy(struct scheduler *scheduler) {
  int err = scheduler_destroy(scheduler);
  free(scheduler->pf_probe);
  return err;
}

#define scheduler_init pf_probe_scheduler_init
#define scheduler_destroy pf_probe_scheduler_destroy
#define scheduler_prepare_task pf_probe_prepare_task
#define scheduler_execute_task pf_probe_execute_task
