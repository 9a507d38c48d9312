/* How much each candidate counts, from its log-odds for patients that it did not learn from. */
#ifndef KITH_MODELS_AUTO_BLEND_H
#define KITH_MODELS_AUTO_BLEND_H

#include "base/matrix.h"

enum { KITH_DIFFUSION, KITH_SPARSE, KITH_BOOSTED, KITH_FOREST, KITH_CANDIDATES };

/* The rows of the evidence, after each candidate's log-odds: those of the class's share, and
 * whether the patient is of the class. */
enum { KITH_BASE_ODDS = KITH_CANDIDATES, KITH_TARGET, KITH_EVIDENCE_ROWS };

/* The log-odds are the class's base odds, the shift, and the weighted sum of what each candidate
 * adds to the base odds. */
typedef struct {
    double weights[KITH_CANDIDATES], shift;
} kith_blend;

/* `held_out` has a column for each patient and class. The candidates learned from `learned` labels.
 * No weight is negative, and that of `diffusion` is never 0. */
kith_blend kith_weigh_candidates(const kith_matrix *held_out, int32_t learned);

#endif
