/* Symmetric products, triangular solves and sums over listed rows, against plain loops. */
#include <math.h>

#include "kernels/algebra.h"
#include "kernels/subsets.h"
#include "support/check.h"
#include "support/matrices.h"

static const int32_t SIZES[] = {1, 5, 16, 67, 130};

static double plain_product(const kith_matrix *a, int32_t i, int32_t j, const float *weights) {
    double sum = 0;
    for (int32_t c = 0; c < a->columns; c++)
        sum += (double)kith_row(a, i)[c] * kith_row(a, j)[c] * (weights ? weights[c] : 1);
    return sum;
}

static void gram_matches_plain_loops(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_random random = {.key = 1};
    for (int32_t s = 0; s < KITH_COUNT(SIZES); s++) {
        const kith_matrix a = normal_matrix(&arena, &random, SIZES[s], 300);
        const float *weights = s % 2 ? NULL : normal_matrix(&arena, &random, 1, 300).values;
        const kith_matrix gram = kith_gram(&arena, &a, weights);
        for (int32_t i = 0; i < a.rows; i++)
            for (int32_t j = 0; j < a.rows; j++)
                assert_near(kith_row(&gram, i)[j], plain_product(&a, i, j, weights), 1e-3);
    }
    kith_arena_free(&arena);
}

/* The larger matrices are singular, as those of one-hot columns are. */
static void the_factor_multiplies_back_and_solves(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_random random = {.key = 2};
    for (int32_t s = 0; s < KITH_COUNT(SIZES); s++) {
        const int32_t size = SIZES[s];
        const kith_matrix a = normal_matrix(&arena, &random, size, 20);
        const kith_matrix lower = kith_gram(&arena, &a, NULL);
        kith_cholesky(&lower, 0.5f);
        for (int32_t i = 0; i < size; i++)
            for (int32_t j = 0; j < size; j++) {
                assert_near(plain_product(&lower, i, j, NULL),
                            plain_product(&a, i, j, NULL) + (i == j) * 0.5, 1e-3);
                assert_true(j <= i || kith_row(&lower, i)[j] == 0);
            }

        const kith_matrix solution = normal_matrix(&arena, &random, size, 270);
        const kith_matrix given = kith_transposed(&arena, &solution);
        float *row = KITH_NEW(&arena, float, solution.stride);
        kith_solve_lower(&lower, &solution);
        for (int32_t i = 0; i < size; i++) {
            kith_combine_rows(&solution, kith_row(&lower, i), row);
            for (int32_t c = 0; c < 270; c++) assert_near(row[c], kith_row(&given, c)[i], 1e-3);
        }
    }
    kith_arena_free(&arena);
}

static void listed_rows_are_summed_and_spanned(void **state) {
    (void)state;
    kith_arena arena = {0};
    const kith_matrix a = normal_matrix(&arena, &(kith_random){.key = 3}, 9, 150);
    const int32_t rows[] = {7, 0, 4};
    const float weights[] = {2, -1, 0.5f}, pairs[] = {1, 10, 2, 20, 4, 40};
    float *sum = KITH_NEW(&arena, float, a.stride);
    kith_subsets()->add_rows(&a, 3, rows, weights, 2, sum);
    kith_subsets()->add_rows(&a, 1, rows, NULL, -4, sum);
    for (int32_t c = 0; c < a.columns; c++)
        assert_near(sum[c], kith_row(&a, 4)[c] - 2 * kith_row(&a, 0)[c], 1e-5);

    const kith_window window = {&a, 3, 3, rows};
    float low[KITH_PAD], high[KITH_PAD], firsts[KITH_PAD], seconds[KITH_PAD];
    kith_subsets()->span(&window, low, high);
    kith_subsets()->sum_below(&window, kith_row(&a, 0) + 3, pairs, firsts, seconds);
    for (int32_t c = 0; c < KITH_PAD; c++) {
        const float x = kith_row(&a, 7)[3 + c], y = kith_row(&a, 0)[3 + c],
                    z = kith_row(&a, 4)[3 + c];
        assert_true(low[c] == fminf(x, fminf(y, z)) && high[c] == fmaxf(x, fmaxf(y, z)));
        assert_near(firsts[c], (x <= y) + 2 + 4 * (z <= y), 0);
        assert_near(seconds[c], 10 * firsts[c], 0);
    }
    kith_arena_free(&arena);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gram_matches_plain_loops),
        cmocka_unit_test(the_factor_multiplies_back_and_solves),
        cmocka_unit_test(listed_rows_are_summed_and_spanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
