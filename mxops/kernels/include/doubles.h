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
#if defined(__AVX512F__)
ALWAYS_INLINE doubles load_doubles(const double *source, int count, double padding) {
    return _mm512_mask_loadu_pd(all_lanes(padding), (1 << count) - 1, source);
}

ALWAYS_INLINE doubles load_floats(const float *source, int count, double padding) {
    return _mm512_cvtps_pd(_mm256_mask_loadu_ps(_mm256_set1_ps(padding), (1 << count) - 1, source));
}
#elif defined(__AVX2__) && VECTOR_BYTES == 32
#define IS_WHOLE(count) (__builtin_constant_p(count) && count == DOUBLE_LANES)

ALWAYS_INLINE doubles padded(doubles x, exponents is_read, double padding) {
    return padding ? (doubles)((exponents)x | ((exponents)all_lanes(padding) & ~is_read)) : x;
}

ALWAYS_INLINE doubles load_doubles(const double *source, int count, double padding) {
    exponents is_read = (exponents){0, 1, 2, 3} < count;
    if (IS_WHOLE(count)) return *(const doubles *)source;
    return padded(_mm256_maskload_pd(source, (__m256i)is_read), is_read, padding);
}

ALWAYS_INLINE doubles load_floats(const float *source, int count, double padding) {
    __m128i is_read = _mm_cmpgt_epi32(_mm_set1_epi32(count), _mm_setr_epi32(0, 1, 2, 3));
    if (IS_WHOLE(count)) return _mm256_cvtps_pd(_mm_loadu_ps(source));
    return padded(_mm256_cvtps_pd(_mm_maskload_ps(source, is_read)), (exponents){0, 1, 2, 3} < count, padding);
}
#else
#define DEFINE_LOAD(name, item, vector)                                                                \
    ALWAYS_INLINE doubles name(const item *source, int count, double padding) {                        \
        if (count == DOUBLE_LANES) return __builtin_convertvector(*(const vector *)source, doubles);   \
        doubles x = all_lanes(padding);                                                                \
        UNROLLED for (int i = 0; i < DOUBLE_LANES - 1; i++) x[i] = i < count ? source[i] : padding;    \
        return x;                                                                                      \
    }
DEFINE_LOAD(load_doubles, double, doubles)
DEFINE_LOAD(load_floats, float, narrow_lanes)
#endif

/* Of each two neighbouring runs of `span` lanes, take the first, or the `second`, from a and then from b. */
ALWAYS_INLINE doubles trade_lanes(doubles a, doubles b, int span, int second) {
    exponents from = no_exponents();
    UNROLLED for (int i = 0; i < DOUBLE_LANES; i++)
        from[i] = (i & ~span) + second * span + (i & span ? DOUBLE_LANES : 0);
#if defined(__clang__)
    doubles traded = a;
    UNROLLED for (int i = 0; i < DOUBLE_LANES; i++) traded[i] = (i & span ? b : a)[from[i] % DOUBLE_LANES];
    return traded;
#else
    return __builtin_shuffle(a, b, from);
#endif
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
    return add_lanes(load_floats(lanes, DOUBLE_LANES, 0), load_floats(lanes + DOUBLE_LANES, DOUBLE_LANES, 0));
}

ALWAYS_INLINE doubles nans_to_ones(doubles x) {
#if defined(__AVX2__) && VECTOR_BYTES == 32
    return _mm256_blendv_pd(x, all_lanes(1), _mm256_cmp_pd(x, x, _CMP_UNORD_Q));
#else
    double_bit_patterns is_nan = (double_bit_patterns)(x != x);
    return (doubles)(((double_bit_patterns)x & ~is_nan) | ((double_bit_patterns)all_lanes(1) & is_nan));
#endif
}

/* Bits that `any_strays` finds wherever a lane's magnitude is outside [2**-127, 2**129). They may be joined with |. */
ALWAYS_INLINE exponents stray_bits(doubles x) { return (exponents)((double_bit_patterns)x - (0x380ULL << 52)); }

ALWAYS_INLINE int any_strays(exponents bits) {
    const exponents mask = no_exponents() + (0x700LL << 52);
#if defined(__AVX512F__)
    return _mm512_test_epi64_mask((__m512i)bits, (__m512i)mask) != 0;
#elif defined(__AVX2__) && VECTOR_BYTES == 32
    return !_mm256_testz_si256((__m256i)bits, (__m256i)mask);
#else
    int64_t found = 0;
    UNROLLED for (int i = 0; i < DOUBLE_LANES; i++) found |= bits[i];
    return (found & mask[0]) != 0;
#endif
}

/* `split_exponent` of loops/scalars.pxd, in every lane. */
ALWAYS_INLINE doubles split_exponents(doubles x, exponents *total) {
    double_bit_patterns power = (double_bit_patterns)x & 0x7FC0000000000000ULL;
    *total += (exponents)(power >> 52) - 1022;
    return x * (doubles)(0x7FD0000000000000ULL - power);
}

#endif
