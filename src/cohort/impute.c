#include "cohort/impute.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "cohort/donors.h"
#include "cohort/near_donors.h"
#include "cohort/scale.h"

static const char RAW_SCALE[] = "impute.raw_scale", FINAL_SCALE[] = "impute.final_scale",
                  DONORS[] = "impute.donors", INDEX[] = "impute";

static bool is_usable(const double *scale, int32_t columns) {
    for (int32_t c = 0; scale && c < columns; c++)
        if (!isfinite(scale[c]) || !isfinite(scale[columns + c]) || scale[columns + c] <= 0)
            return false;
    return scale != NULL;
}

static kith_status index_and_fill(const kith_matrix *donors, uint64_t seed, kith_store *state,
                                  const kith_matrix *rows, const kith_monitor *monitor,
                                  kith_error *error) {
    kith_cells cells;
    KITH_TRY(kith_index_donors(donors, seed, state, INDEX, &cells, monitor, error));
    kith_arena arena = {0};
    const int32_t *order = kith_rows_by_cell(&cells, &arena);
    const kith_status status = order ? kith_fill_from_index(&cells, rows, order, monitor, error)
                                     : kith_out_of_memory(error);
    kith_arena_free(&arena);
    return status;
}

double kith_imputation_recall(const kith_store *state) {
    const kith_tuning *tuning = kith_stored_tuning(state, INDEX);
    return tuning ? tuning->recall : NAN;
}

kith_status kith_fit_imputation(const kith_matrix *raw, kith_search search, kith_store *state,
                                const kith_matrix *prepared, const kith_monitor *monitor,
                                kith_error *error) {
    const int64_t figures = 2 * (int64_t)raw->columns;
    double *raw_scale = kith_store_add(state, RAW_SCALE, KITH_DOUBLE, figures);
    double *final_scale = kith_store_add(state, FINAL_SCALE, KITH_DOUBLE, figures);
    const kith_matrix donors = kith_store_add_matrix(state, DONORS, raw->rows, raw->columns);
    if (state->arena.failed) return kith_out_of_memory(error);

    kith_measure_scale(raw, raw_scale);
    if (!is_usable(raw_scale, raw->columns))
        return kith_fail(error, KITH_ERR_INPUT, "a feature has an infinite value");
    kith_apply_scale(raw_scale, raw, &donors);
    for (int32_t r = 0; r < raw->rows; r++)
        memcpy(kith_row(prepared, r), kith_row(&donors, r), (size_t)raw->columns * sizeof(float));
    if (kith_approximates(search, raw->rows))
        KITH_TRY(index_and_fill(&donors, search.seed, state, prepared, monitor, error));
    else
        KITH_TRY(kith_fill_from_donors(&donors, prepared, monitor, error));
    kith_measure_scale(prepared, final_scale);
    kith_apply_scale(final_scale, prepared, prepared);
    return KITH_OK;
}

static kith_status fail_as_damaged(kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT, "the stored imputation is missing or damaged");
}

kith_status kith_find_stored_values(const kith_store *state, const kith_matrix *prepared,
                                    kith_stored_values *values, kith_error *error) {
    kith_units units;
    KITH_TRY(kith_stored_units(state, prepared->columns, &units, error));
    *values = (kith_stored_values){
        kith_store_get_matrix(state, DONORS, prepared->rows, prepared->columns), units.raw_scale};
    return values->rows.values ? KITH_OK : fail_as_damaged(error);
}

kith_status kith_replay_imputation(const kith_store *state, const kith_matrix *raw,
                                   const kith_matrix *prepared, const kith_monitor *monitor,
                                   kith_error *error) {
    const int32_t columns = raw->columns, stride = kith_padded(columns);
    kith_units units;
    KITH_TRY(kith_stored_units(state, columns, &units, error));
    const kith_array *cells = kith_store_find(state, DONORS, KITH_FLOAT);
    if (!cells || stride == 0 || cells->count % stride != 0 || cells->count / stride > INT32_MAX)
        return fail_as_damaged(error);

    const kith_matrix donors = {(int32_t)(cells->count / stride), columns, stride, cells->items};
    kith_cells index = {.cohort = donors, .gaps = true};
    KITH_TRY(kith_stored_cells(&index, state, INDEX, error));
    kith_apply_scale(units.raw_scale, raw, prepared);
    if (donors.rows == 0)
        kith_zero_missing(prepared);
    else if (index.tuning)
        KITH_TRY(kith_fill_from_index(&index, prepared, NULL, monitor, error));
    else
        KITH_TRY(kith_fill_from_donors(&donors, prepared, monitor, error));
    kith_apply_scale(units.final_scale, prepared, prepared);
    return KITH_OK;
}

kith_status kith_store_plain_imputation(const double *scale, int32_t columns, kith_store *state,
                                        kith_error *error) {
    const int64_t figures = 2 * (int64_t)columns;
    double *raw_scale = kith_store_add(state, RAW_SCALE, KITH_DOUBLE, figures);
    double *final_scale = kith_store_add(state, FINAL_SCALE, KITH_DOUBLE, figures);
    kith_store_add_matrix(state, DONORS, 0, columns);
    if (state->arena.failed) return kith_out_of_memory(error);
    memcpy(raw_scale, scale, (size_t)figures * sizeof *scale);
    for (int32_t c = 0; c < columns; c++) final_scale[columns + c] = 1;
    return KITH_OK;
}

kith_status kith_stored_units(const kith_store *state, int32_t columns, kith_units *units,
                              kith_error *error) {
    const int64_t figures = 2 * (int64_t)columns;
    *units = (kith_units){columns, kith_store_get(state, RAW_SCALE, KITH_DOUBLE, figures),
                          kith_store_get(state, FINAL_SCALE, KITH_DOUBLE, figures)};
    const bool usable =
        is_usable(units->raw_scale, columns) && is_usable(units->final_scale, columns);
    return usable ? KITH_OK : fail_as_damaged(error);
}

float kith_in_own_unit(const kith_units *units, int32_t feature, float prepared) {
    const double *last = units->final_scale + feature, *first = units->raw_scale + feature;
    return (float)((prepared * last[units->columns] + last[0]) * first[units->columns] + first[0]);
}
