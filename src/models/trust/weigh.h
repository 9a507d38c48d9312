/* How much each of `auto`'s candidates counts on a graph. */
#ifndef KITH_MODELS_TRUST_WEIGH_H
#define KITH_MODELS_TRUST_WEIGH_H

#include "eval/softmax.h"
#include "models/trust/candidates.h"

/* The candidates' logits for rows that they did not learn from. There may be none. */
typedef struct {
    int32_t class_count, count, *classes;
    float *logits[KITH_TRUST_COUNT];
} kith_held_out;

/* None is 0. */
void kith_measure_shares(const kith_examples *examples, int32_t class_count, float *shares);

/* How far the scores of linked nodes agree, in standard errors: negative if they differ. It rests
 * on all the links, where the labels touch only a few. Check arena->failed. */
double kith_likeness_along_links(const kith_csr *graph, const kith_scores *scores,
                                 kith_arena *arena);

/* Replaces the weights of the candidates that have one. `likeness` is that of a classifier that
 * ignores the links. Check arena->failed. */
void kith_weigh_trust(const kith_held_out *held, double likeness, float *weights,
                      kith_arena *arena);

#endif
