/* What the parity fixtures are too small to reach: samples, batches, long Lanczos runs,
 * pretraining.
 */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "models/neural.h"
#include "nn/op.h"
#include "nn/ops/lanczos.h"
#include "nn/ops/link_weights.h"
#include "nn/ops/sampling.h"
#include "support/check.h"
#include "support/matrices.h"

enum { ROWS = 600, FEATURES = 4, TARGETS = 30, STEPS = KITH_MOST_LANCZOS_STEPS };

/* A random graph this dense has one eigenvalue far above the rest. */
typedef struct {
    kith_arena arena;
    kith_matrix features;
    kith_csr graph;
    kith_population population;
    int32_t rows[TARGETS], classes[TARGETS];
    kith_labels labels;
} cohort;

static int make_cohort(void **state) {
    static cohort c;
    kith_random random = {.key = 5};
    c.features = normal_matrix(&c.arena, &random, ROWS, FEATURES);
    c.graph = random_graph(&c.arena, &random, ROWS, 15 * ROWS);
    c.population = (kith_population){&c.features, &c.graph};
    for (int32_t i = 0; i < TARGETS; i++) {
        c.rows[i] = 7 * i;
        c.classes[i] = i % 2;
    }
    c.labels = (kith_labels){2, {TARGETS, c.rows, c.classes}};
    *state = &c;
    return c.arena.failed;
}

static int free_cohort(void **state) {
    kith_arena_free(&((cohort *)*state)->arena);
    return 0;
}

typedef struct {
    kith_store parameters;
    kith_pass pass;
} trial;

static void plan(trial *t, const cohort *c,
                 kith_tensor *(*record)(kith_tape *, const kith_network *)) {
    kith_error error;
    *t = (trial){0};
    assert_ok(kith_plan_training(&t->pass, &(kith_network){record}, &c->population,
                                 &c->labels.train, &t->parameters, 1, NULL, &error),
              error);
}

static double run(trial *t, uint64_t key) {
    kith_error error;
    assert_ok(kith_run(&t->pass.tape, key, NULL, &error), error);
    return kith_loss(&t->pass.tape);
}

static void finish(trial *t) {
    kith_tape_free(&t->pass.tape);
    kith_store_free(&t->parameters);
}

static kith_tensor *sampled_spread(kith_tape *tape, const kith_network *network) {
    (void)network;
    return kith_spread(tape, kith_sample_links(tape, 100), kith_features(tape));
}

static kith_tensor *exact_spread(kith_tape *tape, const kith_network *network) {
    (void)network;
    return kith_spread(tape, kith_link_weights(tape, kith_tape_links(tape)), kith_features(tape));
}

static void samples_of_neighbours_average_to_the_exact_sum(void **state) {
    enum { RUNS = 1000 };
    trial sampled, exact;
    plan(&sampled, *state, sampled_spread);
    plan(&exact, *state, exact_spread);
    run(&exact, 0);
    const kith_matrix estimates = kith_matrix_of(&sampled.pass.logits->value);
    const kith_matrix truth = kith_matrix_of(&exact.pass.logits->value);
    double errors[TARGETS] = {0}, squares[TARGETS] = {0};
    for (uint64_t key = 0; key < RUNS; key++) {
        run(&sampled, key);
        for (int32_t i = 0; i < TARGETS; i++) {
            const double error = (double)*kith_row(&estimates, i) - *kith_row(&truth, i);
            errors[i] += error;
            squares[i] += error * error;
        }
    }
    for (int32_t i = 0; i < TARGETS; i++) {
        assert_true(squares[i] / RUNS > 0.01);
        assert_near(errors[i], 0, 4 * sqrt(squares[i]));
    }
    finish(&exact);
    finish(&sampled);
}

static kith_tensor *lanczos_basis(kith_tape *tape, const kith_network *network) {
    (void)network;
    kith_tensor *weights = kith_glorot_weights(tape, "embedding", FEATURES, KITH_PAD);
    kith_tensor *affinities = kith_affinities(tape, kith_weighted_links(tape, KITH_STRENGTHS),
                                              kith_linear(tape, kith_features(tape), weights));
    kith_tensor *start = kith_state(tape, "start", 1, ROWS, (kith_start){1, .normal = true});
    kith_tensor *basis = kith_lanczos(tape, affinities, start, STEPS).basis;
    kith_tensor *gram = kith_project(tape, basis, basis);
    gram->name = "gram";
    kith_keep(tape, gram);
    return kith_mix(tape, 50, basis, 0, basis);
}

static const kith_tensor *tensor_named(const trial *t, const char *name) {
    const kith_tensor *tensor = t->pass.tape.tensors;
    while (!tensor->name || strcmp(tensor->name, name) != 0) tensor = tensor->next;
    return tensor;
}

/* Steps past the graph's number of distinct eigenvalues find nothing. */
static void check_basis(const cohort *c, int32_t found) {
    trial t;
    plan(&t, c, lanczos_basis);
    run(&t, 0);
    const kith_matrix gram = kith_matrix_of(&tensor_named(&t, "gram")->value);
    for (int32_t r = 0; r < STEPS; r++)
        for (int32_t k = 0; k < STEPS; k++)
            assert_near(kith_row(&gram, r)[k], r == k && r < found, 1e-5);

    const kith_tensor *weights = tensor_named(&t, "embedding");
    float slopes[KITH_PAD];
    memcpy(slopes, weights->gradient.memory, sizeof slopes);
    for (int32_t i = 0; i < KITH_PAD; i++) {
        const float step = 0.005f, before = weights->value.memory[i];
        weights->value.memory[i] = before + step;
        const double above = run(&t, 0);
        weights->value.memory[i] = before - step;
        const double slope = (above - run(&t, 0)) / (2 * step);
        weights->value.memory[i] = before;
        assert_near(slopes[i], slope, 5e-4 + 0.02 * fabs(slope));
    }
    finish(&t);
}

static void lanczos_and_its_gradient_hold_after_convergence_and_breakdown(void **state) {
    cohort unlinked = *(cohort *)*state;
    unlinked.population.graph = NULL;
    check_basis(*state, STEPS);
    check_basis(&unlinked, 1);
}

static kith_tensor *bias_alone(kith_tape *tape, const kith_network *network) {
    (void)network;
    kith_tensor *x = kith_features(tape);
    return kith_add_bias(tape, kith_mix(tape, 0, x, 0, x),
                         kith_parameter(tape, "bias", 1, FEATURES, (kith_start){0}));
}

/* Each step of Adam lowers the logit of a class that no row has by the learning rate. */
static void an_epoch_takes_a_step_for_each_batch(void **state) {
    const cohort *c = *state;
    const int32_t batches[] = {0, 100, 20, 10, 1}, steps[] = {1, 1, 2, 3, 8};
    for (int32_t i = 0; i < KITH_COUNT(batches); i++) {
        const kith_training training = {.epochs = 2, .rate = 1e-4f, .batch = batches[i]};
        kith_store fitted = {0};
        kith_error error;
        assert_ok(kith_train(&(kith_network){bias_alone}, &c->population, &c->labels, &training,
                             &fitted, &(kith_trained){0}, NULL, &error),
                  error);
        const kith_matrix bias = kith_store_get_matrix(&fitted, "bias", 1, FEATURES);
        assert_near(bias.values[FEATURES - 1], -2e-4 * steps[i], 1e-6);
        kith_store_free(&fitted);
    }
}

static void dgi_learns_its_encoder_beforehand_and_needs_it(void **state) {
    const cohort *c = *state;
    const kith_model *dgi = kith_find_model("dgi");
    const kith_model_settings settings = {.epochs = 3};
    kith_store prepared[2] = {0}, fitted = {0};
    kith_model_data data = {&c->features, &c->graph};
    kith_matrix weights[2];
    kith_error error;
    const int threads = omp_get_max_threads();
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        assert_ok(dgi->prepare(&data, &settings, &prepared[i], NULL, &error), error);
        weights[i] = kith_store_get_matrix(&prepared[i], "encoder.weights", FEATURES, 64);
    }
    omp_set_num_threads(threads);
    data.prepared = prepared;
    assert_ok(dgi->fit(dgi, &data, &c->labels, &settings, &fitted, NULL, &error), error);
    assert_memory_equal(weights[0].values, weights[1].values, kith_floats(weights) * sizeof(float));
    assert_null(kith_store_find(&fitted, "encoder.weights", KITH_FLOAT));

    for (int i = 0; i < 2; i++) kith_store_free(&prepared[i]);
    float logits[2];
    assert_int_equal(
        dgi->score(dgi, &data, &fitted, 2, &(kith_query){1, c->rows}, logits, NULL, &error),
        KITH_ERR_INPUT);
    assert_contains(error.message, "damaged");
    kith_store_free(&fitted);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_of_neighbours_average_to_the_exact_sum),
        cmocka_unit_test(lanczos_and_its_gradient_hold_after_convergence_and_breakdown),
        cmocka_unit_test(an_epoch_takes_a_step_for_each_batch),
        cmocka_unit_test(dgi_learns_its_encoder_beforehand_and_needs_it),
    };
    return cmocka_run_group_tests(tests, make_cohort, free_cohort);
}
