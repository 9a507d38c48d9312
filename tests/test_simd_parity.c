/* The networks against figures from PyTorch in double precision, and against finite differences.
 * bench/reference/fixtures.py and sparse_fixtures.py write the fixtures. */
#include <glob.h>
#include <math.h>
#include <string.h>

#include "nn/schedule.h"
#include "support/check.h"
#include "support/fixture.h"

static void for_each_fixture(void (*check)(fixture *)) {
    glob_t found;
    assert_int_equal(glob(KITH_SOURCE_DIR "/tests/fixtures/parity/*.json", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        fixture f;
        load_fixture(&f, found.gl_pathv[i]);
        check(&f);
        free_fixture(&f);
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
            const double difference = fabs(kith_row(&actual, r)[c] - fixture_cell(expected, r, c));
            largest = fmax(largest, fabs(fixture_cell(expected, r, c)));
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
            kith_row(noise, r)[c] = (float)fixture_cell(
                call->settings, shared ? r : call->view->member[call->begin + r], c);
}

/* Without dropout, the noisy operations are those that only draw. They give the fixture's draws. */
static void take_noise_from_fixture(fixture *f, const kith_tape *tape) {
    size_t left = json_array_size(fixture_field(f, "noise"));
    for (kith_op *op = tape->ops; op; op = op->previous) {
        if (!op->noisy) continue;
        op->settings = json_array_get(fixture_field(f, "noise"), --left);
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
    assert_near(run(&step, 0), json_number_value(fixture_field(f, "loss")), 1e-5);
    assert_matches(f, "train_logits", kith_matrix_of(&step.logits->value),
                   fixture_field(f, "train_logits"));
    size_t checked = 0;
    for (const kith_tensor *t = step.tape.tensors; t; t = t->next) {
        if (!t->learned) continue;
        assert_matches(f, t->name, kith_matrix_of(&t->gradient),
                       json_object_get(fixture_field(f, "gradients"), t->name));
        checked++;
    }
    assert_int_equal(checked, json_object_size(fixture_field(f, "gradients")));

    kith_error error;
    assert_ok(kith_plan_evaluation(&evaluation, &f->network, &f->population, NULL, 0,
                                   &f->parameters, NULL, &error),
              error);
    run(&evaluation, 0);
    assert_matches(f, "logits", kith_matrix_of(&evaluation.logits->value),
                   fixture_field(f, "logits"));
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
