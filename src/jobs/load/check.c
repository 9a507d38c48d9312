/* kith check: how each column was read, before anything is trained. */
#include <math.h>
#include <utf8proc.h>

#include "cohort/documents.h"
#include "jobs/commands.h"
#include "jobs/load/guard.h"
#include "jobs/load/load.h"
#include "jobs/load/sparse_features.h"
#include "jobs/load/text.h"

enum { WIDEST_NAME = 32, VALUES_WIDTH = 30, CATEGORIES_NAMED = 6 };

/* Pads by the width on a terminal, which printf() would count in bytes. */
static void print_padded(FILE *text, const char *value, int32_t width) {
    fputs(value, text);
    int32_t point;
    for (ptrdiff_t step;
         *value && (step = utf8proc_iterate((const uint8_t *)value, -1, &point)) > 0; value += step)
        width -= utf8proc_charwidth(point);
    fprintf(text, "%*s", (int)kith_max(width, 0) + 2, "");
}

typedef struct {
    char text[CATEGORIES_NAMED * (sizeof(kith_excerpt) + 2) + 32];
} value_list;

static value_list list_values(const kith_cohort_column *column) {
    value_list list = {""};
    if (column->type == KITH_TYPE_NUMBER && !isnan(column->minimum))
        snprintf(list.text, sizeof list.text, "%.7g to %.7g", column->minimum, column->maximum);
    char *end = list.text;
    for (int32_t i = 0; i < kith_min(column->category_count, CATEGORIES_NAMED); i++)
        end += sprintf(end, "%s%s", i ? ", " : "", kith_show(column->categories[i]).text);
    if (column->category_count > CATEGORIES_NAMED)
        sprintf(end, " and %d more", column->category_count - CATEGORIES_NAMED);
    return list;
}

static void print_column(kith_run *run, const kith_cohort *cohort, const kith_cohort_column *column,
                         int32_t name_width) {
    print_padded(run->text, kith_show(column->name).text, name_width);
    fprintf(run->text, "%-9s  %6.1f%%  ", kith_type_name(column->type),
            100.0 * column->missing / cohort->rows);
    print_padded(run->text, list_values(column).text, VALUES_WIDTH);
    if (column->dropped)
        fprintf(run->text, "%s%s", column->has_role ? "" : "left out: ", column->dropped);
    else
        fputs(column->problem ? "needs correcting" : "kept", run->text);
    if (column->description) fprintf(run->text, "  (%s)", kith_show(column->description).text);
    fputc('\n', run->text);
    if (column->problem) kith_warn(run, "%s", column->problem);
}

static void record_column(kith_run *run, json_t *columns, const kith_cohort_column *column) {
    json_t *entry = kith_push(run, columns, json_object());
    kith_put(run, entry, "name", kith_json_text(column->name));
    kith_put(run, entry, "description", kith_json_text(column->description));
    kith_put(run, entry, "type", json_string(kith_type_name(column->type)));
    kith_put(run, entry, "missing", json_integer(column->missing));
    kith_put(run, entry, "minimum", kith_json_number(column->minimum));
    kith_put(run, entry, "maximum", kith_json_number(column->maximum));
    kith_put(run, entry, "dropped", kith_json_text(column->dropped));
    json_t *categories = kith_put(run, entry, "categories", json_array());
    for (int32_t i = 0; i < column->category_count; i++)
        kith_push(run, categories, kith_json_text(column->categories[i]));
}

static void describe(kith_run *run, const kith_cohort *cohort) {
    int32_t name_width = sizeof "column" - 1, kept = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        name_width =
            (int32_t)kith_max(name_width, (int64_t)strnlen(cohort->columns[c].name, WIDEST_NAME));
        kept += !cohort->columns[c].dropped;
    }
    kith_put(run, run->summary, "rows", json_integer(cohort->rows));
    fprintf(run->text, "%d patient%s; %d of %d column%s kept.\n", cohort->rows,
            kith_plural(cohort->rows), kept, cohort->column_count,
            kith_plural(cohort->column_count));
    kith_describe_patients(run, cohort);
    fprintf(run->text, "\n%-*s  %-9s  missing  %-*s  use\n", name_width, "column", "type",
            VALUES_WIDTH, "values");
    json_t *columns = kith_summary_list(run, "columns");
    for (int32_t c = 0; c < cohort->column_count; c++) {
        print_column(run, cohort, &cohort->columns[c], name_width);
        record_column(run, columns, &cohort->columns[c]);
    }
}

static bool can_be_fitted(const kith_cohort *cohort) {
    bool has_feature = false;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        if (cohort->columns[c].problem) return false;
        has_feature |= !cohort->columns[c].dropped;
    }
    return has_feature && cohort->class_count >= 2;
}

static kith_status check_other_inputs(kith_run *run, const kith_table *table, kith_cohort *cohort) {
    const kith_options *options = run->options;
    if (options->text) {
        KITH_TRY(kith_read_documents(table, options->text, cohort, run->monitor, run->error));
        fputc('\n', run->text);
        kith_describe_documents(run, cohort);
        fputc('\n', run->text);
    }
    if (options->features) {
        KITH_TRY(kith_load_sparse_features(run, table->rows, cohort));
        kith_put(run, run->summary, "features", json_integer(cohort->sparse.columns));
        fprintf(run->text, "\n--features gives %d feature%s.\n", cohort->sparse.columns,
                kith_plural(cohort->sparse.columns));
    }
    if (!options->edges) return KITH_OK;
    kith_csr graph;
    KITH_TRY(kith_load_edges(run, cohort, &run->arena, &graph));
    const long long links = graph.offsets[graph.rows] / 2;
    kith_put(run, run->summary, "edges", json_integer(links));
    fprintf(run->text, "\n--edges gives %lld link%s.\n", links, kith_plural(links));
    return KITH_OK;
}

kith_status kith_run_check(kith_run *run) {
    kith_cohort_options options = kith_cohort_options_of(run);
    options.labels_optional = true;
    KITH_TRY(kith_check_text_options(run));
    kith_table table = {0};
    kith_cohort cohort = {0};
    kith_status status = kith_load_table(run, run->options->inputs, &table);
    if (status == KITH_OK)
        status = kith_cohort_plan(&table, &options, &cohort, run->monitor, run->error);
    kith_end_stage(run, "reading");
    if (status == KITH_OK && can_be_fitted(&cohort)) {
        status = kith_cohort_encode(&table, &cohort, run->monitor, run->error);
        if (status == KITH_OK) status = kith_guard_against_leaks(run, &cohort);
    }
    if (status == KITH_OK) describe(run, &cohort);
    if (status == KITH_OK) status = check_other_inputs(run, &table, &cohort);
    kith_cohort_free(&cohort);
    kith_table_free(&table);
    return status;
}
