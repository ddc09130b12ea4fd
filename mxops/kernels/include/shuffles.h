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

/* How one vector is picked: each of its strips takes bytes from up to four windows, runs of 16 source bytes.
   A mask byte of 128 takes none. */
typedef struct {
    ptrdiff_t starts[4][STRIPS];
    strips masks[4];
} Picker;

/* The tables are laid out by vector, then window, then strip. */
ALWAYS_INLINE Picker load_picker(const ptrdiff_t *starts, const uint8_t *masks, ptrdiff_t vector, int windows) {
    Picker picker = {0};
    UNROLLED for (int i = 0; i < windows; i++) {
        picker.masks[i] = ((const loose_strips *)masks)[vector * windows + i];
        UNROLLED for (int j = 0; j < STRIPS; j++) picker.starts[i][j] = starts[(vector * windows + i) * STRIPS + j];
    }
    return picker;
}

#if HAS_BYTE_SHUFFLE
ALWAYS_INLINE strips pick_windows(const uint8_t *source, const Picker *picker, int windows) {
    strips picked = {0};
    UNROLLED for (int i = 0; i < windows; i++) {
        strips bytes = load_strips(source + picker->starts[i][0], source + picker->starts[i][STRIPS - 1]);
        picked |= pick_bytes(bytes, picker->masks[i]);
    }
    return picked;
}
#define shuffle_strips(target, source, picker, windows) \
    (*(loose_strips *)(target) = pick_windows(source, &(picker), windows))

/* One vector for each of `ways` target rows. Each strip's windows are the next `ways` runs of the source. */
ALWAYS_INLINE void split_strips(uint8_t *target, ptrdiff_t target_stride, const uint8_t *source,
                                const Picker *pickers, int ways) {
    strips bytes[4];
    UNROLLED for (int i = 0; i < ways; i++) bytes[i] = load_strips(source + 16 * i, source + 16 * (ways + i));
    UNROLLED for (int row = 0; row < ways; row++) {
        strips picked = {0};
        UNROLLED for (int i = 0; i < ways; i++) picked |= pick_bytes(bytes[i], pickers[row].masks[i]);
        *(loose_strips *)(target + row * target_stride) = picked;
    }
}
#else
#define split_strips(target, target_stride, source, pickers, ways) ((void)(target), (void)(source), (void)(pickers))
#define shuffle_strips(target, source, picker, windows) ((void)(target), (void)(source), (void)(picker))
#endif

#endif
