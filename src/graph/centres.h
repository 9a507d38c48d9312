/* The centres of k-means, and the distances from rows to them. */
#ifndef KITH_GRAPH_CENTRES_H
#define KITH_GRAPH_CENTRES_H

#include "base/matrix.h"
#include "kith/status.h"

/* Distances are squared. With `gaps`, rows may hold NaN, and a distance is the mean over the
 * columns that the row has. */
typedef struct {
    bool gaps;
    kith_matrix terms; /* times a row's own terms, these give the distances */
} kith_centres;

/* Check arena->failed before use. */
kith_centres kith_arrange_centres(const kith_matrix *centres, bool gaps, kith_arena *arena);

/* Writes centres x KITH_PANEL distances, to the `count` rows that `chosen` lists: KITH_PANEL at
 * most. `scratch` holds terms.columns x KITH_PANEL floats. No row's distances depend on another's.
 */
void kith_measure_to_centres(const kith_centres *centres, const kith_matrix *rows,
                             const int32_t *chosen, int32_t count, float *scratch,
                             float *distances);

typedef struct {
    const kith_matrix *rows;
    bool gaps;
    const int32_t *chosen; /* the rows to group */
    int32_t count;
    uint64_t key;
} kith_grouping;

/* Fills `centres`, whose rows say how many are wanted, and each chosen row's place among them. A
 * centre is the mean of its rows, if it has any. */
kith_status kith_find_centres(const kith_grouping *grouping, const kith_matrix *centres,
                              int32_t *homes, const kith_monitor *monitor, kith_error *error);

#endif
