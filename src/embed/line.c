/* LINE (Tang et al. 2015). In the first half of the columns, linked nodes get similar vectors; in
 * the second, nodes that link to the same others do. */
#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "embed/method.h"
#include "embed/rounds.h"
#include "graph/walks.h"
#include "kernels/dense.h"
#include "kernels/skipgram.h"

/* A node is drawn by the weight that leaves it, and then several of its links by theirs: each is a
 * draw from all the links by weight, and together they cost one visit to the node's vector. */
enum {
    SOURCES = KITH_TILE_INPUTS,
    FAN = 4,               /* links of each source */
    LINKS = SOURCES * FAN, /* in a tile */
    NOISE = 8,             /* draws that stand for the negatives of all those links */
    SHARERS = 2,           /* tiles that use the same noise */
    TILES = 32,            /* in a task */
    COLUMNS = LINKS + NOISE,
    SAMPLES_OF_A_LINK = 200,
    FEWEST_SAMPLES = 1000000
};

typedef struct {
    kith_walker walker;
    kith_alias *sources, *noise;
    int32_t linked; /* nodes */
    int32_t negatives;
    int64_t tasks;
    float rate;
    /* Of the order in training. */
    int32_t width;
    int target_table;
    uint64_t key;
} trainer;

static void train(const void *user, int64_t task, kith_loans *loans, void *scratch) {
    (void)scratch;
    const trainer *t = user;
    const int32_t nodes = t->walker.graph.rows;
    const float rate = t->rate * kith_rate_left(task, t->tasks);
    const float noise_weight = (float)t->negatives * FAN / NOISE;
    const uint64_t key = kith_derive(t->key, (uint64_t)task);
    uint64_t drawn = 0;

    /* Each kind of draw has its own loop, in which the reads from memory overlap. */
    int32_t from[TILES * SOURCES], to[TILES * LINKS];
    for (int i = 0; i < TILES * SOURCES; i++)
        from[i] = kith_draw_alias(t->sources, nodes, kith_derive(key, drawn++));
    for (int i = 0; i < TILES * LINKS; i++)
        to[i] = kith_draw_neighbor(&t->walker, from[i / FAN], kith_derive(key, drawn++));

    float *inputs[TILES * SOURCES], *outputs[TILES][COLUMNS];
    for (int i = 0; i < TILES * SOURCES; i++)
        inputs[i] = kith_borrow(loans, 0, from[i], rate * FAN * (float)(1 + t->negatives));
    for (int i = 0; i < TILES * LINKS; i++)
        outputs[i / LINKS][i % LINKS] = kith_borrow(loans, t->target_table, to[i], rate);
    for (int first = 0; first < TILES; first += SHARERS)
        for (int o = LINKS; o < COLUMNS; o++) {
            const int32_t node = kith_draw_alias(t->noise, nodes, kith_derive(key, drawn++));
            float *row =
                kith_borrow(loans, t->target_table, node, rate * noise_weight * SOURCES * SHARERS);
            for (int i = first; i < first + SHARERS; i++) outputs[i][o] = row;
        }
    kith_fetch(loans);

    float weights[COLUMNS * SOURCES], steps[COLUMNS * SOURCES];
    for (int o = 0; o < COLUMNS; o++)
        for (int i = 0; i < SOURCES; i++)
            weights[o * SOURCES + i] = o < LINKS ? (float)(o / FAN == i) : -noise_weight;
    kith_pair_tile tile = {
        .width = t->width, .count = COLUMNS, .weights = weights, .scratch = steps, .rate = rate};
    for (ptrdiff_t i = 0; i < TILES; i++) {
        memcpy(tile.inputs, inputs + i * SOURCES, sizeof tile.inputs);
        tile.outputs = outputs[i];
        kith_skipgram()->descend(&tile);
    }
}

/* Trains one order, and writes its vectors at unit length from column `first`. */
static kith_status embed_order(const kith_embed_problem *problem, trainer *t, int order,
                               int32_t first, int32_t columns, const kith_matrix *out,
                               kith_error *error) {
    kith_arena arena = {0};
    const kith_matrix vectors = kith_new_matrix(&arena, out->rows, columns);
    const kith_matrix targets = kith_new_matrix(&arena, order == 2 ? out->rows : 0, columns);
    const kith_rounds rounds = {.tables = {vectors, targets},
                                .tasks = t->tasks,
                                .most_rows = TILES * (SOURCES + LINKS + NOISE / SHARERS),
                                .crowding = (double)(TILES * SOURCES) / t->linked,
                                .train = train,
                                .user = t,
                                .stage = order == 1 ? "first order" : "second order"};
    t->width = vectors.stride;
    t->target_table = order - 1;
    t->key = kith_derive(problem->key, (uint64_t)order);
    const uint64_t key = kith_derive_named(t->key, "vectors");

    kith_status status = arena.failed ? kith_out_of_memory(error) : KITH_OK;
    if (status != KITH_OK) goto cleanup;
    kith_scatter_rows(&vectors, key);
    status = kith_run_rounds(&rounds, problem->monitor, error);
    if (status != KITH_OK) goto cleanup;
    kith_clear_untrained_rows(&vectors, key);
    for (int32_t node = 0; node < out->rows; node++) {
        const float *row = kith_row(&vectors, node);
        const float length = sqrtf(kith_dense()->dot(columns, row, row));
        if (length > 0)
            kith_dense()->add_scaled(columns, 1 / length, row, kith_row(out, node) + first);
    }

cleanup:
    kith_arena_free(&arena);
    return status;
}

static kith_status embed_both(const kith_embed_problem *problem, kith_arena *scratch,
                              const kith_matrix *out, kith_error *error) {
    const kith_csr *graph = problem->graph;
    const int64_t links = graph->offsets[graph->rows];
    if (links == 0) return KITH_OK;
    const int64_t samples = problem->settings.samples
                                ? problem->settings.samples * links
                                : kith_max(FEWEST_SAMPLES, SAMPLES_OF_A_LINK * links);
    trainer t = {.negatives = problem->settings.negatives ? problem->settings.negatives : 5,
                 .tasks = kith_pieces(samples, (int64_t)TILES * LINKS)};
    KITH_TRY(kith_new_walker(graph, 1, 1, scratch, &t.walker, error));

    double *degrees = KITH_NEW(scratch, double, graph->rows); /* weighted, in and out */
    if (!degrees) return kith_out_of_memory(error);
    for (int64_t link = 0; link < links; link++)
        degrees[graph->neighbors[link]] += graph->weights ? graph->weights[link] : 1;
    for (int32_t node = 0; node < graph->rows; node++) {
        degrees[node] += t.walker.strengths[node];
        t.linked += degrees[node] > 0;
    }
    t.sources = kith_new_alias(scratch, graph->rows, t.walker.strengths, 1);
    t.noise = kith_new_alias(scratch, graph->rows, degrees, 0.75);
    if (scratch->failed) return kith_out_of_memory(error);
    /* With many negatives, the one step that a tile takes for them all would overshoot. */
    t.rate = fminf(0.025f, 0.15f / (float)(1 + t.negatives));

    const int32_t second = out->columns / 2, first = out->columns - second;
    KITH_TRY(embed_order(problem, &t, 1, 0, first, out, error));
    return second ? embed_order(problem, &t, 2, first, second, out, error) : KITH_OK;
}

static kith_status embed(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error) {
    if (problem->settings.negatives == KITH_HIERARCHICAL_SOFTMAX)
        return kith_fail(error, KITH_ERR_USAGE,
                         "line has no hierarchical softmax; give --negatives 1 or more");
    *out = (kith_embedding){
        .vectors = kith_new_matrix(arena, problem->graph->rows, problem->settings.dimensions)};
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = embed_both(problem, &scratch, &out->vectors, error);
    kith_arena_free(&scratch);
    return status;
}

const kith_embed_method kith_embed_line = {.name = "line",
                                           .summary =
                                               "close where nodes are linked or share neighbours",
                                           .takes_directed = true,
                                           .embed = embed};
