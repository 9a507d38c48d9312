/* A way to score pairs, fitted to one network. It knows nothing else, so no hidden link can reach
 * it. */
#ifndef KITH_LINKS_SCORER_H
#define KITH_LINKS_SCORER_H

#include "embed/method.h"
#include "links/best.h"

typedef struct kith_scorer kith_scorer;
struct kith_scorer {
    const char *name;
    const kith_network *network;
    const void *fitted;
    /* A pair's score does not depend on the others. */
    kith_status (*score)(const kith_scorer *scorer, const kith_links *links, float *scores,
                         kith_link_context context);
    /* Candidates, maybe with repeats, that are likely to hold the `wanted` best; *exact if sure to.
     */
    kith_status (*shortlist)(const kith_scorer *scorer, int32_t wanted, kith_links *out,
                             bool *exact, kith_link_context context);
    bool gives_log_odds; /* of being a link that is missing */
    kith_matrix vectors; /* of the nodes, for a map; a baseline has none */
};

/* The product of the two degrees. */
kith_status kith_fit_degrees(const kith_network *network, kith_scorer *out,
                             kith_link_context context);

/* The count of common neighbours. Across two sides there are none, and paths of three links play
 * their part. */
kith_status kith_fit_path_counts(const kith_network *network, kith_scorer *out,
                                 kith_link_context context);

/* How `auto` weighs its evidence. It starts empty. */
typedef struct kith_link_rule kith_link_rule;
kith_link_rule *kith_new_link_rule(kith_arena *arena);

typedef struct {
    const kith_embed_method *method; /* NULL for `auto` */
    kith_embed_settings settings;
    /* If not NULL, the first fit of `auto` leaves its rule here, and later ones only gather their
     * evidence. The rule has seen that fit's links, so it must not serve a second test. */
    kith_link_rule *rule;
} kith_link_method;

kith_status kith_fit_link_method(const kith_network *network, const kith_link_method *method,
                                 uint64_t key, kith_scorer *out, kith_link_context context);

/* The two cases of that. */
kith_status kith_fit_embedding(const kith_network *network, const kith_link_method *method,
                               uint64_t key, kith_scorer *out, kith_link_context context);
kith_status kith_fit_blend(const kith_network *network, kith_link_rule *rule, uint64_t key,
                           kith_scorer *out, kith_link_context context);

/* Any number of links, in batches. */
kith_status kith_score_links(const kith_scorer *scorer, const kith_links *links, float *scores,
                             kith_link_context context);

/* The `wanted` best candidates, best first. If `origins` marks some nodes, it is all of theirs that
 * are scored. `wanted` is above 0. */
kith_status kith_best_links(const kith_scorer *scorer, const bool *origins, int32_t wanted,
                            kith_best *out, kith_link_context context);

/* Scores the links and finds the best of the whole network, in one pass over the paths. */
kith_status kith_score_beside_best(const kith_scorer *scorer, const kith_links *links,
                                   float *scores, int32_t wanted, kith_best *out,
                                   kith_link_context context);

#endif
