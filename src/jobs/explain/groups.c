/* Groups of patients are numbered from 1, and groups of columns are lettered from A. */
#include "jobs/explain/groups.h"

#include <math.h>

#include "io/csv_writer.h"
#include "jobs/load/load.h"

enum { DIGITS = 6, REASONS_TOLD = 3 };

static double observed_rate(const kith_patient_group *group) {
    return group->labelled ? (double)group->cases / group->labelled : NAN;
}

const char *kith_class_of_group(const kith_results *results, int32_t group) {
    const int32_t kind = results->population.patients.group_kinds[group];
    if (results->cohort.has_positive || kind == KITH_SEVERAL_KINDS) return NULL;
    return results->cohort.class_names[kind];
}

static kith_status start_file(kith_run *run, const char *name, const char *headings,
                              kith_csv_writer *csv) {
    KITH_TRY(kith_folder_add_table(run->folder, name, KITH_OWNER_ONLY, csv, run->error));
    kith_write_words(csv, "%s", headings);
    return KITH_OK;
}

static kith_status write_members(kith_run *run, const kith_results *results) {
    kith_csv_writer csv;
    KITH_TRY(start_file(run, "patient_groups.csv", "id,group", &csv));
    kith_end_row(&csv);
    for (int32_t row = 0; row < results->cohort.rows; row++) {
        const int32_t group = results->population.patients.groups[row];
        if (group == KITH_NO_GROUP) continue;
        kith_write_text(&csv, results->cohort.ids[row]);
        kith_write_integer(&csv, group + 1);
        kith_end_row(&csv);
    }
    return KITH_OK;
}

static kith_status write_columns(kith_run *run, const kith_results *results) {
    const kith_population_view *view = &results->population;
    const kith_explained_columns *columns = &results->explanations.columns;
    kith_csv_writer csv;
    KITH_TRY(start_file(run, "column_groups.csv", "column,group,importance", &csv));
    for (int32_t g = 0; g < view->patients.group_count; g++)
        kith_write_words(&csv, "mean_%d", g + 1);
    kith_end_row(&csv);
    for (int32_t c = 0; c < columns->count; c++) {
        kith_write_text(&csv, columns->names[c]);
        kith_write_words(&csv, "%c", 'A' + view->columns.groups[c]);
        kith_write_number(&csv, view->importance[c], DIGITS);
        for (int32_t g = 0; g < view->patients.group_count; g++)
            kith_write_number(&csv, view->groups[g].means[c], DIGITS);
        kith_end_row(&csv);
    }
    return KITH_OK;
}

static kith_status write_profiles(kith_run *run, const kith_results *results) {
    const kith_population_view *view = &results->population;
    kith_csv_writer csv;
    KITH_TRY(
        start_file(run, "group_profiles.csv", "group,size,mean_risk,labelled,observed_rate", &csv));
    for (int32_t i = 0; i < KITH_LEADING_REASONS; i++) kith_write_words(&csv, "reason_%d", i + 1);
    for (int32_t b = 0; b < view->columns.group_count; b++)
        kith_write_words(&csv, "mean_%c", 'A' + b);
    if (!results->cohort.has_positive) kith_write_text(&csv, "class");
    kith_end_row(&csv);
    for (int32_t g = 0; g < view->patients.group_count; g++) {
        const kith_patient_group *group = &view->groups[g];
        kith_write_integer(&csv, g + 1);
        kith_write_integer(&csv, group->size);
        kith_write_number(&csv, group->mean_risk, DIGITS);
        kith_write_integer(&csv, group->labelled);
        kith_write_number(&csv, observed_rate(group), DIGITS);
        for (int32_t i = 0; i < KITH_LEADING_REASONS; i++)
            kith_write_text(&csv, i < group->leading_count
                                      ? results->explanations.columns.names[group->leading[i]]
                                      : NULL);
        for (int32_t b = 0; b < view->columns.group_count; b++)
            kith_write_number(&csv, group->block_means[b], DIGITS);
        if (!results->cohort.has_positive) kith_write_text(&csv, kith_class_of_group(results, g));
        kith_end_row(&csv);
    }
    return KITH_OK;
}

void kith_print_reasons(FILE *text, const kith_explanations *explanations, const double *values,
                        const int32_t *columns, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        fprintf(text, "%s%s", i ? ", " : "",
                kith_show(explanations->columns.names[columns[i]]).text);
        fprintf(text, explanations->method == KITH_SHAPLEY ? " %+.2f" : " %.2f",
                values[columns[i]]);
    }
    fputc('\n', text);
}

static json_t *describe_axis(kith_run *run, json_t *view, const char *name, const kith_axis *axis) {
    static const char *const CHOOSERS[] = {[KITH_AS_IN_THE_PAPER] = "default",
                                           [KITH_BY_THE_DATA] = "data",
                                           [KITH_BY_THE_USER] = "given"};
    json_t *facts = kith_put(run, view, name, json_object());
    kith_put(run, facts, "clustered", json_integer(axis->tree.leaves));
    kith_put(run, facts, "groups", json_integer(axis->group_count));
    kith_put(run, facts, "source", json_string(CHOOSERS[axis->chooser]));
    return facts;
}

static void describe(kith_run *run, const kith_results *results) {
    const kith_population_view *view = &results->population;
    json_t *facts = kith_put(run, run->summary, "population", json_object());
    kith_put(run, describe_axis(run, facts, "patients", &view->patients), "count",
             json_integer(view->size));
    describe_axis(run, facts, "columns", &view->columns);

    fprintf(run->text, "\nThe %s%ss, grouped by their reasons (%s):\n",
            view->correct_only ? "correctly predicted " : "", kith_row_noun(run),
            results->explanations.method == KITH_SHAPLEY ? "mean log-odds" : "mean masks");
    for (int32_t g = 0; g < view->patients.group_count; g++) {
        const kith_patient_group *group = &view->groups[g];
        fprintf(run->text, "  %d: %d %s%s", g + 1, group->size, kith_row_noun(run),
                kith_plural(group->size));
        if (results->cohort.has_positive)
            fprintf(run->text, ", mean risk %.*f%%", group->mean_risk < 0.1,
                    100 * group->mean_risk);
        const char *class = kith_class_of_group(results, g);
        if (class) fprintf(run->text, ", predicted '%s'", kith_show(class).text);
        fputs("; ", run->text);
        kith_print_reasons(run->text, &results->explanations, group->means, group->leading,
                           (int32_t)kith_min(REASONS_TOLD, group->leading_count));
    }
}

kith_status kith_report_groups(kith_run *run, const kith_results *results) {
    describe(run, results);
    KITH_TRY(write_members(run, results));
    KITH_TRY(write_columns(run, results));
    return write_profiles(run, results);
}
