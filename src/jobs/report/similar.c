#include "jobs/report/similar.h"

#include <string.h>

#include "eval/softmax.h"
#include "graph/nearest.h"
#include "jobs/explain/explainer.h"
#include "kernels/distance.h"

kith_status kith_prepare_likeness(kith_likeness *likeness) {
    const kith_results *results = likeness->results;
    kith_arena *arena = &likeness->run->arena;
    likeness->guests = KITH_NEW(arena, int32_t, results->cohort.rows);
    likeness->risks = KITH_NEW(arena, double, results->cohort.class_count);
    if (arena->failed) return kith_out_of_memory(likeness->run->error);
    for (int32_t row = 0, guest = 0; row < results->cohort.rows; row++)
        if (results->placement.members[row] == KITH_GUEST) likeness->guests[row] = guest++;
    likeness->graph = kith_graph_in_use(&results->predictor.basis, &results->predictor.prepared);
    return KITH_OK;
}

static int32_t member_of(const kith_results *results, int32_t row) {
    return results->cohort.replayed ? results->placement.members[row] : row;
}

/* Sets *members to those linked to the row, and returns how many they are. */
static int32_t links_of(const kith_likeness *likeness, int32_t row, const int32_t **members) {
    const int32_t member = member_of(likeness->results, row);
    const bool guest = member == KITH_GUEST;
    const kith_csr *links = guest ? &likeness->results->placement.guest_links : &likeness->graph;
    if (links->rows == 0) return 0;
    const int32_t node = guest ? likeness->guests[row] : member;
    *members = links->neighbors + links->offsets[node];
    return kith_degree(links, node);
}

static kith_similar_patient describe(const kith_likeness *likeness, int32_t member, int32_t row) {
    const kith_results *results = likeness->results;
    const kith_predictor *predictor = &results->predictor;
    kith_softmax(predictor->class_count,
                 predictor->logits + (int64_t)member * predictor->class_count,
                 predictor->calibration.slope, predictor->calibration.offsets, likeness->risks);
    const double risk = likeness->risks[kith_reported_class(results, row)];
    if (results->cohort.replayed) return (kith_similar_patient){NULL, risk, KITH_UNLABELLED};
    return (kith_similar_patient){results->cohort.ids[member], risk,
                                  results->cohort.classes[member]};
}

static void keep_nearest(const kith_likeness *likeness, int32_t row, const int32_t *members,
                         int32_t count, kith_card *card) {
    const kith_matrix *cohort = &likeness->results->predictor.basis.features;
    const float *own = kith_row(&likeness->results->placement.features, row);
    float distances[KITH_SIMILAR_SHOWN + 1];
    int32_t nearest[KITH_SIMILAR_SHOWN + 1], kept = 0;
    for (int32_t i = 0; i < count; i++) {
        if (members[i] == member_of(likeness->results, row)) continue;
        const float distance =
            kith_distance()->between(cohort->stride, own, kith_row(cohort, members[i]));
        int32_t at = kept;
        for (; at > 0 && distances[at - 1] > distance; at--) {
            distances[at] = distances[at - 1];
            nearest[at] = nearest[at - 1];
        }
        distances[at] = distance;
        nearest[at] = members[i];
        kept += kept < KITH_SIMILAR_SHOWN;
    }
    card->similar_count = kept;
    for (int32_t i = 0; i < kept; i++) card->similar[i] = describe(likeness, nearest[i], row);
}

static kith_status search_cohort(const kith_likeness *likeness, int32_t count, const int32_t *rows,
                                 kith_card *cards, kith_arena *arena) {
    const kith_matrix *features = &likeness->results->placement.features;
    const kith_run *run = likeness->run;
    if (features->columns == 0) return KITH_OK;
    kith_matrix unlinked = kith_new_matrix(arena, count, features->columns);
    if (arena->failed) return kith_out_of_memory(run->error);
    unlinked.rows = 0;
    for (int32_t i = 0; i < count; i++)
        if (cards[i].similar_count == 0)
            memcpy(kith_row(&unlinked, unlinked.rows++), kith_row(features, rows[i]),
                   (size_t)features->columns * sizeof(float));
    if (unlinked.rows == 0 || likeness->results->predictor.basis.features.rows == 0) return KITH_OK;
    const kith_monitor silent = kith_silenced(run->monitor);
    kith_nearest found;
    KITH_TRY(kith_find_nearest_to(&likeness->results->predictor.basis.features, &unlinked,
                                  KITH_SIMILAR_SHOWN + 1, arena, &found, &silent, run->error));
    for (int32_t i = 0, next = 0; i < count; i++)
        if (cards[i].similar_count == 0)
            keep_nearest(likeness, rows[i], found.neighbors + next++ * found.k, found.k, &cards[i]);
    return KITH_OK;
}

kith_status kith_find_similar(const kith_likeness *likeness, int32_t count, const int32_t *rows,
                              kith_card *cards) {
    for (int32_t i = 0; i < count; i++) {
        const int32_t *members = NULL;
        const int32_t links = links_of(likeness, rows[i], &members);
        keep_nearest(likeness, rows[i], members, links, &cards[i]);
    }
    kith_arena arena = {0};
    const kith_status status = search_cohort(likeness, count, rows, cards, &arena);
    kith_arena_free(&arena);
    return status;
}
