/* The default model, and its linear part by itself. The method is in docs/default-model.md. */
#include "models/auto/attribute.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"

extern const kith_model kith_auto;

static kith_status fit(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    return kith_learn_formulas(data, labels, settings, model == &kith_auto, fitted, monitor, error);
}

#define OF_FORMULAS                                                                                \
    .links_itself = true, .takes_directions = true, .has_no_epochs = true,                         \
    .prepare = kith_prepare_space, .fit = fit, .score = kith_score_formulas,                       \
    .attribute = kith_attribute_formulas, .describe = kith_describe_formulas

const kith_model kith_auto = {
    .name = "auto",
    .summary = "diffusion, blended with other models as far as the labels show that they help",
    OF_FORMULAS};

const kith_model kith_diffusion = {
    .name = "diffusion",
    .summary = "a linear model of each patient and similar ones, made for few labels",
    OF_FORMULAS};
