// What a timer's signal does: finds the Futhark stack that its thread is in, and counts it.

#include <ucontext.h>

#include "unwinding.h"

#define PF_MAX_STEPS_OUT 48
#define PF_LONGEST_SEARCH 64
#define PF_RESUME_FLAG (1 << 16)

static const struct pf_module *pf_own_module;

// The stretch of the program's code that holds `pc`. NULL in the runtime and in other libraries.
static const struct pf_code *pf_code_at(const struct pf_group *group, uintptr_t pc) {
  if (pc < pf_own_module->begin || pc >= pf_own_module->end) {
    return NULL;
  }
  const struct pf_code *table = group->code, *found = NULL;
  for (int64_t low = 0, high = group->code_count; low < high;) {
    int64_t middle = (low + high) / 2;
    if ((uintptr_t)table[middle].address <= pc - pf_own_module->base) {
      found = &table[middle];
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found != NULL && found->stack != PF_RUNTIME ? found : NULL;
}

// The program's own statements on a thread's stack, the innermost first. Returns their number.
static int pf_statements_of(const struct pf_ticker *ticker, struct pf_registers registers,
                            const struct pf_code *statements[PF_MAX_STEPS_OUT]) {
  int count = 0;
  for (int steps = 0; steps < PF_MAX_STEPS_OUT; steps++) {
    if ((statements[count] = pf_code_at(ticker->group, registers.pc)) != NULL) {
      count++;
    }
    const struct pf_module *module = pf_module_of(registers.pc);
    struct pf_rule rule;
    bool known = module != NULL && pf_rule_at(module, registers.pc, &rule);
    if (!known && (steps > 0 || module == NULL)) {
      break;
    }
    if (!known) {  // A linker's stub has no rule, and no frame either.
      rule = (struct pf_rule){.from_register = PF_DWARF_RSP, .offset = 8};
    }
    if (!pf_step_out(&registers, rule, ticker->base.top)) {
      break;
    }
    if (!known && pf_module_of(registers.pc) != module) {
      break;
    }
  }
  return count;
}

// A signal that fell due during a page fault arrives as the faulting instruction is tried again,
// for which the processor sets its resume flag. So does an interrupted `rep movs` or `rep stos`,
// which counts only if it stopped at the start of a page.
static bool pf_was_faulting(const greg_t *registers) {
  const uint8_t *next = (const uint8_t *)registers[REG_RIP];
  if (!(registers[REG_EFL] & PF_RESUME_FLAG) || pf_module_of((uintptr_t)next) == NULL) {
    return false;
  }
  if (next[0] != 0xf3) {
    return true;
  }
  int opcode = next[1] == 0x48 ? next[2] : next[1];
  bool repeats = opcode == 0xa4 || opcode == 0xa5 || opcode == 0xaa || opcode == 0xab;
  return !repeats || registers[REG_RDI] % 4096 == 0;
}

static int pf_activity_of(const struct pf_ticker *ticker, const struct pf_code *statement,
                          const greg_t *registers) {
  uintptr_t pc = (uintptr_t)registers[REG_RIP];
  if (pf_was_faulting(registers)) {
    return PF_PAGE_FAULT;
  }
  // An interrupt waits for a slow instruction to finish, and so lands on the next.
  const struct pf_code *previous = pf_code_at(ticker->group, pc - 1);
  if (previous != NULL && previous->activity == PF_ATOMIC) {
    return PF_ATOMIC;
  }
  if (statement != NULL && statement->activity != PF_COMPUTE) {
    return statement->activity;
  }
  const struct pf_module *module = pf_module_of(pc);
  return module == NULL ? PF_COMPUTE : module->activity;
}

// The ticks since the last signal for which the thread had its core. There is more than one after
// a long stay in the kernel, and none if the signal only waited for the thread to be run again.
static int64_t pf_ticks_on_core(struct pf_ticker *ticker, int overruns) {
  int64_t now = pf_now(), late = now % ticker->tick_ns + overruns * ticker->tick_ns;
  // Reading the CPU time can end the thread's time slice. Right after every tick, that would make
  // the slices on a busy machine hold more than their share of ticks.
  if (late < PF_PROMPT_NS) {
    return 1;
  }
  int64_t cpu = pf_clock(CLOCK_THREAD_CPUTIME_ID);
  int64_t off_core = smax64(0, (now - ticker->read_at) - (cpu - ticker->cpu_ns));
  ticker->read_at = now;
  ticker->cpu_ns = cpu;
  return ((1 + overruns) * smax64(0, late - off_core) + late / 2) / late;
}

// The row of a node, which all threads share. A full table has only its last row for new ones.
static int pf_node(struct pf_tally *table, int doing, int parent, int stack, int activity) {
  uint64_t key = (uint64_t)(doing + 1) << PF_PARENT_BITS | (uint64_t)parent;
  key = (key << PF_STACK_BITS | (uint64_t)stack) << PF_ACTIVITY_BITS | (uint64_t)activity;
  uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  for (int tries = 0; tries < PF_LONGEST_SEARCH; tries++) {
    int row = (int)((hash + tries) % PF_TALLIES);
    int64_t held = 0;
    if (__atomic_compare_exchange_n(&table[row].key, &held, (int64_t)key, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED) || held == (int64_t)key) {
      return row;
    }
  }
  return PF_TALLIES;
}

// The row, plus 1, of the node for the calls that these statements make. 0 if there are none.
static int pf_callers_of(const struct pf_ticker *ticker, const struct pf_code *const *statements,
                         int count) {
  int parent = ticker->base.callers, previous = 0;
  while (count-- > 0) {
    int stack = statements[count]->callers;
    if (stack != 0 && stack != previous) {  // A recursion stands once.
      parent = 1 + pf_node(ticker->group->tallies, PF_IDLE, parent, previous = stack, 0);
    }
  }
  return parent;
}

// For a loop that is about to be launched, since its chunks run on other threads' stacks.
static __attribute__((noinline)) int pf_callers_here(const struct pf_ticker *ticker) {
  if (ticker->group == NULL || !ticker->has_timer) {
    return 0;
  }
  const uintptr_t *frame = __builtin_frame_address(0);
  struct pf_registers caller = {.pc = frame[1] - 1, .sp = (uintptr_t)(frame + 2), .bp = frame[0]};
  const struct pf_code *statements[PF_MAX_STEPS_OUT];
  return pf_callers_of(ticker, statements, pf_statements_of(ticker, caller, statements));
}

static void pf_count_tick(struct pf_ticker *ticker, int overruns, const ucontext_t *interrupted) {
  int64_t ticks = pf_ticks_on_core(ticker, overruns);
  if (ticks == 0) {
    return;
  }
  const greg_t *registers = interrupted->uc_mcontext.gregs;
  struct pf_registers here = {registers[REG_RIP], registers[REG_RSP], registers[REG_RBP]};
  const struct pf_code *statements[PF_MAX_STEPS_OUT];
  int count = pf_statements_of(ticker, here, statements);
  const struct pf_code *innermost = count > 0 ? statements[0] : NULL;
  struct pf_tally *table = ticker->group->tallies;
  int row = pf_node(table, ticker->doing, pf_callers_of(ticker, statements + 1, count - 1),
                    innermost ? innermost->stack : 0, pf_activity_of(ticker, innermost, registers));
  __atomic_fetch_add(&table[row].samples, ticks, __ATOMIC_RELAXED);
}
