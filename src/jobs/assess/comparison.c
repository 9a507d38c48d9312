#include "jobs/assess/comparison.h"

#include <math.h>
#include <strings.h>

#include "jobs/assess/assessment.h"

kith_status kith_check_comparison(kith_run *run, const kith_cohort *cohort) {
    const char *name = run->options->compare;
    if (!name) return KITH_OK;
    if (!run->options->label)
        return kith_fail(run->error, KITH_ERR_USAGE, "--compare needs --label");
    if (!cohort->has_positive)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--compare needs two classes, of which one is known to be the condition; "
                         "name it to kith fit with --positive");
    for (int32_t c = 0; c < cohort->column_count; c++)
        if (!cohort->columns[c].dropped && strcasecmp(cohort->columns[c].name, name) == 0)
            kith_warn_openly(run,
                             "the model itself reads '%s', so the comparison shows what the other "
                             "columns add to it. Give --compare to kith fit to leave it out",
                             kith_show(name).text);
    return KITH_OK;
}

/* Those of the judged rows that have the score. */
static kith_judged_risks with_score(const kith_results *results, kith_arena *arena) {
    const kith_judged_risks *all = &results->judged;
    int32_t *lacking = KITH_NEW(arena, int32_t, all->examples.count);
    if (!lacking) return *all;
    for (int32_t i = 0; i < all->examples.count; i++)
        lacking[i] = isnan(results->cohort.compared[all->examples.rows[i]]) != 0;
    return kith_judged_outside(all, lacking, true, arena);
}

static kith_status measure(kith_run *run, const kith_results *results,
                           const kith_judged_risks *judged, double sign, kith_auc_comparison *out) {
    double *scores = KITH_NEW(&run->arena, double, 2 * (int64_t)judged->rows);
    if (!scores) return kith_out_of_memory(run->error);
    for (int64_t row = 0; row < judged->rows; row++)
        scores[2 * row + 1] = sign * results->cohort.compared[row];
    return kith_compare_aucs(judged, scores, out, run->error);
}

kith_status kith_compare_with_score(kith_run *run, const kith_results *results) {
    if (!run->options->compare) return KITH_OK;
    const kith_excerpt name = kith_show(run->options->compare);
    const kith_judged_risks judged = with_score(results, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    kith_auc_comparison found = {.other = NAN};
    if (kith_has_enough_labels(run, &judged.examples, 2))
        KITH_TRY(measure(run, results, &judged, 1, &found));
    if (isnan(found.other)) {
        kith_warn_openly(run, "there is no comparison with '%s': %s", name.text,
                         results->judged.examples.count
                             ? "it takes 10 of each class who have that score"
                             : "no AUC is given");
        return KITH_OK;
    }
    /* Some scores fall as the risk rises. Reading one the wrong way would flatter kith. */
    const bool falls = found.other < 0.5;
    if (falls) KITH_TRY(measure(run, results, &judged, -1, &found));

    json_t *facts = kith_put(run, run->summary, "comparison", json_object());
    kith_put(run, facts, "column", kith_json_text(run->options->compare));
    kith_put(run, facts, "risk_rises_with_it", json_boolean(!falls));
    kith_put(run, facts, "rows", json_integer(judged.examples.count));
    kith_put(run, facts, "auc", kith_json_number(found.own));
    kith_put(run, facts, "its_auc", kith_json_number(found.other));
    kith_put(run, facts, "difference", kith_json_number(found.difference.value));
    kith_put(run, facts, "difference_low", kith_json_number(found.difference.low));
    kith_put(run, facts, "difference_high", kith_json_number(found.difference.high));
    fprintf(run->text,
            "Against '%s'%s, on the %d of them who have it:\n"
            "  AUC                %.3f against %.3f\n"
            "  difference         %+.3f  95%% interval %+.3f to %+.3f\n",
            name.text, falls ? " (lower is worse)" : "", judged.examples.count, found.own,
            found.other, found.difference.value, found.difference.low, found.difference.high);
    return KITH_OK;
}
