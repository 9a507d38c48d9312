#include "cohort/features.h"

#include <malloc.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cohort/patients.h"
#include "cohort/profile.h"
#include "io/limits.h"

/* Rows whose features stay in cache while one column after another is written. */
enum { ROW_BLOCK = 256 };

/* From this many cells on, it pays to hand freed memory back to the system. */
enum { LARGE_MATRIX = 1 << 22 };

static int32_t feature_count(const kith_cohort_column *column) {
    if (column->dropped) return 0;
    return column->category_count > 2 ? column->category_count : 1;
}

/* Gives each kept column its features, and the cohort a matrix of that shape without values. */
static kith_status lay_out(kith_cohort *cohort, kith_error *error) {
    int64_t total = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) total += feature_count(&cohort->columns[c]);
    for (int32_t c = 0; total == 0 && !cohort->columns_replaced && c < cohort->column_count; c++)
        if (cohort->columns[c].type == KITH_TYPE_FREE_TEXT && !cohort->columns[c].has_role)
            return kith_fail(
                error, KITH_ERR_INPUT,
                "no column is left to learn from. If '%s' holds notes, name it with --text. "
                "`kith check` shows why each was dropped",
                kith_show(cohort->columns[c].name).text);
    if (total == 0 && !cohort->columns_replaced)
        return kith_fail(
            error, KITH_ERR_INPUT,
            "no column is left to learn from. `kith check` shows why each was dropped");
    if (total > KITH_MAX_COLUMNS)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the columns and their categories make %lld features, more than kith's "
                         "limit of %d. Leave some out with --drop",
                         (long long)total, KITH_MAX_COLUMNS);
    cohort->feature_columns = KITH_NEW(&cohort->arena, int32_t, total);
    cohort->feature_names = KITH_NEW(&cohort->arena, const char *, total);
    if (cohort->arena.failed) return kith_out_of_memory(error);

    int32_t next = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        kith_cohort_column *column = &cohort->columns[c];
        column->first_feature = next;
        column->feature_count = feature_count(column);
        const int32_t unnamed = column->category_count - column->feature_count;
        for (int32_t i = 0; i < column->feature_count; i++, next++) {
            cohort->feature_columns[next] = c;
            cohort->feature_names[next] =
                column->type == KITH_TYPE_NUMBER
                    ? column->name
                    : kith_arena_format(&cohort->arena, "%s=%s", column->name,
                                        column->categories[unnamed + i]);
        }
    }
    cohort->features = (kith_matrix){cohort->rows, next, kith_padded(next), NULL};
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

/* The table's column for the cohort's column c if that is kept and holds numbers; else NULL. */
static kith_column *numbers_of(const kith_table *table, const int32_t *sources,
                               const kith_cohort *cohort, int32_t c) {
    const int32_t source = sources ? sources[c] : c;
    const kith_cohort_column *column = &cohort->columns[c];
    return source >= 0 && !column->dropped && column->type == KITH_TYPE_NUMBER
               ? &table->columns[source]
               : NULL;
}

/* Halves the table before the matrix is made, so that the two take no more than the table did. */
static void narrow_numbers(kith_table *table, const int32_t *sources, const kith_cohort *cohort) {
#pragma omp parallel for schedule(dynamic) if (cohort->rows > 1000)
    for (int32_t c = 0; c < cohort->column_count; c++) {
        kith_column *numbers = numbers_of(table, sources, cohort, c);
        if (numbers) kith_column_narrow(numbers, cohort->table_rows, cohort->rows);
    }
    if ((int64_t)cohort->rows * cohort->features.columns > LARGE_MATRIX) malloc_trim(0);
}

/* Leaves every feature that is not a number of the table missing. */
static void write_numbers(const kith_table *table, const int32_t *sources, kith_cohort *cohort,
                          int32_t first, int32_t end) {
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        const kith_column *numbers = numbers_of(table, sources, cohort, cohort->feature_columns[f]);
        for (int32_t i = first; i < end; i++)
            kith_row(&cohort->features, i)[f] = numbers ? numbers->narrowed[i] : NAN;
    }
}

static bool write_categories(kith_slice slice, kith_cohort *cohort, kith_cohort_column *column) {
    kith_categories found = {0};
    const int32_t *places = kith_find_categories(slice, 0, slice.count, &found)
                                ? kith_match_categories(&found, column->categories, column->codes,
                                                        column->category_count)
                                : NULL;
    const int32_t unnamed = column->category_count - column->feature_count;
    column->missing = 0;
    for (int32_t i = 0; places && i < slice.count; i++) {
        const int32_t category = found.of_row[i] < 0 ? -1 : places[found.of_row[i]];
        float *features = kith_row(&cohort->features, i) + column->first_feature;
        for (int32_t f = 0; f < column->feature_count && category >= 0; f++)
            features[f] = category == unnamed + f;
        if (category >= 0) continue;
        column->missing++;
        const kith_cell_kind kind = kith_cell(kith_slice_column(slice), slice.rows[i]).kind;
        if ((KITH_KIND(MISSING) | KITH_VAGUE_KINDS) >> kind & 1) continue;
        if (column->unseen++ == 0)
            column->first_unseen =
                kith_arena_format(&cohort->arena, "%s", found.items[found.of_row[i]].name);
    }
    kith_arena_free(&found.arena);
    return places && !cohort->arena.failed;
}

kith_status kith_build_features(kith_table *table, const int32_t *sources, kith_cohort *cohort,
                                const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(lay_out(cohort, error));
    narrow_numbers(table, sources, cohort);
    cohort->features = kith_new_matrix(&cohort->arena, cohort->rows, cohort->features.columns);
    if (cohort->arena.failed) return kith_out_of_memory(error);
#pragma omp parallel for schedule(dynamic) if (cohort->rows > 1000)
    for (int32_t first = 0; first < cohort->rows; first += ROW_BLOCK)
        if (!kith_cancelled(monitor))
            write_numbers(table, sources, cohort, first,
                          (int32_t)kith_min(first + ROW_BLOCK, cohort->rows));

    for (int32_t c = 0; c < cohort->column_count; c++) {
        KITH_TRY(kith_progress(monitor, "encoding", (double)c / cohort->column_count, error));
        kith_cohort_column *column = &cohort->columns[c];
        const int32_t source = sources ? sources[c] : c;
        if (column->dropped || column->type != KITH_TYPE_CATEGORY || source < 0) continue;
        if (!write_categories(kith_kept_cells(table, cohort, source), cohort, column))
            return kith_out_of_memory(error);
    }
    return KITH_OK;
}

kith_status kith_cohort_encode(kith_table *table, kith_cohort *cohort, const kith_monitor *monitor,
                               kith_error *error) {
    for (int32_t c = 0; c < cohort->column_count; c++)
        if (cohort->columns[c].problem)
            return kith_fail(error, KITH_ERR_INPUT, "%s", cohort->columns[c].problem);
    return kith_build_features(table, NULL, cohort, monitor, error);
}

kith_status kith_cohort_drop(kith_cohort *cohort, const char *const *reasons, kith_error *error) {
    for (int32_t c = 0; c < cohort->column_count; c++)
        if (reasons[c] && !cohort->columns[c].dropped)
            cohort->columns[c].dropped = kith_arena_format(&cohort->arena, "%s", reasons[c]);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    const kith_matrix before = cohort->features;
    const int32_t *columns_before = cohort->feature_columns;
    KITH_TRY(lay_out(cohort, error));

    /* In place: no value moves to a later position. */
    cohort->features.values = before.values;
    for (int32_t i = 0; i < cohort->rows; i++) {
        const float *from = kith_row(&before, i);
        float *to = kith_row(&cohort->features, i);
        int32_t next = 0;
        for (int32_t f = 0; f < before.columns; f++)
            if (!cohort->columns[columns_before[f]].dropped) to[next++] = from[f];
        while (next < cohort->features.stride) to[next++] = 0;
    }
    return KITH_OK;
}

float kith_column_value(const kith_cohort_column *column, const float *features) {
    const float *own = features + column->first_feature;
    if (column->type == KITH_TYPE_NUMBER || isnan(own[0])) return own[0];
    if (column->feature_count < column->category_count) return own[0] > 0.5f;
    int32_t likeliest = 0;
    for (int32_t f = 1; f < column->feature_count; f++)
        if (own[f] > own[likeliest]) likeliest = f;
    return (float)likeliest;
}
