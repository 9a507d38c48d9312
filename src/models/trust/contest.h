/* How `auto` learns on a graph: it trains candidates that trust the features and the links more and
 * less, and weighs them on held-out labels. */
#ifndef KITH_MODELS_TRUST_CONTEST_H
#define KITH_MODELS_TRUST_CONTEST_H

#include "models/model.h"

/* The arrays that a fit leaves beside the blend and those of its networks and formulas. */
#define KITH_TRUST_CONSTANTS "trust.constants" /* a logit for each class */
#define KITH_TRUST_VOTES "trust.votes"         /* nodes x classes: all the voters' together */

/* The `fit`. */
kith_status kith_hold_contest(const kith_model *model, const kith_model_data *data,
                              const kith_labels *labels, const kith_model_settings *settings,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error);

/* What the candidate `columns` reads: the table, without the graph. */
static inline kith_model_data kith_table_alone(const kith_model_data *data) {
    return (kith_model_data){.features = data->features, .prepared = data->prepared};
}

#endif
