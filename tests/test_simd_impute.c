#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "cohort/donors.h"
#include "cohort/impute.h"
#include "support/check.h"
#include "support/matrices.h"

static kith_matrix copy_of(kith_arena *arena, const kith_matrix *matrix) {
    const kith_matrix copy = kith_new_matrix(arena, matrix->rows, matrix->columns);
    memcpy(copy.values, matrix->values, sizeof(float) * matrix->rows * matrix->stride);
    return copy;
}

static void punch_holes(const kith_matrix *matrix, kith_random *random, double share) {
    for (int32_t r = 0; r < matrix->rows; r++)
        for (int32_t c = 0; c < matrix->columns; c++)
            if (kith_uniform(random) < share) kith_row(matrix, r)[c] = NAN;
}

static float plain_gap_distance(const float *a, const float *b, int32_t columns) {
    double sum = 0, shared = 0;
    for (int32_t c = 0; c < columns; c++) {
        if (isnan(a[c]) || isnan(b[c])) continue;
        sum += pow((double)a[c] - b[c], 2);
        shared++;
    }
    return shared ? (float)(sum / shared) : INFINITY;
}

static double plain_fill(const kith_matrix *donors, const float *distances, int32_t column) {
    double sum = 0;
    int32_t count = 0;
    for (int32_t last = -1; count < 10; count++) {
        int32_t best = -1;
        for (int32_t d = 0; d < donors->rows; d++) {
            const bool taken = last >= 0 && (distances[d] < distances[last] ||
                                             (distances[d] == distances[last] && d <= last));
            if (taken || isinf(distances[d]) || isnan(kith_row(donors, d)[column])) continue;
            if (best < 0 || distances[d] < distances[best]) best = d;
        }
        if (best < 0) break;
        sum += kith_row(donors, best)[column];
        last = best;
    }
    return count ? sum / count : 0;
}

static void check_against_plain_loops(const kith_matrix *table) {
    kith_arena arena = {0};
    kith_error error;
    const kith_matrix filled = copy_of(&arena, table);
    float *distances = KITH_NEW(&arena, float, table->rows);
    assert_ok(kith_fill_from_donors(table, &filled, NULL, &error), error);
    for (int32_t r = 0; r < table->rows; r++) {
        const float *row = kith_row(table, r);
        for (int32_t d = 0; d < table->rows; d++)
            distances[d] = plain_gap_distance(row, kith_row(table, d), table->columns);
        for (int32_t c = 0; c < table->columns; c++)
            assert_near(kith_row(&filled, r)[c],
                        isnan(row[c]) ? plain_fill(table, distances, c) : row[c], 1e-6);
    }
    kith_arena_free(&arena);
}

/* Row i is (i, 10 i, 100 i), but rows 1 to 3 lack the last column. */
static void each_column_has_its_own_donors(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_error error;
    const kith_matrix donors = kith_new_matrix(&arena, 15, 3);
    for (int32_t r = 0; r < 15; r++) {
        const float i = (float)r, row[] = {i, 10 * i, r >= 1 && r <= 3 ? NAN : 100 * i};
        memcpy(kith_row(&donors, r), row, sizeof row);
    }
    const kith_matrix rows =
        matrix_of(&arena, 3, 3, (float[]){0, NAN, NAN, 7, NAN, 700, NAN, NAN, NAN});
    assert_ok(kith_fill_from_donors(&donors, &rows, NULL, &error), error);
    assert_near(kith_row(&rows, 0)[1], 45, 0);  /* rows 0 to 9 */
    assert_near(kith_row(&rows, 0)[2], 720, 0); /* rows 0 and 4 to 12 */
    assert_near(kith_row(&rows, 1)[1], 55, 0);  /* rows 1 to 3 by the first column, and 4 to 10 */
    assert_near(kith_row(&rows, 2)[0], 0, 0);   /* no shared column */
    kith_arena_free(&arena);
}

static void every_shape_and_share_of_gaps_matches_plain_loops(void **state) {
    (void)state;
    const double shares[] = {0.002, 0.05, 0.3, 0.7, 0.97};
    kith_random random = {.key = 1};
    for (int trial = 0; trial < 20; trial++) {
        kith_arena arena = {0};
        const int32_t rows = 5 + kith_below(&random, 260), columns = 1 + kith_below(&random, 35);
        const kith_matrix table = trial % 2 ? lattice_matrix(&arena, &random, rows, columns, 2)
                                            : normal_matrix(&arena, &random, rows, columns);
        punch_holes(&table, &random, shares[trial % KITH_COUNT(shares)]);
        omp_set_num_threads(1 + trial % 3);
        check_against_plain_loops(&table);
        kith_arena_free(&arena);
    }
}

/* An outlier that the other row lacks cancels out of a bound, and takes its precision along. */
static void outliers_and_regular_gaps_stay_exact(void **state) {
    (void)state;
    kith_random random = {.key = 2};
    kith_arena arena = {0};
    const kith_matrix table = lattice_matrix(&arena, &random, 400, 12, 9);
    for (int32_t r = 0; r < table.rows; r++) {
        kith_row(&table, r)[0] = r % 2 ? NAN : 65536 * (float)(r % 3);
        if (r % 16) kith_row(&table, r)[1] = NAN;
    }
    kith_error error;
    const kith_matrix together = copy_of(&arena, &table), alone = copy_of(&arena, &table);
    assert_ok(kith_fill_from_donors(&table, &together, NULL, &error), error);
    for (int32_t r = 0; r < table.rows; r++) {
        const kith_matrix row = row_of(&alone, r);
        assert_ok(kith_fill_from_donors(&table, &row, NULL, &error), error);
    }
    assert_memory_equal(together.values, alone.values, sizeof(float) * table.rows * table.stride);
    kith_arena_free(&arena);
}

/* The gap takes the mean of its column, 3, which leaves 1, 3, 3, 5 with variance 8/3. */
static void features_worked_by_hand(void **state) {
    (void)state;
    kith_store store = {0};
    kith_error error;
    const kith_matrix table =
        matrix_of(&store.arena, 4, 3, (float[]){1, 10, 7, NAN, 20, 7, 3, 30, 7, 5, 40, 7});
    assert_ok(kith_fit_imputation(&table, (kith_search){0}, &store, &table, NULL, &error), error);
    const double first[] = {-2, 0, 0, 2}, second[] = {-15, -5, 5, 15};
    for (int32_t r = 0; r < 4; r++) {
        assert_near(kith_row(&table, r)[0], first[r] / sqrt(8.0 / 3), 1e-6);
        assert_near(kith_row(&table, r)[1], second[r] / sqrt(500.0 / 3), 1e-6);
        assert_near(kith_row(&table, r)[2], 0, 0);
    }
    const kith_matrix guest = matrix_of(&store.arena, 1, 3, (float[]){3e38f, NAN, 7});
    assert_ok(kith_replay_imputation(&store, &guest, &guest, NULL, &error), error);
    assert_near(guest.values[0], 1e9, 0);
    assert_near(guest.values[1], 0, 1e-6);
    kith_store_free(&store);
}

static void a_replay_gives_the_same_bits_alone_or_together(void **state) {
    (void)state;
    kith_random random = {.key = 3};
    kith_store store = {0};
    kith_error error;
    const kith_matrix raw = normal_matrix(&store.arena, &random, 700, 21);
    punch_holes(&raw, &random, 0.1);
    const kith_matrix fitted = kith_new_matrix(&store.arena, 700, 21);
    const kith_matrix replayed = kith_new_matrix(&store.arena, 700, 21);
    omp_set_num_threads(1);
    assert_ok(kith_fit_imputation(&raw, (kith_search){0}, &store, &fitted, NULL, &error), error);
    omp_set_num_threads(3);
    assert_ok(kith_replay_imputation(&store, &raw, &replayed, NULL, &error), error);
    assert_memory_equal(fitted.values, replayed.values, sizeof(float) * raw.rows * raw.stride);
    for (int32_t r = 0; r < raw.rows; r += 7) {
        const kith_matrix row = row_of(&raw, r);
        assert_ok(kith_replay_imputation(&store, &row, &row, NULL, &error), error);
        assert_memory_equal(row.values, kith_row(&fitted, r), sizeof(float) * raw.stride);
    }
    kith_store_free(&store);
}

static void it_stops_when_cancelled_or_given_bad_input(void **state) {
    (void)state;
    kith_random random = {.key = 4};
    kith_store store = {0};
    kith_error error;
    _Atomic bool stop;
    const kith_monitor monitor = impatient_monitor(&stop);
    const kith_matrix raw = normal_matrix(&store.arena, &random, 500, 5);
    const kith_matrix out = kith_new_matrix(&store.arena, 500, 5);
    punch_holes(&raw, &random, 0.3);
    assert_int_equal(kith_replay_imputation(&store, &raw, &out, NULL, &error), KITH_ERR_INPUT);
    assert_int_equal(kith_fit_imputation(&raw, (kith_search){0}, &store, &out, &monitor, &error),
                     KITH_CANCELLED);
    raw.values[0] = INFINITY;
    assert_int_equal(kith_fit_imputation(&raw, (kith_search){0}, &store, &out, NULL, &error),
                     KITH_ERR_INPUT);
    kith_store_free(&store);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_column_has_its_own_donors),
        cmocka_unit_test(every_shape_and_share_of_gaps_matches_plain_loops),
        cmocka_unit_test(outliers_and_regular_gaps_stay_exact),
        cmocka_unit_test(features_worked_by_hand),
        cmocka_unit_test(a_replay_gives_the_same_bits_alone_or_together),
        cmocka_unit_test(it_stops_when_cancelled_or_given_bad_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
