/* The quick candidates that `auto` on a graph and `kith advise` share. */
#include "base/random.h"
#include "models/trust/contest.h"
#include "models/trust/networks.h"
#include "models/trust/probes.h"
#include "models/trust/ridge.h"
#include "models/trust/slopes.h"
#include "support/check.h"

enum { NODES = 60, COLUMNS = 19, CLASSES = 3, KNOWN = 45, STEPS = 4 };

/* A weighted graph whose last node has no link, and the same features both sparse and dense. */
typedef struct {
    kith_arena arena;
    kith_csr graph;
    kith_matrix dense, bare;
    kith_sparse_matrix sparse;
    kith_smoother smoother;
    int32_t rows[KNOWN], classes[KNOWN], folds[KNOWN];
} world;

static void make_world(world *w) {
    kith_arena *arena = &w->arena;
    kith_random random = {.key = 1};
    w->graph =
        (kith_csr){NODES, KITH_NEW(arena, int64_t, NODES + 1),
                   KITH_NEW(arena, int32_t, NODES * NODES), KITH_NEW(arena, float, NODES *NODES)};
    w->dense = kith_new_matrix(arena, NODES, COLUMNS);
    w->bare = kith_new_matrix(arena, NODES, 0);
    w->sparse = kith_new_sparse(arena, NODES, COLUMNS, (int64_t)NODES * COLUMNS);
    for (int32_t node = 0, links = 0, entries = 0; node < NODES; node++) {
        for (int32_t other = 0; node < NODES - 1 && other < NODES - 1; other++) {
            const uint64_t lot = kith_derive((uint64_t)node + other, (uint64_t)node * other) % 40;
            if (other == node || lot >= 4) continue;
            w->graph.neighbors[links] = other;
            w->graph.weights[links++] = (float)(1 + lot);
        }
        w->graph.offsets[node + 1] = links;
        for (int32_t c = 0; c < COLUMNS; c++) {
            if (kith_below(&random, 3)) continue;
            w->sparse.indices[entries] = c;
            kith_row(&w->dense, node)[c] = w->sparse.values[entries++] =
                (float)kith_normal(&random);
        }
        w->sparse.offsets[node + 1] = entries;
    }
    for (int32_t i = 0; i < KNOWN; i++) {
        w->rows[i] = NODES - 1 - i;
        w->classes[i] = kith_below(&random, CLASSES);
        w->folds[i] = i % 2;
    }
    w->smoother = (kith_smoother){kith_mean_links(&w->graph, NULL, NODES, NODES, arena), STEPS};
}

/* Each half of the known rows is held out in turn. */
static kith_trial *probe(world *w, const kith_model_data *data) {
    kith_probing probing = {data,
                            w->smoother,
                            w->dense,
                            6,
                            .known = {KNOWN, w->rows, w->classes},
                            2,
                            KITH_NEW(&w->arena, kith_trial, 2)};
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        probing.tried[c] = c < KITH_FIRST_LEARNER || c >= KITH_FIRST_VOTER;
    for (int32_t t = 0; t < 2; t++)
        probing.trials[t] = kith_trial_without(&probing.known, w->folds, t, t, CLASSES, &w->arena);
    assert_int_equal(kith_run_probes(&probing, NULL, &w->arena, NULL, NULL), KITH_OK);
    return probing.trials;
}

/* The counted rows x = 0, 1, 2 and y = 1, 2, 6 have a covariance of 5 and a variance of 2. */
static void ridge_is_the_one_worked_by_hand(void **state) {
    (void)state;
    kith_arena arena = {0};
    const kith_term term = {kith_new_matrix(&arena, 4, 1), .scale = 1};
    kith_ridge ridge = {
        1, {&term}, 3, kith_new_matrix(&arena, 4, 1), kith_new_matrix(&arena, 4, 1)};
    for (int32_t i = 0; i < 4; i++) {
        *kith_row(&term.dense, i) = (float)i;
        *kith_row(&ridge.counted, i) = (float)(i < 3);
        *kith_row(&ridge.targets, i) = (float[]){1, 2, 6, -100}[i];
    }
    assert_int_equal(kith_fit_ridge(&ridge, &arena, NULL, NULL), KITH_OK);
    assert_near(*ridge.slopes->values, 5.0 / (2 + 3), 1e-6);
    assert_near(*kith_row(&ridge.scores, 3), 3, 1e-5);
    kith_arena_free(&arena);
}

/* A table is smoothed once, and sparse features at each step, forwards and back. */
static void sparse_features_give_what_their_table_gives(void **state) {
    (void)state;
    world w = {0};
    make_world(&w);
    const kith_trial *dense = probe(&w, &(kith_model_data){&w.dense, &w.graph});
    const kith_trial *sparse =
        probe(&w, &(kith_model_data){&w.bare, &w.graph, .sparse = &w.sparse});
    for (int32_t c = 0; c < KITH_FIRST_LEARNER; c++) {
        assert_true(fabsf(dense->logits[c][0]) > 1e-2f);
        for (int32_t i = 0; i < dense->held.count * CLASSES; i++)
            assert_near(sparse->logits[c][i], dense->logits[c][i], 1e-3);
    }
    kith_arena_free(&w.arena);
}

/* The trials share their vectors, and the second learns from the labels that the first holds out.
 */
static void held_out_labels_change_no_logit(void **state) {
    (void)state;
    world w = {0};
    make_world(&w);
    const kith_trial *before = probe(&w, &(kith_model_data){&w.dense, &w.graph});
    for (int32_t i = 0; i < KNOWN; i += 2) w.classes[i] = i % CLASSES;
    const kith_trial *after = probe(&w, &(kith_model_data){&w.dense, &w.graph});
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) {
        if (c >= KITH_FIRST_LEARNER && c < KITH_FIRST_VOTER) continue;
        assert_memory_equal(before->logits[c], after->logits[c],
                            (size_t)before->held.count * CLASSES * sizeof(float));
        assert_memory_not_equal(before[1].logits[c], after[1].logits[c],
                                (size_t)before[1].held.count * CLASSES * sizeof(float));
    }
    kith_arena_free(&w.arena);
}

static void stored_slopes_score_as_they_were_learned(void **state) {
    (void)state;
    world w = {0};
    make_world(&w);
    const kith_model *model = kith_find_model_for(KITH_FROM_SPARSE, "auto");
    kith_matrix slopes[KITH_SIGHT_COUNT];
    kith_random random = {.key = 2};
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++) {
        slopes[sight] = kith_new_matrix(&w.arena, COLUMNS, CLASSES);
        for (int32_t i = 0; i < COLUMNS * CLASSES; i++)
            kith_row(&slopes[sight], i / CLASSES)[i % CLASSES] = (float)kith_normal(&random);
    }
    const kith_model_data both[] = {{&w.dense, &w.graph}, {&w.bare, &w.graph, .sparse = &w.sparse}};
    const kith_matrix expected = kith_apply_slopes(both, &w.smoother, slopes, &w.arena);
    for (int32_t sparse = 0; sparse < 2; sparse++) {
        kith_store fitted = {0};
        float logits[KNOWN * CLASSES];
        kith_store_trust(&(kith_trust_blend){{[KITH_LINEAR] = 1}, 1, (float)sparse}, &fitted);
        kith_store_add(&fitted, KITH_TRUST_CONSTANTS, KITH_FLOAT, CLASSES);
        kith_store_slopes(&both[sparse], &w.smoother, slopes, &fitted, &w.arena);
        assert_int_equal(kith_store_network(model, &(kith_examples){0}, true, STEPS, &fitted, NULL),
                         KITH_OK);
        assert_int_equal(model->score(model, &both[sparse], &fitted, CLASSES,
                                      &(kith_query){KNOWN, w.rows}, logits, NULL, NULL),
                         KITH_OK);
        for (int32_t i = 0; i < KNOWN * CLASSES; i++)
            assert_near(logits[i], kith_row(&expected, w.rows[i / CLASSES])[i % CLASSES], 1e-4);
        kith_store_free(&fitted);
    }
    kith_arena_free(&w.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ridge_is_the_one_worked_by_hand),
        cmocka_unit_test(sparse_features_give_what_their_table_gives),
        cmocka_unit_test(held_out_labels_change_no_logit),
        cmocka_unit_test(stored_slopes_score_as_they_were_learned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
