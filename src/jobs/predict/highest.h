/* The rows of the highest risks, among any number that pass by. */
#ifndef KITH_JOBS_PREDICT_HIGHEST_H
#define KITH_JOBS_PREDICT_HIGHEST_H

#include "jobs/predict/results.h"

typedef struct {
    double risk;
    int32_t row;
} kith_ranked_row;

typedef struct {
    int32_t wanted, count;
    kith_ranked_row *rows;
} kith_highest;

/* Check arena->failed. `wanted` is at least 1. */
kith_highest kith_start_highest(int32_t wanted, kith_arena *arena);

/* Offers a row of the results, to be known as `number`. Ties go to the lower number. */
void kith_offer_risk(kith_highest *highest, const kith_results *results, int32_t row,
                     int32_t number);

/* Leaves only the wanted rows, the highest first. */
void kith_settle_highest(kith_highest *highest);

#endif
