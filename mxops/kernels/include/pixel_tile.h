/* One tile of a float32 image whose channels lie last: up to TILE_PIXELS pixels by TILE_VECTORS vectors of channels. */
#ifndef MXOPS_PIXEL_TILE_H
#define MXOPS_PIXEL_TILE_H

#include "packed_tile.h"
#include "reals.h"

#define LANES WIDTH(float)
#define TILE_PIXELS TILE_ROWS
#define TABLE_WIDTH 8 /* a tap's pointers fill whole vectors */

enum { MIXING, WEIGHING, MAXIMISING };

/* At tap t it reads `depth` items of pixel i, from table[t * table_step + i] + offsets[t * offset_step] + channel on.
   While it mixes them, it fetches one line for each into the cache, from `ahead` on. */
typedef struct {
    const float *const *table;
    const ptrdiff_t *offsets;
    const float *weights;
    const char *ahead;
    ptrdiff_t table_step, offset_step, taps, channel, depth, weight_pitch, ahead_step;
} Taps;

static const ptrdiff_t NO_OFFSET = 0;

/* activation(sums * scale + bias + early) + late. Every pointer but `target` may be NULL.
   The tile has `pixels` pixels, and its last vector has `lanes` channels. */
typedef struct {
    const float *scale, *bias, *early, *bounds, *slopes, *late;
    float *target;
    ptrdiff_t early_pitch, late_pitch, target_pitch;
    int pixels, lanes;
} Ending;

#define EACH_ROW UNROLLED for (int i = 0; i < rows; i++)
#define EACH_VECTOR UNROLLED for (int j = 0; j < vectors; j++)
#define EACH_PIXEL EACH_ROW if (i == 0 || i < end->pixels) EACH_VECTOR
#define LANES_IN(j) ((j) == vectors - 1 ? lanes : LANES)
#define CHANNELS(start) float_load((start) + j * LANES, LANES_IN(j))
#define WEIGHTS ((const float_vector *)weights)[j]
#define SUM sums[i * vectors + j]

/* These give x if it is NaN. */
#if defined(X86)
#define AT_MOST(limit, x) X86(min, ps)(limit, x)
#else
#define AT_MOST(limit, x) CHOSEN(float, (float_mask)(limit < x), limit, x)
#endif
#define AT_LEAST(limit, x) float_larger(limit, x)

/* `rows` and `vectors` must be constants, here and below, so that the sums stay in registers. */
ALWAYS_INLINE void finish_lanes(float_vector *sums, const Ending *end, int rows, int vectors, int lanes) {
    if (end->scale && end->bias) EACH_VECTOR {
        const float_vector scale = CHANNELS(end->scale), bias = CHANNELS(end->bias);
        EACH_ROW SUM = float_fused(SUM, scale, bias);
    } else if (end->scale) EACH_VECTOR {
        const float_vector scale = CHANNELS(end->scale);
        EACH_ROW SUM *= scale;
    } else if (end->bias) EACH_VECTOR {
        const float_vector bias = CHANNELS(end->bias);
        EACH_ROW SUM += bias;
    }
    if (end->early) EACH_PIXEL SUM += CHANNELS(end->early + i * end->early_pitch);
    if (end->bounds) {
        const float_vector low = end->bounds[0] - (float_vector){0}, high = end->bounds[1] - (float_vector){0};
        EACH_ROW EACH_VECTOR SUM = AT_LEAST(low, SUM);
        if (end->bounds[1] < __builtin_inff()) EACH_ROW EACH_VECTOR SUM = AT_MOST(high, SUM);
    } else if (end->slopes) EACH_VECTOR {
        const float_vector slopes = CHANNELS(end->slopes), zero = {0};
        EACH_ROW SUM = float_fused(AT_MOST(zero, SUM), slopes, AT_LEAST(zero, SUM));
    }
    if (end->late) EACH_PIXEL SUM += CHANNELS(end->late + i * end->late_pitch);
    float *const target = end->target;
    const ptrdiff_t pitch = end->target_pitch, pixels = end->pixels;
    EACH_ROW if (i == 0 || i < pixels) EACH_VECTOR float_store(target + i * pitch + j * LANES, LANES_IN(j), SUM);
}

ALWAYS_INLINE void finish_tile(float_vector *sums, const Ending *end, int rows, int vectors) {
    finish_lanes(sums, end, rows, vectors, end->lanes);
}

ALWAYS_INLINE float_vector larger_or_nan(float_vector best, float_vector x) {
#if defined(__AVX512F__)
    return _mm512_mask_max_ps(best, _mm512_cmp_ps_mask(best, best, _CMP_ORD_Q), best, x);
#else
    return (float_vector)((float_mask)float_larger(best, x) | (float_mask)(best != best));
#endif
}

ALWAYS_INLINE void compute_tile(const Taps *taps, const Ending *end, int how, int rows, int vectors) {
    float_vector sums[TILE_PIXELS * TILE_VECTORS];
    const float *const *table = taps->table;
    const ptrdiff_t *offset = taps->offsets;
    ptrdiff_t left = taps->taps;
    const float *weights = taps->weights, *pixel[TILE_PIXELS];
    const char *ahead = taps->ahead;
    const ptrdiff_t pitch = taps->weight_pitch, step = taps->ahead_step;
    const int lanes = end->lanes;
    EACH_ROW EACH_VECTOR SUM = float_filled(how == MAXIMISING ? -__builtin_inf() : 0);
    do {
        const ptrdiff_t first = taps->channel + *offset;
        EACH_ROW pixel[i] = table[i];
        if (how == MIXING) {
            ptrdiff_t k = first;
            do {
                __builtin_prefetch(ahead, 0, 2);
                EACH_ROW EACH_VECTOR SUM = float_fused(pixel[i][k] - (float_vector){0}, WEIGHTS, SUM);
                weights += pitch, ahead += step;
            } while (++k != first + taps->depth);
        } else if (how == WEIGHING) {
            EACH_VECTOR EACH_ROW SUM = float_fused(CHANNELS(pixel[i] + first), WEIGHTS, SUM);
            weights += pitch;
        } else {
            EACH_ROW EACH_VECTOR SUM = larger_or_nan(SUM, CHANNELS(pixel[i] + first));
        }
        table += taps->table_step, offset += taps->offset_step;
    } while (--left);
    finish_tile(sums, end, rows, vectors);
}

/* One vector of STRIP_PIXELS neighbours in a row, under windows three taps wide. They share each column that is loaded.
   Column c is read if bit c of `columns` is set. There are `height` rows, `down` apart. `stride` must be a constant. */
#define STRIP_PIXELS 8
typedef struct {
    const float *corner, *weights;
    ptrdiff_t height, down, pitch, weight_pitch;
    unsigned columns;
} Strip;

ALWAYS_INLINE void compute_strip(const Strip *strip, const Ending *end, int how, int stride, int lanes) {
    float_vector sums[STRIP_PIXELS], taps[3];
    const float *row = strip->corner, *weights = strip->weights;
    const unsigned columns = strip->columns;
    UNROLLED for (int i = 0; i < STRIP_PIXELS; i++) sums[i] = float_filled(how == MAXIMISING ? -__builtin_inf() : 0);
    for (ptrdiff_t left = strip->height; left > 0; left--, row += strip->down) {
        if (how == WEIGHING) UNROLLED for (int tap = 0; tap < 3; tap++, weights += strip->weight_pitch)
            taps[tap] = *(const float_vector *)weights;
        _Pragma("GCC unroll 32") for (int c = 0; c < (STRIP_PIXELS - 1) * stride + 3; c++) {
            if (__builtin_expect(!(columns >> c & 1), 0)) continue;
            const float_vector x = float_load(row + c * strip->pitch, lanes);
            UNROLLED for (int tap = 0; tap < 3; tap++) {
                const int i = (c - tap) / stride;
                if (c < tap || (c - tap) % stride || i >= STRIP_PIXELS) continue;
                sums[i] = how == WEIGHING ? float_fused(x, taps[tap], sums[i]) : larger_or_nan(sums[i], x);
            }
        }
    }
    finish_lanes(sums, end, STRIP_PIXELS, 1, lanes);
}

#endif
