/* The approximate search, beside the exact one. */
#include <math.h>
#include <omp.h>

#include "cohort/donors.h"
#include "cohort/impute.h"
#include "cohort/near_donors.h"
#include "graph/approximate.h"
#include "graph/build.h"
#include "graph/similarity.h"
#include "support/check.h"
#include "support/matrices.h"

enum { K = 10, FACTORS = 6 };
static const kith_search EXACT = {KITH_SEARCH_EXACT}, APPROXIMATE = {KITH_SEARCH_APPROXIMATE};

/* One cloud with a few common factors and much noise. Some columns are skewed, some are flags, and
 * the first is constant. */
static kith_matrix hard_rows(kith_arena *arena, int32_t rows, int32_t columns, double missing,
                             uint64_t key) {
    const kith_matrix made = kith_new_matrix(arena, rows, columns);
    kith_random random = {.key = key};
    for (int32_t r = 0; r < rows; r++) {
        double factors[FACTORS];
        for (int f = 0; f < FACTORS; f++) factors[f] = kith_normal(&random);
        for (int32_t c = 1; c < columns; c++) {
            const double z = 0.7 * factors[c % FACTORS] + 2.4 * (kith_uniform(&random) - 0.5);
            const double value = c % 7 == 3 ? 3 * (z > 1.2) : c % 7 == 5 ? z * fabs(z) / 2 : z;
            kith_row(&made, r)[c] = kith_uniform(&random) < missing ? NAN : (float)value;
        }
    }
    return made;
}

static size_t bytes_of(const kith_matrix *matrix) {
    return (size_t)matrix->rows * (size_t)matrix->stride * sizeof(float);
}

static kith_matrix copy_of(kith_arena *arena, const kith_matrix *from) {
    const kith_matrix copy = kith_new_matrix(arena, from->rows, from->columns);
    memcpy(copy.values, from->values, bytes_of(from));
    return copy;
}

static kith_nearest search(const kith_matrix *cohort, int32_t widest, kith_store *store,
                           kith_cells *cells) {
    kith_error error;
    kith_nearest found;
    const kith_near_search wanted = {cohort, K, 1, widest};
    assert_ok(kith_find_near(&wanted, store, "t", cells, &store->arena, &found, NULL, &error),
              error);
    return found;
}

/* Of every fifth row. Each of its neighbours must be another row, at the distance that is given. */
static double recall_of(const kith_matrix *cohort, const kith_nearest *found, kith_arena *arena) {
    kith_error error;
    kith_nearest truth;
    kith_matrix judged = *cohort;
    judged.rows = (int32_t)kith_pieces(cohort->rows, 5);
    judged.stride *= 5;
    assert_ok(kith_find_nearest_to(cohort, &judged, K + 1, arena, &truth, NULL, &error), error);
    double right = 0;
    for (int64_t i = 0; i < judged.rows; i++) {
        for (int64_t at = 5 * i * found->k; at < (5 * i + 1) * found->k; at++) {
            assert_int_not_equal(found->neighbors[at], 5 * i);
            assert_near(found->distances[at],
                        plain_distance(cohort, found->neighbors[at], &judged, (int32_t)i),
                        1e-4 * found->distances[at]);
            right += found->distances[at] <= truth.distances[(i + 1) * truth.k - 1];
        }
    }
    return found->k ? right / judged.rows / found->k : 1;
}

/* By the index alone, and then with the descent. */
static void it_finds_the_share_that_it_reports_at_any_thread_count(void **state) {
    (void)state;
    double recalls[2];
    for (int32_t widest = 0; widest <= 1; widest++) {
        kith_store store = {0}, other = {0};
        kith_cells cells, again;
        const kith_matrix cohort = hard_rows(&store.arena, 2500, 30, 0, 1);
        omp_set_num_threads(3);
        const kith_nearest threaded = search(&cohort, widest, &other, &again);
        omp_set_num_threads(1);
        const kith_nearest found = search(&cohort, widest, &store, &cells);
        assert_memory_equal(found.neighbors, threaded.neighbors, sizeof(int32_t) * 2500 * K);
        recalls[widest] = recall_of(&cohort, &found, &store.arena);
        assert_true(recalls[widest] >= 0.95);
        assert_near(cells.tuning->recall, recalls[widest], 0.015);
        assert_true(cells.tuning->breadth < cohort.rows / 2.0);
        kith_store_free(&store);
        kith_store_free(&other);
    }
    assert_true(recalls[0] != recalls[1]);
}

static void any_shape_keeps_the_recall(void **state) {
    (void)state;
    const struct {
        int32_t rows, columns;
        float apart; /* ten clusters lie this far from each other */
    } cases[] = {{1, 3}, {2, 3}, {12, 1}, {1000, 2}, {1000, 3}, {1000, 20, 300}, {150, 2000}};
    for (int i = 0; i < KITH_COUNT(cases); i++) {
        kith_store store = {0};
        kith_cells cells;
        const kith_matrix cohort = hard_rows(&store.arena, cases[i].rows, cases[i].columns, 0, 2);
        for (int32_t r = 0; cases[i].apart > 0 && r < cohort.rows; r++)
            kith_row(&cohort, r)[r % 10] += cases[i].apart;
        const kith_nearest found = search(&cohort, i % 2, &store, &cells);
        assert_true(recall_of(&cohort, &found, &store.arena) >= 0.94);
        kith_store_free(&store);
    }
}

static void repeated_rows_are_indexed_only_as_often_as_they_can_be_chosen(void **state) {
    (void)state;
    kith_store store = {0};
    kith_error error;
    kith_cells cells;
    kith_nearest truth;
    const kith_matrix flags = lattice_matrix(&store.arena, &(kith_random){3}, 1500, 3, 2);
    const kith_nearest found = search(&flags, 0, &store, &cells);
    assert_ok(kith_find_nearest(&flags, K, &store.arena, &truth, NULL, &error), error);
    assert_memory_equal(found.neighbors, truth.neighbors, sizeof(int32_t) * 1500 * K);
    assert_true(cells.starts[cells.centres.rows] <= 8);
    kith_store_free(&store);
}

/* The share of the links in `truth` that `found` has too. */
static double links_found(const kith_csr *found, const kith_csr *truth) {
    double shared = 0;
    for (int32_t r = 0; r < truth->rows; r++)
        for (int64_t t = truth->offsets[r]; t < truth->offsets[r + 1]; t++)
            for (int64_t f = found->offsets[r]; f < found->offsets[r + 1]; f++)
                shared += found->neighbors[f] == truth->neighbors[t];
    return shared / (double)truth->offsets[truth->rows];
}

static void both_rules_link_members_and_guests_nearly_as_the_exact_search_does(void **state) {
    (void)state;
    for (kith_graph_rule rule = KITH_RULE_KNN; rule <= KITH_RULE_KERNEL; rule++) {
        kith_store stores[2] = {0};
        kith_arena *arena = &stores[0].arena;
        kith_error error;
        kith_csr graphs[2], links[2], alone;
        const kith_matrix cohort = hard_rows(arena, 1500, 30, 0, 4);
        const kith_matrix guests = hard_rows(arena, 200, 30, 0, 5);
        for (int i = 0; i < 2; i++) {
            const kith_similarity_options options = {rule, K, .search = i ? APPROXIMATE : EXACT};
            assert_ok(
                kith_similarity_graph(&cohort, &options, &stores[i], &graphs[i], NULL, &error),
                error);
            assert_ok(
                kith_link_guests(&cohort, &stores[i], &guests, arena, &links[i], NULL, &error),
                error);
        }
        assert_true(isnan(kith_graph_recall(&stores[0])) && kith_graph_recall(&stores[1]) > 0.94);
        assert_true(links_found(&graphs[1], &graphs[0]) > 0.94);
        assert_true(links_found(&graphs[0], &graphs[1]) > 0.94);
        assert_true(links_found(&links[1], &links[0]) > 0.94);
        assert_true(links_found(&links[0], &links[1]) > 0.9);
        for (int32_t g = 0; g < guests.rows; g += 10) {
            const kith_matrix guest = row_of(&guests, g);
            assert_ok(kith_link_guests(&cohort, &stores[1], &guest, arena, &alone, NULL, &error),
                      error);
            assert_int_equal(alone.offsets[1], kith_degree(&links[1], g));
            assert_memory_equal(alone.neighbors, links[1].neighbors + links[1].offsets[g],
                                (size_t)alone.offsets[1] * sizeof(int32_t));
        }
        *(int32_t *)kith_store_find(&stores[1], "graph.cells.members", KITH_INT32)->items = 1500;
        assert_int_equal(
            kith_link_guests(&cohort, &stores[1], &guests, arena, &alone, NULL, &error),
            KITH_ERR_INPUT);
        kith_store_free(&stores[0]);
        kith_store_free(&stores[1]);
    }
}

/* A cell whose donors were all found has the exact value. */
static void missing_cells_get_nearly_the_exact_values(void **state) {
    (void)state;
    const struct {
        int32_t rows, columns;
        double missing;
    } cases[] = {{1000, 30, 0.1}, {400, 20, 0.6}, {40, 2000, 0.1}, {300, 5, 0.001}, {3, 2, 0.5}};
    for (int i = 0; i < KITH_COUNT(cases); i++) {
        kith_store store = {0};
        kith_error error;
        kith_cells cells;
        const kith_matrix donors =
            hard_rows(&store.arena, cases[i].rows, cases[i].columns, cases[i].missing, 6);
        for (int32_t c = 0; c < donors.columns; c++) kith_row(&donors, 0)[c] = NAN;
        const kith_matrix exact = copy_of(&store.arena, &donors);
        const kith_matrix near = copy_of(&store.arena, &donors);
        assert_ok(kith_fill_from_donors(&donors, &exact, NULL, &error), error);
        assert_ok(kith_index_donors(&donors, 1, &store, "t", &cells, NULL, &error), error);
        assert_ok(kith_fill_from_index(&cells, &near, NULL, NULL, &error), error);
        double gaps = 0, same = 0, squares = 0;
        for (int64_t at = 0; at < (int64_t)donors.rows * donors.stride; at++) {
            gaps += isnan(donors.values[at]) != 0;
            same += isnan(donors.values[at]) && near.values[at] == exact.values[at];
            squares += pow(near.values[at] - exact.values[at], 2);
        }
        assert_true(cells.tuning->recall > 0.88);
        assert_true(same / gaps > 0.3 && squares / gaps < 0.04);
        kith_store_free(&store);
    }
}

static void a_row_is_imputed_alike_in_the_fit_alone_and_on_any_threads(void **state) {
    (void)state;
    kith_store store = {0}, other = {0};
    kith_error error;
    const kith_matrix raw = hard_rows(&store.arena, 600, 20, 0.1, 7);
    const kith_matrix fitted = copy_of(&store.arena, &raw), threaded = copy_of(&store.arena, &raw);
    omp_set_num_threads(3);
    assert_ok(kith_fit_imputation(&raw, APPROXIMATE, &other, &threaded, NULL, &error), error);
    omp_set_num_threads(1);
    assert_ok(kith_fit_imputation(&raw, APPROXIMATE, &store, &fitted, NULL, &error), error);
    assert_memory_equal(fitted.values, threaded.values, bytes_of(&raw));
    assert_true(kith_imputation_recall(&store) < 1);
    for (int32_t r = 0; r < raw.rows; r += 7) {
        const kith_matrix row = row_of(&raw, r);
        assert_ok(kith_replay_imputation(&store, &row, &row, NULL, &error), error);
        assert_memory_equal(row.values, kith_row(&fitted, r), bytes_of(&row));
    }
    kith_store_free(&store);
    kith_store_free(&other);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_share_that_it_reports_at_any_thread_count),
        cmocka_unit_test(any_shape_keeps_the_recall),
        cmocka_unit_test(repeated_rows_are_indexed_only_as_often_as_they_can_be_chosen),
        cmocka_unit_test(both_rules_link_members_and_guests_nearly_as_the_exact_search_does),
        cmocka_unit_test(missing_cells_get_nearly_the_exact_values),
        cmocka_unit_test(a_row_is_imputed_alike_in_the_fit_alone_and_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
