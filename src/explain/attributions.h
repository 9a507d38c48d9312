/* From what a model says of its features and logits to what a user reads: columns and risks. */
#ifndef KITH_EXPLAIN_ATTRIBUTIONS_H
#define KITH_EXPLAIN_ATTRIBUTIONS_H

#include "cohort/cohort.h"
#include "eval/calibration.h"
#include "explain/explanations.h"
#include "explain/gnnexplainer.h"

typedef struct {
    const kith_model *model;
    kith_model_data data;
    const kith_store *fitted;
    int32_t class_count;
    const kith_calibration *calibration;
    const float *cohort_logits; /* their mean is taken as typical, or 0 if there is no cohort */
} kith_explained_model;

/* Check arena->failed before using what these two return. The explanations are zeros. */
kith_explained_columns kith_columns_to_explain(const kith_cohort *cohort, bool links,
                                               kith_arena *arena);
kith_explanations kith_new_explanations(kith_method method, kith_explained_columns columns,
                                        int32_t count, kith_arena *arena);

/* Fills new explanations, which have a row for each of the query's, and whose classes are set.
 * `logits` are the query's, before calibration. */
kith_status kith_attribute(const kith_explained_model *model, const kith_query *query,
                           const float *logits, const kith_explanations *out,
                           const kith_monitor *monitor, kith_error *error);

/* A column gets the largest of its features' masks. */
void kith_mask_columns(const kith_masks *masks, const kith_explanations *out);

#endif
