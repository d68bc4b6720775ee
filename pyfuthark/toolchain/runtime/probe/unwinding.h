// Steps from a function to its caller inside a signal handler, on x86-64.
//
// libm and libc keep no frame pointers, so this reads their call frame information (DWARF 4,
// section 6.4). `backtrace` would too, but before glibc 2.35 it takes the loader's lock, which
// can deadlock a handler or a forked child.

#include <link.h>

#define PF_MAX_MODULES 1024
#define PF_MAX_REMEMBERED 8

enum { PF_DWARF_RBP = 6, PF_DWARF_RSP = 7, PF_DWARF_UNKNOWN = -1 };

struct pf_registers {
  uintptr_t pc, sp, bp;
};

// The code of a loaded file.
struct pf_module {
  uintptr_t base, begin, end;
  const uint8_t *frame_index;  // Its .eh_frame_hdr.
  int activity;
};

// Where the caller's registers are. Its stack pointer is `from_register` plus `offset`.
struct pf_rule {
  int64_t from_register, offset;
  int64_t bp_offset;  // From that stack pointer, or 0 if rbp was not saved.
};

static struct pf_module pf_modules[PF_MAX_MODULES];
static int pf_module_count;

static int pf_add_module(struct dl_phdr_info *file, size_t size, void *unused) {
  struct pf_module module = {.base = file->dlpi_addr, .activity = PF_COMPUTE};
  for (int number = 0; number < file->dlpi_phnum; number++) {
    const ElfW(Phdr) *part = &file->dlpi_phdr[number];
    uintptr_t address = module.base + part->p_vaddr;
    if (part->p_type == PT_GNU_EH_FRAME) {
      module.frame_index = (const uint8_t *)address;
    } else if (part->p_type == PT_LOAD && (part->p_flags & PF_X)) {
      module.begin = module.begin ? module.begin : address;
      module.end = address + part->p_memsz;
    }
  }
  if (strstr(file->dlpi_name, "/libm.so") || strstr(file->dlpi_name, "/libmvec.so")) {
    module.activity = PF_LIBRARY;
  } else if (strstr(file->dlpi_name, "/libc.so")) {
    module.activity = PF_COPY;  // The C compiler turns loops into memcpy and memset.
  }
  pf_modules[pf_module_count++] = module;
  return pf_module_count == PF_MAX_MODULES;
}

// Once is enough: whatever this library calls was loaded before it, and stays.
static void pf_list_modules(void) {
  dl_iterate_phdr(pf_add_module, NULL);
}

static const struct pf_module *pf_module_of(uintptr_t pc) {
  for (int number = 0; number < pf_module_count; number++) {
    const struct pf_module *module = &pf_modules[number];
    if (module->begin <= pc && pc < module->end) {
      return module;
    }
  }
  return NULL;
}

static inline int64_t pf_int32_at(const uint8_t *bytes) {
  int32_t value;
  memcpy(&value, bytes, sizeof value);
  return value;
}

static int64_t pf_leb128(const uint8_t **bytes, bool is_signed) {
  uint64_t value = 0;
  int shift = 0;
  do {
    value |= (uint64_t)(**bytes & 0x7f) << (shift & 63);
    shift += 7;
  } while (*(*bytes)++ & 0x80);
  bool negative = is_signed && shift < 64 && ((*bytes)[-1] & 0x40);
  return (int64_t)(negative ? value | ~UINT64_C(0) << shift : value);
}

// The frame description entry that covers `pc`, or NULL.
static const uint8_t *pf_description_of(const uint8_t *index, uintptr_t pc) {
  static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
  if (index == NULL || pf_int32_at(index) != pf_int32_at(usual_encodings)) {
    return NULL;
  }
  const uint8_t *pairs = index + 12, *found = NULL;
  for (int64_t low = 0, high = pf_int32_at(index + 8); low < high;) {
    int64_t middle = (low + high) / 2;
    uintptr_t begin = (uintptr_t)index + pf_int32_at(pairs + 8 * middle);
    if (begin <= pc) {
      const uint8_t *entry = index + pf_int32_at(pairs + 8 * middle + 4);
      found = pc - begin < (uintptr_t)pf_int32_at(entry + 12) ? entry : NULL;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return found;
}

// Runs call frame instructions until they pass `distance` bytes of code. False if one is unknown.
static bool pf_run_rules(const uint8_t *at, const uint8_t *end, int64_t distance,
                         struct pf_rule *rule) {
  struct pf_rule remembered[PF_MAX_REMEMBERED];
  int depth = 0;
  while (at < end && distance >= 0) {
    int op = *at++, operand = op & 0x3f;
    int64_t number;
    switch (op & 0xc0 ? op & 0xc0 : op) {
    case 0x00: break;  // nop
    case 0x40: distance -= operand; break;  // advance_loc, in four sizes
    case 0x02: distance -= at[0], at += 1; break;
    case 0x03: distance -= at[0] | at[1] << 8, at += 2; break;
    case 0x04: distance -= pf_int32_at(at), at += 4; break;
    case 0x80:  // offset
      number = -8 * pf_leb128(&at, false);
      rule->bp_offset = operand == PF_DWARF_RBP ? number : rule->bp_offset;
      break;
    case 0xc0: rule->bp_offset = operand == PF_DWARF_RBP ? 0 : rule->bp_offset; break;  // restore
    case 0x0a:  // remember_state
      if (depth == PF_MAX_REMEMBERED) return false;
      remembered[depth++] = *rule;
      break;
    case 0x0b:  // restore_state
      if (depth == 0) return false;
      *rule = remembered[--depth];
      break;
    case 0x0c: rule->from_register = pf_leb128(&at, false);  // def_cfa; falls through
    case 0x0e: rule->offset = pf_leb128(&at, false); break;  // def_cfa_offset
    case 0x0d: rule->from_register = pf_leb128(&at, false); break;  // def_cfa_register
    case 0x0f:  // def_cfa_expression
      number = pf_leb128(&at, false);
      at += number;
      rule->from_register = PF_DWARF_UNKNOWN;
      break;
    case 0x2e: pf_leb128(&at, false); break;  // GNU_args_size
    default: return false;
    }
  }
  return true;
}

static bool pf_rule_at(const struct pf_module *module, uintptr_t pc, struct pf_rule *rule) {
  const uint8_t *entry = pf_description_of(module->frame_index, pc);
  if (entry == NULL) {
    return false;
  }
  const uint8_t *common = entry + 4 - pf_int32_at(entry + 4), *at = common + 9;
  if (*at != 'z') {
    return false;
  }
  while (*at++ != 0) {  // the augmentation string
  }
  if (pf_leb128(&at, false) != 1 || pf_leb128(&at, true) != -8) {  // the units of the rules
    return false;
  }
  at++;  // the register that holds the return address
  int64_t skipped = pf_leb128(&at, false);
  *rule = (struct pf_rule){.from_register = PF_DWARF_UNKNOWN};
  if (!pf_run_rules(at + skipped, common + 4 + pf_int32_at(common), 0, rule)) {
    return false;
  }
  at = entry + 16;
  skipped = pf_leb128(&at, false);
  int64_t distance = (int64_t)(pc - (uintptr_t)(entry + 8 + pf_int32_at(entry + 8)));
  return pf_run_rules(at + skipped, entry + 4 + pf_int32_at(entry), distance, rule) &&
         (rule->from_register == PF_DWARF_RSP || rule->from_register == PF_DWARF_RBP);
}

// Makes `registers` the caller's, with `pc` inside its call. Reads no stack beyond `stack_top`.
__attribute__((no_sanitize("address")))
static bool pf_step_out(struct pf_registers *registers, struct pf_rule rule, uintptr_t stack_top) {
  uintptr_t from = rule.from_register == PF_DWARF_RBP ? registers->bp : registers->sp;
  uintptr_t sp = from + (uintptr_t)rule.offset, bp_at = sp + (uintptr_t)rule.bp_offset;
  if (sp < registers->sp + 8 || sp > stack_top || sp % 8 != 0) {
    return false;
  }
  // In an epilogue the slot is already below the stack pointer, and rbp is the caller's again.
  if (rule.bp_offset < 0 && bp_at >= registers->sp) {
    registers->bp = *(const uintptr_t *)bp_at;
  }
  registers->pc = *(const uintptr_t *)(sp - 8) - 1;
  registers->sp = sp;
  return true;
}
