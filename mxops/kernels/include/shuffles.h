/* Rearranging bytes inside registers: a transposed tile, and sixteen bytes picked by a mask. */
#ifndef MXOPS_SHUFFLES_H
#define MXOPS_SHUFFLES_H

#include "vectors.h"

/* `strips` is STRIPS independent runs of 16 bytes, which is how AVX2 interleaves and shuffles. */
#if defined(__AVX2__)
#define STRIPS 2
#define HAS_BYTE_SHUFFLE 1
typedef __m256i strips;
#define X86(name) _mm256_##name
#define load_strips(first, second) _mm256_loadu2_m128i((const __m128i *)(second), (const __m128i *)(first))
#define pick_bytes(bytes, mask) _mm256_shuffle_epi8(bytes, mask)
#elif defined(__x86_64__)
#define STRIPS 1
#define HAS_BYTE_SHUFFLE 0
typedef __m128i strips;
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#define STRIPS 1
#define HAS_BYTE_SHUFFLE 1
typedef uint8x16_t strips;
#define pick_bytes(bytes, mask) vqtbl1q_u8(bytes, mask)
#else
#define STRIPS 1
#define HAS_BYTE_SHUFFLE 0
typedef uint8_t strips __attribute__((vector_size(16)));
#endif

typedef strips loose_strips LOOSE;
#if STRIPS == 1
#define load_strips(first, second) (*(const loose_strips *)(first))
#endif

/* Alternate the `width`-byte items of the low, or the high, halves of `a` and `b`. */
ALWAYS_INLINE strips interleave(strips a, strips b, int width, int high) {
#if defined(__x86_64__)
#define INTERLEAVE(bits, lanes) (high ? X86(unpackhi_epi##bits)(a, b) : X86(unpacklo_epi##bits)(a, b))
#elif defined(__aarch64__)
#define ZIP(half, bits, lanes) (strips) vzip##half##q_u##bits((uint##bits##x##lanes##_t)a, (uint##bits##x##lanes##_t)b)
#define INTERLEAVE(bits, lanes) (high ? ZIP(2, bits, lanes) : ZIP(1, bits, lanes))
#else
    strips mixed = a;
    for (int i = 0; i < 16; i++)
        mixed[i] = (i / width % 2 ? b : a)[8 * high + i / (2 * width) * width + i % width];
#define INTERLEAVE(bits, lanes) mixed
#endif
    switch (width) {
        case 1: return INTERLEAVE(8, 16);
        case 2: return INTERLEAVE(16, 8);
        case 4: return INTERLEAVE(32, 4);
        default: return INTERLEAVE(64, 2);
    }
}

/* With n = 16 / width: read n items from each of n * STRIPS source rows, and write them as n target rows.
   log2(n) perfect shuffles of the rows are a transposition. */
ALWAYS_INLINE void transpose_tile(uint8_t *target, ptrdiff_t target_stride, const uint8_t *source,
                                  ptrdiff_t source_stride, int width) {
    const int n = 16 / width;
    strips rows[16], mixed[16];
    UNROLLED for (int i = 0; i < n; i++)
        rows[i] = load_strips(source + i * source_stride, source + (i + n) * source_stride);
    UNROLLED for (int round = 0; round < __builtin_ctz(n); round++) {
        UNROLLED for (int i = 0; i < n; i++) mixed[i] = interleave(rows[i / 2], rows[(i + n) / 2], width, i % 2);
        UNROLLED for (int i = 0; i < n; i++) rows[i] = mixed[i];
    }
    UNROLLED for (int i = 0; i < n; i++) *(loose_strips *)(target + i * target_stride) = rows[i];
}

/* Write STRIPS strips. Each takes its bytes from `windows` runs of 16 source bytes; a mask byte of 128 takes none.
   `starts` and `masks` are laid out by window, then by strip. */
ALWAYS_INLINE void shuffle_strips(uint8_t *target, const uint8_t *source, const ptrdiff_t *starts,
                                  const uint8_t *masks, int windows) {
#if HAS_BYTE_SHUFFLE
    strips picked = {0};
    UNROLLED for (int i = 0; i < windows; i++) {
        strips bytes = load_strips(source + starts[i * STRIPS], source + starts[i * STRIPS + 1]);
        picked |= pick_bytes(bytes, ((const loose_strips *)masks)[i]);
    }
    *(loose_strips *)target = picked;
#endif
}

#endif
