// Arithmetic on vectors.

INLINE Floats smaller(Floats a, Floats b) { return a < b ? a : b; }
INLINE Floats larger(Floats a, Floats b) { return a > b ? a : b; }
INLINE Floats magnitude(Floats x) { return __builtin_elementwise_abs(x); }
INLINE Floats square_root(Floats x) { return __builtin_elementwise_sqrt(x); }
INLINE Floats exact_reciprocal(Floats x) { return 1 / x; }
INLINE Floats to_floats(Ints x) { return __builtin_convertvector(x, Floats); }
INLINE Ints to_ints(Floats x) { return __builtin_convertvector(x, Ints); }
INLINE Ints bits_of(Floats x) { return __builtin_bit_cast(Ints, x); }
INLINE Floats from_bits(Ints x) { return __builtin_bit_cast(Floats, x); }
INLINE Floats round_down(Floats x) { return __builtin_elementwise_floor(x); }
INLINE Floats round_up(Floats x) { return __builtin_elementwise_ceil(x); }

#if defined(__x86_64__) && !defined(__FMA__)
INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
#else
INLINE Floats multiply_add(Floats a, Floats b, Floats c) { return __builtin_elementwise_fma(a, b, c); }
#endif

// A minimax polynomial for 0 <= x < 1, within 3e-6.
INLINE Floats fractional_power_of_two(Floats x) {
    return 1 + x * (0.69304484f + x * (0.24128021f + x * (0.05224246f + x * 0.01342669f)));
}

#if defined(__AVX512F__) && LANES == 16

constexpr unsigned short ALL_LANES = 0xffff;
constexpr int CURRENT_ROUNDING = 4, ROUND_DOWN_QUIETLY = 9;

INLINE Floats rough_reciprocal(Floats x) { return __builtin_ia32_rcp14ps512_mask(x, x, ALL_LANES); }
INLINE Floats rough_inverse_root(Floats x) { return __builtin_ia32_rsqrt14ps512_mask(x, x, ALL_LANES); }

INLINE Floats power_of_two(Floats x) {
    const Floats fraction = __builtin_ia32_reduceps512_mask(x, ROUND_DOWN_QUIETLY, x, ALL_LANES, CURRENT_ROUNDING);
    return __builtin_ia32_scalefps512_mask(fractional_power_of_two(fraction), x, x, ALL_LANES, CURRENT_ROUNDING);
}

#else

INLINE Floats rough_reciprocal(Floats x) { return 1 / x; }
INLINE Floats rough_inverse_root(Floats x) { return 1 / square_root(x); }

INLINE Floats power_of_two(Floats x) {
    x = smaller(larger(x, -126.0f), 127.0f);
    const Floats whole = round_down(x);
    return fractional_power_of_two(x - whole) * from_bits((to_ints(whole) + 127) << 23);
}

#endif

// For positive x. The mantissa is brought into [sqrt(1/2), sqrt(2)), where the series of artanh converges quickly.
INLINE Floats log_two(Floats x) {
    constexpr int SQRT_HALF_BITS = 0x3f3504f3;
    const Ints exponent = (bits_of(x) - SQRT_HALF_BITS) >> 23;
    const Floats mantissa = from_bits(bits_of(x) - exponent * (1 << 23));
    const Floats t = (mantissa - 1) / (mantissa + 1), tt = t * t;
    return to_floats(exponent) + 2.88539008f * t * (1 + tt * (1.0f / 3 + tt * (1.0f / 5 + tt * (1.0f / 7))));
}

#ifdef __x86_64__

INLINE void spin_pause() { __builtin_ia32_pause(); }

// Transmittances and Adam's moments decay into denormals, which x86 handles a hundred times more slowly.
struct FlushDenormals {
    static constexpr unsigned FLUSH_INPUTS_AND_RESULTS = 0x8040;
    const unsigned before = __builtin_ia32_stmxcsr();
    FlushDenormals() { __builtin_ia32_ldmxcsr(before | FLUSH_INPUTS_AND_RESULTS); }
    ~FlushDenormals() { __builtin_ia32_ldmxcsr(before); }
};

#else

INLINE void spin_pause() { __builtin_arm_yield(); }

struct FlushDenormals {};  // Arm's take no longer than other numbers

#endif
