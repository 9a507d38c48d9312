#include "jobs/predict/highest.h"

#include <stdlib.h>

#include "jobs/explain/explainer.h"

kith_highest kith_start_highest(int32_t wanted, kith_arena *arena) {
    return (kith_highest){wanted, 0, KITH_NEW(arena, kith_ranked_row, 2 * (int64_t)wanted)};
}

static int by_falling_risk(const void *left, const void *right) {
    const kith_ranked_row *a = left, *b = right;
    return a->risk != b->risk ? (a->risk < b->risk) - (a->risk > b->risk) : a->row - b->row;
}

void kith_settle_highest(kith_highest *highest) {
    qsort(highest->rows, (size_t)highest->count, sizeof *highest->rows, by_falling_risk);
    highest->count = (int32_t)kith_min(highest->count, highest->wanted);
}

void kith_offer_risk(kith_highest *highest, const kith_results *results, int32_t row,
                     int32_t number) {
    if (highest->count == 2 * highest->wanted) kith_settle_highest(highest);
    highest->rows[highest->count++] = (kith_ranked_row){kith_reported_risk(results, row), number};
}
