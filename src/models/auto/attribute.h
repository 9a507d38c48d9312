/* What each feature adds to a formula, against a patient whose every term is 0: the cohort's mean.
 */
#ifndef KITH_MODELS_AUTO_ATTRIBUTE_H
#define KITH_MODELS_AUTO_ATTRIBUTE_H

#include "models/model.h"

/* The `attribute` of `diffusion` and `auto`. Terms and products get their exact Shapley values. In
 * a tree, each split on the patient's path gets the change that it makes to the tree's value. */
kith_status kith_attribute_formulas(const kith_model *model, const kith_model_data *data,
                                    const kith_store *fitted, int32_t class_count,
                                    const kith_query *query, const kith_attribution *out,
                                    const kith_monitor *monitor, kith_error *error);

#endif
