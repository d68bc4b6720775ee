// Workers that wait awake for the next task, since waking one costs as much as a small task.
//
// Included inside the scheduler, after `struct subtask_queue`; hooks.py puts in the calls.
// Where a queue's `pf_spins` is 0, all of this behaves as the stock runtime does.

#include <sched.h>

// A few times the cost of sleeping and being woken, so spinning in vain never wastes much.
#define PF_SPIN_NS 200000
#define PF_POLLS_A_YIELD 64
#define PF_TRIES_AT_A_LOCK 200

#define PF_PEEK(pointer) __atomic_load_n(pointer, __ATOMIC_RELAXED)

static inline void pf_pause(void) {
#if defined(__x86_64__)
  __asm__ volatile("pause" ::: "memory");
#elif defined(__aarch64__)
  __asm__ volatile("yield" ::: "memory");
#else
  __asm__ volatile("" ::: "memory");
#endif
}

// A spinning worker sees new work while its giver still holds the lock, and would sleep on that.
static inline int pf_lock_queue(struct subtask_queue *queue) {
  for (int tries = PF_PEEK(&queue->pf_spins) ? PF_TRIES_AT_A_LOCK : 0; tries > 0; tries--) {
    if (pthread_mutex_trylock(&queue->mutex) == 0) {
      return 0;
    }
    pf_pause();
  }
  return pthread_mutex_lock(&queue->mutex);
}

// A stock thief locks even an empty queue, over and over, which holds up the queue's owner.
static inline bool pf_nothing_to_steal(struct subtask_queue *queue) {
  if (PF_PEEK(&queue->pf_spins) && PF_PEEK(&queue->num_used) == 0) {
    pf_pause();
    return true;
  }
  return false;
}

// Whether the worker found a reason to stay awake.
static inline bool pf_spin(struct subtask_queue *queue, volatile int *work_to_steal, int *dead) {
  if (!PF_PEEK(&queue->pf_spins)) {
    return false;
  }
  // Unsigned, so that the spin also ends if the system's clock is set back.
  for (uint64_t began = get_wall_time_ns(); get_wall_time_ns() - began < PF_SPIN_NS;) {
    for (int poll = 0; poll < PF_POLLS_A_YIELD; poll++) {
      if (PF_PEEK(&queue->num_used) != 0 || *work_to_steal != 0 || PF_PEEK(dead)) {
        return true;
      }
      pf_pause();
    }
    sched_yield();  // Any other thread that wants this core has a better use for it.
  }
  return false;
}
