#include "models/text/logistic.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "kernels/dense.h"
#include "kernels/lbfgs.h"
#include "kernels/sigmoid.h"
#include "kernels/sparse_product.h"
#include "models/text/hold_out.h"

enum { MOST_ITERATIONS = 100, MOST_PENALTIES = 8, HALVINGS = 7 };
/* The penalty falls by a step only if that leaves under this share of the held-out loss. */
static const double PENALTY_STEP = 4, LEVEL = 0.99;
static const double LEAST_STRETCH = 0.25, MOST_STRETCH = 4;
/* A fit ends once two iterations gain less than this share of its objective. */
static const double ROUGH = 2e-3, FINE = 5e-4;

typedef struct {
    const kith_word_map *map;
    const kith_monitor *monitor;
    kith_error *error;
    kith_arena arena;
    int32_t class_count;

    /* The held-out documents come last. Their logits are kept up to date too. */
    kith_examples documents;
    int32_t learned; /* how many are not held out */
    kith_sparse_matrix weights, by_word;
    kith_matrix logits, change, residuals;
    float *targets; /* of two classes */

    kith_lbfgs lbfgs; /* its vectors have a row for each parameter, and a last one for the bias */
    kith_matrix effects;
    float *prior, *means; /* for each column */
    double penalty;
    double cross, length; /* point . direction, and direction . direction */
} solver;

kith_matrix kith_new_class_matrix(kith_arena *arena, int32_t rows, int32_t class_count) {
    const int32_t columns = class_count == 2 ? 1 : class_count,
                  stride = kith_narrow_stride(columns);
    return (kith_matrix){rows, columns, stride, KITH_NEW(arena, float, (int64_t)rows *stride)};
}

static int64_t cells_of(const kith_matrix *matrix) {
    return (int64_t)matrix->rows * matrix->stride;
}

static kith_matrix as_matrix(const solver *s, float *vector) {
    return (kith_matrix){s->map->parameter_rows, s->logits.columns, s->logits.stride, vector};
}

static float *bias_in(const solver *s, float *vector) {
    return vector + (int64_t)s->map->parameter_rows * s->logits.stride;
}

static double dot(const solver *s, const float *a, const float *b) {
    return kith_dense()->dot(s->lbfgs.size, a, b);
}

/* Moves the columns' means to `wanted`, or to 0 if that is NULL. s->means keeps what they were. */
static void centre(const solver *s, const kith_matrix *matrix, const float *wanted) {
    for (int32_t k = 0; k < matrix->columns; k++) {
        double sum = 0;
        for (int32_t i = 0; i < matrix->rows; i++) sum += kith_row(matrix, i)[k];
        s->means[k] = (float)(sum / matrix->rows);
        const float shift = (wanted ? wanted[k] : 0) - s->means[k];
        for (int32_t i = 0; i < matrix->rows; i++) kith_row(matrix, i)[k] += shift;
    }
}

/* Writes a vector's logits to s->change, and returns its effects. The features are centred, which
 * spares the solver the one direction that they all share. */
static kith_matrix find_change(const solver *s, float *vector) {
    const kith_matrix parameters = as_matrix(s, vector),
                      effects = s->map->expand ? s->effects : parameters;
    if (s->map->expand) s->map->expand(s->map, &parameters, &effects);
    kith_multiply_sparse(&s->weights, &effects, &s->change);
    centre(s, &s->change, bias_in(s, vector));
    return effects;
}

static float find_softmax_residuals(const solver *s, int32_t document, float step) {
    const float *logits = kith_row(&s->logits, document), *change = kith_row(&s->change, document);
    float *row = kith_row(&s->residuals, document), top = -INFINITY, sum = 0, slope = 0;
    for (int32_t k = 0; k < s->class_count; k++) {
        row[k] = logits[k] + step * change[k];
        top = row[k] > top ? row[k] : top;
    }
    for (int32_t k = 0; k < s->class_count; k++)
        sum += row[k] = row[k] - top > -30 ? expf(row[k] - top) : 0;
    for (int32_t k = 0; k < s->class_count; k++) {
        row[k] = row[k] / sum - (float)(k == s->documents.classes[document]);
        slope += row[k] * change[k];
    }
    return slope;
}

/* Of the documents `first` to `end` - 1, after a step. Returns the slope of their loss there. */
static double find_residuals(const solver *s, int32_t first, int32_t end, float step) {
    if (s->class_count == 2)
        return kith_sigmoid()->residuals(end - first, s->logits.values + first, step,
                                         s->change.values + first, s->targets + first,
                                         s->residuals.values + first);
    double slope = 0;
    for (int32_t i = first; i < end; i++) slope += find_softmax_residuals(s, i, step);
    return slope;
}

static double slope_after(void *user, float step) {
    const solver *s = user;
    return find_residuals(s, 0, s->learned, step) + s->penalty * (s->cross + step * s->length);
}

/* From the residuals of the documents `first` to `end` - 1. */
static double sum_losses(const solver *s, int32_t first, int32_t end) {
    double loss = 0, likelihood = 1;
    for (int32_t i = first; i < end; i++) {
        const int32_t column = s->class_count == 2 ? 0 : s->documents.classes[i];
        likelihood *= 1 + 1e-8 - fabsf(kith_row(&s->residuals, i)[column]);
        if (likelihood > 1e-200) continue;
        loss -= log(likelihood);
        likelihood = 1;
    }
    return loss - log(likelihood);
}

/* From the residuals, which it spoils. Returns the objective. */
static double find_gradient(const solver *s) {
    const kith_lbfgs *lbfgs = &s->lbfgs;
    const double loss = sum_losses(s, 0, s->learned);
    const kith_matrix *residuals = &s->residuals, gradient = as_matrix(s, lbfgs->gradient);
    memset(kith_row(residuals, s->learned), 0,
           sizeof(float) * (size_t)(residuals->rows - s->learned) * (size_t)residuals->stride);
    centre(s, residuals, NULL);
    kith_multiply_sparse(&s->by_word, residuals, s->map->contract ? &s->effects : &gradient);
    if (s->map->contract) s->map->contract(s->map, &s->effects, &gradient);
    for (int32_t k = 0; k < residuals->columns; k++)
        bias_in(s, lbfgs->gradient)[k] = s->means[k] * (float)residuals->rows;
    kith_dense()->add_scaled(lbfgs->size, (float)s->penalty, lbfgs->point, lbfgs->gradient);
    return loss + s->penalty / 2 * dot(s, lbfgs->point, lbfgs->point);
}

/* One weight stands for two of half its size, which halves its penalty. */
static void set_penalty(solver *s, double penalty) {
    if (s->class_count == 2) penalty /= 2;
    kith_lbfgs_add_penalty(&s->lbfgs, (float)(penalty - s->penalty));
    s->penalty = penalty;
}

/* The gradient is up to date before and after. */
static kith_status minimise(solver *s, double tolerance, double progress) {
    kith_lbfgs *lbfgs = &s->lbfgs;
    double objective = INFINITY, gain = INFINITY;
    for (int32_t iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        KITH_TRY(kith_progress(s->monitor, "training", progress, s->error));
        kith_lbfgs_aim(lbfgs);
        find_change(s, lbfgs->direction);
        s->cross = dot(s, lbfgs->point, lbfgs->direction);
        s->length = dot(s, lbfgs->direction, lbfgs->direction);
        const float step = kith_lbfgs_step(lbfgs, slope_after, s);
        if (step == 0) break;
        kith_dense()->add_scaled(cells_of(&s->logits), step, s->change.values, s->logits.values);
        const double reached = find_gradient(s), gained_before = gain;
        gain = objective - reached;
        objective = reached;
        if (iteration > 2 && gain + gained_before < tolerance * objective) break;
    }
    return KITH_OK;
}

static void start_from_here(solver *s, int32_t learned, double penalty) {
    set_penalty(s, penalty);
    s->learned = learned;
    find_residuals(s, 0, learned, 0);
    find_gradient(s);
}

typedef struct {
    double penalty;
    float stretch; /* of the logits, about the prior */
    double loss;   /* of the held-out documents, so stretched */
} setting;

/* A strong penalty ranks the classes best, but leaves the logits too small. Calibration mends their
 * size, so a penalty is judged at the size that suits it. */
static setting judge(const solver *s, double penalty) {
    const int32_t first = s->learned, end = s->documents.count;
    for (int32_t i = first; i < end; i++)
        for (int32_t k = 0; k < s->logits.columns; k++)
            kith_row(&s->change, i)[k] = kith_row(&s->logits, i)[k] - s->prior[k];
    double low = LEAST_STRETCH, high = MOST_STRETCH;
    float stretch = 1;
    for (int32_t halving = 0; halving < HALVINGS; halving++) {
        stretch = (float)sqrt(low * high);
        *(find_residuals(s, first, end, stretch - 1) < 0 ? &low : &high) = stretch;
    }
    return (setting){penalty, stretch, sum_losses(s, first, end)};
}

/* Leaves the point and the logits at the best penalty. */
static kith_status choose_penalty(solver *s, int32_t learned, setting *chosen) {
    const size_t point_bytes = (size_t)s->lbfgs.size * sizeof(float),
                 logit_bytes = (size_t)cells_of(&s->logits) * sizeof(float);
    char *best = KITH_NEW(&s->arena, char, point_bytes + logit_bytes);
    if (!best) return kith_out_of_memory(s->error);
    double penalty = s->map->strongest_penalty;
    start_from_here(s, learned, penalty);
    for (int32_t i = 0; i < MOST_PENALTIES; i++, penalty /= PENALTY_STEP) {
        set_penalty(s, penalty);
        KITH_TRY(minimise(s, ROUGH, (double)i / MOST_PENALTIES));
        const setting tried = judge(s, penalty);
        if (tried.loss > LEVEL * chosen->loss) break;
        *chosen = tried;
        memcpy(best, s->lbfgs.point, point_bytes);
        memcpy(best + point_bytes, s->logits.values, logit_bytes);
    }
    set_penalty(s, chosen->penalty);
    memcpy(s->lbfgs.point, best, point_bytes);
    memcpy(s->logits.values, best + point_bytes, logit_bytes);
    return KITH_OK;
}

static kith_examples joined(const kith_examples *a, const kith_examples *b, kith_arena *arena) {
    const int32_t count = a->count + b->count;
    int32_t *rows = KITH_NEW(arena, int32_t, count), *classes = KITH_NEW(arena, int32_t, count);
    for (int32_t i = 0; i < count && !arena->failed; i++) {
        rows[i] = i < a->count ? a->rows[i] : b->rows[i - a->count];
        classes[i] = i < a->count ? a->classes[i] : b->classes[i - a->count];
    }
    return (kith_examples){count, rows, classes};
}

/* The logits start from the classes' shares of `train`. */
static void take_prior(const solver *s, const kith_examples *train) {
    for (int32_t i = 0; i < train->count; i++) s->prior[train->classes[i]]++;
    for (int32_t k = 0; k < s->class_count; k++)
        s->prior[k] = logf((s->prior[k] + 1) / (float)train->count);
    if (s->class_count == 2) s->prior[0] = s->prior[1] - s->prior[0];
    centre(s, &s->logits, s->prior);
}

static kith_status set_up(solver *s, const kith_model_data *data, const kith_labels *split) {
    const kith_word_map *map = s->map;
    kith_arena *arena = &s->arena;
    s->documents = joined(&split->train, &split->val, arena);
    const int32_t count = s->documents.count, classes = s->class_count;
    if (!arena->failed) s->weights = kith_weigh_words(arena, data, &s->documents, map->routes);
    if (!arena->failed) s->by_word = kith_transpose_sparse(arena, &s->weights);
    s->logits = kith_new_class_matrix(arena, count, classes);
    s->change = kith_new_class_matrix(arena, count, classes);
    s->residuals = kith_new_class_matrix(arena, count, classes);
    s->targets = KITH_NEW(arena, float, count);
    s->lbfgs = kith_new_lbfgs(arena, (map->parameter_rows + INT64_C(1)) * s->logits.stride);
    s->effects = kith_new_class_matrix(arena, map->expand ? s->weights.columns : 0, classes);
    s->prior = KITH_NEW(arena, float, classes);
    s->means = KITH_NEW(arena, float, classes);
    if (arena->failed) return kith_out_of_memory(s->error);
    for (int32_t i = 0; i < count; i++) s->targets[i] = (float)s->documents.classes[i];
    return KITH_OK;
}

static kith_status hand_over(solver *s, const kith_model_data *data, float stretch, float share,
                             kith_store *fitted) {
    kith_matrix effects = find_change(s, s->lbfgs.point);
    float *bias = s->prior;
    for (int32_t k = 0; k < effects.columns; k++)
        bias[k] = s->prior[k] / stretch + bias_in(s, s->lbfgs.point)[k] - s->means[k];
    if (s->class_count == 2) {
        float *both = KITH_NEW(&s->arena, float, 2 * effects.rows);
        if (!both) return kith_out_of_memory(s->error);
        for (int64_t i = 0; i < effects.rows; i++)
            both[2 * i] = -(both[2 * i + 1] = effects.values[i] / 2);
        effects = (kith_matrix){effects.rows, 2, 2, both};
        bias[0] = -(bias[1] = bias[0] / 2);
    }
    return kith_add_effects(data, s->map->routes, &effects, bias, share * stretch, fitted,
                            s->error);
}

static kith_status fit(solver *s, const kith_model_data *data, const kith_labels *labels,
                       uint64_t seed, float share, kith_store *fitted) {
    kith_labels split;
    setting chosen = {s->map->usual_penalty, 1, INFINITY};
    KITH_TRY(kith_hold_out_documents(labels, seed, &s->arena, &split, s->error));
    KITH_TRY(set_up(s, data, &split));
    take_prior(s, &labels->train);
    if (split.val.count) KITH_TRY(choose_penalty(s, split.train.count, &chosen));
    start_from_here(s, labels->train.count, chosen.penalty);
    KITH_TRY(minimise(s, FINE, 0.9));
    KITH_TRY(
        kith_note_text_fact(fitted, s->map->fact, chosen.penalty / labels->train.count, s->error));
    return hand_over(s, data, chosen.stretch, share, fitted);
}

kith_status kith_fit_word_map(const kith_word_map *map, const kith_model_data *data,
                              const kith_labels *labels, uint64_t seed, float share,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    solver s = {map, monitor, error, .class_count = labels->class_count};
    const kith_status status = fit(&s, data, labels, seed, share, fitted);
    kith_arena_free(&s.arena);
    return status;
}
