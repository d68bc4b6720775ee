// A timer for each thread that works on a recorded call, and a count of its page faults.
//
// CPU-time clocks tick too coarsely, so the timers follow the monotonic clock. They fire at its
// multiples of the tick, which makes even the briefest stretch as likely to be hit as it is long.
// No timer outlives its call.

#if defined(__linux__) && defined(__x86_64__)

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// A signal that comes later than this after its tick was held up.
#define PF_PROMPT_NS 100000
// Reading the page faults is a system call, so it is done at most this often.
#define PF_FAULTS_EVERY_NS 250000

#define PF_TRIALS 9
#define PF_TRIAL_TICK_NS 150000

#include "ticks.h"

// The system calls themselves: before glibc 2.34 their wrappers are in librt, and allocate.
static inline long pf_set_timer(struct pf_ticker *ticker, int64_t due_ns) {
  struct itimerspec when = {.it_interval = {0, ticker->tick_ns},
                            .it_value = {due_ns / 1000000000, due_ns % 1000000000}};
  return syscall(SYS_timer_settime, ticker->timer, TIMER_ABSTIME, &when, NULL);
}

static void pf_on_tick(struct pf_ticker *ticker, int overruns, void *interrupted) {
  if (ticker->doing != PF_IDLE) {
    pf_count_tick(ticker, overruns, interrupted);
  } else if (!ticker->has_worked) {
    // Let a sleeping worker sleep. It winds its timer again when it next has work.
    pf_set_timer(ticker, 0);
    ticker->run_down = true;
  }
  ticker->has_worked = false;
}

// One library's handler serves all that are being sampled at the time.
static void pf_on_signal(int number, siginfo_t *info, void *interrupted) {
  if (info->si_code == SI_TIMER) {
    int saved = errno;
    struct pf_ticker *ticker = info->si_value.sival_ptr;
    ticker->on_tick(ticker, info->si_overrun, interrupted);
    errno = saved;
  }
}

static void pf_find_own_module(void) {
  pf_list_modules();
  pf_own_module = pf_module_of((uintptr_t)pf_find_own_module);
}

void pf_sampler_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, pf_find_own_module);
}

void pf_sampler_take_signal(void *taken) {
  sigset_t blocked;  // A blocked signal may be one that the program waits for.
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  struct sigaction ours = {.sa_sigaction = pf_on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
  for (int number = SIGRTMAX - 1; number >= SIGRTMIN; number--) {  // Valgrind keeps the last.
    if (!sigismember(&blocked, number) && sigaction(number, NULL, &old) == 0 &&
        old.sa_handler == SIG_DFL && sigaction(number, &ours, NULL) == 0) {
      *(int *)taken = number;
      return;
    }
  }
}

void pf_sampler_return_signal(void *taken) {
  int number = *(int *)taken;
  *(int *)taken = 0;
  // Ignoring it first discards any that a worker has yet to receive, which would now be fatal.
  struct sigaction action = {.sa_handler = SIG_IGN}, old;
  sigaction(number, &action, &old);
  action.sa_handler = SIG_DFL;
  bool was_ours = (old.sa_flags & SA_SIGINFO) != 0;  // Python's handlers are not of this kind.
  sigaction(number, was_ours ? &action : &old, NULL);
}

static inline int64_t pf_page_faults(void) {
  struct rusage usage;
  return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_minflt + usage.ru_majflt : 0;
}

static bool pf_make_timer(struct pf_ticker *ticker, int signal) {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  if (signal == 0 || sigismember(&blocked, signal)) {
    return false;
  }
  // The kernel's `struct sigevent`, whose thread field has no name that every libc agrees on.
  struct {
    void *value;
    int signal, notify, thread, padding[11];
  } event = {ticker, signal, SIGEV_THREAD_ID, (int)syscall(SYS_gettid)};
  ticker->has_timer = syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &ticker->timer) == 0;
  return ticker->has_timer;
}

static __attribute__((noinline)) void pf_wind(struct pf_ticker *ticker) {
  ticker->run_down = false;
  if (!ticker->has_timer) {
    ticker->on_tick = pf_on_tick;
    ticker->faults = pf_page_faults();
    ticker->faults_read_at = 0;  // so that even a brief call has a reading
    if (!pf_make_timer(ticker, (int)ticker->group->signal)) {
      __atomic_fetch_add(&ticker->group->unsampled_threads, 1, __ATOMIC_RELAXED);
      return;
    }
  }
  ticker->cpu_ns = pf_clock(CLOCK_THREAD_CPUTIME_ID);
  ticker->read_at = pf_now();
  pf_set_timer(ticker, (ticker->read_at / ticker->tick_ns + 1) * ticker->tick_ns);
}

static __attribute__((noinline)) void pf_book_faults(struct pf_ticker *ticker, int64_t now) {
  int64_t faults = pf_page_faults();
  if (ticker->doing < PF_SITES) {
    ticker->counters[ticker->doing].page_faults += faults - ticker->faults;
  }
  ticker->faults = faults;
  ticker->faults_read_at = now;
}

// Says what the thread does from `now` on, and returns what it did.
static inline int pf_turn_to(struct pf_ticker *ticker, int doing, int64_t now) {
  int did = ticker->doing;
  if (ticker->group == NULL) {
    return did;
  }
  if (did != PF_IDLE && now - ticker->faults_read_at > PF_FAULTS_EVERY_NS) {
    pf_book_faults(ticker, now);
  }
  ticker->doing = doing;
  ticker->has_worked = true;
  if (doing != PF_IDLE && ticker->run_down) {
    pf_wind(ticker);
  }
  return did;
}

static void pf_on_trial_tick(struct pf_ticker *ticker, int overruns, void *interrupted) {
  ticker->has_worked = true;
}

// The median gap that a few signals leave in a loop that only reads the clock.
int64_t pf_sampler_cost_ns(int signal) {
  struct pf_ticker ticker = {.on_tick = pf_on_trial_tick, .tick_ns = PF_TRIAL_TICK_NS};
  if (!pf_make_timer(&ticker, signal)) {
    return 0;
  }
  int64_t gaps[PF_TRIALS] = {0}, before = pf_now(), end = before + 4 * PF_TRIALS * PF_TRIAL_TICK_NS;
  pf_set_timer(&ticker, before + PF_TRIAL_TICK_NS);
  for (int trial = 0; trial < PF_TRIALS && before < end;) {
    int64_t now = pf_now();
    if (ticker.has_worked) {
      ticker.has_worked = false;
      now = pf_now();
      int place = trial++;
      for (; place > 0 && gaps[place - 1] > now - before; place--) {
        gaps[place] = gaps[place - 1];
      }
      gaps[place] = now - before;
    }
    before = now;
  }
  syscall(SYS_timer_delete, ticker.timer);
  return gaps[PF_TRIALS / 2];
}

static __attribute__((noinline)) void pf_start_sampling(struct scheduler *scheduler) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (pf_own_module == NULL) {
    probe->group->signal = 0;
  }
  for (int tid = 0; tid < scheduler->num_threads; tid++) {
    struct pf_ticker *ticker = &probe->threads[tid].ticker;
    ticker->group = probe->group;
    ticker->tick_ns = probe->group->tick_ns;
    ticker->counters = pf_counter_at(probe, tid, 0);
    ticker->doing = PF_IDLE;
    ticker->run_down = true;
  }
  // Past our frame pointer and return address is the entry point's own frame.
  probe->threads[0].ticker.base = (struct pf_base){(uintptr_t)__builtin_frame_address(0) + 16};
  pf_turn_to(&probe->threads[0].ticker, PF_SERIAL_AFTER(PF_SITES), 0);
}

static __attribute__((noinline)) void pf_stop_sampling(struct scheduler *scheduler) {
  struct pf_probe *probe = scheduler->pf_probe;
  for (int tid = 0; tid < scheduler->num_threads; tid++) {
    struct pf_ticker *ticker = &probe->threads[tid].ticker;
    ticker->doing = PF_IDLE;
    if (ticker->has_timer) {
      syscall(SYS_timer_delete, ticker->timer);
    }
    ticker->has_timer = false;
    ticker->group = NULL;
  }
}

#else

void pf_sampler_prepare(void) {}
void pf_sampler_take_signal(void *taken) {}
void pf_sampler_return_signal(void *taken) {}
int64_t pf_sampler_cost_ns(int signal) { return 0; }
static inline int pf_callers_here(const struct pf_ticker *ticker) { return 0; }
static inline int pf_turn_to(struct pf_ticker *ticker, int doing, int64_t now) { return PF_IDLE; }
static inline void pf_start_sampling(struct scheduler *scheduler) {}
static inline void pf_stop_sampling(struct scheduler *scheduler) {}

#endif

// hooks.py puts these round the body of each entry point, so that no signal comes to other code.
static inline void pf_enter(struct scheduler *scheduler) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe != NULL && probe->group != NULL) {
    probe->in_entry = true;
    if (probe->group->tallies != NULL) {
      pf_start_sampling(scheduler);
    }
  }
}

static inline void pf_leave(struct scheduler *scheduler) {
  struct pf_probe *probe = scheduler->pf_probe;
  if (probe != NULL && probe->group != NULL) {
    probe->in_entry = false;
    if (probe->group->tallies != NULL) {
      pf_stop_sampling(scheduler);
    }
  }
}
