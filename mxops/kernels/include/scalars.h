/* What Cython cannot say about one number: its bits, a fused multiply-add, 128-bit integers. */
#ifndef MXOPS_SCALARS_H
#define MXOPS_SCALARS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_BIT_CAST(name, from, to) \
    static inline to name(from value) { to result; memcpy(&result, &value, sizeof result); return result; }

DEFINE_BIT_CAST(float_bits, float, uint32_t)
DEFINE_BIT_CAST(double_bits, double, uint64_t)
DEFINE_BIT_CAST(float_from_bits, uint32_t, float)
DEFINE_BIT_CAST(double_from_bits, uint64_t, double)

/* The build forbids implicit contraction, so a value never depends on the lane that computed it. */
#if defined(__FMA__) || defined(__aarch64__)
#define HAS_FMA 1
#define float_multiply_add __builtin_fmaf
#define double_multiply_add __builtin_fma
#else
#define HAS_FMA 0
static inline float float_multiply_add(float a, float b, float c) { return a * b + c; }
static inline double double_multiply_add(double a, double b, double c) { return a * b + c; }
#endif

/* floor(sqrt(a*a + b*b)) for magnitudes up to 2**63: a rounded guess, corrected in exact arithmetic. */
static inline uint64_t whole_hypot(uint64_t a, uint64_t b) {
    __uint128_t square = (__uint128_t)a * a + (__uint128_t)b * b;
    __uint128_t root = (uint64_t)sqrt((double)a * (double)a + (double)b * (double)b);
    if (root >> 50) root = (root + square / root) / 2;
    while (root * root > square) root--;
    while ((root + 1) * (root + 1) <= square) root++;
    return (uint64_t)root;
}

#endif
