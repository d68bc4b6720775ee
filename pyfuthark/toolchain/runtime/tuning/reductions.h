// The operators of a reduce, in forms that can be vectorised. reductions.py puts them in.

#if defined(__clang__) && !defined(PF_IN_ORDER)
// This licenses the one addition. To regroup its operand's own, clang would need theirs too.
#define PF_ADD_FREELY(sum, x) ({ _Pragma("clang fp reassociate(on)") (sum) + (x); })
// That licence would let clang turn `product * (x / y)` into `product * x / y`. This one, which
// goes before a loop, covers only what the loop carries.
#define PF_MULTIPLY_FREELY _Pragma("clang loop vectorize(enable)")
// clang would unroll a short loop of a fixed length, and then not see the reduction in it.
#define PF_KEEP_ROLLED _Pragma("clang loop unroll(disable)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define PF_ADD_FREELY(sum, x) ((sum) + (x))
#define PF_MULTIPLY_FREELY
#define PF_KEEP_ROLLED
#endif

#define PF_AS(type, x) (((union { __typeof__(x) from; type to; }){x}).to)

// Minima and maxima are taken of integers that sort as the floats do. A NaN gets the key that
// loses to every other, and that key is a NaN's, so the result is NaN only if every operand is.
#define PF_KEYS(bits, type)                                                      \
  PF_UNSEEN int##bits##_t pf_flip##bits(int##bits##_t x) {                       \
    return x ^ ((x >> (bits - 1)) & INT##bits##_MAX);                            \
  }                                                                              \
  PF_UNSEEN int##bits##_t pf_min_key##bits(type x) {                             \
    return x == x ? pf_flip##bits(PF_AS(int##bits##_t, x)) : INT##bits##_MAX;    \
  }                                                                              \
  PF_UNSEEN int##bits##_t pf_max_key##bits(type x) {                             \
    return x == x ? pf_flip##bits(PF_AS(int##bits##_t, x)) : INT##bits##_MIN;    \
  }                                                                              \
  PF_UNSEEN type pf_from_key##bits(int##bits##_t key) {                          \
    return PF_AS(type, pf_flip##bits(key));                           \
  }

PF_KEYS(32, float)
PF_KEYS(64, double)
