/* The linear part of the default model, by itself: auto/ridge.c. */
#include "models/auto/attribute.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"

static kith_status fit(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    (void)model;
    return kith_learn_formulas(data, labels, settings, false, fitted, monitor, error);
}

const kith_model kith_diffusion = {
    .name = "diffusion",
    .summary = "a linear model of each patient and similar ones, made for few labels",
    .links_itself = true,
    .takes_directions = true,
    .prepare = kith_prepare_space,
    .fit = fit,
    .score = kith_score_formulas,
    .attribute = kith_attribute_formulas,
    .describe = kith_describe_formulas};
