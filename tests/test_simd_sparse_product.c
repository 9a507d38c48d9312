/* The sparse product against plain loops, at widths that reach each of its tiles. */
#include <math.h>

#include "base/random.h"
#include "kernels/sparse_product.h"
#include "support/check.h"

static void the_product_is_the_plain_one(void **state) {
    (void)state;
    enum { ROWS = 70, COLUMNS = 23 };
    kith_arena arena = {0};
    kith_random random = {.key = 1};
    const kith_sparse_matrix a = kith_new_sparse(&arena, ROWS, COLUMNS, (int64_t)ROWS * COLUMNS);
    for (int64_t r = 0, at = 0; r < ROWS; a.offsets[++r] = at)
        for (int32_t c = 0; c < COLUMNS; c++) {
            a.indices[at] = c;
            a.values[at] = (float)kith_normal(&random);
            at += kith_below(&random, ROWS) < r;
        }
    for (int32_t width = 1; width < 200; width += 7) {
        kith_matrix x = kith_new_matrix(&arena, COLUMNS, width),
                    y = kith_new_matrix(&arena, ROWS, width);
        if (width % 2) x.stride = y.stride = kith_narrow_stride(width);
        for (int32_t i = 0; i < COLUMNS * width; i++)
            kith_row(&x, i / width)[i % width] = (float)kith_normal(&random);
        kith_multiply_sparse(&a, &x, &y);
        for (int32_t i = 0; i < ROWS * y.stride; i++) {
            const kith_sparse_row row = kith_sparse_row_of(&a, i / y.stride);
            double sum = 0;
            for (int32_t e = 0; e < row.count; e++)
                sum += row.values[e] * kith_row(&x, row.indices[e])[i % y.stride];
            assert_true(fabs(y.values[i] - sum) < 1e-4);
        }
    }
    kith_arena_free(&arena);
}
int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_product_is_the_plain_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
