// Floats round as in plain Futhark's build with gcc, whichever C compiler makes ours.

// `mad` may round once or twice, so it takes whichever is faster. No other product is fused.
#if defined(__FMA__) || defined(__aarch64__)
#define futrts_mad32 __builtin_fmaf
#define futrts_mad64 __builtin_fma
#endif

// clang would turn `8 ** x` into exp2(3 * x), and `x ** 0.5` into a square root. So constants are
// hidden from it, but for the two exponents that gcc multiplies out too.
#define PF_POWER(bits, type)                                                         \
  static inline __attribute__((always_inline)) type pf_power##bits(type x, type y) { \
    if (__builtin_constant_p(y) && y != 2 && y != -1) {                              \
      __asm__("" : "+r"(y));                                                         \
    }                                                                                \
    if (__builtin_constant_p(x)) {                                                   \
      __asm__("" : "+r"(x));                                                         \
    }                                                                                \
    return fpow##bits(x, y);                                                         \
  }

PF_POWER(32, float)
PF_POWER(64, double)

#define fpow16 pf_power32 // an f16 is held in a float
#define fpow32 pf_power32
#define fpow64 pf_power64
