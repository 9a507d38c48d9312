#include "models/trees/histograms.h"

#include <string.h>

#include "kernels/dense.h"

/* Columns filled side by side, so that runs of one bin do not wait for each other. */
enum { ABREAST = 8 };
/* What rounding may leave in a bin that a subtraction has emptied. */
static const float stray_weight = 1e-5f;

static int32_t bin_count(const kith_histograms *all) {
    return KITH_KNOTS >> all->coarseness;
}

static int64_t slot_size(const kith_histograms *all) {
    return (int64_t)kith_padded(all->tried_count) * bin_count(all);
}

/* A slot is made of blocks of bins x KITH_PAD columns. This is the first bin of one column. */
static kith_effort *histogram_of(const kith_histograms *all, int32_t slot, int32_t place) {
    const int32_t within = place % KITH_PAD;
    return all->slots + slot * slot_size(all) + (int64_t)(place - within) * bin_count(all) + within;
}

static const float *knots_of(const kith_histograms *all, int32_t column) {
    return kith_row(&all->samples.knots, all->samples.features[column]);
}

kith_histograms kith_new_histograms(const kith_samples *samples, const int32_t *tried,
                                    int32_t tried_count, int32_t slots, kith_arena *arena) {
    const int32_t columns = samples->values.rows, rows = samples->values.columns;
    const int32_t coarseness = (rows < 250) + (rows < 1000);
    kith_histograms all = {*samples, tried, tried_count, coarseness,
                           KITH_NEW(arena, uint8_t, (int64_t)columns * rows)};
    all.slots = KITH_NEW(arena, kith_effort, slots * slot_size(&all));
    for (int32_t c = 0; !arena->failed && c < columns; c++) {
        const float *knots = knots_of(&all, c), *raw = kith_row(&samples->values, c);
        uint8_t *bins = all.bins + (int64_t)c * rows;
        for (int32_t i = 0; i < rows; i++)
            bins[i] = (uint8_t)(kith_knots_below(knots, raw[i]) >> coarseness);
    }
    return all;
}

void kith_fill_histograms(const kith_histograms *all, int32_t slot, int32_t count,
                          const int32_t *rows, const kith_effort *efforts) {
    memset(histogram_of(all, slot, 0), 0, (size_t)slot_size(all) * sizeof(kith_effort));
    for (int32_t first = 0; first < all->tried_count; first += ABREAST) {
        kith_effort *histograms = histogram_of(all, slot, first);
        const uint8_t *bins[ABREAST];
        for (int32_t a = 0; a < ABREAST; a++)
            bins[a] = all->bins + (int64_t)all->tried[(first + a) % all->tried_count] *
                                      all->samples.values.columns;
        for (int32_t i = 0; i < count; i++) {
            const int32_t row = rows[i];
            const kith_effort effort = efforts[row];
#pragma GCC unroll 8
            for (int32_t a = 0; a < ABREAST; a++)
                kith_add_effort(histograms + (size_t)bins[a][row] * KITH_PAD + a, effort);
        }
    }
}

void kith_subtract_histograms(const kith_histograms *all, int32_t parent, int32_t smaller_child) {
    kith_dense()->add_scaled(2 * slot_size(all), -1,
                             (const float *)histogram_of(all, smaller_child, 0),
                             (float *)histogram_of(all, parent, 0));
}

kith_cut kith_best_cut(const kith_histograms *all, int32_t slot, const kith_cut_rule *rule) {
    const int32_t bins = bin_count(all);
    kith_cut best = {0};
    int32_t place = 0, low = 0;
    for (int32_t first = 0; first < all->tried_count; first += KITH_PAD) {
        float worths[KITH_PAD];
        int32_t cuts[KITH_PAD];
        kith_trees()->best_cuts(histogram_of(all, slot, first), bins, rule, worths, cuts);
        for (int32_t c = 0; c < KITH_PAD && first + c < all->tried_count; c++) {
            if (worths[c] <= best.worth) continue;
            best.worth = worths[c];
            place = first + c;
            low = cuts[c];
        }
    }
    const kith_effort *histogram = histogram_of(all, slot, place);
    for (int32_t bin = 0; bin <= low; bin++) kith_add_effort(&best.left, histogram[bin * KITH_PAD]);
    /* Unseen values are best served by a cut in the middle of the gap. */
    int32_t high = low;
    while (low > 0 && histogram[low * KITH_PAD].weight < stray_weight) low--;
    while (high < bins - 2 && histogram[(high + 1) * KITH_PAD].weight < stray_weight) high++;
    best.column = all->tried[place];
    best.threshold = knots_of(all, best.column)[(((low + high) / 2 + 1) << all->coarseness) - 1];
    return best;
}
