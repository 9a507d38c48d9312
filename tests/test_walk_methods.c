/* deepwalk, node2vec and line: known optima, planted blocks, odd graphs, and threads. */
#include <math.h>
#include <omp.h>

#include "base/random.h"
#include "embed/method.h"
#include "graph/build.h"
#include "kernels/dense.h"
#include "support/check.h"

typedef struct {
    const char *name;
    kith_embed_settings settings;
} variant;

static const variant VARIANTS[] = {
    {"deepwalk", {16, .walks = 7, .length = 20, .window = 5}},
    {"deepwalk", {16, .walks = 7, .length = 20, .window = 5, KITH_HIERARCHICAL_SOFTMAX}},
    {"node2vec", {16, .walks = 7, .length = 20, .window = 5, .p = 0.5, .q = 2}},
    {"line", {16, .samples = 120}},
};
static const variant *const VARIANTS_END = VARIANTS + KITH_COUNT(VARIANTS);

static kith_arena arena;

static int release(void **state) {
    (void)state;
    kith_arena_free(&arena);
    return 0;
}

static kith_embed_problem problem_of(int32_t nodes, kith_pairs pairs, bool directed) {
    kith_csr *graph = KITH_NEW(&arena, kith_csr, 1);
    kith_error error;
    assert_ok(directed ? kith_links_from_pairs(nodes, nodes, &pairs, &arena, graph, &error)
                       : kith_graph_from_pairs(nodes, &pairs, &arena, graph, &error),
              error);
    return (kith_embed_problem){graph, directed, .key = 1};
}

static kith_embedding embed(const variant *v, kith_embed_problem problem) {
    problem.settings = v->settings;
    kith_embedding out;
    kith_error error;
    assert_ok(kith_find_embed_method(v->name)->embed(&problem, &arena, &out, &error), error);
    return out;
}

static double product(const kith_matrix *a, int32_t i, const kith_matrix *b, int32_t j) {
    return kith_dense()->dot(a->columns, kith_row(a, i), kith_row(b, j));
}

static double length_of(const kith_matrix *vectors, int32_t row) {
    return sqrt(product(vectors, row, vectors, row));
}

/* Levy and Goldberg 2014: with room enough, u.v is the log of a pair's count over its count as
 * noise. A walk on a ring of 6 is at each distance with a chance that is worked out by hand. */
static void negative_sampling_reaches_its_optimum(void **state) {
    (void)state;
    const int32_t from[] = {0, 1, 2, 3, 4, 5}, to[] = {1, 2, 3, 4, 5, 0};
    const variant v = {"deepwalk", {16, .walks = 1000, .length = 30, .window = 3, .negatives = 2}};
    const kith_matrix contexts = kith_new_matrix(&arena, 6, 16);
    kith_embed_problem problem = problem_of(6, (kith_pairs){6, from, to}, false);
    problem.contexts = &contexts;
    const kith_embedding e = embed(&v, problem);
    const double one = 29 * 3, two = 28 * 2, three = 27, all = one + two + three; /* steps apart */
    const double pairs[] = {two / 2, one / 2 + three * 3 / 8, two / 4, three / 4};
    for (int32_t apart = 0; apart < 4; apart++) {
        double mean = 0;
        for (int32_t i = 0; i < 6; i++)
            mean += product(&e.vectors, i, &contexts, (i + apart) % 6) / 6;
        assert_near(mean, log(pairs[apart] / (all * 2 / 6)), 0.06);
    }
}

enum { BLOCKS = 4, NODES = 1400, LINKS_OF_A_NODE = 8 };
typedef enum { BY_LINKS, BY_WEIGHTS, ONE_WAY, WITH_HUBS } planting;

/* Node i is in block i mod BLOCKS. The nodes are enough for several tasks to a round. */
static kith_embed_problem planted(planting how) {
    enum { LINKS = NODES * LINKS_OF_A_NODE };
    int32_t *from = KITH_NEW(&arena, int32_t, LINKS), *to = KITH_NEW(&arena, int32_t, LINKS);
    float *weights = how == BY_WEIGHTS ? KITH_NEW(&arena, float, LINKS) : NULL;
    kith_random random = {.key = 2};
    for (int32_t i = 0; i < LINKS; i++) {
        from[i] = i % NODES;
        to[i] = kith_below(&random, NODES);
        if (weights)
            weights[i] = from[i] % BLOCKS == to[i] % BLOCKS ? 1e30f : 1e28f;
        else if (i >= NODES)
            to[i] += from[i] % BLOCKS - to[i] % BLOCKS;
        else if (how == WITH_HUBS)
            to[i] = 0;
    }
    return problem_of(NODES, (kith_pairs){LINKS, from, to, weights}, how == ONE_WAY);
}

static double share_nearest_own_centre(const kith_matrix *vectors) {
    const kith_matrix centres = kith_new_matrix(&arena, BLOCKS, vectors->columns);
    for (int32_t i = 0; i < NODES; i++)
        kith_dense()->add_scaled(vectors->columns, (float)BLOCKS / NODES, kith_row(vectors, i),
                                 kith_row(&centres, i % BLOCKS));
    int32_t right = 0;
    for (int32_t i = 0; i < NODES; i++) {
        double nearness[BLOCKS];
        int32_t best = 0;
        for (int32_t b = 0; b < BLOCKS; b++) {
            nearness[b] = 2 * product(vectors, i, &centres, b) - product(&centres, b, &centres, b);
            if (nearness[b] > nearness[best]) best = b;
        }
        right += best == i % BLOCKS;
    }
    return (double)right / NODES;
}

static void planted_blocks_are_found(void **state) {
    (void)state;
    for (planting how = BY_LINKS; how <= WITH_HUBS; how++)
        for (const variant *v = VARIANTS; v < VARIANTS_END; v++) {
            const kith_embedding e = embed(v, planted(how));
            assert_near(share_nearest_own_centre(&e.vectors), 1, 0.04);
        }
}

static void any_number_of_threads_gives_the_same_bits(void **state) {
    (void)state;
    kith_embed_problem problem = planted(WITH_HUBS);
    for (const variant *v = VARIANTS; v < VARIANTS_END; v++) {
        variant brief = *v;
        brief.settings.walks = 1;
        brief.settings.samples = 2;
        kith_embedding e[4];
        for (int i = 0; i < 4; i++) {
            omp_set_num_threads(1 + i % 3);
            problem.key = i / 3;
            e[i] = embed(&brief, problem);
        }
        const size_t bytes = (size_t)NODES * (size_t)e->vectors.stride * sizeof(float);
        assert_memory_equal(e[0].vectors.values, e[1].vectors.values, bytes);
        assert_memory_equal(e[0].vectors.values, e[2].vectors.values, bytes);
        assert_memory_not_equal(e[0].vectors.values, e[3].vectors.values, bytes);
    }
}

/* A pair, a triangle, a path that one way ends in node 7, and two isolated nodes. */
static void only_nodes_without_links_get_zeros(void **state) {
    (void)state;
    const int32_t from[] = {0, 2, 3, 4, 5, 6}, to[] = {1, 3, 4, 2, 6, 7}, widths[] = {1, 3, 50};
    for (const variant *v = VARIANTS; v < VARIANTS_END; v++)
        for (int kind = 0; kind < 12; kind++) {
            variant wide = *v;
            wide.settings.dimensions = widths[kind % 3];
            const kith_pairs pairs = {kind < 6 ? KITH_COUNT(from) : 0, from, to};
            const kith_matrix vectors = embed(&wide, problem_of(10, pairs, kind % 2)).vectors;
            assert_int_equal(vectors.columns, wide.settings.dimensions);
            for (int32_t i = 0; i < 10; i++) {
                assert_int_equal(length_of(&vectors, i) > 0, pairs.count && i < 8);
                assert_true(length_of(&vectors, i) < 10);
                for (int32_t c = vectors.columns; c < vectors.stride; c++)
                    assert_true(kith_row(&vectors, i)[c] == 0);
            }
        }
}

/* Half of every walk is one node, whose changes from many pairs and tasks arrive at once. */
static void the_hub_of_a_star_stays_small(void **state) {
    (void)state;
    enum { MOST_LEAVES = 6000 };
    int32_t *from = KITH_NEW(&arena, int32_t, MOST_LEAVES);
    int32_t *to = KITH_NEW(&arena, int32_t, MOST_LEAVES);
    for (int32_t i = 0; i < MOST_LEAVES; i++) to[i] = i + 1;
    for (int32_t leaves = 1; leaves <= MOST_LEAVES; leaves *= 18)
        for (int32_t negatives = KITH_HIERARCHICAL_SOFTMAX; negatives < 100; negatives += 50) {
            const int32_t walks = 1 + 200 / leaves, window = leaves < 100 ? 100 : 10;
            const variant v = {"deepwalk", {16, walks, 2 * window, window, negatives}};
            const kith_pairs star = {leaves, from, to};
            const kith_embedding e = embed(&v, problem_of(leaves + 1, star, false));
            for (int32_t i = 0; i <= leaves; i++) assert_near(length_of(&e.vectors, i), 0, 6);
        }
}

static void remember(void *user, const char *stage, double fraction) {
    (void)stage;
    *(_Atomic double *)user = fraction;
}

static bool past_a_tenth(void *user) {
    return *(_Atomic double *)user > 0.1;
}

static void cancelling_stops_within_a_round(void **state) {
    (void)state;
    kith_embed_problem problem = planted(BY_LINKS);
    omp_set_num_threads(2);
    for (const variant *v = VARIANTS; v < VARIANTS_END; v++) {
        _Atomic double done = 0;
        problem.monitor = &(kith_monitor){remember, past_a_tenth, (void *)&done};
        problem.settings = v->settings;
        kith_embedding out;
        assert_int_equal(kith_find_embed_method(v->name)->embed(&problem, &arena, &out, NULL),
                         KITH_CANCELLED);
        assert_near(done, 0.1, 0.02);
    }
}

static int use_one_thread(void **state) {
    (void)state;
    omp_set_num_threads(1);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, use_one_thread, release)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(negative_sampling_reaches_its_optimum),
        TEST(planted_blocks_are_found),
        TEST(any_number_of_threads_gives_the_same_bits),
        TEST(only_nodes_without_links_get_zeros),
        TEST(the_hub_of_a_star_stays_small),
        TEST(cancelling_stops_within_a_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
