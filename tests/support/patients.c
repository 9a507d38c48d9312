#include "support/patients.h"

#include <math.h>

#include "base/random.h"
#include "eval/metrics.h"
#include "support/check.h"
#include "support/matrices.h"

void start_cohort(test_cohort *cohort, int32_t rows, int32_t columns, uint64_t seed) {
    *cohort = (test_cohort){.class_count = 2, .settings = {.seed = seed, .has_positive = true}};
    cohort->features = normal_matrix(&cohort->arena, &(kith_random){.key = seed}, rows, columns);
    cohort->classes = KITH_NEW(&cohort->arena, int32_t, rows);
    cohort->everyone = KITH_NEW(&cohort->arena, int32_t, rows);
    assert_false(cohort->arena.failed);
    for (int32_t r = 0; r < rows; r++) cohort->everyone[r] = r;
}

void diagnose(test_cohort *cohort, double (*log_odds)(const float *values)) {
    kith_random random = {.key = kith_derive_named(cohort->settings.seed, "diagnoses")};
    for (int32_t r = 0; r < cohort->features.rows; r++)
        cohort->classes[r] =
            kith_uniform(&random) < 1 / (1 + exp(-log_odds(kith_row(&cohort->features, r))));
}

void prepare_cohort(test_cohort *cohort, const kith_csr *graph) {
    const kith_matrix *features = &cohort->features;
    for (int32_t c = 0; c < features->columns; c++) {
        double mean = 0, variance = 1e-30;
        for (int32_t r = 0; r < features->rows; r++) mean += kith_row(features, r)[c];
        mean /= features->rows;
        for (int32_t r = 0; r < features->rows; r++)
            variance += pow(kith_row(features, r)[c] - mean, 2) / features->rows;
        for (int32_t r = 0; r < features->rows; r++)
            kith_row(features, r)[c] = (float)((kith_row(features, r)[c] - mean) / sqrt(variance));
    }
    kith_error error;
    cohort->data = (kith_model_data){features, graph, &cohort->prepared};
    assert_ok(kith_find_model("auto")->prepare(&cohort->data, &cohort->settings, &cohort->prepared,
                                               NULL, &error),
              error);
}

void free_cohort(test_cohort *cohort) {
    kith_store_free(&cohort->prepared);
    kith_arena_free(&cohort->arena);
}

kith_labels labels_of(const test_cohort *cohort, int32_t first, int32_t count) {
    return (kith_labels){cohort->class_count,
                         {count, cohort->everyone + first, cohort->classes + first}};
}

float *fit_and_score(test_cohort *cohort, const char *name, const kith_labels *labels,
                     kith_store *fitted) {
    const kith_model *model = kith_find_model(name);
    const kith_query query = {.count = cohort->features.rows, .members = cohort->everyone};
    float *logits = KITH_NEW(&cohort->arena, float, (int64_t)query.count * cohort->class_count);
    kith_store own = {0}, *store = fitted ? fitted : &own;
    kith_error error;
    assert_ok(model->fit(model, &cohort->data, labels, &cohort->settings, store, NULL, &error),
              error);
    assert_ok(model->score(model, &cohort->data, store, cohort->class_count, &query, logits, NULL,
                           &error),
              error);
    kith_store_free(&own);
    for (int32_t i = 0; i < query.count * cohort->class_count; i++)
        assert_true(isfinite(logits[i]));
    return logits;
}

double auc_from(test_cohort *cohort, const float *logits, int32_t first) {
    const int32_t count = cohort->features.rows - first, classes = cohort->class_count;
    return kith_logit_auc(count, classes, logits + first * classes, cohort->classes + first,
                          KITH_NEW(&cohort->arena, uint64_t, kith_auc_scratch(count)));
}
