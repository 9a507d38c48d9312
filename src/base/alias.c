#include "base/alias.h"

#include <math.h>
#include <stdlib.h>

void kith_fill_alias(int32_t count, double *weights, int32_t *spare, kith_alias *table) {
    double total = 0;
    for (int32_t i = 0; i < count; i++) total += weights[i];

    /* Two stacks share `spare`: the slots with room from its start, the overfull from its end. */
    int32_t light = 0, heavy = count;
    for (int32_t i = 0; i < count; i++) {
        weights[i] = weights[i] / total * count;
        spare[weights[i] < 1 ? light++ : --heavy] = i;
        table[i] = (kith_alias){0, i};
    }
    while (light > 0 && heavy < count) {
        const int32_t taker = spare[--light], giver = spare[heavy];
        table[taker] = (kith_alias){(uint32_t)(weights[taker] * 0x1p32), giver};
        weights[giver] = (weights[giver] - 1) + weights[taker];
        if (weights[giver] < 1) spare[light++] = spare[heavy++];
    }
}

kith_alias *kith_new_alias(kith_arena *arena, int32_t count, const double *weights, double power) {
    kith_alias *table = KITH_NEW(arena, kith_alias, count);
    double *raised = KITH_ALLOCATE(double, count);
    int32_t *spare = KITH_ALLOCATE(int32_t, count);
    if (table && raised && spare) {
        for (int32_t i = 0; i < count; i++) raised[i] = pow(weights[i], power);
        kith_fill_alias(count, raised, spare, table);
    } else {
        arena->failed = true;
    }
    free(spare);
    free(raised);
    return table;
}
