/* A linear model of what a node sees of the features. It is `linear`, `contrasted` and `smoothed`
 * together. Here it scores and explains a table in one pass; for sparse features see networks.h. */
#ifndef KITH_MODELS_TRUST_SLOPES_H
#define KITH_MODELS_TRUST_SLOPES_H

#include "models/model.h"
#include "models/trust/smoothing.h"

/* `slopes` are features x classes for each sight, or without values. Check arena->failed. */

/* Every node's scores. */
kith_matrix kith_apply_slopes(const kith_model_data *data, const kith_smoother *smoother,
                              const kith_matrix slopes[KITH_SIGHT_COUNT], kith_arena *arena);

/* Of the stored slopes. The own sight's include the own shares of the others, and theirs only the
 * rest. */
const char *kith_slopes_name(kith_sight sight);

/* The own sight must have values. Check fitted->arena.failed too. */
void kith_store_slopes(const kith_model_data *data, const kith_smoother *smoother,
                       const kith_matrix slopes[KITH_SIGHT_COUNT], kith_store *fitted,
                       kith_arena *arena);

/* A view of the stored model of a table, for one query. */
typedef struct {
    const kith_model_data *data;
    int32_t steps;
    kith_matrix slopes[KITH_SIGHT_COUNT];
    kith_matrix passed; /* nodes x classes: what each adds to the mean of its neighbours */
    kith_matrix rows;   /* the query's features */
} kith_slopes;

/* False if the store's are not sound. Check arena->failed. */
bool kith_load_slopes(const kith_model_data *data, const kith_store *fitted, int32_t class_count,
                      const kith_query *query, kith_arena *arena, kith_slopes *out);

/* `means` are over the links of the query's rows. These add to their results. */
void kith_score_slopes(const kith_slopes *model, const kith_sparse_matrix *means,
                       const kith_matrix *logits, kith_arena *arena);
kith_status kith_attribute_slopes(const kith_slopes *model, const kith_sparse_matrix *means,
                                  const kith_attribution *out, kith_arena *arena,
                                  const kith_monitor *monitor, kith_error *error);

#endif
