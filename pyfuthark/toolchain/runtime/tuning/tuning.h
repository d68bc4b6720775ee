// What the rewrites of this directory call.

// With no lines of its own, a function's code counts for the Futhark line that calls it.
#ifdef __clang__
#define PF_UNSEEN static inline __attribute__((always_inline, nodebug))
#else
#define PF_UNSEEN static inline __attribute__((always_inline))
#endif

#include "copies.h"
#include "interiors.h"
#include "reductions.h"
