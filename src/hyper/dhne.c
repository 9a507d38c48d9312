/* The training of DHNE: its batches, and when to stop. */
#include "base/monitor.h"
#include "hyper/dhne_network.h"
#include "hyper/trial.h"

/* The published batch has 16 true tuples. But every step reads and moves all weights of the hubs in
 * it, so that an epoch of such steps takes time in the square of the tuples. Past STEPS x 16 tuples
 * the batch grows instead. */
enum { SMALLEST_BATCH = 16, STEPS = 100, MOST_EPOCHS = 10, PATIENCE = 2 };

typedef struct {
    const kith_hyper_problem *problem;
    kith_dhne net;
    kith_random random;
    int32_t batch_size, *order, *truth;
    kith_tuples batch;
} training;

static kith_status start_training(const kith_hyper_problem *problem, kith_arena *scratch,
                                  training *out, kith_error *error) {
    const kith_tuples *known = &problem->graph->known.list;
    const int32_t size = (int32_t)kith_max(SMALLEST_BATCH, kith_pieces(known->count, STEPS));
    const int32_t rows = size * (1 + KITH_FALSE_PER_TRUE);
    *out = (training){problem,
                      .random = {.key = kith_derive_named(problem->key, "batches")},
                      .batch_size = size,
                      .order = KITH_NEW(scratch, int32_t, known->count),
                      .truth = KITH_NEW(scratch, int32_t, rows),
                      .batch = kith_new_tuples(scratch, known->arity, rows)};
    KITH_TRY(kith_start_dhne(problem, rows, scratch, &out->net, error));
    for (int32_t t = 0; t < known->count; t++) out->order[t] = t;
    return KITH_OK;
}

static kith_status run_epoch(training *run, int32_t epoch, int32_t epochs, kith_error *error) {
    const kith_hypergraph *graph = run->problem->graph;
    const int32_t count = graph->known.list.count;
    kith_shuffle(&run->random, run->order, count);
    for (int32_t first = 0; first < count; first += run->batch_size) {
        KITH_TRY(kith_progress(run->problem->monitor, "dhne",
                               (epoch + (double)first / count) / epochs, error));
        run->batch.count = 0;
        for (int32_t t = first; t < kith_min(first + run->batch_size, count); t++)
            kith_extend_trial(&(kith_falsifier){&graph->ranges, &graph->known},
                              kith_tuple(&graph->known.list, run->order[t]), &run->random,
                              &run->batch, run->truth);
        kith_dhne_step(&run->net, &run->batch, run->truth);
    }
    return KITH_OK;
}

/* Leaves `epochs` as it is if there are too few tuples to tell. */
static kith_status choose_epochs(const kith_hyper_problem *problem, kith_arena *scratch,
                                 int32_t *epochs, kith_error *error) {
    kith_hold_out held;
    kith_hyper_problem rest;
    KITH_TRY(kith_hold_out_for_tuning(problem, scratch, &held, &rest, error));
    if (!kith_trial_is_sound(&held.trial)) return KITH_OK;
    training run;
    KITH_TRY(start_training(&rest, scratch, &run, error));
    const kith_hyper_model model = kith_new_dhne_model(&run.net, scratch);
    if (scratch->failed) return kith_out_of_memory(error);
    double best = 0, auc;
    for (int32_t epoch = 0; epoch < kith_min(MOST_EPOCHS, *epochs + PATIENCE); epoch++) {
        KITH_TRY(run_epoch(&run, epoch, MOST_EPOCHS, error));
        kith_fill_dhne_model(&run.net, &model);
        KITH_TRY(kith_trial_auc(&model, &held.trial, &auc, problem->monitor, error));
        if (auc <= best) continue;
        best = auc;
        *epochs = epoch + 1;
    }
    return KITH_OK;
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    int32_t epochs = problem->epochs ? problem->epochs : MOST_EPOCHS;
    if (!problem->epochs) KITH_TRY(choose_epochs(problem, scratch, &epochs, error));
    kith_arena_free(scratch);
    training run;
    KITH_TRY(start_training(problem, scratch, &run, error));
    *out = kith_new_dhne_model(&run.net, arena);
    if (!problem->epochs)
        out->chosen = kith_arena_format(arena, "%d epoch%s", epochs, epochs == 1 ? "" : "s");
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t epoch = 0; epoch < epochs; epoch++)
        KITH_TRY(run_epoch(&run, epoch, epochs, error));
    kith_fill_dhne_model(&run.net, out);
    return KITH_OK;
}

const kith_hyper_method kith_dhne_method = {
    "dhne", "autoencoders, and a network that judges whole tuples (Tu et al. 2018)", fit};
