// The smallest integer divided by -1 traps on x86. Here the quotient wraps round, as all other
// overflow in Futhark does, and the remainder is 0.
//
// 8- and 16-bit operands are promoted to int, where nothing overflows, and so need no cure.

#define PF_QUOTIENT(name, bits)                                                  \
  static inline int##bits##_t pf_##name##bits(int##bits##_t x, int##bits##_t y) { \
    return y == -1 ? (int##bits##_t)(0 - (uint##bits##_t)x) : name##bits(x, y);   \
  }

#define PF_REMAINDER(name, bits)                                                 \
  static inline int##bits##_t pf_##name##bits(int##bits##_t x, int##bits##_t y) { \
    return y == -1 ? 0 : name##bits(x, y);                                       \
  }

// The `_safe` forms are what a division becomes when it is hoisted above its check for zero.
#define PF_DIVISIONS(bits)       \
  PF_QUOTIENT(sdiv, bits)        \
  PF_QUOTIENT(sdiv_safe, bits)   \
  PF_QUOTIENT(squot, bits)       \
  PF_QUOTIENT(squot_safe, bits)  \
  PF_REMAINDER(smod, bits)       \
  PF_REMAINDER(smod_safe, bits)  \
  PF_REMAINDER(srem, bits)       \
  PF_REMAINDER(srem_safe, bits)

PF_DIVISIONS(32)
PF_DIVISIONS(64)

#define sdiv32 pf_sdiv32
#define sdiv64 pf_sdiv64
#define sdiv_safe32 pf_sdiv_safe32
#define sdiv_safe64 pf_sdiv_safe64
#define squot32 pf_squot32
#define squot64 pf_squot64
#define squot_safe32 pf_squot_safe32
#define squot_safe64 pf_squot_safe64
#define smod32 pf_smod32
#define smod64 pf_smod64
#define smod_safe32 pf_smod_safe32
#define smod_safe64 pf_smod_safe64
#define srem32 pf_srem32
#define srem64 pf_srem64
#define srem_safe32 pf_srem_safe32
#define srem_safe64 pf_srem_safe64
