// `mad` may round once or twice, so it takes whichever is faster. No other product is fused.

#if defined(__FMA__) || defined(__aarch64__)
#define futrts_mad32 __builtin_fmaf
#define futrts_mad64 __builtin_fma
#endif
