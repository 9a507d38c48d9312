/* Whom to examine next. */
#ifndef KITH_MODELS_AUTO_CHOOSE_H
#define KITH_MODELS_AUTO_CHOOSE_H

#include "models/model.h"

typedef struct {
    int32_t row;
    int32_t feature; /* the one in which the patient stands out most, as the model weighs them */
    bool high;       /* there */
    bool in_doubt;   /* the labels so far put the patient near the border between classes */
} kith_choice;

/* Chooses `count` of the members in `open`, best first: each is the one whose diagnosis would most
 * reduce the variance of `diffusion`'s scores over the cohort, once those before it are known.
 * data->prepared comes from that model. The train labels may be of one class, or none. */
kith_status kith_suggest_patients(const kith_model_data *data, const kith_labels *labels,
                                  const kith_model_settings *settings, const kith_query *open,
                                  int32_t count, kith_choice *choices, const kith_monitor *monitor,
                                  kith_error *error);

#endif
