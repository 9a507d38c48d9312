#include "nn/network.h"

#include <string.h>

#include "base/error.h"
#include "nn/ops.h"

static kith_status record(kith_pass *pass, const kith_network *network,
                          const kith_population *population, const int32_t *targets,
                          int32_t target_count, kith_error *error) {
    kith_tape *tape = &pass->tape;
    tape->frugal = network->frugal;
    tape->lender = pass->lender;
    tape->view = targets ? kith_view_from_targets(&tape->arena, population, targets, target_count)
                         : kith_view_in_order(&tape->arena, population);
    if (tape->arena.failed) return kith_out_of_memory(error);
    pass->logits = network->record(tape, network);
    kith_keep(tape, pass->logits);
    return KITH_OK;
}

kith_status kith_plan_training(kith_pass *pass, const kith_network *network,
                               const kith_population *population, const kith_examples *examples,
                               kith_store *parameters, uint64_t seed, const kith_monitor *monitor,
                               kith_error *error) {
    pass->tape =
        (kith_tape){.training = true, .store = parameters, .creates_in = parameters, .seed = seed};
    KITH_TRY(record(pass, network, population, examples->rows, examples->count, error));
    if (examples->count > 0)
        kith_add_loss(kith_cross_entropy(&pass->tape, pass->logits, examples->classes), 1);
    return kith_plan(&pass->tape, monitor, error);
}

kith_status kith_plan_evaluation(kith_pass *pass, const kith_network *network,
                                 const kith_population *population, const int32_t *targets,
                                 int32_t target_count, const kith_store *parameters,
                                 const kith_monitor *monitor, kith_error *error) {
    pass->tape = (kith_tape){.store = parameters};
    KITH_TRY(record(pass, network, population, targets, target_count, error));
    return kith_plan(&pass->tape, monitor, error);
}

void kith_copy_logits(const kith_pass *pass, const int32_t *targets, int32_t count, float *logits) {
    const kith_matrix all = kith_matrix_of(&pass->logits->value);
    for (int32_t i = 0; i < count; i++)
        memcpy(logits + (int64_t)i * all.columns, kith_row(&all, targets ? targets[i] : i),
               (size_t)all.columns * sizeof(float));
}
