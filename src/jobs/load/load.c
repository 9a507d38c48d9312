#include "jobs/load/load.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cohort/documents.h"
#include "graph/build.h"
#include "io/edges.h"
#include "jobs/load/directions.h"
#include "jobs/load/featureless.h"
#include "jobs/load/guard.h"
#include "jobs/load/sparse_features.h"
#include "jobs/load/text.h"

/* The text names this many dropped columns; the summary has them all. */
enum { COLUMNS_NAMED = 12 };

kith_status kith_load_table(kith_run *run, kith_strings paths, kith_table *table) {
    return kith_load_new_table(run, paths, (kith_strings){0}, run->options->text, table);
}

kith_read_options kith_read_options_of(const kith_run *run, kith_strings fitted_missing,
                                       const char *text) {
    const kith_options *options = run->options;
    return (kith_read_options){.id = options->id,
                               .text = text,
                               .label = options->label,
                               .sheet = options->sheet,
                               .encoding = options->encoding,
                               .decimal = options->decimal,
                               .missing = options->missing,
                               .missing_if_present = fitted_missing};
}

kith_status kith_load_new_table(kith_run *run, kith_strings paths, kith_strings fitted_missing,
                                const char *text, kith_table *table) {
    const kith_read_options reading = kith_read_options_of(run, fitted_missing, text);
    KITH_TRY(kith_table_read(paths, &reading, table, run->monitor, run->error));
    for (int32_t i = 0; i < table->source_count; i++)
        kith_record_input(run, table->sources[i].path, table->sources[i].hash);
    return KITH_OK;
}

kith_cohort_options kith_cohort_options_of(const kith_run *run) {
    const kith_options *options = run->options;
    return (kith_cohort_options){.label = options->label,
                                 .id = options->id,
                                 .split = options->split,
                                 .group = options->group,
                                 .compare = options->compare,
                                 .positive = options->positive,
                                 .drop = options->drop,
                                 .keep = options->keep,
                                 .categorical = options->categorical,
                                 .by = options->by,
                                 .exclude = options->exclude,
                                 .text = options->text,
                                 .linked = options->edges != NULL,
                                 .replaced = options->text       ? "replaced by --text"
                                             : options->features ? "replaced by --features"
                                                                 : NULL};
}

kith_status kith_load_cohort(kith_run *run, bool labels_optional, kith_cohort *cohort) {
    kith_cohort_options options = kith_cohort_options_of(run);
    options.labels_optional = labels_optional;
    KITH_TRY(kith_check_text_options(run));
    kith_table table = {0};
    kith_status status = kith_load_table(run, run->options->inputs, &table);
    if (status == KITH_OK)
        status = kith_cohort_plan(&table, &options, cohort, run->monitor, run->error);
    if (status == KITH_OK) status = kith_read_directions(run, &table, cohort);
    if (status == KITH_OK) status = kith_cohort_encode(&table, cohort, run->monitor, run->error);
    if (status == KITH_OK && run->options->features)
        status = kith_load_sparse_features(run, table.rows, cohort);
    if (status == KITH_OK && cohort->featureless) status = kith_mark_nodes(run, NULL, cohort);
    if (status == KITH_OK && options.text)
        status = kith_read_documents(&table, options.text, cohort, run->monitor, run->error);
    kith_table_free(&table);
    kith_end_stage(run, "reading");
    KITH_TRY(status);
    return cohort->class_count < 2 || cohort->columns_replaced
               ? KITH_OK
               : kith_guard_against_leaks(run, cohort);
}

kith_status kith_load_edges(kith_run *run, const kith_cohort *cohort, kith_arena *arena,
                            kith_csr *graph) {
    const kith_strings ids = {cohort->rows, cohort->ids},
                       excluded = {cohort->dropped_row_count, cohort->dropped_ids};
    kith_edges edges = {0};
    kith_status status = kith_edges_read(run->options->edges, run->options->encoding, ids, excluded,
                                         &edges, run->monitor, run->error);
    if (status == KITH_OK) {
        kith_record_input(run, run->options->edges, edges.hash);
        if (edges.left_out)
            kith_remark(run, "left out %" PRId64 " link%s to excluded rows", edges.left_out,
                        kith_plural(edges.left_out));
        const kith_pairs pairs = {edges.count, edges.from, edges.to, edges.weights};
        status = kith_graph_from_pairs(cohort->rows, &pairs, arena, graph, run->error);
    }
    kith_edges_free(&edges);
    return status;
}

static void describe_dropped_rows(kith_run *run, const kith_cohort *cohort) {
    json_t *reasons = kith_summary_list(run, "dropped_rows");
    for (int32_t row = 0; row < cohort->dropped_row_count && !run->arena.failed; row++) {
        const kith_dropped_row *dropped = &cohort->dropped_rows[row];
        json_t *entry;
        for (size_t i = 0; (entry = json_array_get(reasons, i)); i++)
            if (!strcmp(json_string_value(json_object_get(entry, "reason")), dropped->reason))
                break;
        if (!entry) {
            entry = kith_push(run, reasons, json_object());
            kith_put(run, entry, "reason", kith_json_text(dropped->reason));
            kith_put(run, entry, "ids", json_array());
        }
        kith_push(run, json_object_get(entry, "ids"), kith_json_text(dropped->id));
    }
    for (size_t i = 0; i < json_array_size(reasons) && !run->arena.failed; i++) {
        const json_t *entry = json_array_get(reasons, i);
        const size_t count = json_array_size(json_object_get(entry, "ids"));
        fprintf(run->text, "  left out %zu row%s: %s\n", count, kith_plural((int64_t)count),
                json_string_value(json_object_get(entry, "reason")));
    }
}

static void describe_columns(kith_run *run, const kith_cohort *cohort) {
    json_t *kept = kith_summary_list(run, "columns");
    json_t *dropped = kith_summary_list(run, "dropped_columns");
    int32_t unused = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (!column->dropped) {
            kith_push(run, kept, kith_json_text(column->name));
            continue;
        }
        json_t *entry = kith_push(run, dropped, json_object());
        kith_put(run, entry, "name", kith_json_text(column->name));
        kith_put(run, entry, "reason", kith_json_text(column->dropped));
        if (!column->has_role && unused++ < COLUMNS_NAMED)
            fprintf(run->text, "  left out the column '%s': %s\n", column->name, column->dropped);
    }
    if (unused > COLUMNS_NAMED)
        fprintf(run->text, "  and %d more, listed in " KITH_SUMMARY_FILE "\n",
                unused - COLUMNS_NAMED);
}

static void describe_classes(kith_run *run, const kith_cohort *cohort) {
    int32_t *counts = KITH_NEW(&run->arena, int32_t, cohort->class_count), labelled = 0;
    if (!counts || !cohort->class_count) return;
    for (int32_t row = 0; cohort->classes && row < cohort->rows; row++) {
        if (cohort->classes[row] == KITH_UNLABELLED) continue;
        counts[cohort->classes[row]]++;
        labelled++;
    }
    kith_put(run, run->summary, "labelled", json_integer(labelled));
    kith_put(run, run->summary, "positive",
             kith_json_text(cohort->has_positive ? cohort->class_names[1] : NULL));
    json_t *classes = kith_put(run, run->summary, "classes", json_object());
    for (int32_t k = 0; k < cohort->class_count; k++)
        kith_put(run, classes, cohort->class_names[k], json_integer(counts[k]));
    if (!labelled) return;

    fprintf(run->text, "%d ha%s a %s:", labelled, labelled == 1 ? "s" : "ve",
            run->options->edges ? "label" : "diagnosis");
    for (int32_t k = 0; k < cohort->class_count; k++)
        fprintf(run->text, " %d '%s'%s%c", counts[k], cohort->class_names[k],
                cohort->has_positive && k == 1 ? " (positive)" : "",
                k + 1 < cohort->class_count ? ',' : '.');
    fputc('\n', run->text);
}

void kith_describe_patients(kith_run *run, const kith_cohort *cohort) {
    describe_dropped_rows(run, cohort);
    describe_classes(run, cohort);
    for (const kith_note *note = cohort->notes.first; note; note = note->next)
        kith_remark(run, "%s", note->text);
}

void kith_describe_cohort(kith_run *run, const kith_cohort *cohort) {
    int32_t columns = 0;
    int64_t missing = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        if (cohort->columns[c].dropped) continue;
        columns++;
        missing += cohort->columns[c].missing;
    }
    kith_put(run, run->summary, "rows", json_integer(cohort->rows));
    kith_put(
        run, run->summary, "features",
        json_integer(cohort->featureless ? 0 : cohort->features.columns + cohort->sparse.columns));
    kith_put(run, run->summary, "missing_cells", json_integer(missing));
    if (cohort->documents.column)
        kith_describe_documents(run, cohort);
    else if (cohort->featureless)
        fprintf(run->text, "%d node%s, described by nothing but links.", cohort->rows,
                kith_plural(cohort->rows));
    else if (cohort->sparse.columns)
        fprintf(run->text, "%d row%s, described by %d sparse feature%s with %" PRId64 " non-zeros.",
                cohort->rows, kith_plural(cohort->rows), cohort->sparse.columns,
                kith_plural(cohort->sparse.columns), kith_entry_count(&cohort->sparse));
    else
        fprintf(run->text, "%d %s%s, described by %d column%s.", cohort->rows, kith_row_noun(run),
                kith_plural(cohort->rows), columns, kith_plural(columns));
    if (missing)
        fprintf(run->text, " %.3g%% of the values were missing, and were filled in.",
                ceil(1000.0 * (double)missing / cohort->rows / columns) / 10);
    fputc('\n', run->text);
    describe_columns(run, cohort);
    kith_describe_patients(run, cohort);
}
