/* What `diffusion` and `auto` learn from a cohort without labels: docs/default-model.md. */
#ifndef KITH_MODELS_AUTO_SPACE_H
#define KITH_MODELS_AUTO_SPACE_H

#include "models/model.h"
#include "models/trees/samples.h"

/* A view of what kith_prepare_space() stored. Arrays have an entry for each feature. */
typedef struct {
    const kith_matrix *features;
    kith_matrix knots, knot_scores; /* features x KITH_KNOTS: quantiles and their normal scores */
    kith_matrix points;             /* each row's normal scores, times `scales` */
    const float *scales;    /* squared, the share of a disease's signal expected in the column */
    const float *lean;      /* the score that rises towards the cohort's outliers; variance 1 */
    const float *near_mean; /* the cohort's mean of the neighbours' mean */
    kith_csr graph;         /* of 0 rows if there is none */
    const kith_store *similarity; /* links guests; NULL if the graph is the user's */
} kith_space;

/* The `prepare` of both models. */
kith_status kith_prepare_space(const kith_model_data *data, const kith_model_settings *settings,
                               kith_store *prepared, const kith_monitor *monitor,
                               kith_error *error);

kith_status kith_load_space(const kith_model_data *data, kith_space *space, kith_error *error);

/* The variance over the cohort of the score that weighs each feature's normal score by `weights`.
 * `covariances` gets its covariance with each of them. Both arrays are padded. */
double kith_score_variance(const kith_space *space, const float *weights, float *covariances);

/* Three views of some patients, each patients x features. */
typedef struct {
    kith_matrix own;   /* normal scores */
    kith_matrix near;  /* their mean over the patient and its neighbours, centred */
    kith_matrix raw;   /* the features as they came */
    float *own_shares; /* of each patient in that mean; 0 without a graph */
} kith_patients;

/* The result lives in `arena`. */
kith_status kith_view_patients(const kith_space *space, const kith_query *query, kith_arena *arena,
                               kith_patients *out, const kith_monitor *monitor, kith_error *error);

/* A standardised value, held where a slip of the pen cannot sway a sum. */
static inline float kith_clipped(float value, float limit) {
    const float below = value < limit ? value : limit;
    return below > -limit ? below : -limit;
}

#endif
