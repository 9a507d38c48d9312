/* The training of DHNE: its batches and its pace. */
#include "base/monitor.h"
#include "hyper/dhne_step.h"
#include "hyper/trial.h"

/* The published batch has 16 true tuples. But every step reads and moves all weights of the hubs in
 * it, so that an epoch of such steps takes time in the square of the tuples. Past STEPS x 16 tuples
 * the batch grows instead. */
enum { SMALLEST_BATCH = 16, STEPS = 100, USUAL_EPOCHS = 20 };

/* A training tuple's own pairs are among its members' inputs, and a new tuple's often are not.
 * Dropout keeps the network from leaning on them. */
static const float FIRST_RATE = 0.01f, DROPOUT = 0.5f;

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    const kith_falsifier falsifier = {&problem->graph->ranges, &problem->graph->known};
    const kith_tuples *known = &problem->graph->known.list;
    const int32_t epochs = problem->epochs ? problem->epochs : USUAL_EPOCHS;
    const int32_t size = (int32_t)kith_max(SMALLEST_BATCH, kith_pieces(known->count, STEPS));
    const int32_t rows = size * (1 + KITH_FALSE_PER_TRUE);
    int32_t *order = KITH_NEW(scratch, int32_t, known->count);
    int32_t *truth = KITH_NEW(scratch, int32_t, rows);
    kith_tuples batch = kith_new_tuples(scratch, known->arity, rows);
    kith_dhne net;
    KITH_TRY(kith_start_dhne(problem, scratch, &net, error));
    kith_prepare_dhne_steps(&net, rows, scratch);
    if (scratch->failed) return kith_out_of_memory(error);

    kith_random random = {.key = kith_derive_named(problem->key, "batches")};
    uint64_t mask_key = kith_derive_named(problem->key, "dropout");
    for (int32_t t = 0; t < known->count; t++) order[t] = t;
    for (int32_t epoch = 0; epoch < epochs; epoch++) {
        kith_shuffle(&random, order, known->count);
        for (int32_t first = 0; first < known->count; first += size) {
            const double done = (epoch + (double)first / known->count) / epochs;
            KITH_TRY(kith_progress(problem->monitor, "dhne", done, error));
            batch.count = 0;
            for (int32_t t = first; t < kith_min(first + size, known->count); t++)
                kith_extend_trial(&falsifier, kith_tuple(known, order[t]), &random, &batch, truth);
            kith_dhne_step(&net, &batch, truth,
                           (kith_dhne_pace){FIRST_RATE * (float)(1 - done), DROPOUT, mask_key++});
        }
    }
    *out = kith_dhne_model(&net, arena);
    return KITH_OK;
}

const kith_hyper_method kith_dhne_method = {
    "dhne", "autoencoders, and a network that judges whole tuples (Tu et al. 2018)", fit};
