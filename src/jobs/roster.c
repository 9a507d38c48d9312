#include "jobs/roster.h"

#include "cohort/comparison.h"
#include "cohort/twins.h"
#include "jobs/comparison.h"
#include "jobs/external.h"

/* A row's hash stands in for its features, which serve only to find identical rows. */
enum { HASH_FLOATS = sizeof(uint64_t) / sizeof(float) };

static kith_cohort_options roles_of(const kith_options *options) {
    if (!options->label) return (kith_cohort_options){.exclude = options->exclude};
    return (kith_cohort_options){.label = options->label,
                                 .positive = options->positive,
                                 .compare = options->compare,
                                 .exclude = options->exclude,
                                 .by = options->by};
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
    if (!roles.label) return KITH_OK;
    KITH_TRY(kith_table_lookup(part, roles.label, &column, run->error));
    if (column < 0)
        KITH_TRY((kith_has_comparison_sign(roles.label) ? kith_compared_column : kith_table_find)(
            part, roles.label, "--label", &column, run->error));
    chosen[column] = true;
    return kith_table_select(part, roles.by, "--by", chosen, run->error);
}

/* Closes up the scores and the subgroups, which nothing else reads. */
static kith_status start_labelled(kith_run *run, kith_roster *roster) {
    const kith_cohort *all = &roster->cohort;
    kith_results *labelled = &roster->labelled;
    kith_cohort *cohort = &labelled->cohort;
    *cohort = *all;
    cohort->rows = 0;
    for (int32_t i = 0; i < all->rows; i++) {
        if (all->classes[i] == KITH_UNLABELLED) continue;
        if (all->compared) all->compared[cohort->rows] = all->compared[i];
        for (int32_t s = 0; s < all->subgroup_count; s++)
            all->subgroups[s].of_row[cohort->rows] = all->subgroups[s].of_row[i];
        cohort->rows++;
    }
    cohort->classes = KITH_NEW(&run->arena, int32_t, cohort->rows);
    labelled->placement.members = KITH_NEW(&run->arena, int32_t, cohort->rows);
    labelled->placement.features =
        (kith_matrix){cohort->rows, HASH_FLOATS, HASH_FLOATS,
                      KITH_NEW(&run->arena, float, (int64_t)cohort->rows *HASH_FLOATS)};
    return kith_new_predictions(run, cohort, &labelled->predictions);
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
    return start_labelled(run, roster);
}

void kith_label_rows(const kith_roster *roster, const kith_table *table, kith_cohort *cohort) {
    if (!roster->classes) return;
    cohort->label = roster->cohort.label;
    for (int32_t i = 0; i < cohort->rows; i++)
        cohort->classes[i] = roster->classes[table->file_rows[cohort->table_rows[i]]];
}

void kith_record_labelled(kith_roster *roster, kith_results *part) {
    kith_results *labelled = &roster->labelled;
    const int64_t classes = part->cohort.class_count;
    const size_t bytes = (size_t)classes * sizeof(double);
    labelled->predictions.threshold = part->predictions.threshold;
    for (int32_t row = 0; row < part->cohort.rows; row++) {
        if (part->cohort.classes[row] == KITH_UNLABELLED) continue;
        const int32_t place = roster->recorded++, member = part->placement.members[row];
        const double *risks = part->predictions.risks + row * classes;
        const uint64_t hash = kith_hash_row(KITH_ROWS_OF(&part->placement), row);
        labelled->cohort.classes[place] = part->cohort.classes[row];
        labelled->placement.members[place] = member;
        memcpy(kith_row(&labelled->placement.features, place), &hash, sizeof hash);
        memcpy(labelled->predictions.risks + place * classes, risks, bytes);
        if (!kith_was_learned(&part->predictor, member))
            memcpy(part->predictions.held_out + row * classes, risks, bytes);
    }
}

kith_status kith_assess_roster(kith_run *run, kith_roster *roster, kith_results *sample) {
    if (!run->options->label) return KITH_OK;
    kith_results *labelled = &roster->labelled;
    labelled->predictor = sample->predictor;
    KITH_TRY(kith_assess_new_rows(run, labelled));
    sample->labelled = &labelled->cohort;
    sample->judged = labelled->judged;
    sample->performance = labelled->performance;
    return kith_compare_with_score(run, labelled);
}
