#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "graph/nearest.h"
#include "support/check.h"
#include "support/matrices.h"

/* Each listed row must be the nearest, and then the lowest, of those not yet listed. */
static void check_against_plain_loops(const kith_matrix *cohort, const kith_matrix *guests,
                                      const kith_nearest *nearest, double tolerance) {
    double *distances = KITH_ALLOCATE(double, cohort->rows);
    for (int32_t r = 0; r < nearest->rows; r++) {
        for (int32_t m = 0; m < cohort->rows; m++)
            distances[m] = plain_distance(guests ? guests : cohort, r, cohort, m);
        if (!guests) distances[r] = INFINITY;
        for (int32_t at = r * nearest->k; at < (r + 1) * nearest->k; at++) {
            int32_t best = 0;
            for (int32_t m = 1; m < cohort->rows; m++)
                if (distances[m] < distances[best]) best = m;
            const int32_t found = nearest->neighbors[at];
            if (tolerance == 0) assert_int_equal(found, best);
            assert_near(distances[found], distances[best], tolerance * distances[best]);
            assert_near(nearest->distances[at], distances[best], tolerance * distances[best]);
            distances[found] = INFINITY;
        }
    }
    free(distances);
}

static void a_line_of_points_worked_by_hand(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_error error;
    kith_nearest nearest;
    const kith_matrix cohort = matrix_of(&arena, 5, 1, (float[]){0, 2, 4, 2, 9});
    assert_ok(kith_find_nearest(&cohort, 2, &arena, &nearest, NULL, &error), error);
    const int32_t neighbors[] = {1, 3, 3, 0, 1, 3, 1, 0, 2, 1};
    const float distances[] = {4, 4, 0, 4, 4, 4, 0, 4, 25, 49};
    assert_memory_equal(nearest.neighbors, neighbors, sizeof neighbors);
    assert_memory_equal(nearest.distances, distances, sizeof distances);

    assert_ok(kith_find_nearest(&cohort, 20, &arena, &nearest, NULL, &error), error);
    assert_int_equal(nearest.k, 4);
    const kith_matrix alone = row_of(&cohort, 4);
    assert_ok(kith_find_nearest(&alone, 20, &arena, &nearest, NULL, &error), error);
    assert_int_equal(nearest.k, 0);
    assert_ok(kith_find_nearest_to(&cohort, &alone, 20, &arena, &nearest, NULL, &error), error);
    const int32_t all[] = {4, 2, 1, 3, 0};
    assert_int_equal(nearest.k, 5);
    assert_memory_equal(nearest.neighbors, all, sizeof all);
    kith_arena_free(&arena);
}

static void every_shape_matches_plain_loops(void **state) {
    (void)state;
    const int32_t sizes[] = {2, 17, 64, 65, 191, 192, 193, 384, 450, 620};
    kith_random random = {.key = 1};
    for (int trial = 0; trial < 2 * KITH_COUNT(sizes); trial++) {
        kith_arena arena = {0};
        kith_error error;
        kith_nearest nearest;
        const bool ties = trial % 2;
        const int32_t rows = sizes[trial / 2], columns = 1 + kith_below(&random, ties ? 8 : 40);
        const int32_t k = 1 + kith_below(&random, 25), guest_rows = 1 + kith_below(&random, 250);
        kith_matrix cohort = ties ? lattice_matrix(&arena, &random, rows + guest_rows, columns, 3)
                                  : normal_matrix(&arena, &random, rows + guest_rows, columns);
        const kith_matrix guests = {guest_rows, columns, cohort.stride, kith_row(&cohort, rows)};
        cohort.rows = rows;
        omp_set_num_threads(1 + trial % 3);
        assert_ok(kith_find_nearest(&cohort, k, &arena, &nearest, NULL, &error), error);
        check_against_plain_loops(&cohort, NULL, &nearest, ties ? 0 : 1e-6);
        assert_ok(kith_find_nearest_to(&cohort, &guests, k, &arena, &nearest, NULL, &error), error);
        check_against_plain_loops(&cohort, &guests, &nearest, ties ? 0 : 1e-6);
        kith_arena_free(&arena);
    }
}

/* Here |a|^2 + |b|^2 - 2 a.b has no correct digit. */
static void rows_far_from_the_origin_stay_exact(void **state) {
    (void)state;
    kith_random random = {.key = 2};
    kith_arena arena = {0};
    kith_error error;
    kith_nearest nearest;
    const kith_matrix cohort = lattice_matrix(&arena, &random, 400, 20, 4);
    for (int32_t r = 0; r < cohort.rows; r++)
        for (int32_t c = 0; c < cohort.columns; c++) kith_row(&cohort, r)[c] += 123457;
    assert_ok(kith_find_nearest(&cohort, 5, &arena, &nearest, NULL, &error), error);
    check_against_plain_loops(&cohort, NULL, &nearest, 0);
    kith_arena_free(&arena);
}

static void threads_change_no_bit_and_twins_are_at_zero(void **state) {
    (void)state;
    kith_random random = {.key = 3};
    kith_arena arena = {0};
    kith_error error;
    kith_nearest one, four;
    const kith_matrix cohort = normal_matrix(&arena, &random, 1000, 50);
    memcpy(kith_row(&cohort, 900), kith_row(&cohort, 7), 50 * sizeof(float));
    omp_set_num_threads(1);
    assert_ok(kith_find_nearest(&cohort, 20, &arena, &one, NULL, &error), error);
    omp_set_num_threads(4);
    assert_ok(kith_find_nearest(&cohort, 20, &arena, &four, NULL, &error), error);
    assert_memory_equal(one.neighbors, four.neighbors, 20000 * sizeof(int32_t));
    assert_memory_equal(one.distances, four.distances, 20000 * sizeof(float));
    assert_int_equal(one.neighbors[900 * 20], 7);
    assert_near(one.distances[900 * 20], 0, 0);
    kith_arena_free(&arena);
}

static void it_stops_when_cancelled_or_given_nan(void **state) {
    (void)state;
    kith_random random = {.key = 4};
    kith_arena arena = {0};
    kith_error error;
    kith_nearest nearest;
    _Atomic bool stop;
    const kith_monitor monitor = impatient_monitor(&stop);
    const kith_matrix cohort = normal_matrix(&arena, &random, 1000, 4);
    assert_int_equal(kith_find_nearest(&cohort, 3, &arena, &nearest, &monitor, &error),
                     KITH_CANCELLED);
    kith_row(&cohort, 11)[2] = NAN;
    assert_int_equal(kith_find_nearest(&cohort, 3, &arena, &nearest, NULL, &error), KITH_ERR_INPUT);
    assert_contains(error.message, "row 12");
    kith_arena_free(&arena);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_of_points_worked_by_hand),
        cmocka_unit_test(every_shape_matches_plain_loops),
        cmocka_unit_test(rows_far_from_the_origin_stay_exact),
        cmocka_unit_test(threads_change_no_bit_and_twins_are_at_zero),
        cmocka_unit_test(it_stops_when_cancelled_or_given_nan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
