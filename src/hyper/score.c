#include <math.h>

#include "base/tasks.h"
#include "hyper/method.h"

typedef struct {
    const kith_hyper_model *model;
    const kith_tuples *tuples;
    float *scores;
} scoring;

static kith_status score_block(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const scoring *job = user;
    const int64_t first = task * KITH_SCORED_AT_ONCE;
    const kith_tuples block = {job->tuples->arity,
                               (int32_t)kith_min(KITH_SCORED_AT_ONCE, job->tuples->count - first),
                               kith_tuple(job->tuples, first)};
    job->model->score(job->model, &block, job->scores + first, scratch);
    return KITH_OK;
}

kith_status kith_score_tuples(const kith_hyper_model *model, const kith_tuples *tuples,
                              float *scores, const kith_monitor *monitor, kith_error *error) {
    scoring job = {model, tuples, scores};
    const kith_tasks tasks = {kith_pieces(tuples->count, KITH_SCORED_AT_ONCE), score_block, &job,
                              model->scratch_bytes, .light = tuples->count < 2000};
    return kith_run_tasks(&tasks, monitor, error);
}

static void score_by_degrees(const kith_hyper_model *model, const kith_tuples *tuples,
                             float *scores, void *scratch) {
    (void)scratch;
    for (int32_t t = 0; t < tuples->count; t++) {
        double product = 1;
        for (int32_t c = 0; c < tuples->arity; c++)
            product *= kith_tuple_degree(model->state, kith_tuple(tuples, t)[c]);
        scores[t] = (float)log1p(product);
    }
}

kith_hyper_model kith_degree_model(const kith_hypergraph *graph) {
    return (kith_hyper_model){.score = score_by_degrees, .state = graph};
}
