#include "models/trust/weigh.h"

#include "eval/stacking.h"

/* A likeness that chance does not give. */
static const double clear_likeness = 3;

/* Where the weights start, and stay if the labels are too few to move them. */
static const float PRIOR[KITH_TRUST_COUNT] = {
    [KITH_LINEAR] = 0.5f,         [KITH_CONTRASTED] = 0.25f,    [KITH_SMOOTHED] = 0.75f,
    [KITH_SELF_TAUGHT] = 1,       [KITH_COLUMNS] = 0.75f,       [KITH_EMBEDDING] = 0.5f,
    [KITH_SPREAD_LABELS] = 0.25f, [KITH_PAIRED_LABELS] = 0.125f};

/* The table's own default model is mostly the better of the two. */
static const float linear_beside_columns = 0.125f;

/* The prior log-odds that links which follow the features say more about the label than those do.
 */
static const double table_log_odds = -2, sparse_log_odds = 1;
static const double other_log_odds = -1; /* other links have paid their price already */
static const double least_belief = 0.03; /* a blend that is less likely is not worth running */

/* In log-likelihood: what a candidate must add to be kept. Among so many, a few labels always
 * favour some by chance, so one that nothing else speaks for starts at 0 and pays more. */
static const float believed_price = 0.1f, plausible_price = 1.5f, doubted_price = 3;

void kith_measure_shares(const kith_examples *examples, int32_t class_count, float *shares) {
    for (int32_t k = 0; k < class_count; k++) shares[k] = 0.5f;
    for (int32_t i = 0; i < examples->count; i++) shares[examples->classes[i]]++;
    for (int32_t k = 0; k < class_count; k++)
        shares[k] /= (float)examples->count + 0.5f * (float)class_count;
}

double kith_likeness_along_links(const kith_csr *graph, const kith_scores *scores,
                                 kith_arena *arena) {
    const int64_t classes = scores->class_count, ends = graph->offsets[graph->rows];
    double *means = KITH_NEW(arena, double, classes), sum = 0, squares = 0;
    if (!means || ends == 0) return 0;
    for (int32_t node = 0; node < graph->rows; node++)
        for (int64_t k = 0; k < classes; k++)
            means[k] += scores->values[node * classes + k] * (double)kith_degree(graph, node);
    for (int64_t k = 0; k < classes; k++) means[k] /= (double)ends;
    for (int32_t node = 0; node < graph->rows; node++)
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
            if (graph->neighbors[link] > node) break;
            const float *a = scores->values + node * classes;
            const float *b = scores->values + graph->neighbors[link] * classes;
            double product = 0, a_sum = 0, b_sum = 0;
            for (int64_t k = 0; k < classes; k++) {
                product += (a[k] - means[k]) * (b[k] - means[k]);
                a_sum += a[k] - means[k];
                b_sum += b[k] - means[k];
            }
            product -= a_sum * b_sum / (double)classes; /* what all classes share says nothing */
            sum += product;
            squares += product * product;
        }
    return squares > 0 ? sum / sqrt(squares) : 0;
}

static bool reads_links(int32_t candidate) {
    return candidate >= KITH_CONTRASTED && candidate != KITH_COLUMNS;
}

static float price_of(kith_trust candidate, double likeness) {
    if (candidate == KITH_PERCEPTRON) return plausible_price; /* it needs many labels */
    if (!reads_links(candidate) || likeness >= clear_likeness) return believed_price;
    const bool allows_unlike = candidate == KITH_CONTRASTED || candidate == KITH_EMBEDDING ||
                               candidate == KITH_PAIRED_LABELS;
    return allows_unlike && likeness <= -clear_likeness ? plausible_price : doubted_price;
}

/* Returns the cost of the weights that it finds. */
static double stack_up(const kith_held_out *held, const float *prices, float *weights,
                       kith_arena *arena) {
    float prior[KITH_TRUST_COUNT];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        prior[c] = prices[c] == believed_price ? PRIOR[c] : 0;
    if (prior[KITH_COLUMNS] > 0) prior[KITH_LINEAR] = linear_beside_columns;
    memcpy(weights, prior, sizeof prior);
    float *usual = KITH_NEW(arena, float, held->class_count);
    float *scratch = KITH_NEW(arena, float, (int64_t)held->count * held->class_count);
    if (arena->failed || held->count == 0) return 0;
    const kith_examples scored = {held->count, NULL, held->classes};
    kith_measure_shares(&scored, held->class_count, usual);
    for (int32_t k = 0; k < held->class_count; k++) usual[k] = logf(usual[k]);
    const kith_stack stack = {
        KITH_TRUST_COUNT, held->class_count, held->logits, &scored, usual, prices, prior};
    return kith_weigh_stack(&stack, weights, scratch);
}

void kith_weigh_trust(const kith_held_out *held, double likeness, float *weights,
                      kith_arena *arena) {
    const bool has_features = weights[KITH_LINEAR] > 0, of_table = weights[KITH_COLUMNS] > 0;
    float prices[KITH_TRUST_COUNT], unlinked[KITH_TRUST_COUNT];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        prices[c] = weights[c] == 0 ? INFINITY
                    : has_features  ? price_of((kith_trust)c, likeness)
                                    : believed_price;
    const double cost = stack_up(held, prices, weights, arena);
    if (!has_features) return;

    /* Links may follow the features and not the label, as when they join people of one age. So the
     * blend with them and the blend without are mixed by how likely each is. */
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        if (reads_links(c)) prices[c] = INFINITY;
    const double gain = stack_up(held, prices, unlinked, arena) - cost;
    const double log_odds = likeness < clear_likeness ? other_log_odds
                            : of_table                ? table_log_odds
                                                      : sparse_log_odds;
    double belief = 1 / (1 + exp(-gain - log_odds));
    if (fmin(belief, 1 - belief) < least_belief) belief = round(belief);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        weights[c] = (float)(belief * weights[c] + (1 - belief) * unlinked[c]);
}
