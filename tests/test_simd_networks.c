/* What every neural model promises, at its real width and through the model interface. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "eval/metrics.h"
#include "graph/build.h"
#include "models/neural.h"
#include "nn/schedule.h"
#include "support/check.h"
#include "support/matrices.h"

enum { ROWS = 230, FEATURES = 7, TRAIN = 40, VAL = 60, GUESTS = 100 };

/* Two classes that differ in the first feature, and mostly link among themselves. */
typedef struct {
    kith_arena arena;
    kith_matrix features;
    kith_csr graph;
    int32_t rows[ROWS], classes[ROWS];
    kith_model_data data;
    kith_labels labels;
} cohort;

static int make_cohort(void **state) {
    static cohort c;
    kith_random random = {.key = 3};
    c.features = normal_matrix(&c.arena, &random, ROWS, FEATURES);
    int32_t others[ROWS];
    for (int32_t i = 0; i < ROWS; i++) c.rows[i] = i;
    kith_shuffle(&random, c.rows, ROWS);
    for (int32_t i = 0; i < ROWS; i++) {
        c.classes[i] = i % 2;
        kith_row(&c.features, c.rows[i])[0] += c.classes[i] ? 1.5f : -1.5f;
        others[i] = c.rows[2 * kith_below(&random, ROWS / 2) + (i % 10 ? i % 2 : 1)];
    }
    c.data = (kith_model_data){&c.features, &c.graph};
    c.labels =
        (kith_labels){2, {TRAIN, c.rows, c.classes}, {VAL, c.rows + TRAIN, c.classes + TRAIN}};
    *state = &c;
    return kith_graph_from_pairs(ROWS, &(kith_pairs){ROWS, c.rows, others}, &c.arena, &c.graph,
                                 NULL) != KITH_OK;
}

static int free_cohort(void **state) {
    kith_arena_free(&((cohort *)*state)->arena);
    return 0;
}

static void for_each_network(void **state, void (*check)(cohort *, const kith_model *)) {
    cohort *c = *state;
    for (const kith_model *const *model = kith_models; *model; model++) {
        if ((*model)->fit != kith_neural_fit) continue;
        const kith_model_settings settings = {.epochs = 10};
        kith_store prepared = {0};
        kith_error error;
        if ((*model)->prepare)
            assert_ok((*model)->prepare(&c->data, &settings, &prepared, NULL, &error), error);
        c->data.prepared = &prepared;
        check(c, *model);
        c->data.prepared = NULL;
        kith_store_free(&prepared);
    }
}

static kith_store fit(const cohort *c, const kith_model *model, const kith_labels *labels,
                      int32_t epochs) {
    kith_store fitted = {0};
    kith_error error;
    const kith_model_settings settings = {.epochs = epochs, .seed = 1};
    assert_ok(model->fit(model, &c->data, labels, &settings, &fitted, NULL, &error), error);
    return fitted;
}

static void score(const cohort *c, const kith_model *model, const kith_store *fitted,
                  kith_query query, float *logits) {
    kith_error error;
    assert_ok(model->score(model, &c->data, fitted, 2, &query, logits, NULL, &error), error);
}

static void fit_and_score(const cohort *c, const kith_model *model, const kith_labels *labels,
                          int32_t epochs, float *logits) {
    kith_store fitted = fit(c, model, labels, epochs);
    score(c, model, &fitted, (kith_query){ROWS, c->rows}, logits);
    kith_store_free(&fitted);
}

static void check_learning(cohort *c, const kith_model *model) {
    enum { SEEN = TRAIN + VAL };
    float logits[2 * ROWS];
    uint64_t scratch[2 * ROWS];
    const kith_labels labels = {2, c->labels.train};
    fit_and_score(c, model, &labels, 30, logits);
    const double auc =
        kith_logit_auc(ROWS - SEEN, 2, logits + 2 * SEEN, c->classes + SEEN, scratch);
    if (!(auc > 0.85)) fail_msg("%s reaches an AUC of %g", model->name, auc);
}

static void networks_learn_a_planted_signal(void **state) {
    for_each_network(state, check_learning);
}

static void check_threads(cohort *c, const kith_model *model) {
    float logits[2][2 * ROWS];
    const int threads = omp_get_max_threads();
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        fit_and_score(c, model, &c->labels, 2, logits[i]);
    }
    omp_set_num_threads(threads);
    assert_memory_equal(logits[0], logits[1], sizeof logits[0]);
}

static void the_thread_count_changes_no_bit(void **state) {
    for_each_network(state, check_threads);
}

static void check_frugal(cohort *c, const kith_model *model) {
    kith_store fitted = fit(c, model, &c->labels, 1);
    kith_frozen frozen = {0};
    kith_pass passes[2] = {0};
    kith_error error;
    assert_ok(kith_neural_freeze(model, &c->data, &fitted, 2, &frozen, NULL, &error), error);
    for (int i = 0; i < 2; i++) {
        frozen.network.frugal = i;
        assert_ok(kith_plan_training(&passes[i], &frozen.network, &frozen.cohort, &c->labels.train,
                                     &fitted, 1, NULL, &error),
                  error);
        assert_ok(kith_run(&passes[i].tape, 5, NULL, &error), error);
    }
    for (const kith_tensor *a = passes[0].tape.tensors, *b = passes[1].tape.tensors; a;
         a = a->next, b = b->next)
        if (a->learned && a->gradient.memory)
            assert_memory_equal(a->gradient.memory, b->gradient.memory,
                                (size_t)a->rows * a->stride * sizeof(float));
    if (strcmp(model->name, "difformer-attn") == 0)
        assert_true(passes[1].tape.schedule->passing_floats <
                    passes[0].tape.schedule->passing_floats);
    for (int i = 0; i < 2; i++) kith_tape_free(&passes[i].tape);
    kith_tape_free(&frozen.pass.tape);
    kith_store_free(&fitted);
}

static void saving_memory_changes_no_bit(void **state) {
    for_each_network(state, check_frugal);
}

/* The kept weights are those of a run that stops at the first epoch with the best validation AUC.
 */
static void validation_rows_choose_the_epoch(void **state) {
    enum { EPOCHS = 25 };
    const cohort *c = *state;
    const kith_model *model = kith_find_model("mlp");
    const kith_labels without_val = {2, c->labels.train};
    float logits[2 * ROWS], best_logits[2 * ROWS];
    uint64_t scratch[2 * VAL];
    double best = 0;
    int32_t best_epoch = 0;
    for (int32_t epoch = 1; epoch <= EPOCHS; epoch++) {
        fit_and_score(c, model, &without_val, epoch, logits);
        const double auc = kith_logit_auc(VAL, 2, logits + 2 * TRAIN, c->classes + TRAIN, scratch);
        if (auc <= best) continue;
        best = auc;
        best_epoch = epoch;
        memcpy(best_logits, logits, sizeof logits);
    }
    assert_in_range(best_epoch, 2, EPOCHS - 1);
    fit_and_score(c, model, &c->labels, EPOCHS, logits);
    assert_memory_equal(logits, best_logits, sizeof logits);
}

/* A guest is two steps from the member that it copies, so NodeFormer's term for those would count
 * one row more. */
static void close_two_step_gates(const kith_store *fitted) {
    const char *const names[] = {"layer1.relations", "layer2.relations"};
    for (int32_t i = 0; i < KITH_COUNT(names); i++) {
        const kith_matrix gates = kith_store_get_matrix(fitted, names[i], 2, 4);
        for (int32_t h = 0; gates.values && h < 4; h++) kith_row(&gates, 1)[h] = -50;
    }
}

/* Guests that copy unlabelled members, with those members' own neighbours. */
static void check_guests(cohort *c, const kith_model *model) {
    const int32_t *copied = c->rows + TRAIN;
    kith_matrix guests = kith_new_matrix(&c->arena, GUESTS, FEATURES);
    int64_t offsets[GUESTS + 1] = {0};
    int32_t neighbors[2 * ROWS];
    for (int32_t g = 0; g < GUESTS; g++) {
        const int32_t degree = kith_degree(&c->graph, copied[g]);
        memcpy(kith_row(&guests, g), kith_row(&c->features, copied[g]), FEATURES * sizeof(float));
        memcpy(neighbors + offsets[g], c->graph.neighbors + c->graph.offsets[copied[g]],
               degree * sizeof(int32_t));
        offsets[g + 1] = offsets[g] + degree;
    }
    kith_store fitted = fit(c, model, &c->labels, 2);
    close_two_step_gates(&fitted);
    float as_members[2 * GUESTS], as_guests[2 * GUESTS], alone[2];
    score(c, model, &fitted, (kith_query){GUESTS, copied}, as_members);
    score(c, model, &fitted,
          (kith_query){GUESTS, .guests = &guests,
                       .guest_links = &(kith_csr){GUESTS, offsets, neighbors}},
          as_guests);
    for (int32_t i = 0; i < 2 * GUESTS; i++) assert_near(as_guests[i], as_members[i], 1e-4);

    guests.values = kith_row(&guests, GUESTS - 1);
    guests.rows = 1;
    score(c, model, &fitted,
          (kith_query){1, .guests = &guests,
                       .guest_links = &(kith_csr){1, offsets + GUESTS - 1, neighbors}},
          alone);
    assert_memory_equal(alone, as_guests + 2 * (GUESTS - 1), sizeof alone);
    kith_store_free(&fitted);
}

static void a_guest_scores_as_its_twin_whoever_else_is_there(void **state) {
    for_each_network(state, check_guests);
}

static kith_attribution attribute(cohort *c, const kith_model *model, const kith_store *fitted,
                                  kith_query query) {
    float *contrasts = KITH_NEW(&c->arena, float, 2 * query.count);
    for (int32_t i = 0; i < 2 * query.count; i++) contrasts[i] = i % 2 ? 1 : -1;
    const kith_attribution out = {contrasts, kith_new_matrix(&c->arena, query.count, FEATURES),
                                  kith_new_matrix(&c->arena, query.count, FEATURES)};
    kith_error error;
    assert_ok(model->attribute(model, &c->data, fitted, 2, &query, &out, NULL, &error), error);
    return out;
}

/* Each patient's log-odds, with one feature of every row set to the mean; or all, for -1. */
static void log_odds_without(cohort *c, const kith_model *model, const kith_store *fitted,
                             int32_t feature, double *log_odds) {
    cohort changed = *c;
    changed.features = kith_new_matrix(&c->arena, ROWS, FEATURES);
    changed.data.features = &changed.features;
    for (int32_t r = 0; feature >= 0 && r < ROWS; r++)
        for (int32_t f = 0; f < FEATURES; f++)
            kith_row(&changed.features, r)[f] = f == feature ? 0 : kith_row(&c->features, r)[f];
    float logits[2 * ROWS];
    score(&changed, model, fitted, (kith_query){ROWS, c->rows}, logits);
    for (int32_t i = 0; i < ROWS; i++) log_odds[i] = (double)logits[2 * i + 1] - logits[2 * i];
}

static void check_attributions(cohort *c, const kith_model *model) {
    kith_store fitted = fit(c, model, &c->labels, 40);
    const kith_attribution all = attribute(c, model, &fitted, (kith_query){GUESTS, c->rows});
    const kith_attribution one = attribute(c, model, &fitted, (kith_query){1, c->rows + 97});
    assert_memory_equal(one.own.values, kith_row(&all.own, 97), FEATURES * sizeof(float));
    assert_memory_equal(one.neighbors.values, kith_row(&all.neighbors, 97),
                        FEATURES * sizeof(float));

    double whole[ROWS], typical[ROWS], without[ROWS], sizes[FEATURES] = {0}, through_neighbors = 0;
    log_odds_without(c, model, &fitted, FEATURES, whole);
    log_odds_without(c, model, &fitted, -1, typical);
    log_odds_without(c, model, &fitted, 3, without);
    /* Scoring a cohort of means also moves the summaries that the other models read. */
    const bool linear = ((const kith_architecture *)model->details)->linear;
    const bool local = linear || strstr("mlp gcn gat", model->name);
    for (int32_t i = 0; i < GUESTS; i++) {
        const float *own = kith_row(&all.own, i), *neighbors = kith_row(&all.neighbors, i);
        double sum = 0;
        for (int32_t f = 0; f < FEATURES; f++) {
            sum += own[f] + neighbors[f];
            sizes[f] += fabsf(own[f] + neighbors[f]);
            through_neighbors += fabsf(neighbors[f]);
        }
        if (local) assert_near(sum, whole[i] - typical[i], 1e-4);
        if (linear) assert_near(own[3] + neighbors[3], whole[i] - without[i], 1e-4);
    }
    assert_true((through_neighbors > 0) == model->uses_graph);
    for (int32_t f = 1; f < FEATURES; f++) assert_true(sizes[0] > sizes[f]);
    kith_store_free(&fitted);
}

static void attributions_add_up_and_find_the_signal(void **state) {
    for_each_network(state, check_attributions);
}

static double probe_loss(kith_probe *probe, float *scale, float value) {
    kith_error error;
    *scale = value;
    assert_ok(kith_run(&probe->pass.tape, 0, NULL, &error), error);
    return kith_loss(&probe->pass.tape);
}

static void check_slope(kith_probe *probe, const kith_tensor *scales, int64_t index) {
    float *scale = &scales->value.memory[index];
    const double rise = probe_loss(probe, scale, 1.002f) - probe_loss(probe, scale, 0.998f);
    probe_loss(probe, scale, 1);
    assert_near(scales->gradient.memory[index], rise / 0.004, 5e-4 + 0.02 * fabs(rise / 0.004));
}

/* Labelled rows too, which GRAND++ treats apart, and both as members and as their twins. */
static void check_probe(cohort *c, const kith_model *model) {
    enum { TARGETS = 3 };
    const kith_query query = {TARGETS, c->rows + TRAIN - 1};
    kith_store fitted = fit(c, model, &c->labels, 2);
    kith_frozen frozen = {0};
    kith_error error;
    float expected[2 * TARGETS], logits[2 * TARGETS];
    score(c, model, &fitted, query, expected);
    assert_ok(kith_neural_freeze(model, &c->data, &fitted, 2, &frozen, NULL, &error), error);
    const kith_population twins = kith_as_guests(&c->arena, &frozen.cohort, &query, NULL, TARGETS);
    const kith_question questions[] = {
        {&frozen.cohort, query.members, TARGETS, .scale_links = true, .classes = c->classes},
        {&twins, .scale_links = true, .classes = c->classes}};
    for (int32_t q = 0; q < KITH_COUNT(questions); q++) {
        kith_probe probe;
        assert_ok(kith_plan_probe(&probe, &frozen, &questions[q], NULL, &error), error);
        check_slope(&probe, probe.features, 0);
        if (model->uses_graph) check_slope(&probe, probe.links, 1);
        kith_copy_logits(&probe.pass, NULL, TARGETS, logits);
        for (int32_t i = 0; i < 2 * TARGETS; i++) assert_near(logits[i], expected[i], 1e-4);
        kith_tape_free(&probe.pass.tape);
    }
    kith_tape_free(&frozen.pass.tape);
    kith_store_free(&fitted);
}

static void a_probe_gives_the_logits_and_their_slopes(void **state) {
    for_each_network(state, check_probe);
}

static void damaged_facts_of_a_run_are_described_as_null(void **state) {
    const cohort *c = *state;
    const kith_model *model = kith_find_model("lr");
    kith_store fitted = fit(c, model, &c->labels, 1);
    const kith_array *facts = kith_store_find(&fitted, "network.training", KITH_DOUBLE);
    for (int64_t i = 0; i < facts->count; i++) ((double *)facts->items)[i] = i ? NAN : 1e243;
    json_t *details = model->describe(&fitted);
    assert_true(json_is_null(json_object_get(details, "epochs")));
    assert_true(json_is_null(json_object_get(details, "training_loss")));
    json_decref(details);
    kith_store_free(&fitted);
}

static void absent_weights_are_an_error(void **state) {
    const cohort *c = *state;
    const kith_model *gcn = kith_find_model("gcn"), *gat = kith_find_model("gat");
    kith_store fitted = fit(c, gcn, &c->labels, 1);
    kith_error error;
    float logits[2];
    assert_int_equal(
        gat->score(gat, &c->data, &fitted, 2, &(kith_query){1, c->rows}, logits, NULL, &error),
        KITH_ERR_INPUT);
    assert_contains(error.message, "damaged");
    kith_store_free(&fitted);
}

static bool always(void *user) {
    (void)user;
    return true;
}

static void training_can_be_cancelled(void **state) {
    const cohort *c = *state;
    const kith_model *model = kith_find_model("difformer-attn");
    kith_store fitted = {0};
    assert_int_equal(model->fit(model, &c->data, &c->labels,
                                &(kith_model_settings){.epochs = INT32_MAX}, &fitted,
                                &(kith_monitor){.cancelled = always}, NULL),
                     KITH_CANCELLED);
    kith_store_free(&fitted);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(networks_learn_a_planted_signal),
        cmocka_unit_test(the_thread_count_changes_no_bit),
        cmocka_unit_test(saving_memory_changes_no_bit),
        cmocka_unit_test(validation_rows_choose_the_epoch),
        cmocka_unit_test(a_guest_scores_as_its_twin_whoever_else_is_there),
        cmocka_unit_test(attributions_add_up_and_find_the_signal),
        cmocka_unit_test(a_probe_gives_the_logits_and_their_slopes),
        cmocka_unit_test(damaged_facts_of_a_run_are_described_as_null),
        cmocka_unit_test(absent_weights_are_an_error),
        cmocka_unit_test(training_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, make_cohort, free_cohort);
}
