#include "models/trust/probes.h"

#include "base/error.h"
#include "base/tasks.h"
#include "kernels/algebra.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "kernels/sparse_product.h"
#include "models/trust/ridge.h"
#include "models/trust/votes.h"

/* The terms after those of the sights. */
enum { PLACES = KITH_SIGHT_COUNT, DEGREES, SIZES, PRODUCTS, TERM_COUNT };

static const struct {
    int32_t term_count, terms[KITH_MOST_TERMS];
    float penalty;
} REGRESSIONS[KITH_TRUST_COUNT] = {
    [KITH_LINEAR] = {1, {KITH_OWN_SIGHT}, 5},
    [KITH_CONTRASTED] = {3, {KITH_OWN_SIGHT, KITH_NEAR_SIGHT, KITH_FAR_SIGHT}, 8},
    [KITH_SMOOTHED] = {1, {KITH_WIDE_SIGHT}, 3},
    [KITH_COLUMNS] = {3, {KITH_OWN_SIGHT, SIZES, PRODUCTS}, 3},
    [KITH_EMBEDDING] = {1, {PLACES}, 3},
    [KITH_DEGREE] = {1, {DEGREES}, 3}};

/* Of a wider table, the products of two columns are too many to learn from. */
enum { MOST_MULTIPLIED = 24 };
static const float largest_size = 3; /* in deviations */

static const double most_explained = 0.8;

typedef struct {
    const kith_probing *given;
    kith_probe_fit *last;
    const kith_monitor *monitor;
    int32_t classes, together; /* the trials of one task, which share a vector's lanes */
    int32_t *positions;        /* of each known node among the examples */
    kith_sparse_matrix means;  /* over the examples' links */
    kith_sparse_matrix balanced, transposed;
    float *divisors;
    kith_term terms[TERM_COUNT];
} prober;

/* ---- What the regressions read ---- */

static kith_term sparse_term(prober *self, kith_sight sight, kith_arena *arena) {
    const kith_probing *given = self->given;
    const kith_sparse_matrix *features = given->data->sparse;
    const kith_examples *known = &given->known;
    if (sight == KITH_OWN_SIGHT) {
        const kith_sparse_matrix own =
            kith_pick_sparse_rows(arena, features, known->rows, known->count);
        return (kith_term){.sparse = own,
                           .transposed = arena->failed ? own : kith_transpose_sparse(arena, &own)};
    }
    if (!self->divisors) {
        self->transposed = kith_transpose_sparse(arena, features);
        self->divisors = KITH_NEW(arena, float, features->rows);
        for (int32_t node = 0; self->divisors && node < features->rows; node++)
            self->divisors[node] = (float)kith_mean_divisor(given->data->graph, node);
    }
    return (kith_term){{0},   *features,   self->transposed, &given->smoother,
                       sight, known->rows, self->divisors};
}

static kith_matrix bends_of(const kith_matrix *own, bool products, kith_arena *arena) {
    const int32_t columns = own->columns, factors = columns <= MOST_MULTIPLIED ? columns : 1;
    const kith_matrix bends =
        kith_new_matrix(arena, own->rows, products ? 1 + factors * (factors - 1) / 2 : columns);
    for (int32_t i = 0; i < own->rows && !arena->failed; i++) {
        const float *values = kith_row(own, i), most = largest_size;
        float *out = kith_row(&bends, i);
        for (int32_t c = 0; !products && c < columns; c++) out[c] = fminf(fabsf(values[c]), most);
        for (int32_t c = 0; products && c < factors; c++)
            for (int32_t other = 0; other < c; other++)
                *out++ = fmaxf(fminf(values[c] * values[other], most), -most);
    }
    return bends;
}

/* The own sight comes first, as some others are made from it. */
static kith_status make_term(prober *self, int32_t number, kith_arena *arena, kith_error *error) {
    const kith_probing *given = self->given;
    const kith_matrix *features = given->data->features, *own = &self->terms[KITH_OWN_SIGHT].dense;
    const int32_t count = given->known.count;
    kith_term *term = &self->terms[number];
    if (number == PLACES) {
        term->dense = kith_new_matrix(arena, count, given->places.columns);
        if (!arena->failed) kith_multiply_sparse(&self->means, &given->places, &term->dense);
    } else if (number == DEGREES) {
        term->dense = kith_new_matrix(arena, count, 1);
        for (int32_t i = 0; i < count && !arena->failed; i++)
            *kith_row(&term->dense, i) =
                kith_degree_score(kith_sparse_row_of(&self->means, i).count);
    } else if (number >= SIZES) {
        term->dense = bends_of(own, number == PRODUCTS, arena);
    } else if (given->data->sparse) {
        *term = sparse_term(self, (kith_sight)number, arena);
    } else if (number == KITH_OWN_SIGHT) {
        term->dense = kith_pick_rows(arena, features, given->known.rows, count);
    } else if ((term->dense = kith_new_matrix(arena, count, features->columns)).values) {
        const float share = kith_own_share((kith_sight)number);
        KITH_TRY(kith_gather_passed(&given->smoother, (kith_sight)number, features, &self->means,
                                    &term->dense, self->monitor, error));
        kith_rowwise()->mix((int64_t)count * own->stride, 1 - share, term->dense.values, share,
                            own->values, term->dense.values);
    }
    return arena->failed ? kith_out_of_memory(error) : kith_scale_term(term, count, error);
}

static kith_status prepare(prober *self, kith_arena *arena, kith_error *error) {
    const kith_probing *given = self->given;
    const kith_csr *graph = given->data->graph;
    const kith_examples *known = &given->known;
    self->positions = KITH_NEW(arena, int32_t, given->data->features->rows);
    if (graph) self->means = kith_mean_links(graph, known->rows, known->count, graph->rows, arena);
    if (given->tried[KITH_SPREAD_LABELS]) self->balanced = kith_balanced_links(graph, 0, arena);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < known->count; i++) self->positions[known->rows[i]] = i;
    bool needed[TERM_COUNT] = {0};
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        for (int32_t t = 0; given->tried[c] && t < REGRESSIONS[c].term_count; t++)
            needed[REGRESSIONS[c].terms[t]] = true;
    for (int32_t number = 0; number < TERM_COUNT; number++)
        if (needed[number]) KITH_TRY(make_term(self, number, arena, error));
    return KITH_OK;
}

/* ---- One candidate, on a few trials ---- */

typedef struct {
    const prober *prober;
    kith_trust candidate;
    kith_trial *trials;
    int32_t count;
    kith_probe_fit *fit; /* NULL, or where the last of these trials' goes */
    kith_arena arena;
} batch;

/* to = factor x the columns of `from` that belong to a trial. */
static void copy_trial(const kith_matrix *from, int32_t trial, float factor,
                       const kith_matrix *to) {
    for (int32_t r = 0; r < from->rows; r++)
        kith_copy_scaled(to->columns, factor, kith_row(from, r) + (int64_t)trial * to->columns,
                         kith_row(to, r));
}

/* The held rows' logits are factor x `scores` + `constants`, which may be NULL. */
static void hold_out(const batch *self, int32_t number, const kith_matrix *scores, float factor,
                     const float *constants) {
    const kith_trial *trial = &self->trials[number];
    float *logits = trial->logits[self->candidate];
    for (int32_t i = 0; i < trial->held.count; i++) {
        const float *own = kith_row(scores, self->prober->positions[trial->held.rows[i]]);
        for (int32_t k = 0; k < trial->class_count; k++)
            *logits++ =
                factor * own[number * trial->class_count + k] + (constants ? constants[k] : 0);
    }
}

static kith_status vote(batch *self, kith_error *error) {
    const prober *all = self->prober;
    const kith_csr *graph = all->given->data->graph;
    const int32_t width = self->count * all->classes;
    const kith_ballot ballot = {graph, self->trials, self->count,
                                kith_new_matrix(&self->arena, graph->rows, width)};
    const kith_matrix scores = kith_new_matrix(&self->arena, all->means.rows, width);
    if (self->candidate == KITH_SPREAD_LABELS)
        kith_vote_by_spreading(&ballot, &all->balanced, all->given->spreading_steps, &self->arena);
    else
        kith_vote_by_pairs(&ballot, &self->arena);
    if (self->arena.failed) return kith_out_of_memory(error);
    kith_multiply_sparse(&all->means, &ballot.votes, &scores);
    for (int32_t t = 0; t < self->count; t++) hold_out(self, t, &scores, 1, NULL);
    if (self->fit) copy_trial(&ballot.votes, self->count - 1, 1, &self->fit->votes);
    return KITH_OK;
}

/* A class's target is 1 over its share, so its score says how much likelier than usual it is. This
 * turns the scores into logits as a linear discriminant does, by the factor that it returns and the
 * `constants`. */
static float discriminate(const batch *self, int32_t number, const kith_matrix *scores,
                          float *constants, float *means) {
    const kith_examples *train = &self->trials[number].train;
    const int32_t classes = self->prober->classes;
    double explained = 0;
    for (int32_t k = 0; k < classes; k++) {
        double sum = 0, squares = 0, members = 0, of_members = 0;
        for (int32_t i = 0; i < train->count; i++) {
            const double score =
                kith_row(scores, self->prober->positions[train->rows[i]])[number * classes + k];
            sum += score;
            squares += score * score;
            members += train->classes[i] == k;
            of_members += train->classes[i] == k ? score : 0;
        }
        const double count = fmax(train->count, 1), mean = sum / count;
        explained += (of_members - members * mean) / count / fmax(classes - 1, 1);
        means[k] = (float)mean;
        constants[k] = (float)(squares / count - mean * mean);
    }
    const float factor = (float)(1 / (1 - fmin(explained, most_explained)));
    for (int32_t k = 0; k < classes; k++) constants[k] = -factor * (means[k] + constants[k] / 2);
    return factor;
}

/* As `embedding` is linear in the mean place of a node's neighbours, that is the mean of what it
 * gives each neighbour's own place. */
static kith_status keep_regression(batch *self, const kith_ridge *ridge, float factor,
                                   const float *constants, kith_error *error) {
    const prober *all = self->prober;
    const size_t bytes = (size_t)all->classes * sizeof *constants;
    if (self->candidate == KITH_DEGREE) {
        copy_trial(ridge->slopes, self->count - 1, factor, &self->fit->degrees);
        memcpy(kith_row(&self->fit->degrees, 1), constants, bytes);
        return KITH_OK;
    }
    if (self->candidate != KITH_EMBEDDING) {
        for (int32_t t = 0; t < ridge->term_count; t++)
            copy_trial(&ridge->slopes[t], self->count - 1, factor,
                       &self->fit->slopes[REGRESSIONS[self->candidate].terms[t]]);
        memcpy(self->fit->constants, constants, bytes);
        return KITH_OK;
    }
    const kith_matrix slopes = kith_new_matrix(&self->arena, ridge->slopes->rows, all->classes);
    if (!slopes.values) return kith_out_of_memory(error);
    copy_trial(ridge->slopes, self->count - 1, factor, &slopes);
    kith_multiply(all->given->places, slopes, constants, self->fit->votes, KITH_REPLACE);
    return KITH_OK;
}

static kith_status regress(batch *self, kith_error *error) {
    const prober *all = self->prober;
    const int32_t classes = all->classes, examples = all->given->known.count;
    kith_ridge ridge = {REGRESSIONS[self->candidate].term_count,
                        .penalty = REGRESSIONS[self->candidate].penalty,
                        .counted = kith_new_matrix(&self->arena, examples, self->count * classes),
                        .targets = kith_new_matrix(&self->arena, examples, self->count * classes)};
    float *constants = KITH_NEW(&self->arena, float, kith_padded(classes));
    float *means = KITH_NEW(&self->arena, float, classes), factor = 1;
    if (self->arena.failed) return kith_out_of_memory(error);
    for (int32_t t = 0; t < ridge.term_count; t++)
        ridge.terms[t] = &all->terms[REGRESSIONS[self->candidate].terms[t]];
    for (int32_t t = 0; t < self->count; t++) {
        const kith_trial *trial = &self->trials[t];
        for (int32_t i = 0; i < trial->train.count; i++) {
            const int32_t row = all->positions[trial->train.rows[i]], own = trial->train.classes[i];
            for (int32_t k = 0; k < classes; k++)
                kith_row(&ridge.counted, row)[t * classes + k] = 1;
            kith_row(&ridge.targets, row)[t * classes + own] = 1 / trial->shares[own];
        }
    }
    KITH_TRY(kith_fit_ridge(&ridge, &self->arena, all->monitor, error));
    for (int32_t t = 0; t < self->count; t++) {
        factor = discriminate(self, t, &ridge.scores, constants, means);
        hold_out(self, t, &ridge.scores, factor, constants);
    }
    return self->fit ? keep_regression(self, &ridge, factor, constants, error) : KITH_OK;
}

static kith_status run_batch(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const prober *all = user;
    const int32_t total = all->given->trial_count;
    const int32_t first = (int32_t)(task / KITH_TRUST_COUNT) * all->together;
    batch self = {all, (kith_trust)(task % KITH_TRUST_COUNT), all->given->trials + first,
                  (int32_t)kith_min(all->together, total - first)};
    if (!all->given->tried[self.candidate]) return KITH_OK;
    if (all->last && first + self.count == total) self.fit = &all->last[self.candidate];
    const kith_status status =
        REGRESSIONS[self.candidate].term_count ? regress(&self, error) : vote(&self, error);
    kith_arena_free(&self.arena);
    return status;
}

static kith_probe_fit new_fit(const prober *self, int32_t candidate, kith_arena *arena) {
    const kith_model_data *data = self->given->data;
    kith_probe_fit fit = {.constants = KITH_NEW(arena, float, self->classes)};
    if (candidate == KITH_DEGREE)
        fit.degrees = kith_new_matrix(arena, 2, self->classes);
    else if (candidate >= KITH_FIRST_VOTER)
        fit.votes = kith_new_matrix(arena, data->features->rows, self->classes);
    for (int32_t t = 0; candidate < KITH_FIRST_LEARNER && t < REGRESSIONS[candidate].term_count;
         t++)
        fit.slopes[REGRESSIONS[candidate].terms[t]] =
            kith_new_matrix(arena, kith_feature_count(data), self->classes);
    return fit;
}

kith_status kith_run_probes(const kith_probing *probing, kith_probe_fit last[KITH_TRUST_COUNT],
                            kith_arena *arena, const kith_monitor *monitor, kith_error *error) {
    const int32_t classes = probing->trials->class_count;
    prober self = {probing, last, monitor, classes, (int32_t)kith_max(KITH_PAD / classes, 1)};
    for (int32_t c = 0; last && c < KITH_TRUST_COUNT; c++)
        if (probing->tried[c]) last[c] = new_fit(&self, c, arena);
    const kith_tasks batches = {KITH_TRUST_COUNT * kith_pieces(probing->trial_count, self.together),
                                run_batch, &self};
    kith_arena scratch = {0};
    kith_status status =
        arena->failed ? kith_out_of_memory(error) : prepare(&self, &scratch, error);
    if (status == KITH_OK) status = kith_run_tasks(&batches, monitor, error);
    kith_arena_free(&scratch);
    return status;
}
