#include "jobs/predict/cautions.h"

#include <math.h>

#include "jobs/load/text.h"

/* How far a row lies from the cohort's centre in many features at once: the mean of its squares,
 * with a cap, so that no single feature decides it. */
static double oddness(const kith_matrix *features, int32_t row) {
    const float *values = kith_row(features, row);
    double sum = 0;
    for (int32_t f = 0; f < features->columns; f++) {
        const float square = values[f] * values[f];
        sum += square < 16 ? square : 16;
    }
    return sum / (double)kith_max(features->columns, 1);
}

double kith_greatest_oddness(const kith_matrix *features) {
    double greatest = 0;
    for (int32_t row = 0; row < features->rows; row++)
        greatest = fmax(greatest, oddness(features, row));
    return greatest;
}

/* Each feature's squared covariance with the logits, as a share of all the features'. */
static void measure_relevance(const kith_predictor *predictor, double *covariances,
                              float *relevance) {
    const kith_matrix *features = &predictor->basis.features;
    const int64_t classes = predictor->class_count;
    for (int64_t row = 0; row < features->rows; row++) {
        const float *values = kith_row(features, row), *logits = predictor->logits + row * classes;
        double mean = 0;
        for (int64_t k = 0; k < classes; k++) mean += (double)logits[k] / (double)classes;
        for (int64_t k = 0; k < classes; k++)
            for (int32_t f = 0; f < features->columns; f++)
                covariances[k * features->columns + f] += (logits[k] - mean) * values[f];
    }
    const int64_t count = classes * features->columns;
    double total = 0;
    for (int64_t i = 0; i < count; i++) total += covariances[i] * covariances[i];
    for (int64_t i = 0; i < count && total > 0; i++)
        relevance[i % features->columns] += (float)(covariances[i] * covariances[i] / total);
}

kith_status kith_learn_what_is_usual(kith_run *run, const kith_cohort *cohort,
                                     kith_predictor *predictor) {
    const kith_matrix *features = &predictor->basis.features;
    KITH_TRY(kith_store_ranges(&cohort->features, &predictor->basis.state, run->error));
    predictor->ranges = kith_stored_ranges(&predictor->basis.state, features->columns);

    float *relevance = KITH_NEW(&run->arena, float, features->columns);
    double *covariances =
        KITH_NEW(&run->arena, double, (int64_t)features->columns * predictor->class_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    measure_relevance(predictor, covariances, relevance);
    predictor->relevance = relevance;
    predictor->oddness = kith_greatest_oddness(features);
    return KITH_OK;
}

static const char *lack_of_data(kith_run *run, const kith_results *results, int32_t row) {
    const kith_cohort *cohort = &results->cohort;
    if (cohort->documents.column) return kith_lack_of_words(cohort, row);
    if (cohort->sparse.columns && kith_sparse_row_of(&cohort->sparse, row).count == 0)
        return "too little data: all its features are 0";
    const float *raw = kith_row(&cohort->features, row);
    int32_t columns = 0, missing = 0;
    double lost = 0;
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        const bool first = f == cohort->columns[cohort->feature_columns[f]].first_feature;
        columns += first;
        if (!isnan(raw[f])) continue;
        missing += first;
        lost += results->predictor.relevance[f];
    }
    if (2 * missing > columns)
        return kith_arena_format(&run->arena, "too little data: %d of %d values are missing",
                                 missing, columns);
    return lost > 0.5 ? "too little data: the values that matter most are missing" : NULL;
}

/* A model without the cohort's rows has coarse ranges. */
static bool is_trimmed(const kith_predictor *predictor) {
    return predictor->basis.features.rows == 0;
}

kith_range kith_whole_range(const kith_predictor *predictor, int32_t feature) {
    const kith_range range = predictor->ranges[feature];
    return is_trimmed(predictor) ? kith_untrimmed(range) : range;
}

static const char *distance_from_cohort(kith_run *run, const kith_results *results, int32_t row) {
    if (results->placement.members[row] != KITH_GUEST) return NULL;
    const kith_cohort *cohort = &results->cohort;
    const float *raw = kith_row(&cohort->features, row);
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        const kith_range *range = &results->predictor.ranges[f];
        const kith_range whole = kith_whole_range(&results->predictor, f);
        if (kith_far_outside(&whole, raw[f]))
            return kith_arena_format(
                &run->arena, "far outside the cohort: %s is %g where %s had %g to %g",
                cohort->feature_names[f], raw[f], is_trimmed(&results->predictor) ? "most" : "it",
                range->least, range->greatest);
    }
    if (oddness(&results->placement.features, row) > 1.25 * results->predictor.oddness)
        return "far outside the cohort: many values are unusual at once";
    return NULL;
}

/* `guests` counts those among the rows so far. */
static const char *lack_of_links(const kith_results *results, int32_t row, int32_t *guests) {
    const int32_t member = results->placement.members[row];
    const int32_t links = member == KITH_GUEST
                              ? kith_degree(&results->placement.guest_links, (*guests)++)
                              : kith_degree(&results->predictor.basis.graph, member);
    return links ? NULL : "too little data: it has no links";
}

int32_t kith_add_cautions(kith_run *run, kith_results *results) {
    int32_t count = 0, guests = 0;
    for (int32_t row = 0; row < results->cohort.rows; row++) {
        const char *lack = results->cohort.featureless ? lack_of_links(results, row, &guests)
                                                       : lack_of_data(run, results, row);
        const char *distance = distance_from_cohort(run, results, row);
        if (!lack && !distance) continue;
        results->predictions.cautions[row] =
            lack && distance ? kith_arena_format(&run->arena, "%s; %s", lack, distance)
            : lack           ? lack
                             : distance;
        count++;
    }
    return count;
}

void kith_describe_cautions(kith_run *run, const kith_results *results, int32_t count) {
    kith_put(run, run->summary, "cautions", json_integer(count));
    if (count && results->cohort.rows == 1)
        kith_warn(run, "take this risk with caution (%s)", results->predictions.cautions[0]);
    else if (count)
        fprintf(run->text,
                "%d risk%s to be taken with caution; " KITH_PREDICTIONS_FILE " says why.\n", count,
                count == 1 ? " is" : "s are");
}
