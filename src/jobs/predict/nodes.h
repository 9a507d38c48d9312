/* Which node of the user's fitted graph a row is, where several nodes have the same values. */
#ifndef KITH_JOBS_PREDICT_NODES_H
#define KITH_JOBS_PREDICT_NODES_H

#include "jobs/predict/predictor.h"

/* For fit: if some nodes are equal in every value, adds to the predictor a hash of each id. */
kith_status kith_tell_twins_apart(kith_run *run, const kith_cohort *cohort,
                                  kith_predictor *predictor);

/* `members` comes with the first node that has each row's values, or -1, and is replaced by the
 * row's own node. `given` links the rows. */
kith_status kith_find_nodes(kith_run *run, const kith_basis *basis, const kith_cohort *rows,
                            const kith_csr *given, int32_t **members);

#endif
