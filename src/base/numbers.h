#ifndef KITH_BASE_NUMBERS_H
#define KITH_BASE_NUMBERS_H

#include <math.h>
#include <stdint.h>

#define KITH_COUNT(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

static inline int64_t kith_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t kith_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* How many pieces of `size` cover `count` items. */
static inline int64_t kith_pieces(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

static inline float kith_logistic(float log_odds) {
    return 1 / (1 + expf(-log_odds));
}

#endif
