// Starting and ending a context's workers, and repairing a context after a fork.

static void *pf_do_nothing(void *unused) { return unused; }

// The stock runtime exits the process if it cannot start a worker, so rehearse it.
bool pf_guard_can_start(int threads) {
  pthread_t *started = calloc((size_t)threads, sizeof(pthread_t));
  if (started == NULL) {
    return false;
  }
  int count = 1; // the caller is thread 0
  while (count < threads && pthread_create(&started[count], NULL, pf_do_nothing, NULL) == 0) {
    count++;
  }
  for (int i = 1; i < count; i++) {
    pthread_join(started[i], NULL);
  }
  free(started);
  return count == threads;
}

// With one thread there are no workers, and the context's values can still be read and freed.
void pf_guard_set_threads(struct futhark_context *ctx, int threads) {
  double kappa = ctx->scheduler.kappa;
  scheduler_destroy(&ctx->scheduler);
  scheduler_init(&ctx->scheduler, threads, kappa);
}

// In the child the workers are gone, and any lock may be held by a thread that is gone too.
// Leaves the context with one thread. What the old scheduler held is abandoned.
void pf_guard_after_fork(struct futhark_context *ctx) {
  if (pthread_mutex_trylock(&ctx->free_list.lock) == 0) {
    pthread_mutex_unlock(&ctx->free_list.lock);
  } else {
    free_list_init(&ctx->free_list); // it was being changed
  }
  create_lock(&ctx->lock);
  create_lock(&ctx->error_lock);
  create_lock(&ctx->event_list_lock);
  ctx->error = NULL;
  pf_handlers_running = 0;
  pf_unwatch_signals(&ctx->scheduler);
  scheduler_init(&ctx->scheduler, 1, ctx->scheduler.kappa);
}
