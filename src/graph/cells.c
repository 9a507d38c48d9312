#include "graph/cells.h"

#include <math.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/sort.h"
#include "base/tasks.h"
#include "graph/centres.h"
#include "kernels/distance.h"

enum { FIGURE_FLOATS = sizeof(kith_sheet_figures) / sizeof(float) };
enum { TUNING_DOUBLES = sizeof(kith_tuning) / sizeof(double) };

typedef struct {
    char text[64];
} array_name;

static array_name named(const char *name, const char *part) {
    array_name joined;
    snprintf(joined.text, sizeof joined.text, "%s.cells.%s", name, part);
    return joined;
}

static int32_t count_cells(int32_t rows) {
    return (int32_t)kith_max(1, (int64_t)sqrt(rows));
}

/* Lists the rows that are not too often repeated, and returns how many there are. */
static int32_t choose_members(const kith_matrix *cohort, int32_t copies, int32_t *chosen,
                              kith_arena *arena) {
    size_t size = 2;
    while (size < 2 * (size_t)cohort->rows) size *= 2;
    uint64_t *hashes = KITH_NEW(arena, uint64_t, size);
    int32_t *counts = KITH_NEW(arena, int32_t, size), count = 0;
    for (int32_t row = 0; !arena->failed && row < cohort->rows; row++) {
        const uint64_t hash =
            XXH3_64bits(kith_row(cohort, row), (size_t)cohort->columns * sizeof(float));
        size_t at = hash & (size - 1);
        while (counts[at] && hashes[at] != hash) at = (at + 1) & (size - 1);
        hashes[at] = hash;
        if (counts[at]++ < copies) chosen[count++] = row;
    }
    return count;
}

static float radius_of(const kith_cells *cells, int32_t row, int32_t cell) {
    const float *values = kith_row(&cells->cohort, row), *centre = kith_row(&cells->centres, cell);
    const float radius =
        cells->gaps ? kith_distance()->between_observed(cells->cohort.columns, values, centre)
                    : kith_distance()->between(cells->centres.stride, values, centre);
    return isnan(radius) ? 0 : radius;
}

static void place_members(const kith_cells *cells, const kith_grouping *grouping,
                          const int32_t *homes, kith_arena *arena) {
    const int32_t count = grouping->count;
    uint64_t *outwards = KITH_NEW(arena, uint64_t, 2 * (int64_t)count);
    int32_t *placed = KITH_NEW(arena, int32_t, cells->centres.rows);
    if (arena->failed) return;
    for (int32_t i = 0; i < count; i++)
        outwards[i] = kith_keyed(radius_of(cells, grouping->chosen[i], homes[i]), (uint32_t)i);
    kith_sort_keyed(count, outwards, outwards + count);
    for (int64_t at = 0; at < (int64_t)cells->starts[cells->centres.rows] * KITH_SHEET; at++)
        cells->members[at] = KITH_NO_MEMBER;
    for (int32_t rank = 0; rank < count; rank++) {
        const int32_t i = kith_item_of(outwards[rank]), cell = homes[i];
        cells->members[(int64_t)cells->starts[cell] * KITH_SHEET + placed[cell]++] =
            grouping->chosen[i];
    }
}

static kith_status code_cell(void *user, int64_t cell, void *scratch, kith_error *error) {
    (void)error;
    const kith_cells *cells = user;
    for (int64_t sheet = cells->starts[cell]; sheet < cells->starts[cell + 1]; sheet++) {
        const int32_t *members = cells->members + sheet * KITH_SHEET;
        cells->radii[sheet] = radius_of(cells, members[0], (int32_t)cell);
        for (int32_t lane = 0; lane < KITH_SHEET; lane++) {
            cells->figures[sheet].norms[lane] = NAN;
            if (members[lane] == KITH_NO_MEMBER) continue;
            kith_codes()->code_member(cells->centres.stride,
                                      kith_row(&cells->cohort, members[lane]), scratch,
                                      kith_sheet_of(cells, sheet), &cells->figures[sheet], lane);
        }
    }
    return KITH_OK;
}

static void add_sheets(kith_cells *cells, const int32_t *homes, int32_t count, kith_store *store,
                       const char *name) {
    int32_t *starts = cells->starts;
    for (int32_t i = 0; i < count; i++) starts[homes[i] + 1]++;
    for (int32_t cell = 0; cell < cells->centres.rows; cell++)
        starts[cell + 1] = starts[cell] + (int32_t)kith_pieces(starts[cell + 1], KITH_SHEET);
    const int64_t sheets = starts[cells->centres.rows], places = sheets * KITH_SHEET;
    cells->members = kith_store_add(store, named(name, "members").text, KITH_INT32, places);
    cells->radii = kith_store_add(store, named(name, "radii").text, KITH_FLOAT, sheets);
    cells->figures =
        kith_store_add(store, named(name, "figures").text, KITH_FLOAT, sheets * FIGURE_FLOATS);
    cells->codes = kith_store_add(store, named(name, "codes").text, KITH_BYTES,
                                  places * cells->centres.stride);
}

static kith_status build(kith_cells *cells, int32_t copies, uint64_t key, kith_store *store,
                         const char *name, kith_arena *arena, const kith_monitor *monitor,
                         kith_error *error) {
    const kith_matrix *cohort = &cells->cohort;
    int32_t *chosen = KITH_NEW(arena, int32_t, cohort->rows);
    int32_t *homes = KITH_NEW(arena, int32_t, cohort->rows);
    const int32_t count = choose_members(cohort, copies, chosen, arena);
    const int32_t cell_count = count_cells(count);
    cells->centres =
        kith_store_add_matrix(store, named(name, "centres").text, cell_count, cohort->columns);
    cells->starts = kith_store_add(store, named(name, "starts").text, KITH_INT32, cell_count + 1);
    cells->tuning = kith_store_add(store, named(name, "tuning").text, KITH_DOUBLE, TUNING_DOUBLES);
    if (arena->failed || store->arena.failed) return kith_out_of_memory(error);

    const kith_grouping grouping = {cohort, cells->gaps, chosen, count, key};
    KITH_TRY(kith_find_centres(&grouping, &cells->centres, homes, monitor, error));
    add_sheets(cells, homes, count, store, name);
    if (!store->arena.failed) place_members(cells, &grouping, homes, arena);
    if (arena->failed || store->arena.failed) return kith_out_of_memory(error);
    const kith_tasks coding = {cell_count, code_cell, cells,
                               (size_t)cells->centres.stride * sizeof(float)};
    return kith_run_tasks(&coding, monitor, error);
}

kith_status kith_build_cells(kith_cells *cells, int32_t copies, uint64_t key, kith_store *store,
                             const char *name, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    const kith_status status = build(cells, copies, key, store, name, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

kith_tuning *kith_stored_tuning(const kith_store *store, const char *name) {
    return kith_store_get(store, named(name, "tuning").text, KITH_DOUBLE, TUNING_DOUBLES);
}

static bool find_arrays(kith_cells *cells, const kith_store *store, const char *name) {
    const kith_array *starts = kith_store_find(store, named(name, "starts").text, KITH_INT32);
    if (!starts || starts->count < 2 || starts->count - 1 > count_cells(cells->cohort.rows))
        return false;
    const int32_t cell_count = (int32_t)starts->count - 1;
    cells->starts = starts->items;
    for (int32_t cell = 0; cell < cell_count; cell++)
        if (cells->starts[cell] < 0 || cells->starts[cell] > cells->starts[cell + 1]) return false;
    cells->centres = kith_store_get_matrix(store, named(name, "centres").text, cell_count,
                                           cells->cohort.columns);
    const int64_t sheets = cells->starts[cell_count], places = sheets * KITH_SHEET;
    cells->members = kith_store_get(store, named(name, "members").text, KITH_INT32, places);
    if (!cells->centres.values || !cells->members) return false;
    for (int64_t at = 0; at < places; at++)
        if (cells->members[at] < KITH_NO_MEMBER || cells->members[at] >= cells->cohort.rows)
            return false;
    cells->radii = kith_store_get(store, named(name, "radii").text, KITH_FLOAT, sheets);
    cells->figures =
        kith_store_get(store, named(name, "figures").text, KITH_FLOAT, sheets * FIGURE_FLOATS);
    cells->codes = kith_store_get(store, named(name, "codes").text, KITH_BYTES,
                                  places * cells->centres.stride);
    return cells->radii && cells->figures && cells->codes;
}

kith_status kith_stored_cells(kith_cells *cells, const kith_store *store, const char *name,
                              kith_error *error) {
    cells->tuning = kith_stored_tuning(store, name);
    if (!cells->tuning) return KITH_OK;
    if (cells->tuning->breadth > 0 && find_arrays(cells, store, name)) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "the stored index of the cohort is damaged");
}

int32_t *kith_rows_by_cell(const kith_cells *cells, kith_arena *arena) {
    int32_t *rows = KITH_NEW(arena, int32_t, cells->cohort.rows), count = 0;
    bool *listed = KITH_NEW(arena, bool, cells->cohort.rows);
    if (arena->failed) return NULL;
    for (int64_t at = 0; at < (int64_t)cells->starts[cells->centres.rows] * KITH_SHEET; at++) {
        if (cells->members[at] == KITH_NO_MEMBER) continue;
        listed[cells->members[at]] = true;
        rows[count++] = cells->members[at];
    }
    for (int32_t row = 0; row < cells->cohort.rows; row++)
        if (!listed[row]) rows[count++] = row;
    return rows;
}
