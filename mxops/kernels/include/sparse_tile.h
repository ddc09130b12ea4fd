/* One register tile of a sparse product: a weighted sum of listed rows, up to eight vectors wide.
 * Written in plain loops, GCC jams two rows together and then leaves the result unvectorised. */
#ifndef MXOPS_SPARSE_TILE_H
#define MXOPS_SPARSE_TILE_H

#include "vectors.h"

#define LISTED_ROW(i) (factor + (is_wide ? ((const int64_t *)rows)[i] : ((const int32_t *)rows)[i]) * width)

#define SUM_IN_VECTORS(item, bytes)                                                              \
    {                                                                                            \
        typedef item vector __attribute__((vector_size(bytes)));                                 \
        typedef vector loose_vector LOOSE;                                                       \
        const int vectors = tile * sizeof(item) / (bytes);                                       \
        vector sums[8];                                                                          \
        UNROLLED for (int j = 0; j < vectors; j++) sums[j] = (vector){0};                        \
        for (ptrdiff_t i = 0; i < count; i++) {                                                  \
            const loose_vector *terms = (const loose_vector *)LISTED_ROW(i);                     \
            UNROLLED for (int j = 0; j < vectors; j++) sums[j] += weights[i] * terms[j];         \
        }                                                                                        \
        UNROLLED for (int j = 0; j < vectors; j++) ((loose_vector *)product)[j] = sums[j];       \
    }

/* `is_wide` and `tile`, a power of two, must be constants, so that the sums stay in registers. */
#define DEFINE_SUM_ROWS(name, item)                                                              \
    ALWAYS_INLINE void name(item *product, const void *rows, int is_wide, const item *weights,   \
                            ptrdiff_t count, const item *factor, ptrdiff_t width, int tile) {    \
        if (tile * sizeof(item) >= VECTOR_BYTES) SUM_IN_VECTORS(item, VECTOR_BYTES)              \
        else if (tile == 8) SUM_IN_VECTORS(item, 8 * sizeof(item))                               \
        else if (tile == 4) SUM_IN_VECTORS(item, 4 * sizeof(item))                               \
        else if (tile == 2) SUM_IN_VECTORS(item, 2 * sizeof(item))                               \
        else {                                                                                   \
            item sum = 0;                                                                        \
            for (ptrdiff_t i = 0; i < count; i++) sum += weights[i] * *LISTED_ROW(i);            \
            *product = sum;                                                                      \
        }                                                                                        \
    }

DEFINE_SUM_ROWS(sum_float_rows, float)
DEFINE_SUM_ROWS(sum_double_rows, double)
DEFINE_SUM_ROWS(sum_int64_rows, int64_t)

#endif
