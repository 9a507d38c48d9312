#include "jobs/predict/roster.h"

#include "cohort/comparison.h"
#include "cohort/twins.h"
#include "jobs/assess/comparison.h"
#include "jobs/assess/external.h"

static kith_cohort_options roles_of(const kith_options *options) {
    if (!options->label)
        return (kith_cohort_options){.exclude = options->exclude, .roles_only = true};
    return (kith_cohort_options){.label = options->label,
                                 .group = options->group,
                                 .positive = options->positive,
                                 .compare = options->compare,
                                 .exclude = options->exclude,
                                 .by = options->by,
                                 .roles_only = true};
}

static kith_status choose_columns(void *user, const kith_table *part, bool *chosen) {
    const kith_run *run = user;
    const kith_cohort_options roles = roles_of(run->options);
    int32_t column;
    for (int32_t i = 0; i < roles.exclude.count; i++) {
        KITH_TRY(
            kith_compared_column(part, roles.exclude.items[i], "--exclude", &column, run->error));
        chosen[column] = true;
    }
    if (roles.compare) {
        KITH_TRY(kith_table_find(part, roles.compare, "--compare", &column, run->error));
        chosen[column] = true;
    }
    if (roles.group) {
        KITH_TRY(kith_table_find(part, roles.group, "--group", &column, run->error));
        chosen[column] = true;
    }
    if (!roles.label) return KITH_OK;
    KITH_TRY(kith_table_lookup(part, roles.label, &column, run->error));
    if (column < 0)
        KITH_TRY((kith_has_comparison_sign(roles.label) ? kith_compared_column : kith_table_find)(
            part, roles.label, "--label", &column, run->error));
    chosen[column] = true;
    return kith_table_select(part, roles.by, "--by", chosen, run->error);
}

kith_status kith_read_roster(kith_run *run, kith_long_table *file, const kith_predictor *predictor,
                             kith_roster *roster) {
    const kith_cohort_options roles = roles_of(run->options);
    if (!roles.label && roles.exclude.count == 0) return KITH_OK;
    kith_cohort *cohort = &roster->cohort;
    kith_table table = {0};
    kith_status status =
        kith_read_columns(file, choose_columns, run, &table, run->monitor, run->error);
    if (status == KITH_OK)
        status = kith_cohort_replay_patients(&table, &roles, &predictor->basis.state, cohort,
                                             run->error);
    kith_table_free(&table);
    KITH_TRY(status);

    roster->excluded = KITH_NEW(&run->arena, const char *, file->rows);
    roster->classes = KITH_NEW(&run->arena, int32_t, file->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0, kept = 0; row < file->rows; row++) {
        if (kept < cohort->rows && cohort->table_rows[kept] == row)
            roster->classes[row] = cohort->classes[kept++];
        else
            roster->excluded[row] = cohort->dropped_rows[row - kept].reason;
    }
    if (!roles.label) return KITH_OK;
    return kith_start_recognition(run, predictor, cohort->rows, &roster->recognition);
}

void kith_label_rows(const kith_roster *roster, const kith_table *table, kith_cohort *cohort) {
    if (!roster->classes) return;
    cohort->label = roster->cohort.label;
    for (int32_t i = 0; i < cohort->rows; i++)
        cohort->classes[i] = roster->classes[table->file_rows[cohort->table_rows[i]]];
}

/* Closes up the scores and the subgroups, which nothing else reads. */
kith_status kith_choose_judged(kith_run *run, kith_roster *roster) {
    const kith_cohort *all = &roster->cohort;
    KITH_TRY(kith_find_learned(run, all, &roster->recognition, &roster->learned));
    kith_cohort *judged = &roster->judged.cohort;
    *judged = *all;
    judged->rows = 0;
    if (all->groups) judged->groups = KITH_NEW(&run->arena, int32_t, all->rows);
    int32_t labelled = 0;
    for (int32_t i = 0; i < all->rows; i++) {
        labelled += all->classes[i] != KITH_UNLABELLED;
        if (all->classes[i] == KITH_UNLABELLED || roster->learned[i]) continue;
        if (judged->groups) judged->groups[judged->rows] = all->groups[i];
        if (all->compared) all->compared[judged->rows] = all->compared[i];
        for (int32_t s = 0; s < all->subgroup_count; s++)
            all->subgroups[s].of_row[judged->rows] = all->subgroups[s].of_row[i];
        judged->rows++;
    }
    judged->classes = KITH_NEW(&run->arena, int32_t, judged->rows);
    roster->hashes = KITH_NEW(&run->arena, uint64_t, judged->rows);
    roster->correct = KITH_NEW(&run->arena, int32_t, labelled);
    KITH_TRY(kith_new_predictions(run, judged, &roster->judged.predictions));
    roster->judged.predictions.held_out = roster->judged.predictions.risks;
    return KITH_OK;
}

void kith_record_labelled(kith_roster *roster, kith_results *part) {
    const kith_cohort *cohort = &part->cohort;
    const int64_t classes = cohort->class_count;
    kith_results *judged = &roster->judged;
    judged->predictions.threshold = part->predictions.threshold;
    kith_hold_out_risks(part, roster->learned + roster->scored);
    for (int32_t row = 0; row < cohort->rows; row++, roster->scored++) {
        if (cohort->classes[row] == kith_predicted_class(cohort, &part->predictions, row))
            roster->correct[roster->correct_count++] = roster->cohort.table_rows[roster->scored];
        if (cohort->classes[row] == KITH_UNLABELLED || roster->learned[roster->scored]) continue;
        const int32_t place = roster->recorded++;
        judged->cohort.classes[place] = cohort->classes[row];
        roster->hashes[place] = kith_hash_row(KITH_ROWS_OF(&part->placement), row);
        memcpy(judged->predictions.risks + place * classes, part->predictions.risks + row * classes,
               (size_t)classes * sizeof(double));
    }
}

kith_status kith_assess_roster(kith_run *run, kith_roster *roster, kith_results *sample) {
    kith_results *judged = &roster->judged;
    judged->predictor = sample->predictor;
    KITH_TRY(kith_assess_held_out(run, judged, roster->hashes));
    sample->labelled = &judged->cohort;
    sample->grouped = &roster->cohort;
    sample->judged = judged->judged;
    sample->performance = judged->performance;
    return kith_compare_with_score(run, judged);
}
