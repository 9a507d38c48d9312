/* L-BFGS, on floats. The logits are linear in the parameters, so the line search needs no product
 * with the graph, and an iteration costs two: a general solver would spend two on each trial. */
#include "models/text/logistic.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "eval/metrics.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/lbfgs.h"
#include "kernels/sparse_product.h"

enum { MOST_ITERATIONS = 100, MOST_TRIALS = 30, MOST_PENALTIES = 8 };
/* The penalty falls in steps, until one leaves this share of the held-out loss. */
static const double PENALTY_STEP = 4, LEVEL = 0.99;
/* A fit ends once two iterations gain less than this share of its objective. */
static const double ROUGH = 2e-3, FINE = 5e-4;

/* A vector has a row for each parameter, and a last one for the bias. */
typedef struct {
    const kith_word_map *map;
    const kith_model_data *data;
    const kith_monitor *monitor;
    kith_error *error;
    kith_arena arena;
    int32_t classes;
    int64_t size; /* of a vector */
    kith_matrix point, gradient, direction, best;
    kith_matrix effects;
    double penalty;

    kith_examples train;
    kith_sparse_matrix weights, by_word;
    kith_matrix logits, change, residuals;
    float *prior, *bias, *means; /* for each class */

    kith_lbfgs memory;
} solver;

static double dot(const solver *s, const kith_matrix *a, const kith_matrix *b) {
    return kith_dense()->dot(s->size, a->values, b->values);
}

static void add(const solver *s, double scale, const kith_matrix *from, const kith_matrix *to) {
    kith_dense()->add_scaled(s->size, (float)scale, from->values, to->values);
}

static void copy(const solver *s, float scale, const kith_matrix *from, const kith_matrix *to) {
    kith_copy_scaled(s->size, scale, from->values, to->values);
}

static float *bias_in(const kith_matrix *vector) {
    return kith_row(vector, vector->rows - 1);
}

/* Leaves the columns' means in s->means. */
static void centre(const solver *s, const kith_matrix *matrix) {
    for (int32_t k = 0; k < s->classes; k++) {
        double sum = 0;
        for (int32_t i = 0; i < matrix->rows; i++) sum += kith_row(matrix, i)[k];
        s->means[k] = (float)(sum / matrix->rows);
    }
    for (int32_t i = 0; i < matrix->rows; i++)
        kith_dense()->add_scaled(s->classes, -1, s->means, kith_row(matrix, i));
}

static void add_to_rows(const float *row, const kith_matrix *matrix) {
    for (int32_t i = 0; i < matrix->rows; i++)
        kith_dense()->add_scaled(matrix->columns, 1, row, kith_row(matrix, i));
}

/* The features are centred, which spares the solver the one direction that they all share. Returns
 * the vector's effects. */
static const kith_matrix *find_logits(const solver *s, const kith_matrix *vector,
                                      const kith_matrix *logits) {
    const kith_matrix *effects = s->map->expand ? &s->effects : vector;
    if (s->map->expand) s->map->expand(s->map, vector, effects);
    kith_multiply_sparse(&s->weights, effects, logits);
    centre(s, logits);
    add_to_rows(bias_in(vector), logits);
    return effects;
}

/* Brings the logits and the bias up to date with the point, and returns its effects. */
static const kith_matrix *settle(const solver *s) {
    const kith_matrix *effects = find_logits(s, &s->point, &s->logits);
    add_to_rows(s->prior, &s->logits);
    for (int32_t k = 0; k < s->classes; k++)
        s->bias[k] = s->prior[k] + bias_in(&s->point)[k] - s->means[k];
    return effects;
}

/* The summed loss after a step along the direction. It leaves its gradient in the residuals. */
static double loss_after(const solver *s, float step) {
    double loss = 0;
    for (int32_t i = 0; i < s->train.count; i++) {
        const float *logits = kith_row(&s->logits, i), *change = kith_row(&s->change, i);
        float *row = kith_row(&s->residuals, i), top = -INFINITY, sum = 0;
        for (int32_t k = 0; k < s->classes; k++) {
            row[k] = logits[k] + step * change[k];
            top = row[k] > top ? row[k] : top;
        }
        loss += top - row[s->train.classes[i]];
        for (int32_t k = 0; k < s->classes; k++)
            sum += row[k] = row[k] - top > -30 ? expf(row[k] - top) : 0;
        loss += logf(sum);
        kith_scale(s->classes, 1 / sum, row);
        row[s->train.classes[i]] -= 1;
    }
    return loss;
}

static void find_gradient(const solver *s) {
    centre(s, &s->residuals);
    kith_multiply_sparse(&s->by_word, &s->residuals, s->map->contract ? &s->effects : &s->gradient);
    if (s->map->contract) s->map->contract(s->map, &s->effects, &s->gradient);
    for (int32_t k = 0; k < s->classes; k++)
        bias_in(&s->gradient)[k] = s->means[k] * (float)s->train.count;
    add(s, s->penalty, &s->point, &s->gradient);
}

/* Takes one step, and returns the objective there; or else the old one, if no step gains. */
static double descend(solver *s, double objective) {
    kith_lbfgs_direction(&s->memory, s->gradient.values, s->direction.values);
    const double slope = dot(s, &s->gradient, &s->direction);
    if (!(slope < 0)) return objective;
    find_logits(s, &s->direction, &s->change);
    const double squares = dot(s, &s->point, &s->point), cross = dot(s, &s->point, &s->direction),
                 length = dot(s, &s->direction, &s->direction);
    double step = 1;
    for (int32_t trial = 0; trial < MOST_TRIALS; trial++, step /= 2) {
        const double reached = loss_after(s, (float)step) +
                               s->penalty / 2 * (squares + step * (2 * cross + step * length));
        if (!(reached <= objective + 1e-2 * step * slope)) continue;
        const int32_t m = s->memory.remembered++ % KITH_LBFGS_MEMORY;
        const kith_matrix taken = {.values = s->memory.steps[m]},
                          turn = {.values = s->memory.turns[m]};
        copy(s, (float)step, &s->direction, &taken);
        add(s, 1, &taken, &s->point);
        kith_dense()->add_scaled((int64_t)s->train.count * s->logits.stride, (float)step,
                                 s->change.values, s->logits.values);
        copy(s, -1, &s->gradient, &turn);
        find_gradient(s);
        add(s, 1, &s->gradient, &turn);
        return reached;
    }
    return objective;
}

/* From the point as it stands, which must be settled. What was learned of the curvature is kept. */
static kith_status minimise(solver *s, double penalty, double tolerance, double progress) {
    for (int32_t m = 0; m < kith_min(s->memory.remembered, KITH_LBFGS_MEMORY); m++)
        kith_dense()->add_scaled(s->size, (float)(penalty - s->penalty), s->memory.steps[m],
                                 s->memory.turns[m]);
    s->penalty = penalty;
    double objective = loss_after(s, 0) + penalty / 2 * dot(s, &s->point, &s->point),
           gain = INFINITY;
    find_gradient(s);
    for (int32_t iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        KITH_TRY(kith_progress(s->monitor, "training", progress, s->error));
        const double reached = descend(s, objective), gained_before = gain;
        gain = objective - reached;
        objective = reached;
        if (gain == 0 || (iteration > 2 && gain + gained_before < tolerance * objective)) break;
    }
    return KITH_OK;
}

static kith_status take_examples(solver *s, const kith_examples *train) {
    s->train = *train;
    s->weights = kith_weigh_words(&s->arena, s->data, train, s->map->routes);
    if (!s->arena.failed) s->by_word = kith_transpose_sparse(&s->arena, &s->weights);
    s->logits = kith_new_matrix(&s->arena, train->count, s->classes);
    s->change = kith_new_matrix(&s->arena, train->count, s->classes);
    s->residuals = kith_new_matrix(&s->arena, train->count, s->classes);
    if (s->arena.failed) return kith_out_of_memory(s->error);
    settle(s);
    return KITH_OK;
}

/* Leaves the point at the best penalty. */
static kith_status choose_penalty(solver *s, const kith_labels *split, double *chosen) {
    const kith_examples *val = &split->val;
    const kith_sparse_matrix weights = kith_weigh_words(&s->arena, s->data, val, s->map->routes);
    const kith_matrix logits = kith_new_matrix(&s->arena, val->count, s->classes);
    KITH_TRY(take_examples(s, &split->train));
    double least = INFINITY, penalty = s->map->strongest_penalty;
    for (int32_t i = 0; i < MOST_PENALTIES; i++, penalty /= PENALTY_STEP) {
        KITH_TRY(minimise(s, penalty, ROUGH, (double)i / MOST_PENALTIES));
        kith_multiply_sparse(&weights, settle(s), &logits);
        add_to_rows(s->bias, &logits);
        double loss = 0;
        for (int32_t v = 0; v < val->count; v++)
            loss += kith_logit_loss(1, s->classes, kith_row(&logits, v), &val->classes[v]);
        if (loss >= least) break;
        const bool levelled = loss > LEVEL * least;
        least = loss;
        *chosen = penalty;
        copy(s, 1, &s->point, &s->best);
        if (levelled) break;
    }
    copy(s, 1, &s->best, &s->point);
    return KITH_OK;
}

static kith_status start(solver *s, const kith_examples *train) {
    kith_matrix *const vectors[] = {&s->point, &s->gradient, &s->direction, &s->best};
    const int32_t rows = s->map->parameter_rows + 1;
    for (int32_t i = 0; i < KITH_COUNT(vectors); i++)
        *vectors[i] = kith_new_matrix(&s->arena, rows, s->classes);
    s->size = (int64_t)rows * s->point.stride;
    s->memory = kith_new_lbfgs(&s->arena, s->size);
    s->effects = kith_new_matrix(
        &s->arena, s->map->expand ? s->map->routes.count * s->data->sparse->columns : 0,
        s->classes);
    s->prior = KITH_NEW(&s->arena, float, s->classes);
    s->bias = KITH_NEW(&s->arena, float, s->classes);
    s->means = KITH_NEW(&s->arena, float, s->classes);
    if (s->arena.failed) return kith_out_of_memory(s->error);
    for (int32_t i = 0; i < train->count; i++) s->prior[train->classes[i]]++;
    for (int32_t k = 0; k < s->classes; k++)
        s->prior[k] = logf((s->prior[k] + 1) / (float)train->count);
    return KITH_OK;
}

static kith_status fit(solver *s, const kith_labels *labels, uint64_t seed, float share,
                       kith_store *fitted) {
    kith_labels split;
    double penalty = s->map->usual_penalty;
    KITH_TRY(start(s, &labels->train));
    KITH_TRY(kith_hold_out(labels, seed, &s->arena, &split, s->error));
    if (split.val.count) KITH_TRY(choose_penalty(s, &split, &penalty));
    KITH_TRY(take_examples(s, &labels->train));
    KITH_TRY(minimise(s, penalty, FINE, 0.9));
    KITH_TRY(kith_note_text_fact(fitted, s->map->fact, penalty / labels->train.count, s->error));
    return kith_add_effects(s->data, s->map->routes, settle(s), s->bias, share, fitted, s->error);
}

kith_status kith_fit_word_map(const kith_word_map *map, const kith_model_data *data,
                              const kith_labels *labels, uint64_t seed, float share,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    solver s = {map, data, monitor, error, .classes = labels->class_count};
    const kith_status status = fit(&s, labels, seed, share, fitted);
    kith_arena_free(&s.arena);
    return status;
}
