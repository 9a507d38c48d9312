#include "nn/stopping.h"

#include <math.h>

#include "base/numbers.h"

static kith_verdict after(kith_stopping *state, bool best, bool improved) {
    state->seen++;
    state->waited = improved ? 0 : state->waited + 1;
    return (kith_verdict){best, state->patience > 0 && state->waited >= state->patience};
}

static kith_verdict by_highest(kith_stopping *state, double figure) {
    if (isnan(figure)) return (kith_verdict){0};
    const bool best = state->seen == 0 || figure > state->best;
    if (best) state->best = figure;
    return after(state, best, best);
}

static kith_verdict by_window(kith_stopping *state, double loss) {
    const int32_t length = (int32_t)kith_min(state->patience, KITH_LONGEST_WINDOW);
    if (isnan(loss) || length == 0) return (kith_verdict){0};
    double sum = 0;
    for (int32_t i = 0; i < length; i++) sum += state->window[i];
    const bool stop = state->seen > length && loss > sum / length;
    state->window[state->seen++ % length] = loss;
    return (kith_verdict){.stop = stop};
}

static kith_verdict by_both(kith_stopping *state, double loss, double accuracy) {
    if (isnan(loss)) return (kith_verdict){0};
    const bool lower = state->seen == 0 || loss <= state->best_loss,
               higher = accuracy >= state->best;
    if (lower) state->best_loss = loss;
    if (higher) state->best = accuracy;
    return after(state, lower && higher, lower || higher);
}

kith_verdict kith_judge_epoch(kith_stopping *state, const kith_epoch_figures *figures) {
    switch (state->rule) {
    case KITH_BEST_AUC:
        return by_highest(state, figures->auc);
    case KITH_BEST_ACCURACY:
        return by_highest(state, figures->accuracy);
    case KITH_BEST_TRAINING_LOSS:
        return by_highest(state, -figures->training_loss);
    case KITH_LOSS_WINDOW:
        return by_window(state, figures->loss + figures->penalty);
    case KITH_LOSS_AND_ACCURACY:
        return by_both(state, figures->loss, figures->accuracy);
    default:
        return (kith_verdict){0};
    }
}
