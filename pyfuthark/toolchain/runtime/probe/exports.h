// The functions of probe/api.h. They come last, where the context is defined.

// The scheduler's own counters for each task. PF_TASKS comes from sites.py.
#define PF_OWN_COUNTERS(site, name) \
  {site, offsetof(struct program, name##_total_time), offsetof(struct program, name##_total_iter)},

static const struct pf_own_counters {
  int site;
  size_t time_offset, iterations_offset;
} pf_own_counters[] = {PF_TASKS(PF_OWN_COUNTERS){.site = PF_SITES}};

// Called with -1 before a call and +1 after it, which leaves the growth.
static void pf_add_own_counters(struct futhark_context *ctx, int sign) {
  const char *program = (const char *)ctx->program;
  for (const struct pf_own_counters *own = pf_own_counters; own->site < PF_SITES; own++) {
    struct pf_loss *loss = pf_loss_at(ctx->scheduler.pf_probe, own->site);
    loss->scheduler_time_ns += sign * *(const int64_t *)(program + own->time_offset);
    loss->scheduler_iterations += sign * *(const int64_t *)(program + own->iterations_offset);
  }
}

static struct pf_probe *pf_probe_of(struct scheduler *scheduler) {
  if (scheduler->pf_probe == NULL) {
    size_t threads_size = scheduler->num_threads * sizeof(struct pf_thread);
    scheduler->pf_probe = calloc(1, sizeof(struct pf_probe) + threads_size);
  }
  return scheduler->pf_probe;
}

void pf_probe_set_split(struct futhark_context *ctx, int parts) {
  struct pf_probe *probe = pf_probe_of(&ctx->scheduler);
  if (probe != NULL) {
    probe->split = parts;
  }
}

void pf_probe_set_spin(struct futhark_context *ctx) {
  for (int tid = 0; tid < ctx->scheduler.num_threads; tid++) {
    __atomic_store_n(&ctx->scheduler.workers[tid].q.pf_spins, 1, __ATOMIC_RELAXED);
  }
}

int pf_probe_begin(struct futhark_context *ctx, void *untyped_group) {
  struct pf_group *group = untyped_group;
  struct pf_probe *probe = pf_probe_of(&ctx->scheduler);
  if (probe == NULL) {
    return 1;
  }
  int threads = ctx->scheduler.num_threads;
  probe->group = group;
  probe->width = group->rehearsed_threads ? (int)group->rehearsed_threads : threads;
  probe->call_number = pf_claim_row(group->calls);
  probe->root = (struct pf_frame){.depth = -1};
  probe->previous_task = PF_SITES;
  probe->threads[0].frame = &probe->root;
  pf_add_own_counters(ctx, -1);

  probe->bytes_before = ctx->cur_mem_usage_default;
  probe->peak_before = ctx->peak_mem_usage_default;
  ctx->peak_mem_usage_default = ctx->cur_mem_usage_default;

  // Thread 0 is whichever thread calls, and another's CPU time says nothing about it.
  if (!pthread_equal(probe->caller, pthread_self())) {
    probe->caller = pthread_self();
    probe->threads[0].cpu_read_at = 0;
  }
  probe->gap = pf_watch_from(&probe->threads[0], pf_now());
  probe->call = (struct pf_call){
      .group = group->id, .count = 1, .start_ns = probe->gap.began - group->origin_ns};
  return 0;
}

// Logs each outermost task's time in this call, or none if there is no room for all.
static void pf_log_task_times(struct pf_probe *probe) {
  struct pf_log *log = probe->group->task_times;
  bool fits = probe->call_number >= 0 && log->count + PF_SITES <= log->capacity;
  for (int site = 0; site < PF_SITES; site++) {
    if (fits && probe->task_ns[site] > 0) {
      ((struct pf_task_time *)log->rows)[log->count++] =
          (struct pf_task_time){probe->call_number, site, probe->task_ns[site]};
    }
    probe->task_ns[site] = 0;
  }
}

static void pf_log_peak(struct pf_probe *probe) {
  struct pf_holdings *holdings = &probe->holdings;
  if (holdings->peak > probe->group->highest_peak) {
    probe->group->highest_peak = holdings->peak;
    for (int origin = 0; origin < PF_ALL_ORIGINS; origin++) {
      pf_allocated_at(probe, 0, origin)->peak_bytes = pf_held_at_peak(holdings, origin);
    }
  }
  if (holdings->peak > 0) {
    memset(holdings, 0, sizeof *holdings);
  }
}

static void pf_log_call(struct pf_probe *probe) {
  struct pf_call *call = &probe->call;
  struct pf_call *sum = probe->group->surplus;
  if (probe->call_number >= 0) {
    ((struct pf_call *)probe->group->calls->rows)[probe->call_number] = *call;
  } else if (sum->count == 0) {
    *sum = *call;
  } else {
    sum->count++;
    sum->failed += call->failed;
    sum->wall_ns += call->wall_ns;
    sum->peak_bytes = smax64(sum->peak_bytes, call->peak_bytes);
    sum->own_ns += call->own_ns;
    sum->work_ns += call->work_ns;
    sum->imbalance_ns += call->imbalance_ns;
    sum->iterations += call->iterations;
  }
}

void pf_probe_end(struct futhark_context *ctx, int failed) {
  int64_t now = pf_now();
  struct pf_probe *probe = ctx->scheduler.pf_probe;
  if (probe == NULL || probe->group == NULL) {
    return;
  }
  pf_close_gap(probe, PF_SITES, now);
  probe->call.failed = failed != 0;
  probe->call.wall_ns = now - probe->group->origin_ns - probe->call.start_ns;
  probe->call.own_ns = probe->call.wall_ns - probe->root.inner_ns;
  probe->call.peak_bytes = ctx->peak_mem_usage_default - probe->bytes_before;
  ctx->peak_mem_usage_default = smax64(ctx->peak_mem_usage_default, probe->peak_before);

  pf_add_own_counters(ctx, +1);
  pf_log_task_times(probe);
  pf_log_peak(probe);
  pf_log_call(probe);
  probe->group = NULL;
}
