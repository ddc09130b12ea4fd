/* One tile of a float32 image whose channels lie last: up to TILE_PIXELS pixels by TILE_VECTORS vectors of channels. */
#ifndef MXOPS_PIXEL_TILE_H
#define MXOPS_PIXEL_TILE_H

#include "packed_tile.h"
#include "reals.h"

#define LANES WIDTH(float)
#define TILE_PIXELS TILE_ROWS
#define TABLE_WIDTH 8 /* a tap's pointers fill whole vectors */

enum { MIXING, WEIGHING, MAXIMISING };

/* The tile reads channels from `channel` on, of the pixels at table[tap * TABLE_WIDTH + i].
   While it mixes them, it fetches one line for each into the cache, from `ahead` on. */
typedef struct {
    const float *const *table;
    const float *weights;
    const char *ahead;
    ptrdiff_t taps, channel, depth, weight_pitch, ahead_step;
} Taps;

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
    const float *const *table = taps->table, *const *const last = table + taps->taps * TABLE_WIDTH;
    const float *weights = taps->weights, *pixel[TILE_PIXELS];
    const char *ahead = taps->ahead;
    const ptrdiff_t pitch = taps->weight_pitch, step = taps->ahead_step, first = taps->channel;
    const int lanes = end->lanes;
    EACH_ROW EACH_VECTOR SUM = float_filled(how == MAXIMISING ? -__builtin_inf() : 0);
    do {
        EACH_ROW pixel[i] = table[i];
        if (how == MIXING) {
            ptrdiff_t k = first;
            do {
                __builtin_prefetch(ahead, 0, 2);
                EACH_ROW EACH_VECTOR SUM = float_fused(pixel[i][k] - (float_vector){0}, ((float_vector *)weights)[j], SUM);
                weights += pitch, ahead += step;
            } while (++k != first + taps->depth);
        } else if (how == WEIGHING) {
            EACH_VECTOR EACH_ROW SUM = float_fused(CHANNELS(pixel[i] + first), ((float_vector *)weights)[j], SUM);
            weights += pitch;
        } else {
            EACH_ROW EACH_VECTOR SUM = larger_or_nan(SUM, CHANNELS(pixel[i] + first));
        }
    } while ((table += TABLE_WIDTH) != last);
    finish_tile(sums, end, rows, vectors);
}

#endif
