/* How much each of `auto`'s candidates counts on a graph. Check arena->failed after each of these.
 */
#ifndef KITH_MODELS_TRUST_WEIGH_H
#define KITH_MODELS_TRUST_WEIGH_H

#include "graph/csr.h"
#include "models/trust/trial.h"

/* How far the nodes' scores vary, apart from what all nodes or all classes share. */
double kith_spread_of(const kith_matrix *scores, kith_arena *arena);

/* How far the scores of linked nodes agree, in standard errors: negative if they differ. It rests
 * on all the links, where the labels touch only a few. */
double kith_likeness_along_links(const kith_csr *graph, const kith_matrix *scores,
                                 kith_arena *arena);

/* These replace the weights of the candidates that have one, by the held rows of a pooled trial.
 * There may be none. */

/* With no doubt of any candidate. */
void kith_weigh_alike(const kith_trial *held, float *weights, kith_arena *arena);

/* With doubt of the links. `likeness` is that of a classifier that ignores them. */
void kith_weigh_trust(const kith_trial *held, double likeness, float *weights, kith_arena *arena);

#endif
