/* How `auto` learns on a graph: it trains candidates that trust the features and the links more and
 * less, and weighs them on held-out labels. */
#ifndef KITH_MODELS_TRUST_CONTEST_H
#define KITH_MODELS_TRUST_CONTEST_H

#include "models/model.h"

/* The embedding, which `prepare` leaves for a fit on the user's graph. */
#define KITH_TRUST_PLACES "trust.places"
enum { KITH_PLACE_COLUMNS = 64 };

/* The arrays that a fit leaves beside the blend and those of its networks, slopes and formulas. */
#define KITH_TRUST_CONSTANTS "trust.constants" /* a logit for each class */
#define KITH_TRUST_VOTES "trust.votes"         /* nodes x classes: all the voters' together */
#define KITH_TRUST_DEGREES "trust.degrees"     /* as in kith_probe_fit */

/* The `fit`. */
kith_status kith_hold_contest(const kith_model *model, const kith_model_data *data,
                              const kith_labels *labels, const kith_model_settings *settings,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error);

#endif
