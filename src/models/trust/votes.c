#include "models/trust/votes.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/sparse_product.h"
#include "kernels/subsets.h"
#include "models/trust/places.h"

extern const kith_model kith_lr;

enum { PLACE_EPOCHS = 100, SPREADING_STEPS = 20 };
/* The prior deviation of a logit that is read off the embedding. */
static const double place_logit = 3;
/* A label goes on along the links with this chance at each step. */
static const float onwards = 0.9f;
/* Of the mean mass of labels that reaches a node: less than this is too little to go by. */
static const double faint_mass = 0.05;
/* Keeps one vote from ruling a class out. */
static const float doubt = 0.2f;

void kith_add_linked_mean(const kith_matrix *values, const kith_csr *links, int32_t row,
                          float *sum) {
    const int64_t first = links->offsets[row];
    const int32_t degree = kith_degree(links, row);
    const float *weights = links->weights ? links->weights + first : NULL;
    double total = weights ? 0 : degree;
    for (int32_t link = 0; weights && link < degree; link++) total += weights[link];
    if (degree > 0)
        kith_subsets()->add_rows(values, degree, links->neighbors + first, weights,
                                 (float)(1 / total), sum);
}

void kith_count_votes(const kith_matrix *votes, const kith_csr *graph, const kith_query *query,
                      float *sum, float *logits) {
    for (int32_t i = 0; i < query->count; i++, logits += votes->columns) {
        memset(sum, 0, (size_t)votes->stride * sizeof *sum);
        if (query->members)
            kith_add_linked_mean(votes, graph, query->members[i], sum);
        else
            kith_add_linked_mean(votes, query->guest_links, i, sum);
        kith_dense()->add_scaled(votes->columns, 1, sum, logits);
    }
}

/* The mean place of each train row's neighbours, and the factor that it was scaled by. */
static float surroundings_of(const kith_ballot *ballot, const kith_matrix *places,
                             const kith_matrix *out) {
    double squares = 1e-9;
    for (int32_t i = 0; i < out->rows; i++) {
        float *row = kith_row(out, i);
        kith_add_linked_mean(places, ballot->data->graph, ballot->train->rows[i], row);
        squares += kith_dense()->dot(out->columns, row, row) / (double)out->rows;
    }
    const float factor = (float)(place_logit * sqrt(out->columns / squares));
    for (int32_t i = 0; i < out->rows; i++) kith_scale(out->columns, factor, kith_row(out, i));
    return factor;
}

/* Logistic regression on the mean place of a node's neighbours. As it is linear, that is the mean
 * of what it gives each neighbour's own place. */
kith_status kith_vote_by_places(const kith_ballot *ballot, const kith_matrix *votes,
                                kith_arena *arena, kith_error *error) {
    const int32_t nodes = votes->rows, classes = votes->columns, count = ballot->train->count;
    const kith_matrix places = kith_stored_places(ballot->data->prepared, nodes);
    const kith_matrix examples = kith_new_matrix(arena, count, places.columns);
    const kith_matrix scaled = kith_new_matrix(arena, nodes, places.columns);
    int32_t *rows = KITH_NEW(arena, int32_t, nodes);
    float *logits = KITH_NEW(arena, float, (int64_t)nodes *classes);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t node = 0; node < nodes; node++) rows[node] = node;
    kith_dense()->add_scaled((int64_t)nodes * places.stride,
                             surroundings_of(ballot, &places, &examples), places.values,
                             scaled.values);

    const kith_labels labels = {classes, {count, rows, ballot->train->classes}};
    const kith_model_settings settings = {.epochs = PLACE_EPOCHS, .seed = ballot->seed};
    kith_store fitted = {0};
    kith_status status = kith_lr.fit(&kith_lr, &(kith_model_data){&examples}, &labels, &settings,
                                     &fitted, ballot->monitor, error);
    if (status == KITH_OK)
        status = kith_lr.score(&kith_lr, &(kith_model_data){&scaled}, &fitted, classes,
                               &(kith_query){nodes, rows}, logits, ballot->monitor, error);
    kith_store_free(&fitted);
    for (int64_t node = 0; node < nodes; node++)
        for (int32_t k = 0; k < classes; k++)
            kith_row(votes, node)[k] = logits[node * classes + k] - logf(ballot->shares[k]);
    return status;
}

/* Label spreading (Zhou et al. 2004): the mix of the labels that reach a node. */
kith_status kith_vote_by_spreading(const kith_ballot *ballot, const kith_matrix *votes,
                                   kith_arena *arena, kith_error *error) {
    const kith_examples *train = ballot->train;
    const kith_sparse_matrix links = kith_balanced_links(ballot->data->graph, 0, arena);
    const kith_matrix other = kith_new_matrix(arena, votes->rows, votes->columns);
    if (arena->failed) return kith_out_of_memory(error);
    for (int64_t link = 0; link < kith_entry_count(&links); link++) links.values[link] *= onwards;
    for (int32_t step = 0; step < SPREADING_STEPS; step++) {
        const kith_matrix *from = step % 2 ? &other : votes, *to = step % 2 ? votes : &other;
        KITH_TRY(kith_poll(ballot->monitor, error));
        kith_multiply_sparse(&links, from, to);
        for (int32_t i = 0; i < train->count; i++)
            kith_row(to, train->rows[i])[train->classes[i]]++;
    }
    const float faint = (float)(faint_mass * train->count / (1 - onwards) / votes->rows);
    for (int32_t node = 0; node < votes->rows; node++) {
        float *mass = kith_row(votes, node), total = faint;
        for (int32_t k = 0; k < votes->columns; k++) total += mass[k];
        for (int32_t k = 0; k < votes->columns; k++)
            mass[k] = logf(((mass[k] / ballot->shares[k] + faint) / total + doubt) / (1 + doubt));
    }
    return KITH_OK;
}

/* Naive Bayes on the classes of a node's labelled neighbours, by how often each two classes are
 * linked. It holds whether linked nodes are alike or not, but needs many labels. */
kith_status kith_vote_by_pairs(const kith_ballot *ballot, const kith_matrix *votes,
                               kith_arena *arena, kith_error *error) {
    const kith_examples *train = ballot->train;
    const kith_csr *graph = ballot->data->graph;
    const int64_t classes = votes->columns;
    int32_t *known = KITH_NEW(arena, int32_t, graph->rows); /* a node's class plus 1 */
    double *pairs = KITH_NEW(arena, double, classes *classes);
    double *ends = KITH_NEW(arena, double, classes), all = 0;
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < train->count; i++) known[train->rows[i]] = train->classes[i] + 1;
    for (int32_t i = 0; i < train->count; i++) {
        const int32_t node = train->rows[i];
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
            if (!known[graph->neighbors[link]]) continue;
            pairs[train->classes[i] * classes + known[graph->neighbors[link]] - 1]++;
            ends[train->classes[i]]++;
            all++;
        }
    }
    /* Each neighbour is evidence of its own, but the votes are averaged; and in a dense graph the
     * neighbours repeat each other. */
    enum { MOST_WITNESSES = 10, CHANCE_LINKS = 3 };
    const double witnesses =
        fmin((double)graph->offsets[graph->rows] / graph->rows, MOST_WITNESSES);
    for (int32_t i = 0; all > 0 && i < train->count; i++)
        for (int64_t k = 0, own = train->classes[i]; k < classes; k++)
            kith_row(votes, train->rows[i])[k] =
                (float)(witnesses * log((pairs[own * classes + k] + CHANCE_LINKS) /
                                        (ends[own] * ends[k] / all + CHANCE_LINKS)));
    return KITH_OK;
}
