#include "jobs/load/guard.h"

#include "cohort/leaks.h"
#include "jobs/fit/examples.h"

/* Few honest measurements do better alone. */
static const double SUSPICIOUS_AUC = 0.95;
enum { MOST_WARNINGS = 10 };

static void warn_of_near_leaks(kith_run *run, const kith_cohort *cohort,
                               const kith_separation *found) {
    int32_t count = 0;
    json_t *list = kith_summary_list(run, "suspected_leaks");
    for (int32_t c = 0; c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (column->dropped || !(found[c].perfect || found[c].auc >= SUSPICIOUS_AUC)) continue;
        kith_push(run, list, kith_json_text(column->name));
        if (count++ < MOST_WARNINGS)
            kith_warn_openly(
                run,
                "the column '%s' alone %s the diagnosis away (AUC %.2f). If it is known only "
                "after the diagnosis, leave it out with --drop",
                column->name, found[c].perfect ? "gives" : "nearly gives", found[c].auc);
    }
    if (count > MOST_WARNINGS)
        kith_warn_openly(run, "%d more such columns are listed in " KITH_SUMMARY_FILE,
                         count - MOST_WARNINGS);
}

static kith_status drop_leaks(kith_run *run, kith_cohort *cohort, const char **reasons) {
    for (int32_t c = 0; c < cohort->column_count; c++)
        if (reasons[c])
            kith_warn_openly(
                run, "left out the column '%s': %s. If it is a fair measurement, use --keep",
                cohort->columns[c].name, reasons[c]);
    return kith_cohort_drop(cohort, reasons, run->error);
}

kith_status kith_guard_against_leaks(kith_run *run, kith_cohort *cohort) {
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows), count = 0;
    kith_separation *found = KITH_NEW(&run->arena, kith_separation, cohort->column_count);
    const char **reasons = KITH_NEW(&run->arena, const char *, cohort->column_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        if (kith_is_known(cohort, row)) rows[count++] = row;
    KITH_TRY(kith_find_separation(cohort, rows, count, found, run->monitor, run->error));

    const char *leak = NULL;
    int32_t left = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (!found[c].perfect || column->kept_by_user) {
            left += !column->dropped;
            continue;
        }
        leak = column->name;
        reasons[c] = found[c].by_absence ? "it is empty for one class alone, as a leak would be"
                                         : "it alone separates the classes, as a leak would";
    }
    if (leak && left == 0 && !run->options->allow_separation)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "every column, such as '%s', alone separates the classes, as a leak "
                         "would; if they are fair measurements, name them with --keep, or go on "
                         "with --allow-separation",
                         leak);
    if (leak && left > 0) KITH_TRY(drop_leaks(run, cohort, reasons));
    warn_of_near_leaks(run, cohort, found);
    kith_end_stage(run, "leak guard");
    return KITH_OK;
}
