/* Logistic regression whose words' effects are a linear map of its parameters. The features that
 * this implies, a dense row for each document, are never formed. */
#ifndef KITH_MODELS_TEXT_LOGISTIC_H
#define KITH_MODELS_TEXT_LOGISTIC_H

#include "models/text/effects.h"

/* A matrix of zeros with a column for each class. Of two classes it has one, for the log-odds of
 * the second. It is padded for sparse products alone. Check arena->failed. */
kith_matrix kith_new_class_matrix(kith_arena *arena, int32_t rows, int32_t class_count);

/* All matrices are of that kind. */
typedef struct kith_word_map kith_word_map;
struct kith_word_map {
    kith_routes routes;
    int32_t parameter_rows;
    /* The map and its transpose. NULL: the parameters are the effects. */
    void (*expand)(const kith_word_map *map, const kith_matrix *parameters,
                   const kith_matrix *effects);
    void (*contract)(const kith_word_map *map, const kith_matrix *effects,
                     const kith_matrix *parameters);
    /* Penalties are times half the squared parameters, beside the sum of the documents' losses. */
    double strongest_penalty, usual_penalty;
    kith_text_fact fact; /* takes the penalty for each document: the weight decay */
};

/* Lowers the penalty while the loss on held-out documents falls, or takes the usual one if too few
 * can be spared. Then learns from all the train rows, and adds `share` of the effects to `fitted`.
 */
kith_status kith_fit_word_map(const kith_word_map *map, const kith_model_data *data,
                              const kith_labels *labels, uint64_t seed, float share,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error);

#endif
