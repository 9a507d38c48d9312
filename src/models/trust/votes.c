#include "models/trust/votes.h"

#include "eval/homophily.h"
#include "kernels/logarithm.h"
#include "kernels/sparse_product.h"

/* A label goes on along the links with this chance at each step. */
static const float onwards = 0.9f;
/* Of the mean mass of labels that reaches a node: less than this is too little to go by. */
static const double faint_mass = 0.05;
/* Keeps one vote from ruling a class out. */
static const float doubt = 0.2f;

enum { LINKS_PER_CLASS = 10 };
/* Each neighbour is evidence of its own, but the votes are averaged; and in a dense graph the
 * neighbours repeat each other. */
enum { MOST_WITNESSES = 10, CHANCE_LINKS = 3 };

/* Replaces a trial's masses by their votes' exponentials, less 1. */
static void compare_masses(const kith_trial *trial, const kith_matrix *masses, int32_t first) {
    const float faint = (float)(faint_mass * trial->train.count / (1 - onwards) / masses->rows);
    for (int32_t node = 0; node < masses->rows; node++) {
        float *mass = kith_row(masses, node) + first, total = faint + 1e-30f;
        for (int32_t k = 0; k < trial->class_count; k++) total += mass[k];
        const float factor = 1 / (total * (1 + doubt));
        for (int32_t k = 0; k < trial->class_count; k++)
            mass[k] = (mass[k] / trial->shares[k] + faint - total) * factor;
    }
}

void kith_vote_by_spreading(const kith_ballot *ballot, const kith_sparse_matrix *balanced,
                            int32_t steps, kith_arena *arena) {
    const kith_matrix *votes = &ballot->votes;
    const kith_matrix other = kith_new_matrix(arena, votes->rows, votes->columns);
    const int32_t classes = ballot->trials->class_count;
    if (arena->failed) return;
    for (int32_t step = 0; step < steps; step++) {
        const kith_matrix *from = step % 2 ? &other : votes, *to = step % 2 ? votes : &other;
        const float surviving = powf(onwards, (float)(steps - 1 - step));
        if (step > 0) kith_multiply_sparse(balanced, from, to);
        for (int32_t t = 0; t < ballot->count; t++) {
            const kith_examples *train = &ballot->trials[t].train;
            for (int32_t i = 0; i < train->count; i++)
                kith_row(to, train->rows[i])[t * classes + train->classes[i]] += surviving;
        }
    }
    for (int32_t t = 0; t < ballot->count; t++)
        compare_masses(&ballot->trials[t], votes, t * classes);
    kith_logarithm()->of_one_plus((int64_t)votes->rows * votes->stride, votes->values);
}

static void vote_by_pairs(const kith_ballot *ballot, int32_t trial, kith_arena *arena) {
    const kith_examples *train = &ballot->trials[trial].train;
    const kith_csr *graph = ballot->graph;
    const int64_t classes = ballot->trials->class_count;
    int32_t *known = KITH_NEW(arena, int32_t, graph->rows); /* a node's class plus 1 */
    double *pairs = KITH_NEW(arena, double, classes *classes);
    double *ends = KITH_NEW(arena, double, classes), all = 0;
    if (arena->failed) return;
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
    if (all == 0) return;
    const double witnesses =
        fmin((double)graph->offsets[graph->rows] / graph->rows, MOST_WITNESSES);
    for (int64_t at = 0; at < classes * classes; at++) {
        const double expected = ends[at / classes] * ends[at % classes] / all;
        pairs[at] = witnesses * log((pairs[at] + CHANCE_LINKS) / (expected + CHANCE_LINKS));
    }
    for (int32_t i = 0; i < train->count; i++)
        for (int64_t k = 0; k < classes; k++)
            kith_row(&ballot->votes, train->rows[i])[trial * classes + k] =
                (float)pairs[train->classes[i] * classes + k];
}

void kith_vote_by_pairs(const kith_ballot *ballot, kith_arena *arena) {
    for (int32_t trial = 0; trial < ballot->count; trial++) vote_by_pairs(ballot, trial, arena);
}

bool kith_can_pair(const kith_csr *graph, const kith_examples *known, int32_t class_count,
                   kith_arena *arena) {
    return kith_measure_homophily(graph, known, class_count, arena).links >=
           LINKS_PER_CLASS * (int64_t)class_count;
}
