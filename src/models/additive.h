/* A sum of one broken line for each feature, fitted to another model's logits. It reads no cohort,
 * so it can be stored without one. It is not in the registry, as it never learns from labels. */
#ifndef KITH_MODELS_ADDITIVE_H
#define KITH_MODELS_ADDITIVE_H

#include "models/model.h"

extern const kith_model kith_additive;

/* Fits `targets`, which is features->rows x class_count, on `count` of the rows, by least squares
 * with a ridge. The model's logits are 0 at the centre, so it writes each class's constant apart.
 * It also writes each feature's share of the result's variance, if `shares` is not NULL. Time
 * O(count x features^2). */
kith_status kith_fit_additive(const kith_matrix *features, const int32_t *rows, int32_t count,
                              const float *targets, int32_t class_count, kith_store *fitted,
                              double *constants, float *shares, kith_error *error);

#endif
