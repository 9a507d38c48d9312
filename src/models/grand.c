/* GRAND++ (Thorpe et al. 2022): diffusion along learned attention, fed at the labelled rows. */
#include <math.h>

#include "models/neural.h"
#include "nn/ops/grand.h"

/* Explicit Euler steps of one unit of time each, which are stable because the rate is below 1. */
enum { STEPS = 4 };

/* The weights start nearly equal and tiny, so that attention starts uniform. */
static kith_tensor *project(kith_tape *tape, const char *name, kith_tensor *z) {
    const int32_t d = z->columns;
    const bool fresh = !kith_store_find(tape->store, name, KITH_FLOAT);
    kith_tensor *map = kith_affine(tape, name, d, d);
    for (int32_t i = 0; fresh && map->value.memory && i < d * d; i++) map->value.memory[i] = 1e-5f;
    return kith_linear(tape, z, map);
}

static kith_tensor *transitions(kith_tape *tape, kith_tensor *z, int32_t heads) {
    kith_tensor *query = project(tape, "query", z), *key = project(tape, "key", z);
    query = kith_times(tape, sqrtf((float)heads / (float)z->columns), query);
    kith_tensor *scores = kith_link_dots(tape, kith_tape_links(tape), query, key, heads);
    return kith_link_mean(tape, kith_link_softmax(tape, scores));
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    z = kith_dense_layer(tape, "input", z, network->hidden);
    kith_tensor *shares = transitions(tape, z, network->heads);
    kith_tensor *source = kith_source_term(tape, z, network->labelled, network->labelled_count);
    kith_tensor *rate = kith_parameter(tape, "rate", 1, 1, (kith_start){0});
    z = kith_add(tape, z, source);
    for (int i = 0; i < STEPS; i++)
        z = kith_add(tape, kith_relax(tape, z, kith_spread(tape, shares, z), rate), source);
    z = kith_activate(tape, z, KITH_RELU, network->dropout);
    return kith_dense_layer(tape, "output", z, network->classes);
}

const kith_model kith_grand = {.name = "grand++",
                               .summary = "GRAND++: neural diffusion with a source term",
                               .uses_graph = true,
                               KITH_NEURAL(record, .hops = STEPS, .reads_labelled = true)};
