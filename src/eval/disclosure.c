#include "eval/disclosure.h"

#include <math.h>

/* A larger group is a site or the like, and not one patient. */
enum { MOST_VISITS = 50 };

int32_t kith_least_rows(int32_t count, const int32_t *sizes) {
    int32_t of_size[MOST_VISITS + 1] = {0}, rows = KITH_SMALLEST_GROUP;
    for (int32_t i = 0; i < count; i++)
        if (sizes[i] <= MOST_VISITS) of_size[sizes[i]]++;
    for (int32_t size = MOST_VISITS, left = KITH_SMALLEST_GROUP - 1; size > 1; size--)
        for (; of_size[size] > 0 && left > 0; of_size[size]--, left--) rows += size - 1;
    return rows;
}

int32_t kith_choose_shown(int32_t count, const int32_t *sizes, int32_t least, int32_t most,
                          bool *shown) {
    int32_t rest = 0;
    for (int32_t i = 0; i < count; i++) {
        shown[i] = false;
        rest += sizes[i];
    }
    for (int32_t taken = 0; taken < most; taken++) {
        int32_t next = -1;
        for (int32_t i = 0; i < count; i++)
            if (!shown[i] && (next < 0 || sizes[i] > sizes[next])) next = i;
        if (next < 0 || sizes[next] < least || kith_is_small(rest - sizes[next], least)) break;
        shown[next] = true;
        rest -= sizes[next];
    }
    return rest;
}

double kith_pooled_quantile(int32_t count, const float *sorted, double level, int32_t least) {
    const int32_t below = (int32_t)lround(level * count);
    if (fmin(level, 1 - level) * count < least) return NAN;
    double sum = 0;
    for (int32_t i = 0; i < least; i++) sum += sorted[below - least / 2 + i];
    return sum / least;
}
