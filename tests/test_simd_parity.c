/* The networks against figures from PyTorch in double precision, and against finite differences.
 * bench/reference/fixtures.py writes the fixtures. */
#include <glob.h>
#include <math.h>
#include <string.h>

#include "graph/build.h"
#include "models/neural.h"
#include "nn/schedule.h"
#include "support/check.h"

typedef struct {
    const char *path;
    json_t *json;
    kith_arena arena;
    kith_store parameters;
    kith_matrix features;
    kith_csr graph;
    kith_population population;
    kith_examples train;
    kith_network network;
} fixture;

static json_t *field(const fixture *f, const char *name) {
    return json_object_get(f->json, name);
}

static double cell(const json_t *rows, int32_t row, int32_t column) {
    return json_number_value(json_array_get(json_array_get(rows, row), column));
}

static kith_matrix read_matrix(kith_store *store, const char *name, const json_t *rows) {
    const kith_matrix matrix =
        kith_store_add_matrix(store, name, (int32_t)json_array_size(rows),
                              (int32_t)json_array_size(json_array_get(rows, 0)));
    for (int32_t r = 0; r < matrix.rows; r++)
        for (int32_t c = 0; c < matrix.columns; c++)
            kith_row(&matrix, r)[c] = (float)cell(rows, r, c);
    return matrix;
}

static const int32_t *read_list(fixture *f, const json_t *list, int32_t column) {
    int32_t *items = KITH_NEW(&f->arena, int32_t, json_array_size(list));
    for (int32_t i = 0; i < (int32_t)json_array_size(list); i++)
        items[i] = (int32_t)(column < 0 ? json_number_value(json_array_get(list, i))
                                        : cell(list, i, column));
    return items;
}

static int32_t read_integer(const fixture *f, const char *name) {
    return (int32_t)json_integer_value(field(f, name));
}

static void load(fixture *f, const char *path) {
    *f = (fixture){.path = path, .json = json_load_file(path, 0, NULL)};
    const kith_model *model = kith_find_model(json_string_value(field(f, "model")));
    assert_non_null(model);
    const char *name;
    json_t *rows;
    json_object_foreach(field(f, "parameters"), name, rows) read_matrix(&f->parameters, name, rows);
    json_object_foreach(field(f, "states"), name, rows) read_matrix(&f->parameters, name, rows);
    f->features = read_matrix(&f->parameters, "features", field(f, "features"));

    const json_t *edges = field(f, "edges");
    const kith_pairs pairs = {(int64_t)json_array_size(edges), read_list(f, edges, 0),
                              read_list(f, edges, 1)};
    kith_error error;
    assert_ok(kith_graph_from_pairs(f->features.rows, &pairs, &f->arena, &f->graph, &error), error);
    f->population = (kith_population){&f->features, model->uses_graph ? &f->graph : NULL};
    f->train =
        (kith_examples){(int32_t)json_array_size(field(f, "train")),
                        read_list(f, field(f, "train"), -1), read_list(f, field(f, "labels"), -1)};
    f->network = (kith_network){.record = ((const kith_architecture *)model->details)->record,
                                .classes = read_integer(f, "classes"),
                                .layers = read_integer(f, "layers"),
                                .heads = read_integer(f, "heads"),
                                .hidden = read_integer(f, "hidden"),
                                .labelled = f->train.rows,
                                .labelled_count = f->train.count};
}

static void unload(fixture *f) {
    json_decref(f->json);
    kith_store_free(&f->parameters);
    kith_arena_free(&f->arena);
}

static void for_each_fixture(void (*check)(fixture *)) {
    glob_t found;
    assert_int_equal(glob(KITH_SOURCE_DIR "/tests/fixtures/parity/*.json", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fixture f;
        load(&f, found.gl_pathv[i]);
        check(&f);
        unload(&f);
    }
    globfree(&found);
}

/* To 1e-4 of the tensor's own largest entry, so that tiny gradients are checked too. Where the true
 * values are all 0, such as a bias before batch normalisation, rounding alone is left. */
static void assert_matches(const fixture *f, const char *name, kith_matrix actual,
                           const json_t *expected) {
    assert_int_equal(actual.rows, json_array_size(expected));
    double largest = 0, worst = 0;
    for (int32_t r = 0; r < actual.rows; r++)
        for (int32_t c = 0; c < actual.stride; c++) {
            const double difference = fabs(kith_row(&actual, r)[c] - cell(expected, r, c));
            largest = fmax(largest, fabs(cell(expected, r, c)));
            if (!(difference <= worst)) worst = difference;
        }
    if (!(worst <= (largest < 1e-12 ? 1e-6 : 1e-4 * largest)))
        fail_msg("%s: %s is off by %g, of at most %g", f->path, name, worst, largest);
}

static double run(kith_pass *pass, uint64_t key) {
    kith_error error;
    assert_ok(kith_run(&pass->tape, key, NULL, &error), error);
    return kith_loss(&pass->tape);
}

static void plan_training(fixture *f, kith_pass *pass) {
    kith_error error;
    assert_ok(kith_plan_training(pass, &f->network, &f->population, &f->train, &f->parameters, 0,
                                 NULL, &error),
              error);
}

static void replay_noise(const kith_call *call) {
    const kith_matrix *noise = &call->value[0];
    const bool shared = call->op->operands[0]->layout == KITH_SHARED;
    for (int32_t r = 0; r < noise->rows; r++)
        for (int32_t c = 0; c < noise->stride; c++)
            kith_row(noise, r)[c] =
                (float)cell(call->settings, shared ? r : call->view->member[call->begin + r], c);
}

/* Without dropout, the noisy operations are those that only draw. They give the fixture's draws. */
static void take_noise_from_fixture(fixture *f, const kith_tape *tape) {
    size_t left = json_array_size(field(f, "noise"));
    for (kith_op *op = tape->ops; op; op = op->previous) {
        if (!op->noisy) continue;
        op->settings = json_array_get(field(f, "noise"), --left);
        kith_step_type *replay = KITH_NEW(&f->arena, kith_step_type, 1);
        *replay = op->type->forward[0];
        replay->run = replay_noise;
        for (int32_t s = 0; s < tape->schedule->step_count; s++)
            if (tape->schedule->steps[s].op == op) tape->schedule->steps[s].type = replay;
    }
    assert_int_equal(left, 0);
}

static void check_parity(fixture *f) {
    kith_pass step = {0}, evaluation = {0};
    plan_training(f, &step);
    take_noise_from_fixture(f, &step.tape);
    assert_near(run(&step, 0), json_number_value(field(f, "loss")), 1e-5);
    assert_matches(f, "train_logits", kith_matrix_of(&step.logits->value),
                   field(f, "train_logits"));
    size_t checked = 0;
    for (const kith_tensor *t = step.tape.tensors; t; t = t->next) {
        if (!t->learned) continue;
        assert_matches(f, t->name, kith_matrix_of(&t->gradient),
                       json_object_get(field(f, "gradients"), t->name));
        checked++;
    }
    assert_int_equal(checked, json_object_size(field(f, "gradients")));

    kith_error error;
    assert_ok(kith_plan_evaluation(&evaluation, &f->network, &f->population, NULL, 0,
                                   &f->parameters, NULL, &error),
              error);
    run(&evaluation, 0);
    assert_matches(f, "logits", kith_matrix_of(&evaluation.logits->value), field(f, "logits"));
    for (const kith_tensor *t = evaluation.tape.tensors; t; t = t->next)
        assert_null(t->gradient.memory); /* evaluation has no backward pass */
    kith_tape_free(&evaluation.tape);
    kith_tape_free(&step.tape);
}

static void logits_and_gradients_match_pytorch(void **state) {
    (void)state;
    for_each_fixture(check_parity);
}

/* The loss after moving a parameter by `distance` along a direction. */
static double loss_along(fixture *f, kith_pass *pass, kith_matrix values, const float *direction,
                         double distance) {
    const int64_t count = kith_floats(&values);
    float *before = KITH_NEW(&f->arena, float, count);
    memcpy(before, values.values, count * sizeof(float));
    for (int64_t i = 0; i < count; i++) values.values[i] += (float)(distance * direction[i]);
    const double loss = run(pass, 7);
    memcpy(values.values, before, count * sizeof(float));
    return loss;
}

/* Along its own gradient, the loss must rise at a rate equal to that gradient's length. Dropout is
 * on, so this also checks that the backward pass finds the forward pass's masks. */
static void check_differences(fixture *f) {
    kith_pass step = {0};
    f->network.dropout = 0.25f;
    plan_training(f, &step);
    for (const kith_tensor *t = step.tape.tensors; t; t = t->next) {
        if (!t->learned) continue;
        run(&step, 7);
        const kith_matrix values = kith_matrix_of(&t->value);
        float *direction = KITH_NEW(&f->arena, float, kith_floats(&values));
        memcpy(direction, t->gradient.memory, kith_floats(&values) * sizeof(float));
        double squares = 1e-30;
        for (int64_t i = 0; i < kith_floats(&values); i++) squares += pow(direction[i], 2);
        /* A short step for a steep slope, to stay clear of ReLU's kinks; a long one for a gentle
         * slope, to rise above the rounding of the loss. */
        const double length = sqrt(squares), distance = fmin(5e-4 / length, 0.05);
        const double rise = loss_along(f, &step, values, direction, distance / length) -
                            loss_along(f, &step, values, direction, -distance / length);
        if (!(fabs(rise - 2 * distance * length) <= 0.02 * fabs(rise) + 1e-6))
            fail_msg("%s: %s rises by %g, not %g", f->path, t->name, rise, 2 * distance * length);
    }
    kith_tape_free(&step.tape);
}

static void gradients_match_finite_differences(void **state) {
    (void)state;
    for_each_fixture(check_differences);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logits_and_gradients_match_pytorch),
        cmocka_unit_test(gradients_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
