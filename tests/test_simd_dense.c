#include "kernels/dense.h"
#include "support/check.h"
#include "support/matrices.h"

static void products_of_every_shape_match_plain_loops(void **state) {
    (void)state;
    kith_random random = {.key = 1};
    for (int trial = 0; trial < 200; trial++) {
        kith_arena arena = {0};
        const int32_t size = trial < 176 ? 40 : 210; /* the last ones span several slabs */
        const int32_t rows = 1 + kith_below(&random, size), depth = kith_below(&random, size);
        const int32_t columns = KITH_PAD * (1 + kith_below(&random, 9));
        const bool transposed = trial & 1, biased = trial & 2, accumulate = trial & 4;
        const kith_matrix a = normal_matrix(&arena, &random, size, size);
        const float zeros = trial & 8 ? 0 : 0.75f;
        for (int32_t i = 0; i < size * a.stride; i++) a.values[i] *= kith_uniform(&random) >= zeros;
        const kith_matrix b = normal_matrix(&arena, &random, depth + 1, columns);
        kith_random same = random;
        const kith_matrix c = normal_matrix(&arena, &random, rows, columns);
        const kith_matrix before = normal_matrix(&arena, &same, rows, columns);
        const kith_product p = {.rows = rows,
                                .columns = columns,
                                .depth = depth,
                                .a = a.values,
                                .a_row_step = transposed ? 1 : a.stride,
                                .a_depth_step = transposed ? a.stride : 1,
                                .b = b.values,
                                .b_stride = b.stride,
                                .c = c.values,
                                .c_stride = c.stride,
                                .bias = biased ? kith_row(&b, depth) : NULL,
                                .accumulate = accumulate,
                                .a_zeros = zeros};
        kith_dense()->multiply(&p);
        for (int32_t r = 0; r < rows; r++)
            for (int32_t j = 0; j < columns; j++) {
                double sum = (biased ? p.bias[j] : 0) + (accumulate ? kith_row(&before, r)[j] : 0);
                for (int32_t k = 0; k < depth; k++)
                    sum += (transposed ? kith_row(&a, k)[r] : kith_row(&a, r)[k]) *
                           (double)kith_row(&b, k)[j];
                assert_near(kith_row(&c, r)[j], sum, 5e-5);
            }
        kith_arena_free(&arena);
    }
}

static void transposing_keeps_the_padding(void **state) {
    (void)state;
    kith_random random = {.key = 2};
    kith_arena arena = {0};
    const kith_matrix from = normal_matrix(&arena, &random, 11, 22);
    const kith_matrix to = kith_new_matrix(&arena, 22, 11);
    kith_dense()->transpose(11, 22, from.values, from.stride, to.values, to.stride);
    for (int32_t r = 0; r < to.rows; r++)
        for (int32_t c = 0; c < to.stride; c++)
            assert_near(kith_row(&to, r)[c], c < 11 ? kith_row(&from, c)[r] : 0, 0);
    kith_arena_free(&arena);
}

static void sums_cover_a_ragged_end(void **state) {
    (void)state;
    float counting[20], ones[20];
    for (int i = 0; i < 20; i++) {
        counting[i] = (float)i + 1;
        ones[i] = 1;
    }
    assert_near(kith_dense()->dot(19, counting, ones), 190, 0);
    kith_dense()->add_scaled(19, 2, counting, ones);
    for (int i = 0; i < 20; i++) assert_near(ones[i], i < 19 ? 2 * i + 3 : 1, 0);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_every_shape_match_plain_loops),
        cmocka_unit_test(transposing_keeps_the_padding),
        cmocka_unit_test(sums_cover_a_ragged_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
