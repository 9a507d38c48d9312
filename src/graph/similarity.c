#include "graph/similarity.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "graph/affinity.h"
#include "graph/approximate.h"
#include "graph/build.h"
#include "graph/sweep.h"

enum { DEFAULT_NEIGHBORS = 20 };
static const char INDEX[] = "graph";
static const double paper_edges_per_row = 1.02;

/* What a rule found: links, and perhaps each row's nearest, which are links too. */
typedef struct {
    kith_arena arena;
    kith_nearest nearest;
    kith_links links;
    kith_cells cells; /* without a tuning, if the search is exact */
} findings;

static const kith_cells *index_of(const findings *found) {
    return found->cells.tuning ? &found->cells : NULL;
}

static void free_findings(findings *found) {
    free(found->links.items);
    kith_arena_free(&found->arena);
}

static kith_status list_pairs(findings *found, kith_pairs *pairs, kith_error *error) {
    const kith_nearest *nearest = &found->nearest;
    const int64_t listed = (int64_t)nearest->rows * nearest->k;
    const int64_t count = listed + (int64_t)found->links.count;
    int32_t *from = KITH_NEW(&found->arena, int32_t, count);
    int32_t *to = KITH_NEW(&found->arena, int32_t, count);
    if (found->arena.failed) return kith_out_of_memory(error);
    for (int64_t i = 0; i < count; i++) {
        from[i] = i < listed ? (int32_t)(i / nearest->k) : found->links.items[i - listed].guest;
        to[i] = i < listed ? nearest->neighbors[i] : found->links.items[i - listed].member;
    }
    *pairs = (kith_pairs){.count = count, .from = from, .to = to};
    return KITH_OK;
}

static kith_status find_nearest(const kith_matrix *features, int32_t k, kith_search search,
                                kith_store *store, findings *found, kith_nearest *nearest,
                                const kith_monitor *monitor, kith_error *error) {
    if (!kith_approximates(search, features->rows))
        return kith_find_nearest(features, k, &found->arena, nearest, monitor, error);
    return kith_find_near(&(kith_near_search){features, k, search.seed}, store, INDEX,
                          &found->cells, &found->arena, nearest, monitor, error);
}

static kith_status apply_knn(const kith_matrix *features, int32_t k, kith_search search,
                             kith_store *store, findings *found, const kith_monitor *monitor,
                             kith_error *error) {
    const kith_nearest *nearest = &found->nearest;
    KITH_TRY(find_nearest(features, k, search, store, found, &found->nearest, monitor, error));
    float *radii = kith_store_add(store, "graph.radii", KITH_FLOAT, features->rows);
    if (!radii) return kith_out_of_memory(error);
    for (int64_t r = 0; nearest->k > 0 && r < features->rows; r++)
        radii[r] = nearest->distances[(r + 1) * nearest->k - 1];
    return KITH_OK;
}

static kith_status apply_kernel(const kith_matrix *features, const kith_similarity_options *options,
                                int32_t k, kith_store *store, findings *found,
                                const kith_monitor *monitor, kith_error *error) {
    const int32_t rows = features->rows;
    const int64_t all_pairs = (int64_t)rows * (rows - 1) / 2;
    const int64_t wanted = options->edges ? options->edges : llround(paper_edges_per_row * rows);
    const int64_t edges = kith_min(wanted, all_pairs);
    const int32_t searched = (int32_t)kith_max(k, kith_nearest_for_budget(rows, edges));
    kith_nearest nearest;
    KITH_TRY(
        find_nearest(features, searched, options->search, store, found, &nearest, monitor, error));
    double *spreads = kith_store_add(store, "graph.spreads", KITH_DOUBLE, rows);
    double *mu = kith_store_add(store, "graph.mu", KITH_DOUBLE, 1);
    if (!spreads || !mu) return kith_out_of_memory(error);
    kith_measure_spreads(&nearest, k, spreads);
    kith_affinity kernel = {options->mu, spreads, spreads, index_of(found)};
    if (options->mu > 0)
        KITH_TRY(kith_affinity_links(&kernel, features, NULL, &found->links, monitor, error));
    else
        KITH_TRY(kith_affinity_within_budget(&kernel, features, &nearest, edges, &found->links,
                                             monitor, error));
    *mu = kernel.mu;
    return KITH_OK;
}

static kith_status build_graph(const kith_matrix *features, const kith_similarity_options *options,
                               kith_store *store, findings *found, const kith_monitor *monitor,
                               kith_error *error) {
    int32_t *k = kith_store_add(store, "graph.k", KITH_INT32, 1);
    if (!k) return kith_out_of_memory(error);
    *k = options->neighbors ? options->neighbors : DEFAULT_NEIGHBORS;
    if (options->rule == KITH_RULE_KNN)
        KITH_TRY(apply_knn(features, *k, options->search, store, found, monitor, error));
    else
        KITH_TRY(apply_kernel(features, options, *k, store, found, monitor, error));
    kith_pairs pairs;
    kith_csr graph;
    KITH_TRY(list_pairs(found, &pairs, error));
    KITH_TRY(kith_graph_from_pairs(features->rows, &pairs, &found->arena, &graph, error));
    return kith_store_graph(&graph, store, error);
}

kith_status kith_similarity_graph(const kith_matrix *features,
                                  const kith_similarity_options *options, kith_store *store,
                                  kith_csr *out, const kith_monitor *monitor, kith_error *error) {
    if (options->neighbors < 0 || options->edges < 0)
        return kith_fail(error, KITH_ERR_USAGE, "neighbors and edges cannot be negative");
    if (!(options->mu >= 0 && options->mu <= 1))
        return kith_fail(error, KITH_ERR_USAGE, "the kernel width is %g; use 0 to 1", options->mu);
    findings found = {0};
    const kith_status status = build_graph(features, options, store, &found, monitor, error);
    free_findings(&found);
    return status == KITH_OK ? kith_stored_graph(store, features->rows, out, error) : status;
}

double kith_kernel_mu(const kith_store *store) {
    const double *mu = kith_store_get(store, "graph.mu", KITH_DOUBLE, 1);
    return mu ? *mu : 0;
}

double kith_graph_recall(const kith_store *store) {
    const kith_tuning *tuning = kith_stored_tuning(store, INDEX);
    return tuning ? tuning->recall : NAN;
}

static bool within_radius(const void *radii, kith_link link) {
    return link.distance < ((const float *)radii)[link.member];
}

static kith_status find_guest_links(const kith_matrix *features, const kith_store *store,
                                    const kith_matrix *guests, findings *found,
                                    const kith_monitor *monitor, kith_error *error) {
    const int32_t *k = kith_store_get(store, "graph.k", KITH_INT32, 1);
    const float *radii = kith_store_get(store, "graph.radii", KITH_FLOAT, features->rows);
    const double *spreads = kith_store_get(store, "graph.spreads", KITH_DOUBLE, features->rows);
    const double mu = kith_kernel_mu(store);
    if (!k || *k < 1 || !(radii || (spreads && mu > 0)))
        return kith_fail(error, KITH_ERR_INPUT, "the stored graph's rule is missing or damaged");
    found->cells.cohort = *features;
    KITH_TRY(kith_stored_cells(&found->cells, store, INDEX, error));
    kith_sweep sweep = {.cohort = features, .guests = guests, .index = index_of(found), .k = *k};
    if (radii) {
        sweep.accept = within_radius;
        sweep.rule = sweep.member_reach = radii;
        sweep.links = &found->links;
        return kith_sweep_pairs(&sweep, &found->arena, &found->nearest, monitor, error);
    }
    kith_nearest nearest;
    KITH_TRY(kith_sweep_pairs(&sweep, &found->arena, &nearest, monitor, error));
    double *guest_spreads = KITH_NEW(&found->arena, double, guests->rows);
    if (!guest_spreads) return kith_out_of_memory(error);
    kith_measure_spreads(&nearest, *k, guest_spreads);
    const kith_affinity kernel = {mu, spreads, guest_spreads, sweep.index};
    return kith_affinity_links(&kernel, features, guests, &found->links, monitor, error);
}

kith_status kith_link_guests(const kith_matrix *features, const kith_store *store,
                             const kith_matrix *guests, kith_arena *arena, kith_csr *out,
                             const kith_monitor *monitor, kith_error *error) {
    findings found = {0};
    kith_pairs pairs;
    kith_status status = find_guest_links(features, store, guests, &found, monitor, error);
    if (status == KITH_OK) status = list_pairs(&found, &pairs, error);
    if (status == KITH_OK)
        status = kith_links_from_pairs(guests->rows, features->rows, &pairs, arena, out, error);
    free_findings(&found);
    return status;
}
