// Brackets round a call: Ctrl-C stops it, and it leaves no error behind for the next.
//
// Python's own handler only takes note of a signal until the call returns. Ours stands in front
// of it for the length of one call on the main thread, and fails that call's scheduler alone.

static struct scheduler *volatile pf_interruptible;
static struct sigaction pf_python_handler;
static volatile int pf_handlers_running;

static void pf_on_ctrl_c(int signal_number) {
  __atomic_add_fetch(&pf_handlers_running, 1, __ATOMIC_SEQ_CST);
  // Python first, so that a call which stops always finds KeyboardInterrupt waiting.
  pf_python_handler.sa_handler(signal_number);
  struct scheduler *scheduler = __atomic_load_n(&pf_interruptible, __ATOMIC_SEQ_CST);
  if (scheduler != NULL) {
    scheduler->error = FUTHARK_PROGRAM_ERROR;
  }
  __atomic_sub_fetch(&pf_handlers_running, 1, __ATOMIC_SEQ_CST);
}

static void pf_watch_ctrl_c(struct scheduler *scheduler) {
  struct sigaction action;
  sigaction(SIGINT, NULL, &action);
  if (action.sa_handler != pf_on_ctrl_c) {
    bool is_plain_function = !(action.sa_flags & SA_SIGINFO) && action.sa_handler != SIG_DFL &&
                             action.sa_handler != SIG_IGN;
    if (!is_plain_function) {
      return;
    }
    pf_python_handler = action;
    action.sa_handler = pf_on_ctrl_c;
    sigaction(SIGINT, &action, NULL);
  }
  pf_interruptible = scheduler;
}

static void pf_unwatch_ctrl_c(struct scheduler *scheduler) {
  if (pf_interruptible == scheduler) {
    __atomic_store_n(&pf_interruptible, NULL, __ATOMIC_SEQ_CST);
    sigaction(SIGINT, &pf_python_handler, NULL);
    // A handler on another thread must not fail the scheduler after we have cleared it.
    while (pf_handlers_running != 0) {
    }
  }
}

// The division cannot return an error, so the call runs on to its next task or allocation.
static void pf_fail_division_by_zero(void) {
  struct scheduler *scheduler = worker_local->scheduler;
  size_t offset = offsetof(struct futhark_context, scheduler);
  set_error((struct futhark_context *)((char *)scheduler - offset), strdup("division by zero"));
  scheduler->error = FUTHARK_PROGRAM_ERROR;
}

// Returns the pending message, to be freed by `pf_guard_free`, or NULL. Safe to call twice.
char *pf_guard_end_call(struct futhark_context *ctx) {
  pf_unwatch_ctrl_c(&ctx->scheduler);
  ctx->scheduler.error = 0;
  return futhark_context_get_error(ctx);
}

void pf_guard_begin_call(struct futhark_context *ctx, bool stop_on_ctrl_c) {
  // A second Ctrl-C can keep Python from ending the last call.
  free(pf_guard_end_call(ctx));
  if (stop_on_ctrl_c) {
    pf_watch_ctrl_c(&ctx->scheduler);
  }
}
