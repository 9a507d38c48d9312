#include "kernels/skipgram.h"

#include "kernels/simd/vector.h"

/* The outputs whose scores, and the vectors of a row whose steps, fit the registers together. */
enum { INPUTS = KITH_TILE_INPUTS, OUTPUTS = LANES == 16 ? 4 : 3, SLAB = LANES == 16 ? 4 : 2 };

SPECIALISED void score(const kith_pair_tile *t, int32_t first, const int outputs) {
    vector sums[OUTPUTS][INPUTS];
    UNROLLED for (int o = 0; o < outputs; o++) {
        UNROLLED for (int i = 0; i < INPUTS; i++) sums[o][i] = splat(0);
    }
    for (ptrdiff_t column = 0; column < t->width; column += LANES) {
        vector output[OUTPUTS];
        UNROLLED for (int o = 0; o < outputs; o++) output[o] = load(t->outputs[first + o] + column);
        UNROLLED for (int i = 0; i < INPUTS; i++) {
            const vector input = load(t->inputs[i] + column);
            UNROLLED for (int o = 0; o < outputs; o++) sums[o][i] += input * output[o];
        }
    }
    UNROLLED for (int o = 0; o < outputs; o++) {
        const quad scores = sum_four(sums[o]);
        memcpy(t->scratch + (ptrdiff_t)(first + o) * INPUTS, &scores, sizeof scores);
    }
}

/* The bound keeps the steps clear of denormal numbers. */
static inline vector step_of(vector scores, vector weights, float rate) {
    const vector agreement = choose(weights > 0, scores, -scores);
    return rate * weights / (1 + bounded_exp(smaller(agreement, splat(30))));
}

/* Replaces the scores with the multiples of each other that a pair's two vectors move by. */
static inline void find_steps(const kith_pair_tile *t) {
    const int32_t pairs = t->count * INPUTS;
    int32_t i = 0;
    for (; i + LANES <= pairs; i += LANES)
        store(t->scratch + i, step_of(load(t->scratch + i), load(t->weights + i), t->rate));
    for (; i < pairs; i += INPUTS) {
        const vector scores = load_some(t->scratch + i, INPUTS);
        store_some(t->scratch + i, step_of(scores, load_some(t->weights + i, INPUTS), t->rate),
                   INPUTS);
    }
}

/* Everything is read before anything is written, and writes add, as vectors may repeat. */
SPECIALISED void move(const kith_pair_tile *t, ptrdiff_t column, const int vectors) {
    vector moves[INPUTS][SLAB], inputs[INPUTS][SLAB];
    UNROLLED for (int i = 0; i < INPUTS; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) moves[i][v] = splat(0);
    }
    for (ptrdiff_t o = 0; o < t->count; o++) {
        vector output[SLAB];
        UNROLLED for (int v = 0; v < vectors; v++) {
            output[v] = load(t->outputs[o] + column + v * LANES);
        }
        UNROLLED for (int i = 0; i < INPUTS; i++) {
            const vector step = splat(t->scratch[o * INPUTS + i]);
            UNROLLED for (int v = 0; v < vectors; v++) moves[i][v] += step * output[v];
        }
    }
    UNROLLED for (int i = 0; i < INPUTS; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            inputs[i][v] = load(t->inputs[i] + column + v * LANES);
        }
    }
    UNROLLED for (int i = 0; i < INPUTS; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            add_to(t->inputs[i] + column + v * LANES, moves[i][v]);
        }
    }
    for (ptrdiff_t o = 0; o < t->count; o++) {
        float *row = t->outputs[o] + column;
        vector output[SLAB];
        UNROLLED for (int v = 0; v < vectors; v++) output[v] = load(row + v * LANES);
        UNROLLED for (int i = 0; i < INPUTS; i++) {
            const vector step = splat(t->scratch[o * INPUTS + i]);
            UNROLLED for (int v = 0; v < vectors; v++) output[v] += step * inputs[i][v];
        }
        UNROLLED for (int v = 0; v < vectors; v++) store(row + v * LANES, output[v]);
    }
}

static void descend(const kith_pair_tile *tile) {
    const kith_pair_tile t = *tile; /* a copy, which the stores cannot alias */
    int32_t first = 0;
    for (; first + OUTPUTS <= t.count; first += OUTPUTS) score(&t, first, OUTPUTS);
    for (; first < t.count; first++) score(&t, first, 1);
    find_steps(&t);
    int32_t column = 0;
    for (; column + SLAB * LANES <= t.width; column += SLAB * LANES) move(&t, column, SLAB);
    for (; column < t.width; column += LANES) move(&t, column, 1);
}

SPECIALISED void merge_slab(int32_t count, const float *const *copies, float scale, float *row,
                            ptrdiff_t column, const int vectors) {
    vector old[4], sums[4];
    UNROLLED for (int v = 0; v < vectors; v++) {
        old[v] = load(row + column + v * LANES);
        sums[v] = load(copies[0] + column + v * LANES) - old[v];
    }
    for (int32_t i = 1; i < count; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sums[v] += load(copies[i] + column + v * LANES) - old[v];
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        store(row + column + v * LANES, old[v] + scale * sums[v]);
    }
}

static void merge(int32_t width, int32_t count, const float *const *copies, float scale,
                  float *row) {
    int32_t column = 0;
    for (; column + 4 * LANES <= width; column += 4 * LANES)
        merge_slab(count, copies, scale, row, column, 4);
    for (; column < width; column += LANES) merge_slab(count, copies, scale, row, column, 1);
}

DEFINE_KERNELS(skipgram) = {descend, merge};
