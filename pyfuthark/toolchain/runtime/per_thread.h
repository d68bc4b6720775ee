// What each thread has to itself. Declare no other thread-local variable.
//
// In a shared library, reaching one is a hidden call to `__tls_get_addr`. clang keeps values in
// AVX-512's extra registers across that call, but glibc overwrites those when it grows a thread's
// table, as it does after Python has imported more libraries. Across a plain call, none is kept.

struct pf_per_thread {
  struct worker *worker;
  uintptr_t stack_floor; // see guard/stack.h
  size_t stack_size;
  uint64_t moved_at; // see cores.h
};

static __attribute__((noinline, const)) struct pf_per_thread *pf_this_thread(void) {
  static __thread struct pf_per_thread own;
  struct pf_per_thread *address = &own;
  __asm__("" : "+r"(address)); // or the optimiser may work the address out in the callers
  return address;
}

#define worker_local (pf_this_thread()->worker)
