#include "jobs/external.h"

#include "cohort/twins.h"
#include "jobs/assessment.h"

static const char LEARNED[] = "predictor.learned";

/* Each row's group, joined with those of identical rows. It is numbered below the rows. */
static kith_status join_groups(kith_run *run, const kith_results *results, int32_t **groups) {
    const kith_matrix *features = &results->placement.features;
    int32_t *twins = KITH_NEW(&run->arena, int32_t, features->rows);
    *groups = KITH_NEW(&run->arena, int32_t, features->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < features->rows; row++) twins[row] = row;
    if (!results->predictor.basis.own_graph)
        KITH_TRY(kith_find_twins(KITH_ROWS_OF(&results->placement),
                                 KITH_ROWS_OF(&results->placement), twins, run->error));
    return kith_join_groups(features->rows, twins, results->cohort.groups, *groups, run->error);
}

kith_status kith_store_learned_rows(kith_run *run, kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    int32_t *groups;
    KITH_TRY(join_groups(run, results, &groups));
    bool *known = KITH_NEW(&run->arena, bool, cohort->rows);
    char *learned =
        kith_store_add(&results->predictor.basis.state, LEARNED, KITH_BYTES, cohort->rows);
    if (!known || !learned) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        known[groups[row]] |= kith_is_known(cohort, row);
    for (int32_t row = 0; row < cohort->rows; row++) learned[row] = known[groups[row]];
    return KITH_OK;
}

bool kith_was_learned(const kith_predictor *predictor, int32_t member) {
    if (member == KITH_GUEST) return false;
    const kith_basis *basis = &predictor->basis;
    const char *learned = kith_store_get(&basis->state, LEARNED, KITH_BYTES, basis->features.rows);
    return !learned || learned[member];
}

/* Leaves out the patients whose labels the model knew, with the rest of their groups. */
static kith_status choose_examples(kith_run *run, const kith_results *results, kith_examples *out) {
    const kith_cohort *cohort = &results->cohort;
    const kith_basis *basis = &results->predictor.basis;
    int32_t *all_groups, count = 0, left_out = 0;
    KITH_TRY(join_groups(run, results, &all_groups));
    bool *known = KITH_NEW(&run->arena, bool, cohort->rows);
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows),
            *classes = KITH_NEW(&run->arena, int32_t, cohort->rows),
            *groups = KITH_NEW(&run->arena, int32_t, cohort->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        known[all_groups[row]] |=
            kith_was_learned(&results->predictor, results->placement.members[row]);
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (cohort->classes[row] == KITH_UNLABELLED) continue;
        left_out += known[all_groups[row]];
        if (known[all_groups[row]]) continue;
        rows[count] = row;
        classes[count] = cohort->classes[row];
        groups[count++] = all_groups[row];
    }
    if (left_out)
        kith_remark(run, "the figures leave out %d row%s of patients whom the model learned from",
                    left_out, kith_plural(left_out));
    if (basis->features.rows == 0)
        kith_remark(run, "this model cannot recognise the patients whom it learned from: the "
                         "figures hold only if none of them is in the table");
    *out = (kith_examples){count, rows, classes, groups};
    return KITH_OK;
}

kith_status kith_assess_new_rows(kith_run *run, kith_results *results) {
    if (!run->options->label) return KITH_OK;
    const kith_cohort *cohort = &results->cohort;
    kith_judged_risks judged = {cohort->rows, cohort->class_count, results->predictions.risks,
                                .prevalence = results->predictor.calibration.prevalence};
    KITH_TRY(choose_examples(run, results, &judged.examples));
    const kith_examples *examples = &judged.examples;
    for (int32_t i = 0; i < examples->count; i++) {
        const int64_t at = (int64_t)examples->rows[i] * cohort->class_count;
        for (int32_t k = 0; k < cohort->class_count; k++)
            results->predictions.held_out[at + k] = judged.risks[at + k];
    }
    /* Unless the user knows better, the new cohort's own mix of classes is the one to judge on. */
    if (run->options->prevalence == 0) {
        double *shares = KITH_NEW(&run->arena, double, cohort->class_count);
        if (!shares) return kith_out_of_memory(run->error);
        for (int32_t i = 0; i < examples->count; i++)
            shares[examples->classes[i]] += 1.0 / examples->count;
        judged.prevalence = shares;
    }
    return kith_assess_external(run, &judged, results);
}
