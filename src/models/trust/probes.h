/* The candidates that learn in milliseconds, on any number of trials at once: ridge regressions on
 * what a node sees of the features, on the embedding and on its degree, and the votes. `auto`
 * weighs them, and `kith advise` measures with them. */
#ifndef KITH_MODELS_TRUST_PROBES_H
#define KITH_MODELS_TRUST_PROBES_H

#include "models/model.h"
#include "models/trust/smoothing.h"
#include "models/trust/trial.h"

/* What a probe learned. A matrix that it has no use for has no values. */
typedef struct {
    kith_matrix slopes[KITH_SIGHT_COUNT]; /* features x classes */
    float *constants;                     /* beside those */
    kith_matrix votes;                    /* nodes x classes */
    kith_matrix degrees; /* two rows: a slope on kith_degree_score(), and a constant */
} kith_probe_fit;

static inline float kith_degree_score(int32_t links) {
    return log1pf((float)links);
}

typedef struct {
    const kith_model_data *data;
    kith_smoother smoother; /* if there is a graph */
    kith_matrix places;     /* for `embedding` */
    int32_t spreading_steps;
    /* Those to try. The probe of `columns` is a regression on the features, their sizes and, in a
     * narrow table, their products. The networks have none. */
    bool tried[KITH_TRUST_COUNT];
    kith_examples known; /* all the rows of the trials */
    int32_t trial_count;
    kith_trial *trials;
} kith_probing;

/* Fills the trials' logits. Unless `last` is NULL, it gets each probe's fit in the last trial, in
 * `arena`. */
kith_status kith_run_probes(const kith_probing *probing, kith_probe_fit last[KITH_TRUST_COUNT],
                            kith_arena *arena, const kith_monitor *monitor, kith_error *error);

#endif
