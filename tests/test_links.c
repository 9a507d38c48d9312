/* The parts of link prediction, against hand-worked cases and against trying every pair. */
#include <math.h>

#include "base/random.h"
#include "graph/build.h"
#include "links/holdout.h"
#include "links/regression.h"
#include "links/sampling.h"
#include "links/search.h"
#include "links/spectrum.h"
#include "links/support.h"
#include "support/check.h"

static kith_arena arena;
static kith_error error;
static const kith_link_context CONTEXT = {&arena, NULL, &error};

static int free_arena(void **state) {
    (void)state;
    kith_arena_free(&arena);
    return 0;
}

static kith_network network_of(int32_t nodes, int32_t second_side, kith_pairs pairs) {
    kith_network network = {.second_side = second_side};
    assert_ok(kith_graph_from_pairs(nodes, &pairs, &arena, &network.graph, &error), error);
    return network;
}

/* Each node has a link, and the others are drawn by popularity alone, which `skew` above 1 makes
 * uneven. A link's weight follows from its ends. */
static kith_network random_network(int32_t nodes, int32_t second, int32_t draws, double skew) {
    int32_t *from = KITH_NEW(&arena, int32_t, draws), *to = KITH_NEW(&arena, int32_t, draws);
    float *weights = KITH_NEW(&arena, float, draws);
    kith_random random = {.key = (uint64_t)draws};
    for (int32_t i = 0; i < draws; i++) {
        from[i] = (int32_t)(pow(kith_uniform(&random), skew) * (second ? second : nodes));
        do to[i] = second + (int32_t)(pow(kith_uniform(&random), skew) * (nodes - second));
        while (to[i] == (i < nodes ? i : from[i]));
        if (i < nodes) *(second && i >= second ? &to[i] : &from[i]) = i;
        weights[i] = (float)(1 + kith_derive(1, kith_link_of(from[i], to[i])) % 9);
    }
    return network_of(nodes, second, (kith_pairs){draws, from, to, weights});
}

static void figures_match_a_worked_case(void **state) {
    (void)state;
    /* Best first: link 9, other 7, link and other tied at 5, link 3, other 1. */
    const float scores[] = {9, 5, 3, 7, 5, 1}, degrees[] = {2, 2, 2, 2, 2, 2};
    kith_link_verdict verdict;
    assert_ok(kith_judge_links(&(kith_link_trial){3, 3, scores, degrees}, &verdict, &error), error);
    assert_near(verdict.auc.value, (3 + 1.5 + 1) / 9, 1e-12);
    assert_near(verdict.gain.value, 5.5 / 9 - 0.5, 1e-12);
    assert_near(verdict.average_precision, (1 + 2.0 / 4 + 3.0 / 5) / 3, 1e-12);
    /* The links' placements are 1, 1/2 and 1/3, and the others' 1/3, 1/2 and 1. */
    const double squares = pow(1 - 11.0 / 18, 2) + pow(0.5 - 11.0 / 18, 2) + pow(5.0 / 18, 2);
    assert_near(verdict.gain.high - verdict.gain.value, 1.959964 * sqrt(2 * squares / 9), 1e-9);
    assert_near(verdict.roc[0], 1.0 / 3, 1e-12);
    assert_near(verdict.roc[45], 45.0 * 45 / 3600, 1e-12); /* the tie lies on the diagonal */
    assert_near(verdict.roc[55], 1, 1e-12);
}

/* The figures are those of roc_auc_score and average_precision_score in scikit-learn 1.9. */
static void figures_match_scikit_learn_on_tied_scores(void **state) {
    (void)state;
    enum { LINKS = 300, COUNT = 1100 };
    float scores[COUNT], degrees[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        scores[i] = (float)(i * 37 % 23 + (i < LINKS ? i % 11 : 0));
        degrees[i] = (float)(i * i % 17 + (i < LINKS));
    }
    const kith_link_trial trial = {LINKS, COUNT - LINKS, scores, degrees};
    kith_link_verdict verdict;
    assert_ok(kith_judge_links(&trial, &verdict, &error), error);
    assert_near(verdict.auc.value, 0.6806958333, 1e-9);
    assert_near(verdict.gain.value, 0.6806958333 - 0.5827270833, 1e-9);
    assert_near(verdict.average_precision, 0.5269994232, 1e-9);
}

static void hidden_links_leave_both_ways_and_strand_no_node(void **state) {
    (void)state;
    for (int32_t second = 0; second <= 80; second += 80) {
        const kith_network network = random_network(200, second, 600, 2);
        kith_hiding hiding;
        assert_ok(kith_hide_links(&network, 0, 5, 7, &hiding, CONTEXT), error);
        const kith_csr *rest = &hiding.rest.graph;
        assert_near(hiding.hidden.count, (double)kith_link_count(&network) / 5, 0.5);
        assert_int_equal(kith_link_count(&hiding.rest) + hiding.hidden.count,
                         kith_link_count(&network));
        for (int32_t a = 0; a < 200; a++) {
            assert_true(kith_degree(rest, a) > 0);
            for (int64_t at = rest->offsets[a]; at < rest->offsets[a + 1]; at++) {
                const kith_link link = kith_link_of(a, rest->neighbors[at]);
                assert_true(kith_is_linked(&network.graph, a, rest->neighbors[at]));
                assert_false(kith_has_link(&hiding.hidden, link));
                assert_near(rest->weights[at], (double)(1 + kith_derive(1, link) % 9), 0);
            }
        }
    }
}

static void false_links_are_distinct_candidates(void **state) {
    (void)state;
    static const int32_t CASES[][3] = {{300, 0, 900}, {300, 100, 900}, {30, 0, 900}, {30, 9, 400}};
    for (int32_t c = 0; c < KITH_COUNT(CASES); c++) {
        const kith_network network = random_network(CASES[c][0], CASES[c][1], CASES[c][2], 1);
        const kith_links known = kith_known_links(&network, &arena);
        kith_links drawn[2];
        assert_ok(kith_draw_unlinked(&network, 2000, 1, &drawn[0], CONTEXT), error);
        assert_ok(kith_draw_matched(&network, &network.graph, &known, 1, &drawn[1], CONTEXT),
                  error);
        assert_int_equal(drawn[0].count, kith_min(2000, kith_unlinked_count(&network)));
        for (int32_t d = 0; d < 2; d++) {
            for (int32_t i = 0; i < drawn[d].count; i++) {
                const int32_t a = kith_end(drawn[d].items[i], 0),
                              b = kith_end(drawn[d].items[i], 1);
                assert_true(a < b && (!CASES[c][1] || (a < CASES[c][1] && b >= CASES[c][1])));
                assert_false(kith_has_link(&known, drawn[d].items[i]));
                assert_true(d || i == 0 || drawn[d].items[i - 1] < drawn[d].items[i]);
            }
        }
    }
}

static int64_t count_paths(const kith_csr *graph, int32_t from, int32_t to, int32_t links) {
    int64_t count = links == 0 && from == to;
    for (int64_t at = graph->offsets[from]; links && at < graph->offsets[from + 1]; at++)
        count += count_paths(graph, graph->neighbors[at], to, links - 1);
    return count;
}

/* The baseline of paths, with each hidden link set against each false one. */
static void a_test_counts_the_pairs_that_it_says(void **state) {
    (void)state;
    const kith_network network = random_network(120, 0, 700, 2);
    const kith_link_method method = {kith_find_embed_method("arope"), {.dimensions = 2}};
    kith_link_test test;
    kith_hiding hiding;
    kith_links others[2];
    assert_ok(kith_hold_out_links(&network, &method, 3, &test, NULL, &error), error);
    assert_ok(kith_hide_links(&network, 0, 5, kith_derive_named(3, "hidden"), &hiding, CONTEXT),
              error);
    const kith_csr *rest = &hiding.rest.graph;
    const int32_t count = hiding.hidden.count;
    assert_ok(
        kith_draw_unlinked(&network, count, kith_derive_named(3, "random"), &others[0], CONTEXT),
        error);
    assert_ok(kith_draw_matched(&network, rest, &hiding.hidden, kith_derive_named(3, "matched"),
                                &others[1], CONTEXT),
              error);
    const kith_links all =
        kith_join_links(&arena, 3, (kith_links[]){hiding.hidden, others[0], others[1]});
    int64_t *paths = KITH_NEW(&arena, int64_t, all.count);
    for (int32_t i = 0; i < all.count; i++)
        paths[i] = count_paths(rest, kith_end(all.items[i], 0), kith_end(all.items[i], 1), 2);
    double aucs[2] = {0};
    for (int32_t i = 0; i < count; i++)
        for (int32_t j = count; j < all.count; j++)
            aucs[j >= 2 * count] +=
                (paths[i] == paths[j] ? 0.5 : paths[i] > paths[j]) / count / count;
    assert_int_equal(test.hidden, count);
    assert_near(test.rows[KITH_THIRD_ROW].random.auc.value, aucs[0], 1e-9);
    assert_near(test.rows[KITH_THIRD_ROW].matched.auc.value, aucs[1], 1e-9);
}

static void searches_find_what_trying_every_pair_finds(void **state) {
    (void)state;
    for (int32_t second = 0; second <= 170; second += 170) {
        const kith_network network = random_network(400, second, 1300, 2);
        const kith_csr *graph = &network.graph;
        const kith_link_method arope = {kith_find_embed_method("arope"), {.dimensions = 6}};
        const kith_link_method line = {kith_find_embed_method("line"), {.dimensions = 4}};
        kith_scorer scorers[3];
        assert_ok(kith_fit_degrees(&network, &scorers[0], CONTEXT), error);
        assert_ok(kith_fit_path_counts(&network, &scorers[1], CONTEXT), error);
        assert_ok(kith_fit_link_method(&network, second ? &line : &arope, 1, &scorers[2], CONTEXT),
                  error);
        bool everyone[400];
        memset(everyone, true, sizeof everyone);
        for (int32_t s = 0; s < 3; s++) {
            kith_best found, all;
            assert_ok(kith_best_links(&scorers[s], NULL, 50, &found, CONTEXT), error);
            assert_ok(kith_best_links(&scorers[s], everyone, 50, &all, CONTEXT), error);
            assert_true(found.exact && found.count == 50);
            assert_memory_equal(found.items, all.items, 50 * sizeof *all.items);
            for (int32_t i = 0; s < 2 && i < 50; i++) {
                const int32_t a = kith_end(all.items[i].link, 0),
                              b = kith_end(all.items[i].link, 1);
                assert_near(all.items[i].score,
                            s ? (double)count_paths(graph, a, b, second ? 3 : 2)
                              : kith_degree(graph, a) * kith_degree(graph, b),
                            0);
                assert_true(i == 0 || all.items[i].score <= all.items[i - 1].score);
            }
        }
    }
}

static void a_search_that_leaves_nodes_out_says_so(void **state) {
    (void)state;
    const kith_network network = random_network(100, 0, 200, 1);
    float lengths[100];
    for (int32_t a = 0; a < 100; a++) lengths[a] = 1 + (float)a / 1000;
    kith_best best;
    kith_start_best(&best, 30, &arena);
    const kith_factors factors = {{100, 1, 1, lengths}, &(float){1}};
    assert_ok(kith_search_products(&network, &factors, 10, &best, CONTEXT), error);
    assert_false(best.exact);
}

static void support_is_the_shortest_and_rarest_paths(void **state) {
    (void)state;
    /* 0 and 1 share 2, which is busy, and 3; and 0 - 4 - 5 - 1 joins them too. */
    const int32_t from[] = {0, 1, 0, 1, 0, 4, 5, 2, 2}, to[] = {2, 2, 3, 3, 4, 5, 1, 6, 7};
    const kith_network network = network_of(8, 0, (kith_pairs){9, from, to});
    kith_link links[] = {kith_link_of(1, 0), kith_link_of(0, 2), kith_link_of(5, 0)};
    kith_support found[3] = {{0}};
    assert_ok(kith_find_support(&network, &(kith_links){3, links}, found, CONTEXT), error);
    assert_memory_equal(found[0].middles, ((int32_t[]){3, 3, 2, 2, 4, 5}), 6 * sizeof(int32_t));
    assert_true(found[0].count == 3 && found[0].twos == 2 && found[0].threes == 1);
    /* A known link is no part of its own support. */
    assert_true(found[1].count == 1 && found[1].twos == 0 && found[1].threes == 1);
    assert_memory_equal(found[1].middles, ((int32_t[]){3, 1}), 2 * sizeof(int32_t));
    assert_memory_equal(found[2].middles, ((int32_t[]){4, 4, 3, 1, 2, 1}), 6 * sizeof(int32_t));
}

static void regression_recovers_its_weights_and_ceiling(void **state) {
    (void)state;
    enum { ROWS = 30000 };
    float *targets = KITH_NEW(&arena, float, ROWS), *factors = KITH_NEW(&arena, float, ROWS);
    for (int32_t doubt = 1; doubt <= 2; doubt++) {
        const kith_regression problem = {kith_new_matrix(&arena, 3, ROWS), targets,
                                         KITH_NEW(&arena, float, ROWS), 1, factors};
        kith_random random = {0};
        for (int32_t i = 0; i < ROWS; i++) {
            const double x = kith_row(&problem.columns, 1)[i] = (float)(2 * kith_normal(&random));
            kith_row(&problem.columns, 0)[i] = 1;
            factors[i] = x > 0 ? 1 : 5;
            const double odds = factors[i] / (exp(1 - 1.5 * x) + doubt);
            targets[i] = kith_uniform(&random) < odds / (1 + odds);
        }
        float weights[3] = {0};
        assert_ok(kith_regress(&problem, weights, CONTEXT), error);
        assert_near(weights[0], -1, 0.1);
        assert_near(weights[1], 1.5, 0.1);
        assert_near(expf(weights[2]), doubt, 0.15);
    }
}

static void nothing_beyond_popularity_is_found_in_a_random_graph(void **state) {
    (void)state;
    const kith_link_method methods[] = {{NULL},
                                        {kith_find_embed_method("arope"), {.dimensions = 32}}};
    for (int32_t c = 0; c < 4; c++) {
        const kith_network network = random_network(400, c % 2 * 150, 5000, c < 3 ? 1.7 : 1);
        kith_link_test test;
        assert_ok(kith_hold_out_links(&network, &methods[c == 2], 3, &test, NULL, &error), error);
        for (int32_t r = 0; r < test.row_count; r++)
            assert_near(test.rows[r].matched.auc.value, 0.5, 0.04);
        assert_true(test.rows[0].random.auc.low < fmax(test.rows[1].random.auc.value, 0.51));
        assert_near(test.rows[1].random.auc.value, c < 3 ? 0.67 : 0.5, 0.05);
    }
}

/* On two sides, the positive half of the spectrum rebuilds half of each link. */
static void a_full_spectrum_rebuilds_the_links(void **state) {
    (void)state;
    static const int32_t SECOND_SIDES[] = {0, 9, 21};
    for (int32_t s = 0; s < KITH_COUNT(SECOND_SIDES); s++) {
        const kith_network network = random_network(30, SECOND_SIDES[s], 90, 1);
        float signs[32] = {0};
        const kith_factors factors = {kith_new_matrix(&arena, 30, 32), signs};
        assert_ok(kith_embed_spectrally(&network, 0, 1, &factors.vectors, signs, CONTEXT), error);
        for (int32_t a = 0; a < 30; a++)
            for (int32_t b = 0; b < a; b++)
                if (kith_may_link(&network, a, b))
                    assert_near(kith_factor_product(&factors, kith_link_of(a, b), 0, 32),
                                kith_is_linked(&network.graph, a, b) * (s ? 0.5 : 1), 1e-3);
    }
}

static void a_kept_rule_meets_fresh_evidence(void **state) {
    (void)state;
    const kith_network network = random_network(300, 0, 3000, 2);
    kith_hiding hiding;
    assert_ok(kith_hide_links(&network, 0, 5, 7, &hiding, CONTEXT), error);
    const kith_link_method kept = {.rule = kith_new_link_rule(&arena)};
    const kith_link_method *methods[] = {&kept, &kept, &(kith_link_method){NULL}, &kept};
    kith_best best[4];
    for (int32_t fit = 0; fit < 4; fit++) {
        const kith_network *seen = fit % 3 ? &network : &hiding.rest;
        kith_scorer scorer;
        assert_ok(kith_fit_link_method(seen, methods[fit], 1, &scorer, CONTEXT), error);
        assert_ok(kith_best_links(&scorer, NULL, 50, &best[fit], CONTEXT), error);
        for (int32_t i = 0; fit % 3 && i < 50; i++)
            assert_false(kith_has_link(&hiding.hidden, best[fit].items[i].link));
    }
    assert_memory_equal(best[0].items, best[3].items, 50 * sizeof *best->items);
    assert_memory_not_equal(best[1].items, best[2].items, 50 * sizeof *best->items);
}

int main(void) {
#define TEST(name) cmocka_unit_test_teardown(name, free_arena)
    const struct CMUnitTest tests[] = {TEST(figures_match_a_worked_case),
                                       TEST(figures_match_scikit_learn_on_tied_scores),
                                       TEST(a_test_counts_the_pairs_that_it_says),
                                       TEST(a_full_spectrum_rebuilds_the_links),
                                       TEST(a_kept_rule_meets_fresh_evidence),
                                       TEST(hidden_links_leave_both_ways_and_strand_no_node),
                                       TEST(false_links_are_distinct_candidates),
                                       TEST(searches_find_what_trying_every_pair_finds),
                                       TEST(a_search_that_leaves_nodes_out_says_so),
                                       TEST(support_is_the_shortest_and_rarest_paths),
                                       TEST(regression_recovers_its_weights_and_ceiling),
                                       TEST(nothing_beyond_popularity_is_found_in_a_random_graph)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
