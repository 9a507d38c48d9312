/* DeepWalk implicitly factorises the logarithms of how much more often than by chance walks join
 * two nodes (NetMF: Qiu et al. 2018). This factorises such a matrix directly. Its columns are
 * regions of the graph in place of single nodes, so that the work is linear in the links. */
#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "embed/method.h"
#include "embed/visits.h"
#include "graph/build.h"
#include "graph/regions.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/principal.h"

enum { REGIONS = 2048, LARGE_GRAPH = 200000, SAMPLE_ENTRIES = 1 << 26, RANDOM_SMOOTHINGS = 3 };
enum { LARGE_REGION = 16, FAR_STEPS = 16 };
static const float LENGTH = 2; /* of a vector; a logistic regression at C = 1 suits it */

typedef struct {
    const kith_embed_problem *problem;
    const kith_csr *graph; /* symmetric */
    kith_error *error;
    kith_arena arena, brief;
    kith_visits visits;
    int32_t regions;
    int32_t *chosen, count; /* the nodes of the large components, which are factorised */
    kith_matrix map;        /* regions x dimensions */
    float *mean;            /* of the rows that it maps */
} factorisation;

/* The rows of all chosen nodes if they fit, or else of one from each of as many stretches of them.
 */
static kith_status take_sample(factorisation *f, double share_of_work, kith_matrix *sample) {
    const int64_t nodes = f->count, rows = sample->rows;
    for (int32_t first = 0; first < f->regions; first += KITH_PAD) {
        KITH_TRY(kith_progress(f->problem->monitor, "embedding", share_of_work * first / f->regions,
                               f->error));
        const kith_matrix panel = kith_measure_visits(&f->visits, first);
        for (int64_t r = 0; r < rows; r++) {
            const uint64_t shift =
                kith_derive(f->problem->key, (uint64_t)r) % (uint64_t)(nodes / rows);
            memcpy(kith_row(sample, r) + first,
                   kith_row(&panel, f->chosen[r * nodes / rows + (int64_t)shift]),
                   KITH_PAD * sizeof(float));
        }
    }
    kith_set_lengths(sample, 1);
    kith_centre_columns(sample, f->mean);
    return KITH_OK;
}

/* The map gives the leading singular vectors, each times the root of its value. */
static kith_status find_map(factorisation *f, const kith_matrix *sample) {
    const kith_matrix *map = &f->map;
    double *values;
    const kith_matrix axes = kith_leading_axes(&f->brief, sample, map->columns,
                                               kith_derive_named(f->problem->key, "axes"), &values);
    if (f->brief.failed) return kith_out_of_memory(f->error);
    for (int32_t r = 0; r < map->rows; r++)
        for (int32_t c = 0; c < map->columns && values[c] > 0; c++)
            kith_row(map, r)[c] = kith_row(&axes, r)[c] / sqrtf((float)values[c]);
    return KITH_OK;
}

/* What the sample's rows would be mapped to, for all nodes, without holding their rows. */
static kith_status map_all_nodes(factorisation *f, const kith_matrix *out) {
    enum { BLOCK = 96 };
    float *squares = KITH_NEW(&f->arena, float, out->rows);
    float *centre = KITH_NEW(&f->arena, float, out->stride);
    if (f->arena.failed) return kith_out_of_memory(f->error);
    for (int32_t first = 0; first < f->regions; first += KITH_PAD) {
        KITH_TRY(kith_progress(f->problem->monitor, "embedding", 0.5 + 0.5 * first / f->regions,
                               f->error));
        const kith_matrix panel = kith_measure_visits(&f->visits, first);
        const kith_matrix map = kith_some_rows(&f->map, first, KITH_PAD);
#pragma omp parallel for
        for (int32_t node = 0; node < out->rows; node += BLOCK) {
            const kith_matrix rows = kith_some_rows(&panel, node, BLOCK),
                              sums = kith_some_rows(out, node, BLOCK);
            kith_multiply(rows, map, NULL, sums, KITH_ADD);
            for (int32_t r = 0; r < rows.rows; r++)
                squares[node + r] +=
                    kith_dense()->dot(KITH_PAD, kith_row(&rows, r), kith_row(&rows, r));
        }
    }
    kith_combine_rows(&f->map, f->mean, centre);
    for (int32_t node = 0; node < out->rows; node++)
        kith_dense()->add_scaled(out->columns, -sqrtf(squares[node]), centre, kith_row(out, node));
    return KITH_OK;
}

/* A component that is too small for a dimension of its own would only take directions from the
 * others. Its nodes get random vectors, which smoothing makes alike where they are linked. */
static kith_status choose_nodes(factorisation *f, const kith_matrix *out) {
    const kith_regions components = kith_find_components(f->graph, &f->brief);
    int32_t *sizes = KITH_NEW(&f->brief, int32_t, components.count);
    f->chosen = KITH_NEW(&f->arena, int32_t, out->rows);
    if (f->arena.failed || f->brief.failed) return kith_out_of_memory(f->error);
    const int32_t *of_nodes = components.of_nodes;
    int32_t linked = 0;
    for (int32_t node = 0; node < out->rows; node++) {
        if (of_nodes[node] >= 0) sizes[of_nodes[node]]++;
        linked += of_nodes[node] >= 0;
    }
    kith_random random = {kith_derive_named(f->problem->key, "small components")};
    for (int32_t node = 0; node < out->rows; node++) {
        if (of_nodes[node] < 0) continue;
        if ((int64_t)sizes[of_nodes[node]] * out->columns >= linked) {
            f->chosen[f->count++] = node;
            continue;
        }
        for (int32_t c = 0; c < out->columns; c++)
            kith_row(out, node)[c] = (float)kith_uniform(&random) - 0.5f;
    }
    return KITH_OK;
}

static kith_status factorise(factorisation *f, const kith_matrix *out) {
    f->map = kith_new_matrix(&f->arena, f->regions, out->columns);
    f->mean = KITH_NEW(&f->arena, float, f->regions);
    /* A stride that is a power of two would put a column's entries all in one set of the cache. */
    kith_matrix sample = kith_new_matrix(
        &f->brief, (int32_t)kith_min(f->count, SAMPLE_ENTRIES / f->regions), f->regions + KITH_PAD);
    sample.columns = f->regions;
    const bool whole = sample.rows == f->count;
    const kith_matrix mapped = kith_new_matrix(&f->brief, whole ? f->count : 0, out->columns);
    if (f->arena.failed || f->brief.failed) return kith_out_of_memory(f->error);
    KITH_TRY(take_sample(f, whole ? 0.7 : 0.5, &sample));
    KITH_TRY(find_map(f, &sample));
    kith_multiply_tall(&sample, false, &f->map, &mapped);
    for (int32_t i = 0; i < mapped.rows; i++)
        memcpy(kith_row(out, f->chosen[i]), kith_row(&mapped, i),
               (size_t)out->columns * sizeof(float));
    kith_arena_free(&f->brief);
    return whole ? KITH_OK : map_all_nodes(f, out);
}

/* A large region cuts across communities, and shows them only faintly. Long walks average that
 * noise away, so their means are added. */
static kith_status add_far_means(factorisation *f, const kith_matrix *out) {
    const kith_matrix far = kith_new_matrix(&f->brief, out->rows, out->columns);
    float *means = KITH_NEW(&f->brief, float, out->columns);
    if (f->brief.failed) return kith_out_of_memory(f->error);
    memcpy(far.values, out->values, (size_t)out->rows * out->stride * sizeof(float));
    for (int32_t steps = 0; steps < FAR_STEPS; steps += 4) {
        KITH_TRY(kith_poll(f->problem->monitor, f->error));
        kith_step_twice(&f->visits, &far);
        kith_step_twice(&f->visits, &far);
        kith_centre_columns(&far, means);
        kith_set_lengths(&far, 1);
    }
    for (const int32_t *node = f->chosen; node < f->chosen + f->count; node++)
        kith_dense()->add_scaled(out->columns, 1, kith_row(&far, *node), kith_row(out, *node));
    return KITH_OK;
}

static kith_status place_nodes(factorisation *f, const kith_matrix *out) {
    KITH_TRY(choose_nodes(f, out));
    const int64_t most = kith_max(f->count > LARGE_GRAPH ? REGIONS / 2 : REGIONS, 4 * out->columns);
    const kith_regions regions =
        kith_grow_regions(f->graph, f->chosen, f->count, (int32_t)most,
                          kith_derive_named(f->problem->key, "regions"), &f->brief);
    if (f->brief.failed) return kith_out_of_memory(f->error);
    f->visits = kith_prepare_visits(f->graph, regions, &f->arena);
    if (f->arena.failed) return kith_out_of_memory(f->error);
    f->regions = regions.count;
    for (int32_t i = 0; f->count < out->rows && i < RANDOM_SMOOTHINGS; i++)
        kith_smooth_rows(&f->visits, out);
    if (f->count > 0) KITH_TRY(factorise(f, out));
    kith_set_lengths(out, 1);
    if (f->count > LARGE_REGION * f->regions) KITH_TRY(add_far_means(f, out));
    kith_smooth_rows(&f->visits, out);
    return KITH_OK;
}

static kith_status embed_symmetric(const kith_embed_problem *problem, const kith_csr *graph,
                                   const kith_matrix *out, kith_error *error) {
    factorisation f = {problem, graph, error};
    const kith_status status = place_nodes(&f, out);
    kith_arena_free(&f.arena);
    kith_arena_free(&f.brief);
    return status;
}

/* Node i becomes 2i, which has its outgoing links, and 2i + 1, which has its incoming ones. A link
 * of the node's mean weight joins the two, so that paths through it remain. */
static kith_status split_roles(const kith_csr *graph, kith_arena *arena, kith_csr *roles,
                               kith_error *error) {
    const int64_t links = graph->offsets[graph->rows], all = links + graph->rows;
    kith_arena scratch = {0};
    int32_t *from = KITH_NEW(&scratch, int32_t, all), *to = KITH_NEW(&scratch, int32_t, all);
    int32_t *counts = KITH_NEW(&scratch, int32_t, graph->rows);
    float *weights = graph->weights ? KITH_NEW(&scratch, float, all) : NULL;
    for (int32_t node = 0; !scratch.failed && node < graph->rows; node++)
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
            const int32_t ends[2] = {node, graph->neighbors[at]};
            from[at] = 2 * ends[0];
            to[at] = 2 * ends[1] + 1;
            if (weights) weights[at] = graph->weights[at];
            for (int32_t e = 0; e < 2; e++) {
                const int64_t own = links + ends[e];
                from[own] = 2 * ends[e]; /* that of an isolated node stays a loop, and is dropped */
                to[own] = 2 * ends[e] + 1;
                if (weights)
                    weights[own] += (weights[at] - weights[own]) / (float)++counts[ends[e]];
            }
        }
    const kith_status status =
        scratch.failed
            ? kith_out_of_memory(error)
            : kith_graph_from_pairs(2 * graph->rows, &(kith_pairs){all, from, to, weights}, arena,
                                    roles, error);
    kith_arena_free(&scratch);
    return status;
}

/* Half of a vector says where the node's links go, and half where they come from. */
static kith_status embed_directed(const kith_embed_problem *problem, kith_arena *scratch,
                                  kith_arena *arena, kith_matrix *out, kith_error *error) {
    kith_csr roles;
    KITH_TRY(split_roles(problem->graph, scratch, &roles, error));
    const int32_t half = (problem->settings.dimensions + 1) / 2;
    const kith_matrix halves = kith_new_matrix(scratch, roles.rows, half);
    if (scratch->failed) return kith_out_of_memory(error);
    KITH_TRY(embed_symmetric(problem, &roles, &halves, error));
    *out = kith_new_matrix(arena, problem->graph->rows, problem->settings.dimensions);
    if (arena->failed) return kith_out_of_memory(error);
    for (int64_t node = 0; node < out->rows; node++)
        for (int32_t c = 0; c < out->columns; c++)
            kith_row(out, node)[c] = kith_row(&halves, 2 * node + c / half)[c % half];
    return KITH_OK;
}

static kith_status embed(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error) {
    *out = (kith_embedding){0};
    if (!problem->directed)
        out->vectors = kith_new_matrix(arena, problem->graph->rows, problem->settings.dimensions);
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = problem->directed
                                   ? embed_directed(problem, &scratch, arena, &out->vectors, error)
                                   : embed_symmetric(problem, problem->graph, &out->vectors, error);
    kith_arena_free(&scratch);
    if (status == KITH_OK) kith_set_lengths(&out->vectors, LENGTH);
    return status;
}

const kith_embed_method kith_embed_auto = {
    "auto", "a factorisation of where random walks lead, after NetMF (Qiu et al. 2018)", true,
    embed};
