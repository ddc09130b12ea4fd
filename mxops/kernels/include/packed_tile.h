/* One tile of a packed matrix product: up to TILE_ROWS rows by TILE_VECTORS vectors of columns. */
#ifndef MXOPS_PACKED_TILE_H
#define MXOPS_PACKED_TILE_H

#include "vectors.h"

/* The sums, one row of b and one item of a nearly fill the registers. */
#define TILE_ROWS 6
#if defined(__AVX512F__) || defined(__aarch64__)
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 2
#endif

/* Offsets for one position along the depth. `ahead` is that of a line which later tiles will need. */
typedef struct {
    ptrdiff_t a, b, ahead;
} Level;

/* Item (i, k) of a is at a + a_rows[i] + levels[k].a. Row i of c, and of the addend, is c_rows[i] further on.
   The bias has one item for each row, at bias_rows[i], or one for each column if that table is NULL.
   Addend and bias may be NULL. */
typedef struct {
    const uint8_t *a, *b, *ahead, *addend, *bias;
    uint8_t *c;
    const ptrdiff_t *a_rows, *c_rows, *bias_rows;
    const Level *levels;
    ptrdiff_t depth;
} Tile;

#define EACH_SUM UNROLLED for (int i = 0; i < rows; i++) UNROLLED for (int j = 0; j < vectors; j++)
#define ADD_PRODUCTS(item, level) \
    EACH_SUM sums[i][j] += *(const item *)(a[i] + (level).a) * ((const loose_vector *)(b + (level).b))[j]

/* `rows` and `vectors` must be constants, so that the sums stay in registers. All is read before c is written. */
#define DEFINE_PACKED_TILE(name, item)                                                                            \
    ALWAYS_INLINE void name(const Tile *tile, int rows, int vectors) {                                            \
        typedef item vector __attribute__((vector_size(VECTOR_BYTES)));                                           \
        typedef vector loose_vector LOOSE;                                                                        \
        const Level *level = tile->levels, *end = level + (tile->depth & -2);                                     \
        const uint8_t *a[TILE_ROWS], *b = tile->b, *ahead = tile->ahead;                                          \
        vector sums[TILE_ROWS][TILE_VECTORS];                                                                     \
        UNROLLED for (int i = 0; i < rows; i++) a[i] = tile->a + tile->a_rows[i];                                 \
        EACH_SUM sums[i][j] = (vector){0};                                                                        \
        EACH_SUM __builtin_prefetch(tile->c + tile->c_rows[i] + j * VECTOR_BYTES, 1);                             \
        for (; level != end; level += 2) {                                                                        \
            __builtin_prefetch(ahead + level->ahead, 0, 2);                                                       \
            ADD_PRODUCTS(item, level[0]);                                                                         \
            ADD_PRODUCTS(item, level[1]);                                                                         \
        }                                                                                                         \
        if (tile->depth & 1) ADD_PRODUCTS(item, *level);                                                          \
        if (tile->addend) EACH_SUM sums[i][j] += ((const loose_vector *)(tile->addend + tile->c_rows[i]))[j];     \
        if (tile->bias && tile->bias_rows)                                                                        \
            EACH_SUM sums[i][j] += *(const item *)(tile->bias + tile->bias_rows[i]);                              \
        else if (tile->bias) EACH_SUM sums[i][j] += ((const loose_vector *)tile->bias)[j];                        \
        uint8_t *c[TILE_ROWS];                                                                                    \
        UNROLLED for (int i = 0; i < rows; i++) c[i] = tile->c + tile->c_rows[i];                                 \
        EACH_SUM((loose_vector *)c[i])[j] = sums[i][j];                                                           \
    }

DEFINE_PACKED_TILE(multiply_float_tile, float)
DEFINE_PACKED_TILE(multiply_double_tile, double)

#endif
