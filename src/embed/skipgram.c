#include "embed/skipgram.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "embed/corpus.h"
#include "embed/huffman.h"
#include "embed/rounds.h"
#include "kernels/skipgram.h"

enum {
    USUAL_WALKS = 10,
    USUAL_LENGTH = 80,
    INPUTS = KITH_TILE_INPUTS,
    STEPS_IN_A_TASK = 160, /* their rows stay in the level-2 cache */
    MOST_NOISE = 48        /* nodes that a step is set against; fewer cost accuracy */
};
static const float NOISE_RATE = 0.0375f, TREE_RATE = 0.025f; /* the first learning rates */
static const double MOST_LOAD = 2.5; /* the rate times the pairs that move a vector at once */
static const float PATH_LOAD = 6;    /* the pairs that a path through the tree weighs as much as */

enum { VECTORS, TARGETS };

typedef struct {
    kith_corpus corpus;
    int32_t width, window;
    int64_t walks_in_a_task, tasks;
    int64_t steps, most_outputs, most_columns; /* at most: in a task, a task and a tile */
    float rate;
    uint64_t key;
    /* Hierarchical softmax. */
    kith_huffman tree;
    /* Negative sampling. */
    kith_alias *noise;
    int32_t negatives, shared; /* noise nodes for each pair, and for all the pairs of a tile */
    float *band; /* (2 window + INPUTS) x INPUTS: the weights of a tile in the middle of a walk */
    float pairs; /* the sum of a step's weights there */
} trainer;

/* A task's walks, one after another, and what it has borrowed for them. */
typedef struct {
    int32_t walks;
    int32_t *ends; /* of each walk */
    int32_t *nodes;
    float **inputs;  /* for each step */
    float **outputs; /* for each step, and then the noise; or the forks above each step */
    float *sides;    /* of each of those forks: 1 or -1 */
    int32_t *depths; /* how many each step has */
    kith_pair_tile tile;
    kith_random random;
} batch;

/* Returns the bytes that a batch takes; `scratch` may be NULL. */
static size_t lay_out(const trainer *t, char *scratch, batch *b) {
    size_t used = 0;
#define TAKE(field, count)                                                                         \
    ((field) = scratch ? (void *)(scratch + used) : NULL, used += (size_t)(count) * sizeof *(field))
    TAKE(b->inputs, t->steps);
    TAKE(b->outputs, t->most_outputs);
    TAKE(b->tile.outputs, t->most_columns);
    TAKE(b->tile.weights, t->most_columns * INPUTS);
    TAKE(b->tile.scratch, t->most_columns * INPUTS);
    TAKE(b->ends, t->walks_in_a_task);
    TAKE(b->nodes, t->steps);
    TAKE(b->sides, t->most_outputs);
    TAKE(b->depths, t->steps);
#undef TAKE
    return used;
}

static batch take_walks(const trainer *t, int64_t task, void *scratch) {
    const int64_t first = task * t->walks_in_a_task;
    batch b = {.walks = (int32_t)kith_min(t->walks_in_a_task, t->corpus.walks - first),
               .tile = {.width = t->width, .rate = t->rate * kith_rate_left(task, t->tasks)},
               .random = {.key = kith_derive(t->key, (uint64_t)task)}};
    lay_out(t, scratch, &b);
    for (int32_t walk = 0, end = 0; walk < b.walks; walk++)
        b.ends[walk] = end += kith_corpus_walk(&t->corpus, first + walk, b.nodes + end);
    return b;
}

/* Negative sampling. */

/* Pairs the steps from `first` with the steps around them and with the noise. Where the walk ends,
 * a tile is filled up with an input of no weight. */
static void fill_tile(const trainer *t, batch *b, int32_t begin, int32_t first, int32_t end,
                      float *const *noise) {
    kith_pair_tile *tile = &b->tile;
    const int32_t low = (int32_t)kith_max(begin, first - t->window);
    const int32_t near = (int32_t)kith_min(end, first + INPUTS + t->window) - low;
    tile->count = near + t->shared;
    memcpy(tile->outputs, b->outputs + low, (size_t)near * sizeof(float *));
    memcpy(tile->outputs + near, noise, (size_t)t->shared * sizeof(float *));

    float present[INPUTS], pairs[INPUTS] = {0};
    for (int32_t i = 0; i < INPUTS; i++) {
        present[i] = first + i < end;
        tile->inputs[i] = b->inputs[first + i < end ? first + i : first];
    }
    const float *restrict band = t->band + (ptrdiff_t)(low - first + t->window) * INPUTS;
    float *restrict weights = tile->weights;
    for (int32_t o = 0; o < near; o++, band += INPUTS, weights += INPUTS)
        for (int32_t i = 0; i < INPUTS; i++) pairs[i] += weights[i] = band[i] * present[i];
    const float share = -(float)t->negatives / (float)t->shared;
    for (int32_t o = 0; o < t->shared; o++, weights += INPUTS)
        for (int32_t i = 0; i < INPUTS; i++) weights[i] = share * pairs[i];
}

static void train_against_noise(const void *user, int64_t task, kith_loans *loans, void *scratch) {
    const trainer *t = user;
    batch b = take_walks(t, task, scratch);
    const int32_t steps = b.ends[b.walks - 1], nodes = t->corpus.walker.graph.rows;
    const float load = b.tile.rate * t->pairs;
    for (int32_t i = 0; i < steps; i++) {
        b.inputs[i] = kith_borrow(loans, VECTORS, b.nodes[i], load * (float)(1 + t->negatives));
        b.outputs[i] = kith_borrow(loans, TARGETS, b.nodes[i], load);
    }
    /* About one noise node for each step. The tiles take turns at the sets of them. */
    float **noise = b.outputs + steps;
    const int32_t drawn = (int32_t)kith_pieces(steps, t->shared) * t->shared;
    const float noise_load = load * (float)t->negatives * (float)steps / (float)drawn;
    for (int32_t i = 0; i < drawn; i++) {
        const int32_t node =
            kith_draw_alias(t->noise, nodes, kith_derive(b.random.key, (uint64_t)i));
        noise[i] = kith_borrow(loans, TARGETS, node, noise_load);
    }
    kith_fetch(loans);

    for (int32_t walk = 0, begin = 0, turn = 0; walk < b.walks; begin = b.ends[walk++])
        for (int32_t first = begin; first < b.ends[walk]; first += INPUTS) {
            fill_tile(t, &b, begin, first, b.ends[walk], noise + turn);
            turn = (turn + t->shared) % drawn;
            kith_skipgram()->descend(&b.tile);
        }
}

/* A radius drawn from 1 to `window` would reach a step this often. */
static float chance_in_reach(int32_t distance, int32_t window) {
    return distance == 0 || distance > window ? 0 : (float)(window + 1 - distance) / (float)window;
}

static void prepare_noise(trainer *t, const kith_embed_settings *settings, kith_arena *arena) {
    const int32_t nodes = t->corpus.walker.graph.rows, reach = 2 * t->window + INPUTS;
    t->negatives = settings->negatives;
    t->shared = (int32_t)kith_min((int64_t)t->negatives * (t->window + 1), MOST_NOISE);
    t->most_columns = reach + t->shared;
    t->most_outputs = 2 * t->steps + t->shared;
    t->noise = kith_new_alias(arena, nodes, t->corpus.visits, 0.75);
    t->band = KITH_NEW(arena, float, (int64_t)reach *INPUTS);
    if (arena->failed) return;
    for (int32_t o = 0; o < reach; o++) {
        for (int32_t i = 0; i < INPUTS; i++)
            t->band[o * INPUTS + i] = chance_in_reach(abs(o - t->window - i), settings->window);
        t->pairs += t->band[(ptrdiff_t)o * INPUTS];
    }

    /* A tile moves a vector for all its pairs at once, which overshoots if they are very many: with
     * a wide window, or where one node is much of the noise. */
    double total = 0, largest = 0;
    for (int32_t node = 0; node < nodes; node++) {
        const double weight = pow(t->corpus.visits[node], 0.75);
        total += weight;
        largest = fmax(largest, weight);
    }
    const double pairs = t->pairs * (1.0 + t->negatives) * fmax(1, INPUTS * largest / total);
    t->rate = (float)fmin(NOISE_RATE, MOST_LOAD / pairs);
}

/* Hierarchical softmax. */

/* Trains the steps from `low` to before `high` to take the path to the one at `centre`. */
static void predict_step(batch *b, int32_t low, int32_t centre, int32_t high, const float *sides) {
    const int32_t others = high - low - 1;
    for (int32_t first = 0; first < others; first += INPUTS) {
        float present[INPUTS];
        for (int32_t i = 0; i < INPUTS; i++) {
            const int32_t step = low + (int32_t)kith_min(first + i, others - 1);
            b->tile.inputs[i] = b->inputs[step + (step >= centre)];
            present[i] = first + i < others;
        }
        float *restrict weights = b->tile.weights;
        for (int32_t o = 0; o < b->tile.count; o++, weights += INPUTS) {
            const float side = sides[o];
            for (int32_t i = 0; i < INPUTS; i++) weights[i] = side * present[i];
        }
        kith_skipgram()->descend(&b->tile);
    }
}

static void train_on_tree(const void *user, int64_t task, kith_loans *loans, void *scratch) {
    const trainer *t = user;
    batch b = take_walks(t, task, scratch);
    const float load = b.tile.rate * t->pairs;
    for (int32_t i = 0, forks = 0; i < b.ends[b.walks - 1]; i++) {
        b.depths[i] = 0;
        for (int32_t branch = t->tree.to_leaf[b.nodes[i]]; branch >= 0;
             branch = t->tree.to_fork[branch / 2], b.depths[i]++) {
            b.outputs[forks] = kith_borrow(loans, TARGETS, branch / 2, load);
            b.sides[forks++] = (float)(1 - branch % 2 * 2);
        }
        b.inputs[i] = kith_borrow(loans, VECTORS, b.nodes[i], load * PATH_LOAD);
    }
    kith_fetch(loans);

    for (int32_t walk = 0, begin = 0, forks = 0; walk < b.walks; begin = b.ends[walk++])
        for (int32_t i = begin; i < b.ends[walk]; forks += b.depths[i++]) {
            const int64_t radius = 1 + kith_below(&b.random, t->window);
            b.tile.outputs = b.outputs + forks;
            b.tile.count = b.depths[i];
            predict_step(&b, (int32_t)kith_max(begin, i - radius), i,
                         (int32_t)kith_min(b.ends[walk], i + radius + 1), b.sides + forks);
        }
}

static void prepare_tree(trainer *t, const kith_embed_settings *settings, kith_arena *arena) {
    t->tree = kith_new_huffman(arena, t->corpus.walker.graph.rows, t->corpus.visits);
    t->pairs = (float)t->window + 1;
    t->window = settings->window;
    t->most_columns = t->tree.depth;
    t->most_outputs = t->steps * t->tree.depth;
    /* A long run needs only small steps, and large ones fit the accidents of rare nodes' links. */
    const double steps_of_a_node = (double)settings->walks * settings->length;
    t->rate = TREE_RATE * (float)fmin(1, sqrt(USUAL_WALKS * USUAL_LENGTH / steps_of_a_node));
}

static kith_status train(const kith_embed_problem *problem, kith_arena *scratch,
                         const kith_embedding *out, kith_error *error) {
    const kith_embed_settings *settings = &problem->settings;
    trainer t = {.width = out->vectors.stride,
                 .window = (int32_t)kith_min(settings->window, settings->length - 1),
                 .walks_in_a_task = kith_max(1, STEPS_IN_A_TASK / settings->length),
                 .key = kith_derive_named(problem->key, "training")};
    KITH_TRY(kith_new_corpus(problem, scratch, &t.corpus, error));
    if (t.corpus.walks == 0) return KITH_OK;
    t.tasks = kith_pieces(t.corpus.walks, t.walks_in_a_task);
    t.steps = t.walks_in_a_task * settings->length;

    const bool on_tree = settings->negatives == KITH_HIERARCHICAL_SOFTMAX;
    (on_tree ? prepare_tree : prepare_noise)(&t, settings, scratch);
    const kith_matrix targets =
        problem->contexts ? *problem->contexts
                          : kith_new_matrix(scratch, out->vectors.rows, settings->dimensions);
    if (scratch->failed) return kith_out_of_memory(error);

    const kith_rounds rounds = {.tables = {[VECTORS] = out->vectors, [TARGETS] = targets},
                                .tasks = t.tasks,
                                .most_rows = t.steps + t.most_outputs,
                                .crowding = (double)t.steps / t.corpus.starts,
                                .train = on_tree ? train_on_tree : train_against_noise,
                                .user = &t,
                                .scratch_bytes = lay_out(&t, NULL, &(batch){0}),
                                .stage = "embedding"};
    const uint64_t key = kith_derive_named(problem->key, "vectors");
    kith_scatter_rows(&out->vectors, key);
    KITH_TRY(kith_run_rounds(&rounds, problem->monitor, error));
    kith_clear_untrained_rows(&out->vectors, key);
    return KITH_OK;
}

kith_status kith_embed_walks(const kith_embed_problem *problem, kith_arena *arena,
                             kith_embedding *out, kith_error *error) {
    kith_embed_problem full = *problem;
    kith_embed_settings *settings = &full.settings;
    if (!settings->walks) settings->walks = USUAL_WALKS;
    if (!settings->length) settings->length = USUAL_LENGTH;
    if (!settings->window) settings->window = 10;
    if (!settings->negatives) settings->negatives = 5;
    if (settings->p == 0) settings->p = 1;
    if (settings->q == 0) settings->q = 1;
    if (settings->length < 2)
        return kith_fail(error, KITH_ERR_USAGE,
                         "a walk of one node teaches nothing; use 2 or more");

    const int32_t nodes = problem->graph->rows;
    *out = (kith_embedding){.vectors = kith_new_matrix(arena, nodes, settings->dimensions)};
    if (arena->failed) return kith_out_of_memory(error);

    kith_arena scratch = {0};
    const kith_status status = train(&full, &scratch, out, error);
    kith_arena_free(&scratch);
    return status;
}
