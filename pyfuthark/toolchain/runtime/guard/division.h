// Integer division that cannot trap.
//
// The smallest integer divided by -1 wraps round, as all other overflow in Futhark does, and its
// remainder is 0. Futhark checks `a / b` for zero, but not `i32.(a / b)`, nor any division in a
// module over `integral`, nor under #[unsafe]. Those give 0 here, and fail the call.

static void pf_fail_division_by_zero(void) __attribute__((cold)); // in guard/calls.h

// One test covers both cases, so that the C compiler can lift it out of a loop.
// Rounding down by a constant power of two is a shift or a mask, which clang does not see.
#define PF_DIVISION(name, type, by_minus_one, by_power_of_two)                           \
  static inline type pf_##name(type x, type y) {                                         \
    if (__builtin_constant_p(y) && y > 0 && (y & (y - 1)) == 0) {                        \
      return by_power_of_two;                                                            \
    }                                                                                    \
    if (__builtin_expect((uint64_t)(int64_t)y + 1 > 1, 1)) {                             \
      return name(x, y);                                                                 \
    }                                                                                    \
    if (y == 0) {                                                                        \
      pf_fail_division_by_zero();                                                        \
      return 0;                                                                          \
    }                                                                                    \
    return (type)(by_minus_one);                                                         \
  }

// A division hoisted above its check for zero takes a `_safe` form, which must not fail.
#define PF_SIGNED_DIVISION(name, bits, by_minus_one, by_power_of_two)                    \
  PF_DIVISION(name##bits, int##bits##_t, by_minus_one, by_power_of_two)                  \
  static inline int##bits##_t pf_##name##_safe##bits(int##bits##_t x, int##bits##_t y) { \
    return y == 0 ? 0 : pf_##name##bits(x, y);                                           \
  }

#define PF_DIVISIONS(bits)                                                               \
  PF_SIGNED_DIVISION(sdiv, bits, 0 - (uint##bits##_t)x, x >> __builtin_ctzll(y))         \
  PF_SIGNED_DIVISION(squot, bits, 0 - (uint##bits##_t)x, x / y)                          \
  PF_SIGNED_DIVISION(smod, bits, 0, x & (y - 1))                                         \
  PF_SIGNED_DIVISION(srem, bits, 0, x % y)                                               \
  PF_DIVISION(udiv##bits, uint##bits##_t, x / y, x / y)                                  \
  PF_DIVISION(umod##bits, uint##bits##_t, x % y, x % y)

PF_DIVISIONS(8)
PF_DIVISIONS(16)
PF_DIVISIONS(32)
PF_DIVISIONS(64)

#define sdiv8 pf_sdiv8
#define sdiv16 pf_sdiv16
#define sdiv32 pf_sdiv32
#define sdiv64 pf_sdiv64
#define sdiv_safe8 pf_sdiv_safe8
#define sdiv_safe16 pf_sdiv_safe16
#define sdiv_safe32 pf_sdiv_safe32
#define sdiv_safe64 pf_sdiv_safe64
#define squot8 pf_squot8
#define squot16 pf_squot16
#define squot32 pf_squot32
#define squot64 pf_squot64
#define squot_safe8 pf_squot_safe8
#define squot_safe16 pf_squot_safe16
#define squot_safe32 pf_squot_safe32
#define squot_safe64 pf_squot_safe64
#define smod8 pf_smod8
#define smod16 pf_smod16
#define smod32 pf_smod32
#define smod64 pf_smod64
#define smod_safe8 pf_smod_safe8
#define smod_safe16 pf_smod_safe16
#define smod_safe32 pf_smod_safe32
#define smod_safe64 pf_smod_safe64
#define srem8 pf_srem8
#define srem16 pf_srem16
#define srem32 pf_srem32
#define srem64 pf_srem64
#define srem_safe8 pf_srem_safe8
#define srem_safe16 pf_srem_safe16
#define srem_safe32 pf_srem_safe32
#define srem_safe64 pf_srem_safe64
#define udiv8 pf_udiv8
#define udiv16 pf_udiv16
#define udiv32 pf_udiv32
#define udiv64 pf_udiv64
#define umod8 pf_umod8
#define umod16 pf_umod16
#define umod32 pf_umod32
#define umod64 pf_umod64
