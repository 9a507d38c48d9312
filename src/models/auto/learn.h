/* From labels to one formula for each class against the rest. */
#ifndef KITH_MODELS_AUTO_LEARN_H
#define KITH_MODELS_AUTO_LEARN_H

#include "models/model.h"

/* The `fit` of both models. If `weighs`, the candidates are weighed on the val rows or, without
 * enough of those, by cross-validation. Otherwise `diffusion` stands alone. */
kith_status kith_learn_formulas(const kith_model_data *data, const kith_labels *labels,
                                const kith_model_settings *settings, bool weighs,
                                kith_store *fitted, const kith_monitor *monitor, kith_error *error);

/* Their `describe`: each candidate's part in the blend. */
json_t *kith_describe_formulas(const kith_store *fitted);

/* The same for any named weights. */
json_t *kith_describe_blend(int32_t count, const char *const *names, const double *weights);

#endif
