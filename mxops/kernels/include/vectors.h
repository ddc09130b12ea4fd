/* One vector or one register tile, for whichever instruction set this file is compiled for. */
#ifndef MXOPS_VECTORS_H
#define MXOPS_VECTORS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#ifndef VECTOR_BYTES
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#endif
#define LINE_BYTES 64

/* Items that are only moved: any alignment, any dtype. */
#define LOOSE __attribute__((aligned(1), may_alias))
typedef uint8_t item8;
typedef uint16_t item16 LOOSE;
typedef uint32_t item32 LOOSE;
typedef uint64_t item64 LOOSE;
typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES))) LOOSE;

ALWAYS_INLINE void copy_vector(uint8_t *target, const uint8_t *source) {
    *(byte_vector *)target = *(const byte_vector *)source;
}

/* Sixteen bytes for each of two rows, from the 4- or 8-byte items `at` some places. Stores are scarcer than loads. */
ALWAYS_INLINE void pick_from_two_rows(uint8_t *target, ptrdiff_t target_stride, const uint8_t *first,
                                      const uint8_t *second, const int64_t *at, int width) {
    typedef uint32_t four_items __attribute__((vector_size(16))) LOOSE;
    typedef uint64_t two_items __attribute__((vector_size(16))) LOOSE;
    four_items picked[2];
    UNROLLED for (int row = 0; row < 2; row++) {
        const item32 *narrow = (const item32 *)(row ? second : first);
        const item64 *wide = (const item64 *)narrow;
        picked[row] = width == 4 ? (four_items){narrow[at[0]], narrow[at[1]], narrow[at[2]], narrow[at[3]]}
                                 : (four_items)(two_items){wide[at[0]], wide[at[1]]};
    }
    UNROLLED for (int row = 0; row < 2; row++) *(four_items *)(target + row * target_stride) = picked[row];
}

ALWAYS_INLINE void prefetch(const void *address) { __builtin_prefetch(address); }

/* Write one aligned cache line without first reading it into the cache. */
ALWAYS_INLINE void stream_line(uint8_t *target, const uint8_t *source) {
#if defined(__AVX2__)
    UNROLLED for (int i = 0; i < 2; i++)
        _mm256_stream_si256((__m256i *)target + i, _mm256_loadu_si256((const __m256i *)source + i));
#elif defined(__x86_64__)
    UNROLLED for (int i = 0; i < 4; i++)
        _mm_stream_si128((__m128i *)target + i, _mm_loadu_si128((const __m128i *)source + i));
#else
    memcpy(target, source, LINE_BYTES);
#endif
}

/* Streamed lines are weakly ordered: a thread calls this before another may read them. */
ALWAYS_INLINE void finish_streaming(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

/* Eight float16 values to float32 and back, where the processor can. */
#if defined(__F16C__)
#define HAS_HALF_VECTORS 1
ALWAYS_INLINE void widen_8_halves(float *target, const uint16_t *source) {
    _mm256_storeu_ps(target, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)source)));
}
ALWAYS_INLINE void narrow_8_floats(uint16_t *target, const float *source) {
    _mm_storeu_si128((__m128i *)target, _mm256_cvtps_ph(_mm256_loadu_ps(source), _MM_FROUND_TO_NEAREST_INT));
}
#else
#define HAS_HALF_VECTORS 0
#define widen_8_halves(target, source) ((void)0)
#define narrow_8_floats(target, source) ((void)0)
#endif

#endif
