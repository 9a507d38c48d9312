#include "cohort/subgroups.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sort.h"
#include "cohort/patients.h"
#include "cohort/profile.h"
#include "io/limits.h"

enum { MOST_COLUMNS = 20, MOST_CODES = 12 };

static double number_at(kith_slice slice, int32_t i) {
    return kith_cell(kith_slice_column(slice), slice.rows[i]).number;
}

/* Two significant digits, so that a cut is no patient's own value. */
static double rounded(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.1e", value);
    return strtod(text, NULL);
}

static void cut_into_thirds(kith_slice slice, kith_subgroups *by, kith_arena *arena) {
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * (int64_t)slice.count);
    by->names = KITH_NEW(arena, const char *, 3);
    if (arena->failed) return;
    int32_t count = 0;
    for (int32_t i = 0; i < slice.count; i++)
        if (!isnan(number_at(slice, i)))
            words[count++] = kith_keyed((float)number_at(slice, i), (uint32_t)i);
    kith_sort_keyed(count, words, words + count);
    const double low = rounded(number_at(slice, kith_item_of(words[count / 3])));
    const double high = rounded(number_at(slice, kith_item_of(words[count - 1 - count / 3])));
    by->count = 3;
    by->names[0] = kith_arena_format(arena, "below %g", low);
    by->names[1] = kith_arena_format(arena, "%g to below %g", low, high);
    by->names[2] = kith_arena_format(arena, "%g or more", high);
    for (int32_t i = 0; i < slice.count; i++) {
        const double number = number_at(slice, i);
        by->of_row[i] = isnan(number) ? -1 : (number >= low) + (number >= high);
    }
}

static void copy_categories(const kith_categories *found, int32_t rows, kith_subgroups *by,
                            kith_arena *arena) {
    by->count = found->count;
    by->names = KITH_NEW(arena, const char *, found->count);
    for (int32_t i = 0; by->names && i < found->count; i++)
        by->names[i] = kith_arena_format(arena, "%s", found->items[i].name);
    memcpy(by->of_row, found->of_row, (size_t)rows * sizeof *by->of_row);
}

static kith_status read_column(kith_slice slice, kith_subgroups *by, kith_arena *arena,
                               kith_error *error) {
    const kith_column *column = kith_slice_column(slice);
    if (column->verbatim)
        return kith_fail(error, KITH_ERR_USAGE, "--by names the id, '%s', which makes no subgroups",
                         kith_show(column->name).text);
    by->column = kith_arena_format(arena, "%s", column->name);
    if (column->description) by->description = kith_arena_format(arena, "%s", column->description);
    by->of_row = KITH_NEW(arena, int32_t, slice.count);
    const kith_tally tally = kith_tally_cells(slice);
    const bool numeric = kith_holds_numbers(&tally);
    const int32_t most = numeric ? MOST_CODES : KITH_MAX_CATEGORIES;
    kith_categories found = {0};
    if (arena->failed ||
        !kith_find_categories(slice, kith_missing_kinds(slice, &tally), most, &found))
        arena->failed = true;
    else if (found.count <= most)
        copy_categories(&found, slice.count, by, arena);
    else if (numeric)
        cut_into_thirds(slice, by, arena);
    kith_arena_free(&found.arena);
    if (arena->failed) return kith_out_of_memory(error);
    if (found.count <= most || numeric) return KITH_OK;
    return kith_fail(error, KITH_ERR_USAGE, "--by: '%s' has more than %d different values",
                     kith_show(column->name).text, most);
}

kith_status kith_read_subgroups(const kith_table *table, kith_strings lists, kith_cohort *cohort,
                                kith_error *error) {
    if (lists.count == 0) return KITH_OK;
    bool *named = KITH_NEW(&cohort->arena, bool, table->column_count);
    cohort->subgroups = KITH_NEW(&cohort->arena, kith_subgroups, MOST_COLUMNS);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(kith_table_select(table, lists, "--by", named, error));
    for (int32_t c = 0; c < table->column_count; c++) {
        if (!named[c]) continue;
        if (cohort->subgroup_count == MOST_COLUMNS)
            return kith_fail(error, KITH_ERR_USAGE, "--by names more than %d columns",
                             MOST_COLUMNS);
        KITH_TRY(read_column(kith_kept_cells(table, cohort, c),
                             &cohort->subgroups[cohort->subgroup_count++], &cohort->arena, error));
    }
    return KITH_OK;
}
