/* One vector of doubles, which is what sums and products of floats are kept in.
   The compiler would find this too, but it widens floats through a register shuffle at half the speed. */
#ifndef MXOPS_DOUBLES_H
#define MXOPS_DOUBLES_H

#include "vectors.h"

#define DOUBLE_LANES (VECTOR_BYTES / 8)

typedef double doubles __attribute__((vector_size(VECTOR_BYTES))) LOOSE;
typedef int64_t exponents __attribute__((vector_size(VECTOR_BYTES))) LOOSE;
typedef uint64_t double_bit_patterns __attribute__((vector_size(VECTOR_BYTES)));
typedef float narrow_lanes __attribute__((vector_size(VECTOR_BYTES / 2))) LOOSE;

ALWAYS_INLINE doubles all_lanes(double value) { return (doubles){0} + value; }
ALWAYS_INLINE exponents no_exponents(void) { return (exponents){0}; }
ALWAYS_INLINE double lane_of(doubles vector, int lane) { return vector[lane]; }
ALWAYS_INLINE int64_t exponent_of(exponents vector, int lane) { return vector[lane]; }

/* The first `count` lanes from memory, and `padding` in the rest. */
ALWAYS_INLINE doubles load_doubles(const double *source, int count, double padding) {
    if (count == DOUBLE_LANES) return *(const doubles *)source;
    doubles vector = all_lanes(padding);
    UNROLLED for (int i = 0; i < DOUBLE_LANES - 1; i++) vector[i] = i < count ? source[i] : padding;
    return vector;
}

ALWAYS_INLINE doubles load_floats(const float *source, int count, double padding) {
#if defined(__AVX2__) && VECTOR_BYTES == 32
    if (count == DOUBLE_LANES) return _mm256_cvtps_pd(_mm_loadu_ps(source));
#else
    if (count == DOUBLE_LANES) return __builtin_convertvector(*(const narrow_lanes *)source, doubles);
#endif
    doubles vector = all_lanes(padding);
    UNROLLED for (int i = 0; i < DOUBLE_LANES - 1; i++) vector[i] = i < count ? source[i] : padding;
    return vector;
}

/* a + b. AMD's processors widen floats on their adders, so there the multipliers should do the adding. */
ALWAYS_INLINE doubles add_lanes(doubles a, doubles b) {
#if defined(__FMA__) && VECTOR_BYTES == 32
    __m256d one = _mm256_set1_pd(1);
    __asm__("" : "+x"(one)); /* or the compiler would take the multiplication out again */
    return _mm256_fmadd_pd(a, one, b);
#else
    return a + b;
#endif
}

/* Four whole vectors of floats, added in pairs before they are widened. */
ALWAYS_INLINE doubles add_float_vectors(const float *source) {
    typedef float floats __attribute__((vector_size(VECTOR_BYTES))) LOOSE;
    const floats *x = (const floats *)source;
    floats sum = (x[0] + x[1]) + (x[2] + x[3]);
    const float *lanes = (const float *)&sum;
    return load_floats(lanes, DOUBLE_LANES, 0) + load_floats(lanes + DOUBLE_LANES, DOUBLE_LANES, 0);
}

ALWAYS_INLINE doubles nans_to_ones(doubles x) {
#if defined(__AVX2__) && VECTOR_BYTES == 32
    return _mm256_blendv_pd(x, all_lanes(1), _mm256_cmp_pd(x, x, _CMP_UNORD_Q));
#else
    double_bit_patterns is_nan = (double_bit_patterns)(x != x);
    return (doubles)(((double_bit_patterns)x & ~is_nan) | ((double_bit_patterns)all_lanes(1) & is_nan));
#endif
}

/* `split_exponent` of loops/scalars.pxd, in every lane. */
ALWAYS_INLINE doubles split_exponents(doubles x, exponents *total) {
    double_bit_patterns power = (double_bit_patterns)x & 0x7FC0000000000000ULL;
    *total += (exponents)(power >> 52) - 1022;
    return x * (doubles)(0x7FD0000000000000ULL - power);
}

#endif
