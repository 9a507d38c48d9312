#include "models/trust/weigh.h"

#include "eval/stacking.h"
#include "kernels/dense.h"

/* A likeness that chance does not give. */
static const double clear_likeness = 3;

/* Where the weights start, and stay if the labels are too few to move them. */
static const float PRIOR[KITH_TRUST_COUNT] = {
    [KITH_LINEAR] = 0.25f,        [KITH_CONTRASTED] = 0.25f,
    [KITH_SMOOTHED] = 0.75f,      [KITH_SMOOTHED_PERCEPTRON] = 0.75f,
    [KITH_SELF_TAUGHT] = 1,       [KITH_COLUMNS] = 0.75f,
    [KITH_EMBEDDING] = 0.5f,      [KITH_SPREAD_LABELS] = 0.5f,
    [KITH_PAIRED_LABELS] = 0.125f};

/* Its network is mostly the better of the two. */
static const float smoothed_beside_network = 0.125f;

/* The prior log-odds that links which follow the features say more about the label than those do.
 */
static const double table_log_odds = -2, sparse_log_odds = 1;
static const double other_log_odds = -1; /* other links have paid their price already */
static const double least_belief = 0.03; /* a blend that is less likely is not worth running */

/* In log-likelihood: what a candidate must add to be kept. Among so many, a few labels always
 * favour some by chance, so one that nothing else speaks for starts at 0 and pays more. */
static const float believed_price = 0.1f, plausible_price = 1.5f, doubted_price = 3;

/* With fewer held-out labels, even a perfect candidate could hardly earn a weight from 0. */
enum { FEWEST_TO_EARN = 16 };

/* The scores less each class's mean, and then less each node's. With a graph, a node counts in the
 * first mean as often as it has links. */
static kith_matrix centred(const kith_matrix *scores, const kith_csr *graph, kith_arena *arena) {
    const int32_t classes = scores->columns;
    const kith_matrix out = {scores->rows, classes, classes,
                             KITH_NEW(arena, float, (int64_t)scores->rows *classes)};
    double *means = KITH_NEW(arena, double, classes), total = 1e-9;
    for (int32_t node = 0; node < out.rows && !arena->failed; node++) {
        const double weight = graph ? kith_degree(graph, node) : 1;
        total += weight;
        for (int32_t k = 0; k < classes; k++) means[k] += weight * kith_row(scores, node)[k];
    }
    for (int32_t node = 0; node < out.rows && !arena->failed; node++) {
        float *row = kith_row(&out, node), sum = 0;
        for (int32_t k = 0; k < classes; k++)
            sum += row[k] = kith_row(scores, node)[k] - (float)(means[k] / total);
        for (int32_t k = 0; k < classes; k++) row[k] -= sum / (float)classes;
    }
    return out;
}

double kith_spread_of(const kith_matrix *scores, kith_arena *arena) {
    const kith_matrix rest = centred(scores, NULL, arena);
    const int64_t cells = (int64_t)rest.rows * rest.columns;
    return arena->failed ? 0 : sqrtf(kith_dense()->dot(cells, rest.values, rest.values));
}

double kith_likeness_along_links(const kith_csr *graph, const kith_matrix *scores,
                                 kith_arena *arena) {
    const kith_matrix rest = centred(scores, graph, arena);
    double sum = 0, squares = 0;
    for (int32_t node = 0; node < graph->rows && !arena->failed; node++)
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
            if (graph->neighbors[link] > node) break;
            const float *a = kith_row(&rest, node), *b = kith_row(&rest, graph->neighbors[link]);
            double product = 0;
            for (int32_t k = 0; k < rest.columns; k++) product += a[k] * b[k];
            sum += product;
            squares += product * product;
        }
    return squares > 0 ? sum / sqrt(squares) : 0;
}

static bool reads_links(int32_t candidate) {
    return candidate != KITH_LINEAR && candidate != KITH_PERCEPTRON && candidate != KITH_COLUMNS;
}

static float price_of(kith_trust candidate, double likeness) {
    if (candidate == KITH_PERCEPTRON) return plausible_price; /* it needs many labels */
    if (candidate == KITH_DEGREE) return doubted_price;       /* likeness says nothing of it */
    if (!reads_links(candidate) || likeness >= clear_likeness) return believed_price;
    const bool allows_unlike = candidate == KITH_CONTRASTED || candidate == KITH_EMBEDDING ||
                               candidate == KITH_PAIRED_LABELS;
    return allows_unlike && likeness <= -clear_likeness ? plausible_price : doubted_price;
}

/* Returns the cost of the weights that it finds. */
static double stack_up(const kith_trial *held, const float *prices, float *weights,
                       kith_arena *arena) {
    float prior[KITH_TRUST_COUNT];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        prior[c] = prices[c] == believed_price ? PRIOR[c] : 0;
    if (prior[KITH_SMOOTHED_PERCEPTRON] > 0) prior[KITH_SMOOTHED] = smoothed_beside_network;
    memcpy(weights, prior, sizeof prior);
    if (arena->failed || held->held.count == 0) return 0;
    const kith_stack stack = {KITH_TRUST_COUNT,
                              held->class_count,
                              held->logits,
                              &held->held,
                              held->shares,
                              prices,
                              prior};
    return kith_weigh_stack(&stack, weights, arena);
}

static double cost_of_guessing(const kith_trial *held) {
    double cost = 0;
    for (int32_t i = 0; i < held->held.count; i++)
        cost -= logf(held->shares[held->held.classes[i]]);
    return cost;
}

void kith_weigh_alike(const kith_trial *held, float *weights, kith_arena *arena) {
    float prices[KITH_TRUST_COUNT];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        prices[c] = weights[c] == 0 ? INFINITY : believed_price;
    stack_up(held, prices, weights, arena);
}

void kith_weigh_trust(const kith_trial *held, double likeness, float *weights, kith_arena *arena) {
    if (weights[KITH_LINEAR] == 0) { /* there are no features to fall back on */
        kith_weigh_alike(held, weights, arena);
        return;
    }
    const bool of_table = weights[KITH_COLUMNS] > 0;
    float prices[KITH_TRUST_COUNT], unlinked[KITH_TRUST_COUNT];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        prices[c] =
            weights[c] == 0 || reads_links(c) ? INFINITY : price_of((kith_trust)c, likeness);
    const double unlinked_cost = stack_up(held, prices, unlinked, arena);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        if (weights[c] > 0) prices[c] = price_of((kith_trust)c, likeness);
    /* Features that tell nothing of the labels cannot speak against the links either. */
    if (weights[KITH_SPREAD_LABELS] > 0 && fabs(likeness) < clear_likeness &&
        cost_of_guessing(held) - unlinked_cost < plausible_price) {
        prices[KITH_SPREAD_LABELS] = believed_price;
        if (held->held.count < FEWEST_TO_EARN) prices[KITH_EMBEDDING] = believed_price;
    }

    /* Links may follow the features and not the label, as when they join people of one age. So the
     * blend with them and the blend without are mixed by how likely each is. */
    const double gain = unlinked_cost - stack_up(held, prices, weights, arena);
    const double log_odds = likeness < clear_likeness ? other_log_odds
                            : of_table                ? table_log_odds
                                                      : sparse_log_odds;
    double belief = 1 / (1 + exp(-gain - log_odds));
    if (fmin(belief, 1 - belief) < least_belief) belief = round(belief);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        weights[c] = (float)(belief * weights[c] + (1 - belief) * unlinked[c]);
}
