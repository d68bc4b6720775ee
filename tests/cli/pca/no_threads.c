// Preloaded, this is a system that allows no threads, and that says when one is asked for.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// The compilers, which a checkout asks for their versions, are other programs and are spared.
__attribute__((constructor)) static void spare_children(void) { unsetenv("LD_PRELOAD"); }

int pthread_create(void *thread, const void *attributes, void *(*start)(void *), void *argument) {
  fputs("thread refused\n", stderr);
  return EAGAIN;
}
