/* GNNExplainer (Ying et al. 2019): masks that keep a patient's predicted class with as little of
 * the features and links as they can. The cohort's summaries stay as they are without the masks. */
#ifndef KITH_EXPLAIN_GNNEXPLAINER_H
#define KITH_EXPLAIN_GNNEXPLAINER_H

#include "models/model.h"

typedef struct {
    int32_t steps; /* of Adam; the method's usual number is 100 */
    bool mask_links;
    uint64_t seed;
    const int32_t *classes; /* for each row of the query, the class to keep */
} kith_masking;

/* A link that carries `source`'s values to `reader`. Both are rows of the cohort, except that a
 * guest reads as -1. */
typedef struct {
    int32_t reader, source;
    float mask;
} kith_link_mask;

typedef struct {
    kith_matrix features; /* query->count x features, in [0, 1] */
    /* With mask_links, for each patient, the strongest masks among the links that reach them. */
    const kith_link_mask **links;
    int32_t *link_counts;
    /* Patients who read so many rows that only their own values and links were masked. */
    int32_t narrowed;
} kith_masks;

/* Whether the method applies: it needs a neural model. */
bool kith_can_mask(const kith_model *model, const kith_store *fitted);

/* A patient's masks do not depend on the rest of the query. The result lives in `arena`. */
kith_status kith_learn_masks(const kith_model *model, const kith_model_data *data,
                             const kith_store *fitted, int32_t class_count, const kith_query *query,
                             const kith_masking *masking, kith_arena *arena, kith_masks *out,
                             const kith_monitor *monitor, kith_error *error);

#endif
