#include "jobs/load/columns.h"

#include <math.h>
#include <string.h>

#include "graph/build.h"
#include "jobs/predict/cautions.h"

static const double LARGE_SHARE = 0.3;

/* How many of the cohort's rows are scored again without the absent columns. */
enum { PROBES = 128 };
enum { INTACT, WITHOUT_ABSENT, WITHOUT_ANY, VERSIONS };

/* In this many rows, a column with no usable value is as good as absent. */
enum { MANY_ROWS = 20 };

enum { COLUMNS_NAMED = 12 };

/* A list for a message. */
typedef struct {
    int32_t count;
    char text[700];
} name_list;

static void add_name(name_list *list, const char *name, const char *detail) {
    const size_t used = strlen(list->text), room = sizeof list->text - used;
    if (list->count < COLUMNS_NAMED)
        snprintf(list->text + used, room, "%s'%s'%s", used ? ", " : "", name, detail);
    if (list->count++ == COLUMNS_NAMED) snprintf(list->text + used, room, " and more");
}

static bool is_lacking(const kith_cohort *whole, int32_t c) {
    return whole->columns[c].absent ||
           (whole->columns[c].missing == whole->rows && whole->rows >= MANY_ROWS);
}

static int32_t probed_member(const kith_basis *basis, int32_t probes, int32_t guest) {
    return (int32_t)((int64_t)(guest % probes) * basis->features.rows / probes);
}

/* Each guest borrows the links of the member that it copies. */
static kith_csr borrow_links(const kith_basis *basis, int32_t probes, kith_arena *arena) {
    int32_t members[VERSIONS * PROBES];
    for (int32_t guest = 0; guest < VERSIONS * probes; guest++)
        members[guest] = probed_member(basis, probes, guest);
    return kith_pick_links(arena, &basis->graph, members, VERSIONS * probes);
}

/* The slope of what the absent columns add to the logits on what all columns add. Over sets of
 * columns that make up a linear model, it sums to 1. */
static double share_of_effect(const float *logits, int32_t probes, int64_t classes) {
    const int64_t version = probes * classes;
    double covariance = 0, variance = 0;
    for (int64_t k = 0; k < classes; k++) {
        double sum_part = 0, sum_whole = 0;
        for (int64_t i = 0; i < probes; i++) {
            double odds[VERSIONS]; /* of class k against the next */
            for (int v = 0; v < VERSIONS; v++) {
                const float *row = logits + v * version + i * classes;
                odds[v] = (double)row[k] - row[(k + 1) % classes];
            }
            const double part = odds[INTACT] - odds[WITHOUT_ABSENT];
            const double whole = odds[INTACT] - odds[WITHOUT_ANY];
            sum_part += part;
            sum_whole += whole;
            covariance += part * whole;
            variance += whole * whole;
        }
        covariance -= sum_part * sum_whole / probes;
        variance -= sum_whole * sum_whole / probes;
    }
    return variance > 0 ? fmin(fmax(covariance / variance, 0), 1) : 0;
}

/* Any model can be asked this way: some of its own patients are scored as they are, and with
 * features set to the cohort's mean. */
static kith_status measure_share(kith_run *run, const kith_predictor *predictor,
                                 const bool *lacking, double *share) {
    const kith_basis *basis = &predictor->basis;
    const int32_t probes = (int32_t)kith_min(PROBES, basis->features.rows);
    if (probes == 0) { /* a shareable model has no patients, and its relevance is this share */
        *share = 0;
        for (int32_t f = 0; f < basis->features.columns; f++)
            if (lacking[f]) *share += predictor->relevance[f];
        return KITH_OK;
    }
    const bool linked = kith_data_for(predictor->model, basis, NULL).graph != NULL;
    const kith_matrix guests =
        kith_new_matrix(&run->arena, VERSIONS * probes, basis->features.columns);
    const kith_csr links = linked ? borrow_links(basis, probes, &run->arena) : (kith_csr){0};
    float *logits = KITH_NEW(&run->arena, float, (int64_t)guests.rows * predictor->class_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t guest = 0; guest < WITHOUT_ANY * probes; guest++) {
        const float *values = kith_row(&basis->features, probed_member(basis, probes, guest));
        for (int32_t f = 0; f < guests.columns; f++)
            kith_row(&guests, guest)[f] = guest >= probes && lacking[f] ? 0 : values[f];
    }
    const kith_query query = {guests.rows, NULL, &guests, linked ? &links : NULL};
    KITH_TRY(kith_score(run, predictor, &predictor->fitted, &query, logits, run->monitor));
    *share = share_of_effect(logits, probes, predictor->class_count);
    return KITH_OK;
}

kith_status kith_check_absent_columns(kith_run *run, const kith_cohort *whole,
                                      const kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    bool *lacking = KITH_NEW(&run->arena, bool, cohort->features.columns);
    if (!lacking) return kith_out_of_memory(run->error);
    json_t *list = kith_summary_list(run, "absent_columns");
    name_list names = {0};
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        const kith_cohort_column *column = &cohort->columns[cohort->feature_columns[f]];
        lacking[f] = is_lacking(whole, cohort->feature_columns[f]);
        if (!lacking[f] || f != column->first_feature) continue;
        add_name(&names, column->name, column->absent ? "" : " (no usable value)");
        kith_push(run, list, kith_json_text(column->name));
    }
    if (names.count == 0) return KITH_OK;

    double share;
    KITH_TRY(measure_share(run, &results->predictor, lacking, &share));
    kith_put(run, run->summary, "absent_share", kith_json_number(share));
    kith_end_stage(run, "checking columns");
    if (share >= LARGE_SHARE && !run->options->allow_absent)
        return kith_fail(
            run->error, KITH_ERR_INPUT,
            "the table lacks %d column%s carrying %.0f%% of the model, where the limit "
            "is %.0f%%: %s. Add them, fit again without them, or have them filled in "
            "with --allow-absent",
            names.count, kith_plural(names.count), 100 * share, 100 * LARGE_SHARE, names.text);
    kith_warn_openly(run, "filled in %d absent column%s carrying %.0f%% of the model: %s",
                     names.count, kith_plural(names.count), 100 * share, names.text);
    return KITH_OK;
}

void kith_warn_of_unseen(kith_run *run, const kith_cohort *whole) {
    for (int32_t c = 0; c < whole->column_count; c++) {
        const kith_cohort_column *column = &whole->columns[c];
        if (column->unseen == 0) continue;
        kith_warn(run,
                  "in '%s', %d cell%s a category that the model has not seen, such as '%s': read "
                  "as missing",
                  kith_show(column->name).text, column->unseen,
                  column->unseen == 1 ? " holds" : "s hold", kith_show(column->first_unseen).text);
        kith_reword_warning(
            run,
            kith_arena_format(
                &run->arena, "in '%s', categories that the model has not seen were read as missing",
                kith_show(column->name).text));
    }
}

kith_status kith_check_units(kith_run *run, const kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    float *values = KITH_NEW(&run->arena, float, cohort->rows);
    if (!values) return kith_out_of_memory(run->error);
    name_list names = {0};
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        if (cohort->columns[cohort->feature_columns[f]].type != KITH_TYPE_NUMBER) continue;
        int32_t count = 0;
        for (int32_t row = 0; row < cohort->rows; row++) {
            const float value = kith_row(&cohort->features, row)[f];
            if (results->placement.members[row] == KITH_GUEST && !isnan(value))
                values[count++] = value;
        }
        const kith_range range = kith_whole_range(&results->predictor, f);
        if (!kith_unit_changed(&range, values, count)) continue;
        char medians[80];
        snprintf(medians, sizeof medians, " (median %.4g, and %.4g in the fitted cohort)",
                 values[count / 2], range.median);
        add_name(&names, cohort->feature_names[f], medians);
    }
    if (names.count == 0) return KITH_OK;
    if (!run->options->allow_units)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "the unit seems to have changed in %s. Convert the values or, if they are "
                         "right, go on with --allow-units",
                         names.text);
    kith_warn(run, "the unit seems to have changed in %s", names.text);
    kith_reword_warning(run, "a column seems to be in another unit than the model was fitted on");
    return KITH_OK;
}
