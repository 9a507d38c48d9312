/* Integrated gradients for the neural models (Sundararajan, Taly and Yan 2017).
 *
 * All rows' features grow together from the cohort's mean, which is 0, to their values. Every
 * patient is a guest, so one backward pass gives all patients' slopes in their own values.
 * Neighbours are shared among patients, so their part comes from a forward pass for each feature
 * instead. Either way the time is linear in the cohort, at any depth of network.
 *
 * Sparse features grow from 0, and are too many for a pass each. In a large cohort, each batch of
 * patients would need those passes over nearly everyone. There a backward pass over a patient's own
 * surroundings gives both parts. */
#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "models/neural.h"

/* Points on the path. A linear model is exact with one. */
enum { OWN_POINTS = 24, NEIGHBOR_POINTS = 4 };

/* The most rows around one patient. A deep network reaches nearly all, and each costs more. */
enum { MOST_SHALLOW_ROWS = 1000, MOST_DEEP_ROWS = 100 };

/* Surroundings are quicker where the cohort has this many times their rows, and several batches. */
enum { LARGE_MULTIPLE = 100, LARGE_COHORT = 20000 };

typedef struct {
    kith_probe slopes, values; /* with a backward pass, and without */
    const kith_attribution *out;
    bool linear;
    const kith_frozen *frozen;
    const kith_query *query;
    int32_t hops, most_rows;  /* of the surroundings; the second is 0 if they are not used */
    double *at_point, *moved; /* for each patient */
    const kith_monitor *monitor;
    kith_error *error;
} path;

typedef struct {
    float share, weight;
} point;

/* Midpoints in the square root of the share: after layer normalisation most change comes early. */
static point point_at(int32_t index, int32_t count) {
    const float root = ((float)index + 0.5f) / (float)count;
    return (point){root * root, 2 * root / (float)count};
}

static void set_shares(const kith_probe *probe, float share) {
    const kith_matrix *own = &probe->own_scales;
    for (int64_t i = 0; i < (int64_t)own->rows * own->stride; i++) own->values[i] = share;
    for (int32_t c = 0; c < own->columns; c++) probe->features->value.memory[c] = share;
}

/* Each patient's contrast of the logits, at the present shares. */
static kith_status evaluate(path *self, double *results) {
    KITH_TRY(kith_run(&self->values.pass.tape, 0, self->monitor, self->error));
    const kith_matrix logits = kith_matrix_of(&self->values.pass.logits->value);
    const float *contrast = self->out->contrasts;
    for (int32_t i = 0; i < self->out->own.rows; i++) {
        results[i] = 0;
        for (int32_t k = 0; k < logits.columns; k++)
            results[i] += (double)*contrast++ * kith_row(&logits, i)[k];
    }
    return KITH_OK;
}

static kith_status integrate_own(path *self) {
    const int32_t count = self->linear ? 1 : OWN_POINTS;
    const kith_matrix *own = &self->out->own;
    for (int32_t p = 0; p < count; p++) {
        const point here = point_at(p, count);
        set_shares(&self->slopes, here.share);
        KITH_TRY(kith_run(&self->slopes.pass.tape, 0, self->monitor, self->error));
        for (int32_t i = 0; i < own->rows; i++)
            kith_dense()->add_scaled(own->columns, here.weight,
                                     kith_row(&self->slopes.own_slopes, i), kith_row(own, i));
    }
    return KITH_OK;
}

static kith_status integrate_neighbors(path *self) {
    const int32_t count = self->linear ? 1 : NEIGHBOR_POINTS;
    const kith_matrix *neighbors = &self->out->neighbors;
    float *shares = self->values.features->value.memory;
    for (int32_t p = 0; p < count; p++) {
        const point here = point_at(p, count);
        const float step = self->linear ? 1 : here.share / 8;
        set_shares(&self->values, here.share);
        KITH_TRY(evaluate(self, self->at_point));
        for (int32_t c = 0; c < neighbors->columns; c++) {
            shares[c] = here.share + step;
            KITH_TRY(evaluate(self, self->moved));
            shares[c] = here.share;
            for (int32_t i = 0; i < neighbors->rows; i++)
                kith_row(neighbors, i)[c] +=
                    (float)(here.weight * (self->moved[i] - self->at_point[i]) / step);
            KITH_TRY(kith_progress(self->monitor, "explaining",
                                   (p + (c + 1.0) / neighbors->columns) / count, self->error));
        }
    }
    return KITH_OK;
}

static kith_status integrate_around(const path *self, kith_probe *probe, int32_t patient,
                                    kith_error *error) {
    const int32_t count = self->linear ? 1 : NEIGHBOR_POINTS, columns = self->out->own.columns;
    for (int32_t p = 0; p < count; p++) {
        const point here = point_at(p, count);
        set_shares(probe, here.share);
        KITH_TRY(kith_run(&probe->pass.tape, 0, NULL, error));
        kith_dense()->add_scaled(columns, here.weight, probe->own_slopes.values,
                                 kith_row(&self->out->own, patient));
        kith_dense()->add_scaled(columns, here.weight, probe->features->gradient.memory,
                                 kith_row(&self->out->neighbors, patient));
    }
    return KITH_OK;
}

static kith_status follow_patient(void *user, int64_t task, void *scratch, kith_error *error) {
    const path *self = user;
    int32_t *places = scratch; /* the last is a mark that the others are ready */
    const int32_t members = self->frozen->cohort.features->rows;
    if (!places[members]) memset(places, -1, (size_t)(members + 1) * sizeof *places);
    const int32_t patient = (int32_t)task;
    kith_arena arena = {0};
    const kith_population population =
        kith_as_guests(&arena, &self->frozen->cohort, self->query, &patient, 1);
    const kith_question question = {
        &population,
        .guests_apart = true,
        .hops = self->hops,
        .most_rows = self->most_rows,
        .places = places,
        .contrasts = self->out->contrasts + task * self->frozen->network.classes};
    kith_probe probe = {0};
    kith_status status = arena.failed
                             ? kith_out_of_memory(error)
                             : kith_plan_probe(&probe, self->frozen, &question, NULL, error);
    if (status == KITH_OK) status = integrate_around(self, &probe, patient, error);
    const kith_view *view = &probe.pass.tape.view;
    for (int32_t place = view->guests; place < view->rows; place++)
        places[view->member[place]] = -1;
    kith_tape_free(&probe.pass.tape);
    kith_arena_free(&arena);
    return status;
}

/* What the few points and rows miss of the change along the path is shared out by size. */
static kith_status complete(path *self) {
    set_shares(&self->values, 0);
    KITH_TRY(evaluate(self, self->at_point));
    set_shares(&self->values, 1);
    KITH_TRY(evaluate(self, self->moved));
    const kith_matrix parts[] = {self->out->own, self->out->neighbors};
    for (int32_t i = 0; i < parts[0].rows; i++) {
        double missed = self->moved[i] - self->at_point[i], size = 0;
        for (int p = 0; p < 2; p++)
            for (int32_t c = 0; c < parts[p].columns; c++) {
                missed -= kith_row(&parts[p], i)[c];
                size += fabsf(kith_row(&parts[p], i)[c]);
            }
        for (int p = 0; size > 0 && p < 2; p++)
            for (int32_t c = 0; c < parts[p].columns; c++)
                kith_row(&parts[p], i)[c] +=
                    (float)(missed * fabsf(kith_row(&parts[p], i)[c]) / size);
    }
    return KITH_OK;
}

static kith_status follow(path *self, kith_arena *arena) {
    const kith_frozen *frozen = self->frozen;
    const kith_query *query = self->query;
    const kith_population population =
        kith_as_guests(arena, &frozen->cohort, query, NULL, query->count);
    self->at_point = KITH_NEW(arena, double, query->count);
    self->moved = KITH_NEW(arena, double, query->count);
    if (arena->failed) return kith_out_of_memory(self->error);
    kith_question question = {&population, .guests_apart = true, .contrasts = self->out->contrasts};
    if (self->most_rows) {
        const size_t places = ((size_t)population.features->rows + 1) * sizeof(int32_t);
        const kith_tasks patients = {query->count, follow_patient, self, places, "explaining"};
        KITH_TRY(kith_run_tasks(&patients, self->monitor, self->error));
    } else {
        KITH_TRY(kith_plan_probe(&self->slopes, frozen, &question, self->monitor, self->error));
        KITH_TRY(integrate_own(self));
        kith_tape_free(&self->slopes.pass.tape);
    }

    question.contrasts = NULL;
    KITH_TRY(kith_plan_probe(&self->values, frozen, &question, self->monitor, self->error));
    if (population.graph && !self->most_rows) KITH_TRY(integrate_neighbors(self));
    return complete(self);
}

static int32_t size_of_surroundings(const kith_architecture *architecture,
                                    const kith_population *cohort, int32_t hops) {
    if (!cohort->graph) return 0;
    if (cohort->sparse) return hops <= 2 ? MOST_SHALLOW_ROWS : MOST_DEEP_ROWS;
    const int32_t rows = architecture->near_rows ? architecture->near_rows : MOST_SHALLOW_ROWS;
    return cohort->features->rows > kith_max(LARGE_COHORT, (int64_t)LARGE_MULTIPLE * rows) ? rows
                                                                                           : 0;
}

kith_status kith_neural_attribute(const kith_model *model, const kith_model_data *data,
                                  const kith_store *fitted, int32_t class_count,
                                  const kith_query *query, const kith_attribution *out,
                                  const kith_monitor *monitor, kith_error *error) {
    if (query->count == 0) return KITH_OK;
    const kith_architecture *architecture = model->details;
    path self = {.out = out, .linear = architecture->linear, .monitor = monitor, .error = error};
    kith_arena arena = {0};
    kith_frozen frozen = {0};
    kith_status status =
        kith_neural_freeze(model, data, fitted, class_count, &frozen, monitor, error);
    self.frozen = &frozen;
    self.query = query;
    self.hops = architecture->hops * frozen.network.layers;
    self.most_rows = size_of_surroundings(architecture, &frozen.cohort, self.hops);
    if (status == KITH_OK) status = follow(&self, &arena);
    kith_tape_free(&self.values.pass.tape);
    kith_tape_free(&self.slopes.pass.tape);
    kith_tape_free(&frozen.pass.tape);
    kith_arena_free(&arena);
    return status;
}
