// Recursion that fails the call before it overflows the stack, and that Ctrl-C can stop.

// Room for the deepest function's own frames, the scheduler's and a signal handler's.
enum { PF_STACK_RESERVE = 128 << 10 };

static __attribute__((cold, unused)) void pf_measure_stack(struct pf_per_thread *own) {
  void *lowest = NULL;
#ifdef __APPLE__
  own->stack_size = pthread_get_stacksize_np(pthread_self());
  lowest = (char *)pthread_get_stackaddr_np(pthread_self()) - own->stack_size;
#else
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &own->stack_size);
    pthread_attr_destroy(&attributes);
  }
#endif
  size_t half = own->stack_size / 2;
  own->stack_floor = (uintptr_t)lowest + (half < PF_STACK_RESERVE ? half : PF_STACK_RESERVE) + 1;
}

// The splice calls this on entry to every function that can reach itself.
static inline int pf_guard_descend(struct futhark_context *ctx) {
  if (ctx->scheduler.error != 0) {
    return pf_pass_on(&ctx->scheduler, FUTHARK_PROGRAM_ERROR);
  }
  struct pf_per_thread *own = pf_this_thread();
  if (own->stack_floor == 0) {
    pf_measure_stack(own);
  }
  if ((uintptr_t)__builtin_frame_address(0) < own->stack_floor) {
    set_error(ctx, msgprintf("Error: the recursion is too deep for a stack of %zu KiB. Write it as "
                             "a loop, or raise the limit with `ulimit -s` before Python starts.",
                             own->stack_size >> 10));
    return FUTHARK_PROGRAM_ERROR;
  }
  return FUTHARK_SUCCESS;
}
