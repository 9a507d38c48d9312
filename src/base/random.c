#include "base/random.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

uint64_t kith_derive_named(uint64_t key, const char *purpose) {
    return kith_derive(key, XXH3_64bits(purpose, strlen(purpose)));
}

double kith_uniform(kith_random *random) {
    return ((double)(kith_derive(random->key, random->drawn++) >> 12) + 0.5) * 0x1p-52;
}

double kith_normal(kith_random *random) {
    const double radius = sqrt(-2 * log(kith_uniform(random)));
    return radius * cos(2 * M_PI * kith_uniform(random));
}

int32_t kith_below(kith_random *random, int32_t limit) {
    return (int32_t)(kith_uniform(random) * limit);
}

void kith_shuffle(kith_random *random, int32_t *items, int32_t count) {
    for (int32_t i = 0; i + 1 < count; i++) {
        const int32_t other = i + kith_below(random, count - i), item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}
