/* From a raw matrix, where NaN marks a missing cell, to the features that models read. */
#ifndef KITH_COHORT_IMPUTE_H
#define KITH_COHORT_IMPUTE_H

#include "base/store.h"
#include "graph/search.h"
#include "kith/status.h"

/* Standardises each column by its observed values, fills each missing cell with the mean of the 10
 * nearest rows that have that column, then centres each column and scales it to unit variance.
 * `prepared` is the caller's, with the shape of `raw`, and may be `raw` itself. `state` gains all
 * that is needed to replay this, which includes the patients' values.
 * Time O(rows^2 x columns), or O(rows^1.5 x columns) if approximate; memory O(rows x columns). */
kith_status kith_fit_imputation(const kith_matrix *raw, kith_search search, kith_store *state,
                                const kith_matrix *prepared, const kith_monitor *monitor,
                                kith_error *error);

/* The same for new rows, with donors and statistics from the fitted cohort alone. A row that equals
 * one of the cohort's, missing cells included, gets that row's features bit for bit. */
kith_status kith_replay_imputation(const kith_store *state, const kith_matrix *raw,
                                   const kith_matrix *prepared, const kith_monitor *monitor,
                                   kith_error *error);

/* The cohort's values before imputation: standardised by `scale`, with NaN where one is missing. */
typedef struct {
    kith_matrix rows;
    const double *scale;
} kith_stored_values;

/* They have the shape of `prepared`, and point into the state. */
kith_status kith_find_stored_values(const kith_store *state, const kith_matrix *prepared,
                                    kith_stored_values *values, kith_error *error);

/* The share of the true donors that the stored imputation finds; NaN if its search is exact. */
double kith_imputation_recall(const kith_store *state);

/* Stores an imputation without donors: it standardises by `scale`, which is as
 * kith_measure_scale's, and a missing cell becomes 0. */
kith_status kith_store_plain_imputation(const double *scale, int32_t columns, kith_store *state,
                                        kith_error *error);

/* The way back from a prepared feature to the table's unit. It points into the state. */
typedef struct {
    int32_t columns;
    const double *raw_scale, *final_scale;
} kith_units;

kith_status kith_stored_units(const kith_store *state, int32_t columns, kith_units *units,
                              kith_error *error);
float kith_in_own_unit(const kith_units *units, int32_t feature, float prepared);

#endif
