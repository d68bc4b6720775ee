// Brackets round a call: Ctrl-C stops it, and it leaves no error behind for the next.
//
// Python's own handler only takes note of a signal until the call returns. Ours stands in front
// of it for the length of one call on the main thread, and fails that call's scheduler alone.

enum { PF_SIGNALS = SIGTERM + 1 };

static struct scheduler *volatile pf_interruptible;
static struct sigaction pf_python_handlers[PF_SIGNALS];
static bool pf_watched[PF_SIGNALS];
static volatile int pf_handlers_running;

static void pf_on_stopping_signal(int number) {
  __atomic_add_fetch(&pf_handlers_running, 1, __ATOMIC_SEQ_CST);
  // Python first, so that a call which stops always finds KeyboardInterrupt waiting.
  pf_python_handlers[number].sa_handler(number);
  struct scheduler *scheduler = __atomic_load_n(&pf_interruptible, __ATOMIC_SEQ_CST);
  if (scheduler != NULL) {
    scheduler->error = FUTHARK_PROGRAM_ERROR;
  }
  __atomic_sub_fetch(&pf_handlers_running, 1, __ATOMIC_SEQ_CST);
}

static void pf_watch_signal(struct scheduler *scheduler, int number) {
  struct sigaction *python = &pf_python_handlers[number], action = *python, found;
  // Python's handler is nearly always as it was at the last call, and then one system call does.
  bool guessed = python->sa_handler != NULL;
  action.sa_handler = pf_on_stopping_signal;
  sigaction(number, guessed ? &action : NULL, &found);
  bool as_guessed =
      guessed && found.sa_handler == python->sa_handler && found.sa_flags == python->sa_flags;
  if (!as_guessed && found.sa_handler != pf_on_stopping_signal) {
    if (found.sa_flags & SA_SIGINFO || found.sa_handler == SIG_DFL || found.sa_handler == SIG_IGN) {
      sigaction(number, &found, NULL);
      return;
    }
    *python = found;
    found.sa_handler = pf_on_stopping_signal;
    sigaction(number, &found, NULL);
  }
  pf_watched[number] = true;
  pf_interruptible = scheduler;
}

static void pf_unwatch_signals(struct scheduler *scheduler) {
  if (pf_interruptible == scheduler) {
    __atomic_store_n(&pf_interruptible, NULL, __ATOMIC_SEQ_CST);
    for (int number = 0; number < PF_SIGNALS; number++) {
      if (pf_watched[number]) {
        sigaction(number, &pf_python_handlers[number], NULL);
        pf_watched[number] = false;
      }
    }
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
  pf_unwatch_signals(&ctx->scheduler);
  ctx->scheduler.error = 0;
  return futhark_context_get_error(ctx);
}

// `stopping` has a bit for each signal that is to stop the call.
void pf_guard_begin_call(struct futhark_context *ctx, int stopping) {
  // A second Ctrl-C can keep Python from ending the last call.
  free(pf_guard_end_call(ctx));
  for (int number = 0; number < PF_SIGNALS; number++) {
    if (stopping >> number & 1) {
      pf_watch_signal(&ctx->scheduler, number);
    }
  }
}
