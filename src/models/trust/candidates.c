#include "models/trust/candidates.h"

enum { BLEND_FLOATS = sizeof(kith_trust_blend) / sizeof(float) };

const char *kith_trust_name(kith_trust candidate) {
    static const char *const NAMES[KITH_TRUST_COUNT] = {
        "linear",      "contrasted", "smoothed",  "perceptron",    "smoothed_perceptron",
        "self_taught", "columns",    "embedding", "spread_labels", "paired_labels",
        "degree"};
    return NAMES[candidate];
}

float kith_total_trust(const kith_trust_blend *blend, int32_t first, int32_t end) {
    float total = 0;
    for (int32_t c = first; c < end; c++) total += blend->weights[c];
    return total;
}

void kith_store_trust(const kith_trust_blend *blend, kith_store *store) {
    kith_trust_blend *stored = kith_store_add(store, KITH_TRUST_BLEND, KITH_FLOAT, BLEND_FLOATS);
    if (stored) *stored = *blend;
}

const kith_trust_blend *kith_stored_trust(const kith_store *store) {
    return kith_store_get(store, KITH_TRUST_BLEND, KITH_FLOAT, BLEND_FLOATS);
}
