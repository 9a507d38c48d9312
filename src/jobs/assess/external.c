#include "jobs/assess/external.h"

#include "cohort/comparison.h"
#include "cohort/twins.h"
#include "jobs/assess/assessment.h"
#include "jobs/assess/learned.h"

kith_status kith_check_label_rule(kith_run *run, const kith_predictor *predictor) {
    const char *own = run->options->label, *fitted = predictor->label;
    bool same = true;
    if (own && fitted) KITH_TRY(kith_same_rule(own, fitted, &same, run->error));
    if (same) return KITH_OK;
    /* A column's name alone often differs between two tables. */
    (kith_has_comparison_sign(own) || kith_has_comparison_sign(fitted) ? kith_warn_openly
                                                                       : kith_remark)(
        run,
        "the model was fitted to --label '%s', and is judged on '%s': the figures hold only if "
        "both mean the same diagnosis",
        kith_show(fitted).text, kith_show(own).text);
    return KITH_OK;
}

void kith_hold_out_risks(kith_results *results, const bool *learned) {
    const kith_predictions *predictions = &results->predictions;
    const int64_t classes = results->cohort.class_count;
    for (int32_t row = 0; row < results->cohort.rows; row++)
        if (results->cohort.classes[row] != KITH_UNLABELLED && !learned[row])
            memcpy(predictions->held_out + row * classes, predictions->risks + row * classes,
                   (size_t)classes * sizeof(double));
}

/* The held-out rows. Identical ones share a group, unless they are nodes of the user's graph. */
static kith_status choose_examples(kith_run *run, const kith_results *results,
                                   const uint64_t *hashes, kith_examples *out) {
    const kith_cohort *cohort = &results->cohort;
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows), count = 0;
    for (int64_t row = 0; rows && row < cohort->rows; row++)
        if (!isnan(results->predictions.held_out[row * cohort->class_count]))
            rows[count++] = (int32_t)row;
    int32_t *classes = KITH_NEW(&run->arena, int32_t, count),
            *twins = KITH_NEW(&run->arena, int32_t, count),
            *groups = KITH_NEW(&run->arena, int32_t, count),
            *joined = KITH_NEW(&run->arena, int32_t, count);
    uint64_t *keys = KITH_NEW(&run->arena, uint64_t, count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < count; i++) {
        classes[i] = cohort->classes[rows[i]];
        if (cohort->groups) groups[i] = cohort->groups[rows[i]];
        keys[i] = results->predictor.basis.own_graph ? (uint64_t)i : hashes[rows[i]];
    }
    *out = (kith_examples){count, rows, classes, joined};
    KITH_TRY(kith_find_equal_hashes(keys, count, twins, run->error));
    return kith_join_groups(count, twins, cohort->groups ? groups : NULL, joined, run->error);
}

kith_status kith_assess_held_out(kith_run *run, kith_results *results, const uint64_t *hashes) {
    const kith_cohort *cohort = &results->cohort;
    kith_judged_risks judged = {cohort->rows, cohort->class_count, results->predictions.risks,
                                .prevalence = results->predictor.calibration.prevalence};
    KITH_TRY(choose_examples(run, results, hashes, &judged.examples));
    /* Unless the user knows better, the new cohort's own mix of classes is the one to judge on. */
    if (run->options->prevalence == 0) {
        double *shares = KITH_NEW(&run->arena, double, cohort->class_count);
        if (!shares) return kith_out_of_memory(run->error);
        for (int32_t i = 0; i < judged.examples.count; i++)
            shares[judged.examples.classes[i]] += 1.0 / judged.examples.count;
        judged.prevalence = shares;
    }
    return kith_assess_external(run, &judged, results);
}

kith_status kith_assess_new_rows(kith_run *run, kith_results *results) {
    if (!run->options->label) return KITH_OK;
    const kith_cohort *cohort = &results->cohort;
    kith_recognition recognition;
    bool *learned;
    KITH_TRY(kith_start_recognition(run, &results->predictor, cohort->rows, &recognition));
    KITH_TRY(kith_recognise_rows(run, results, &recognition));
    KITH_TRY(kith_find_learned(run, cohort, &recognition, &learned));
    kith_hold_out_risks(results, learned);
    uint64_t *hashes = KITH_NEW(&run->arena, uint64_t, cohort->rows);
    if (!hashes) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        hashes[row] = kith_hash_row(KITH_ROWS_OF(&results->placement), row);
    return kith_assess_held_out(run, results, hashes);
}
