#include "models/auto/space.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "graph/build.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"
#include "kernels/subsets.h"
#include "models/auto/columns.h"

static const char KNOTS[] = "space.knots", KNOT_SCORES[] = "space.knot_scores",
                  POINTS[] = "space.points", VECTORS[] = "space.vectors", LINKED[] = "space.linked";
enum { SCALES, LEAN, NEAR_MEAN, VECTOR_COUNT };
enum { BLOCK = 512, MOST_SAMPLED = 1024 };

typedef struct {
    const kith_space *space;
    const kith_matrix *values, *points;
} placement;

static kith_status place_block(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)scratch, (void)error;
    const placement *job = user;
    const kith_space *space = job->space;
    const int64_t end = kith_min((block + 1) * BLOCK, job->values->rows);
    for (int32_t c = 0; c < job->values->columns; c++) {
        const float *knots = kith_row(&space->knots, c), *scores = kith_row(&space->knot_scores, c);
        for (int64_t r = block * BLOCK; r < end; r++)
            kith_row(job->points, r)[c] =
                space->scales[c] * kith_interpolate(knots, scores, kith_row(job->values, r)[c]);
    }
    return KITH_OK;
}

static kith_status place(const kith_space *space, const kith_matrix *values,
                         const kith_matrix *points, const kith_monitor *monitor,
                         kith_error *error) {
    placement job = {space, values, points};
    const kith_tasks tasks = {kith_pieces(values->rows, BLOCK), place_block, &job};
    return kith_run_tasks(&tasks, monitor, error);
}

double kith_score_variance(const kith_space *space, const float *weights, float *covariances) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *points = &space->points;
    const int32_t columns = points->columns, count = (int32_t)kith_min(points->rows, MOST_SAMPLED);
    const float *sample[MOST_SAMPLED];
    float scores[MOST_SAMPLED];
    for (int32_t c = 0; c < columns; c++) covariances[c] = weights[c] / space->scales[c];
    for (int32_t i = 0; i < count; i++) {
        sample[i] = kith_row(points, kith_sampled_row(i, count, points->rows));
        scores[i] = dense->dot(points->stride, sample[i], covariances);
    }
    memset(covariances, 0, (size_t)columns * sizeof(float));
    for (int32_t i = 0; i < count; i++)
        dense->add_scaled(points->stride, scores[i], sample[i], covariances);
    for (int32_t c = 0; c < columns; c++) covariances[c] /= space->scales[c] * (float)count;
    return dense->dot(count, scores, scores) / (float)count;
}

/* Adds the mean of a point and its neighbours' points to `sum`, and returns the point's share. */
static float add_neighbourhood(const kith_matrix *points, const kith_csr *links, int32_t row,
                               const float *point, float *sum) {
    const int64_t first = links->offsets[row];
    const int32_t degree = kith_degree(links, row);
    const float *weights = links->weights ? links->weights + first : NULL;
    /* The patient counts as much as its mean link, whatever the unit of the weights. */
    double total = weights ? 0 : degree;
    for (int32_t link = 0; weights && link < degree; link++) total += weights[link];
    const double own_share = 1.0 / (degree + 1);
    kith_dense()->add_scaled(points->stride, (float)own_share, point, sum);
    if (degree > 0)
        kith_subsets()->add_rows(points, degree, links->neighbors + first, weights,
                                 (float)((1 - own_share) / total), sum);
    return (float)own_share;
}

static void measure_near_mean(const kith_space *space, float *mean) {
    const kith_matrix *points = &space->points;
    for (int32_t row = 0; row < space->graph.rows; row++)
        add_neighbourhood(points, &space->graph, row, kith_row(points, row), mean);
    for (int32_t c = 0; c < points->columns; c++) mean[c] /= space->scales[c] * (float)points->rows;
}

kith_status kith_prepare_space(const kith_model_data *data, const kith_model_settings *settings,
                               kith_store *prepared, const kith_monitor *monitor,
                               kith_error *error) {
    const int32_t rows = data->features->rows, columns = data->features->columns;
    const kith_matrix vectors = kith_store_add_matrix(prepared, VECTORS, VECTOR_COUNT, columns);
    kith_space space = {.knots = kith_store_add_matrix(prepared, KNOTS, columns, KITH_KNOTS),
                        .knot_scores =
                            kith_store_add_matrix(prepared, KNOT_SCORES, columns, KITH_KNOTS),
                        .points = kith_store_add_matrix(prepared, POINTS, rows, columns)};
    int32_t *linked = kith_store_add(prepared, LINKED, KITH_INT32, 1);
    if (prepared->arena.failed) return kith_out_of_memory(error);
    const kith_column_facts facts = {space.knots, space.knot_scores, kith_row(&vectors, SCALES),
                                     kith_row(&vectors, LEAN)};
    space.scales = facts.scales;
    KITH_TRY(kith_study_columns(data->features, &facts, monitor, error));
    KITH_TRY(place(&space, data->features, &space.points, monitor, error));

    float *near_mean = kith_row(&vectors, NEAR_MEAN);
    const double variance = kith_score_variance(&space, facts.lean, near_mean);
    kith_scale(columns, (float)(1 / sqrt(variance + 1e-9)), facts.lean);
    memset(near_mean, 0, (size_t)columns * sizeof(float));

    *linked = !data->graph && !settings->unlinked;
    if (data->graph) space.graph = *data->graph;
    if (*linked)
        KITH_TRY(kith_similarity_graph(&space.points, &settings->similarity, prepared, &space.graph,
                                       monitor, error));
    measure_near_mean(&space, near_mean);
    return KITH_OK;
}

kith_status kith_load_space(const kith_model_data *data, kith_space *space, kith_error *error) {
    const kith_store *prepared = data->prepared;
    const int32_t rows = data->features->rows, columns = data->features->columns;
    const kith_matrix vectors = kith_store_get_matrix(prepared, VECTORS, VECTOR_COUNT, columns);
    const int32_t *linked = kith_store_get(prepared, LINKED, KITH_INT32, 1);
    *space = (kith_space){.features = data->features,
                          .knots = kith_store_get_matrix(prepared, KNOTS, columns, KITH_KNOTS),
                          .knot_scores =
                              kith_store_get_matrix(prepared, KNOT_SCORES, columns, KITH_KNOTS),
                          .points = kith_store_get_matrix(prepared, POINTS, rows, columns)};
    if (!vectors.values || !linked || !space->knots.values || !space->knot_scores.values ||
        !space->points.values)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model is damaged: it lacks the cohort's ranks");
    space->scales = kith_row(&vectors, SCALES);
    space->lean = kith_row(&vectors, LEAN);
    space->near_mean = kith_row(&vectors, NEAR_MEAN);
    if (data->graph) space->graph = *data->graph;
    if (!*linked) return KITH_OK;
    space->similarity = prepared;
    return kith_stored_graph(prepared, rows, &space->graph, error);
}

/* Leaves the guests' points in out->own, and their links in `links`. */
static kith_status place_guests(const kith_space *space, const kith_query *query, kith_arena *arena,
                                const kith_patients *out, kith_csr *links,
                                const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(place(space, query->guests, &out->own, monitor, error));
    if (space->similarity)
        return kith_link_guests(&space->points, space->similarity, &out->own, arena, links, monitor,
                                error);
    if (links->rows && !query->guest_links)
        return kith_fail(error, KITH_ERR_USAGE, "the model needs the new patients' --edges");
    if (links->rows) *links = *query->guest_links;
    return KITH_OK;
}

kith_status kith_view_patients(const kith_space *space, const kith_query *query, kith_arena *arena,
                               kith_patients *out, const kith_monitor *monitor, kith_error *error) {
    const int32_t columns = space->points.columns;
    const size_t bytes = (size_t)columns * sizeof(float);
    out->own = kith_new_matrix(arena, query->count, columns);
    out->near = kith_new_matrix(arena, query->count, columns);
    out->raw = query->members ? kith_new_matrix(arena, query->count, columns) : *query->guests;
    out->own_shares = KITH_NEW(arena, float, query->count);
    float *inverses = KITH_NEW(arena, float, out->own.stride);
    float *shifts = KITH_NEW(arena, float, out->own.stride);
    if (arena->failed) return kith_out_of_memory(error);

    kith_csr links = space->graph;
    if (!query->members) KITH_TRY(place_guests(space, query, arena, out, &links, monitor, error));
    for (int32_t i = 0; i < query->count; i++) {
        const int32_t row = query->members ? query->members[i] : i;
        if (i % BLOCK == 0) KITH_TRY(kith_poll(monitor, error));
        if (query->members) {
            memcpy(kith_row(&out->own, i), kith_row(&space->points, row), bytes);
            memcpy(kith_row(&out->raw, i), kith_row(space->features, row), bytes);
        }
        if (links.rows)
            out->own_shares[i] = add_neighbourhood(&space->points, &links, row,
                                                   kith_row(&out->own, i), kith_row(&out->near, i));
    }
    for (int32_t c = 0; c < columns; c++) {
        inverses[c] = 1 / space->scales[c];
        shifts[c] = -space->near_mean[c];
    }
    kith_rowwise()->scale_columns(&out->own, inverses, NULL, &out->own, false);
    kith_rowwise()->scale_columns(&out->near, inverses, shifts, &out->near, false);
    return KITH_OK;
}
