/* An index of a cohort's rows, for the approximate search of graph/probe.h.
 *
 * The rows are split into about sqrt(rows) cells by k-means. A cell lists its members from its
 * centre outwards, in sheets of 8-bit codes. */
#ifndef KITH_GRAPH_CELLS_H
#define KITH_GRAPH_CELLS_H

#include "base/store.h"
#include "kernels/codes.h"
#include "kith/status.h"

enum { KITH_NO_MEMBER = -1 };

typedef struct {
    double breadth; /* about how many members a query looks at */
    double recall;  /* what that gave on a sample */
} kith_tuning;

/* A view of arrays in a store. */
typedef struct {
    kith_matrix cohort;
    bool gaps; /* as in kith_centres */
    kith_matrix centres;
    int32_t *starts;  /* cell c has sheets starts[c] to starts[c + 1] - 1 */
    int32_t *members; /* KITH_SHEET rows for each sheet, or KITH_NO_MEMBER */
    float *radii;     /* the distance from the centre to each sheet's first member */
    kith_sheet_figures *figures;
    uint8_t *codes;
    kith_tuning *tuning;
} kith_cells;

static inline uint8_t *kith_sheet_of(const kith_cells *cells, int64_t sheet) {
    return cells->codes + sheet * KITH_SHEET * cells->centres.stride;
}

/* These two fill in `cells`, whose cohort and gaps the caller sets. The arrays' names start with
 * `name`. Of rows that are equal, only the first `copies` become members: a search sends ties to
 * the lower row, so the rest would only slow it. Time O(rows^1.5 x columns). */
kith_status kith_build_cells(kith_cells *cells, int32_t copies, uint64_t key, kith_store *store,
                             const char *name, const kith_monitor *monitor, kith_error *error);

/* Leaves cells->tuning NULL if the store has no such index. */
kith_status kith_stored_cells(kith_cells *cells, const kith_store *store, const char *name,
                              kith_error *error);

/* NULL if the store has no such index. */
kith_tuning *kith_stored_tuning(const kith_store *store, const char *name);

/* All the cohort's rows, cell by cell, which is the quickest order in which to search for them.
 * NULL when out of memory. */
int32_t *kith_rows_by_cell(const kith_cells *cells, kith_arena *arena);

#endif
