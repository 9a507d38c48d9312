/* `auto`: a logistic regression on the evidence, and boosted trees for what that leaves. The line
 * keeps the best pairs apart, where trees alone would tie them. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sort.h"
#include "base/tasks.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "links/examples.h"
#include "links/regression.h"
#include "links/scorer.h"
#include "models/trees/grow.h"

enum { WIDTH = KITH_EVIDENCE_COLUMNS, BLOCK = 128, SORTED_ROWS = 8192, ROWS_FOR_THREADS = 10000 };
enum { MOST_TREES = 100, MOST_LEAVES = 16, LINKS_PER_TREE = 20 };
static const float RIDGE = 1.5f, CAUTION = 0.3f;

struct kith_link_rule {
    int64_t links; /* of the network that it was learned on */
    float weights[WIDTH];
    int32_t tree_count, tree_sizes[MOST_TREES];
    kith_node trees[MOST_TREES][2 * MOST_LEAVES];
};

typedef struct {
    kith_evidence evidence;
    const kith_link_rule *rule;
} blend;

typedef struct {
    const blend *model;
    int32_t count;
    const float *rows;
    float *scores;
} scoring;

/* The examples cannot tell very good odds apart, and the line gives its highest to oddities. So, as
 * by the rule of succession, the odds are held to a multiple of the witnesses. */
static float tempered(float log_odds, float witnesses) {
    return log_odds < -30 ? log_odds : -logf(expf(-log_odds) + CAUTION / (1 + witnesses));
}

static kith_status score_block(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)error;
    const scoring *job = user;
    const kith_link_rule *rule = job->model->rule;
    const int32_t count = (int32_t)kith_min(BLOCK, job->count - block * BLOCK);
    const float *rows = job->rows + block * BLOCK * WIDTH;
    float *scores = job->scores + block * BLOCK;
    for (int32_t i = 0; i < count; i++)
        scores[i] = kith_dense()->dot(WIDTH, rule->weights, rows + i * WIDTH);
    const kith_matrix columns = {WIDTH, count, BLOCK, scratch};
    kith_dense()->transpose(count, WIDTH, rows, WIDTH, columns.values, BLOCK);
    for (int32_t t = 0; t < rule->tree_count; t++)
        kith_trees()->add_tree(rule->trees[t], rule->tree_sizes[t], &columns, scores);
    for (int32_t i = 0; i < count; i++)
        scores[i] = tempered(scores[i], kith_count_witnesses(rows + i * WIDTH));
    return KITH_OK;
}

static kith_status score(const kith_scorer *scorer, const kith_links *links, float *scores,
                         kith_link_context context) {
    float *rows = KITH_NEW(context.arena, float, (int64_t)links->count *WIDTH);
    if (!rows) return kith_out_of_memory(context.error);
    scoring job = {scorer->fitted, links->count, rows, scores};
    KITH_TRY(kith_describe_links(&job.model->evidence, links, rows, context));
    const kith_tasks tasks = {kith_pieces(links->count, BLOCK), score_block, &job,
                              sizeof(float) * WIDTH * BLOCK};
    return kith_run_tasks(&tasks, context.monitor, context.error);
}

static kith_status shortlist(const kith_scorer *scorer, int32_t wanted, kith_links *out,
                             bool *exact, kith_link_context context) {
    const blend *model = scorer->fitted;
    *exact = false;
    return kith_promising_links(&model->evidence,
                                (int32_t)kith_max(kith_shortlist_size(scorer->network), 3 * wanted),
                                out, context);
}

/* The trees cut at quantiles, and read only the columns that vary. `words` is scratch. */
static void choose_cuts(kith_samples *samples, int32_t *features, uint64_t *words) {
    kith_matrix *columns = &samples->values;
    int32_t kept = 0;
    const int32_t rows = columns->columns, count = (int32_t)kith_min(rows, SORTED_ROWS);
    for (int32_t c = 0; c < WIDTH - 1; c++) {
        const float *values = kith_row(columns, c);
        for (int64_t i = 0; i < count; i++)
            words[i] = kith_keyed(values[i * rows / count], (uint32_t)(i * rows / count));
        kith_sort_keyed(count, words, words + count);
        if (words[0] >> 32 == words[count - 1] >> 32) continue;
        for (int32_t k = 0; k < KITH_KNOTS; k++)
            kith_row(&samples->knots, c)[k] =
                values[kith_item_of(words[(k + 1) * (count - 1) / KITH_KNOTS])];
        memmove(kith_row(columns, kept), values, (size_t)rows * sizeof(float));
        features[kept++] = c;
    }
    columns->rows = kept;
}

/* Adds the latest tree, if there is one, to the sums, and finds what is left for the next. */
static void update_efforts(const kith_regression *line, float doubt, const kith_grower *grower) {
    const int32_t rows = line->columns.columns;
#pragma omp parallel for if (rows > ROWS_FOR_THREADS)
    for (int32_t first = 0; first < rows; first += BLOCK) {
        const int32_t count = (int32_t)kith_min(BLOCK, rows - first);
        const kith_matrix block = {WIDTH, count, line->columns.stride,
                                   line->columns.values + first};
        if (grower->node_count)
            kith_trees()->add_tree(grower->nodes, grower->node_count, &block, line->sums + first);
        for (int32_t i = first; i < first + count; i++) {
            const kith_response at = kith_respond(line->sums[i], doubt, line->factors[i]);
            grower->efforts[i] = (kith_effort){(line->targets[i] - at.chance) * at.slope,
                                               at.chance * (1 - at.chance) * at.slope * at.slope};
        }
    }
}

/* Goes on from the line's sums, and overwrites its columns. */
static kith_status boost(const kith_regression *line, float doubt, int32_t links, uint64_t key,
                         kith_link_rule *rule, kith_link_context context) {
    const int32_t rows = line->columns.columns;
    int32_t features[WIDTH];
    kith_samples samples = {line->columns, features,
                            kith_new_matrix(context.arena, WIDTH, KITH_KNOTS)};
    uint64_t *words = KITH_NEW(context.arena, uint64_t, 2 * SORTED_ROWS);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    choose_cuts(&samples, features, words);
    if (samples.values.rows == 0) return KITH_OK;
    const kith_tree_settings settings = {.most_leaves = MOST_LEAVES,
                                         .tried_columns = (samples.values.rows + 2) / 3,
                                         .least_weight = 2,
                                         .least_gain = 8,
                                         .ridge = 5,
                                         .rate = 0.21f};
    const int32_t trees = (int32_t)kith_min(MOST_TREES, links / LINKS_PER_TREE);
    kith_grower grower;
    KITH_TRY(kith_start_grower(&samples, &settings, key, context.arena, &grower, context.error));

    for (int32_t t = 0; t < trees; t++) {
        KITH_TRY(kith_progress(context.monitor, "blending", (double)t / trees, context.error));
        update_efforts(line, doubt, &grower);
        kith_grow_tree(&grower, (rows + 1) / 2);
        kith_copy_tree(&grower, rule->trees[t]);
        rule->tree_sizes[rule->tree_count++] = grower.node_count;
    }
    return KITH_OK;
}

static kith_status learn(const kith_network *network, uint64_t key, kith_link_rule *rule,
                         kith_link_context context) {
    float *weights = rule->weights;
    kith_link_examples examples;
    kith_usual_weights(network, weights);
    KITH_TRY(kith_draw_link_examples(network, key, &examples, context));
    if (examples.links == 0) return KITH_OK;
    const kith_matrix rows = {examples.count, WIDTH, WIDTH, examples.rows};
    const kith_regression line = {kith_transposed(context.arena, &rows), examples.targets,
                                  KITH_NEW(context.arena, float, kith_padded(examples.count)),
                                  RIDGE, examples.factors};
    KITH_TRY(kith_regress(&line, weights, context));
    const float doubt = expf(weights[WIDTH - 1]);

    weights[0] += log1pf(doubt); /* so that a score is the share of the ceiling, in log-odds */
    return boost(&line, doubt, examples.links, kith_derive_named(key, "trees"), rule, context);
}

static kith_status learn_rule(const kith_network *network, uint64_t key, kith_link_rule *rule,
                              kith_link_context context) {
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = learn(network, kith_derive_named(key, "blend"), rule, context);
    kith_arena_free(&scratch);
    rule->links = kith_link_count(network);
    return status;
}

kith_link_rule *kith_new_link_rule(kith_arena *arena) {
    return KITH_NEW(arena, kith_link_rule, 1);
}

kith_status kith_fit_blend(const kith_network *network, kith_link_rule *rule, uint64_t key,
                           kith_scorer *out, kith_link_context context) {
    blend *model = KITH_NEW(context.arena, blend, 1);
    if (!rule) rule = kith_new_link_rule(context.arena);
    if (!model || !rule) return kith_out_of_memory(context.error);
    model->rule = rule;
    *out = (kith_scorer){"auto", network, model, score, shortlist, .gives_log_odds = true};
    if (!rule->links) KITH_TRY(learn_rule(network, key, rule, context));
    const float share = (float)kith_link_count(network) / (float)rule->links;
    KITH_TRY(kith_gather_evidence(network, share, key, &model->evidence, context));
    out->vectors = model->evidence.factors.vectors;
    return KITH_OK;
}
