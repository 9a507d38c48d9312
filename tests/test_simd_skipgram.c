/* The update of skip-gram against plain loops. */
#include <math.h>

#include "base/matrix.h"
#include "base/random.h"
#include "kernels/skipgram.h"
#include "support/check.h"

enum { ROWS = 12, INPUTS = KITH_TILE_INPUTS, MOST_OUTPUTS = 19, WIDEST = 144 };

static void fill(kith_random *random, int32_t count, double spread, float *values) {
    for (int32_t i = 0; i < count; i++) values[i] = (float)(spread * kith_normal(random));
}

/* Few rows, so that inputs and outputs repeat and coincide. */
static void check_tile(kith_random *random, int32_t width, int32_t count, double spread) {
    float rows[ROWS * WIDEST], *outputs[MOST_OUTPUTS];
    float weights[MOST_OUTPUTS * INPUTS], scratch[MOST_OUTPUTS * INPUTS];
    fill(random, ROWS * width, spread, rows);
    fill(random, count * INPUTS, 1, weights);
    weights[0] = 0;
    kith_pair_tile tile = {width, count, {0}, outputs, weights, scratch, 0.05f};
    for (int i = 0; i < INPUTS; i++) tile.inputs[i] = rows + kith_below(random, ROWS) * width;
    for (int o = 0; o < count; o++) outputs[o] = rows + kith_below(random, ROWS) * width;

    double expected[ROWS * WIDEST];
    for (int32_t i = 0; i < ROWS * width; i++) expected[i] = rows[i];
    for (int32_t pair = 0; pair < count * INPUTS; pair++) {
        const float *u = tile.inputs[pair % INPUTS], *v = outputs[pair / INPUTS];
        double score = 0;
        for (int32_t c = 0; c < width; c++) score += (double)u[c] * v[c];
        const double error = (weights[pair] > 0) - 1 / (1 + exp(-score));
        const double step = tile.rate * fabsf(weights[pair]) * error;
        for (int32_t c = 0; c < width; c++) {
            expected[u - rows + c] += step * v[c];
            expected[v - rows + c] += step * u[c];
        }
    }
    kith_skipgram()->descend(&tile);
    for (int32_t i = 0; i < ROWS * width; i++) assert_near(rows[i], expected[i], 2e-5 * spread);
}

static void a_step_is_the_plain_one(void **state) {
    (void)state;
    kith_random random = {.key = 1};
    for (int32_t width = KITH_PAD; width <= WIDEST; width += KITH_PAD)
        for (int32_t count = 1; count <= MOST_OUTPUTS; count++)
            check_tile(&random, width, count, count % 3 ? 0.3 : 3);
}

static void merging_adds_the_scaled_changes(void **state) {
    (void)state;
    enum { WIDTH = 3 * KITH_PAD };
    float row[WIDTH], up[WIDTH], down[WIDTH];
    for (int c = 0; c < WIDTH; c++) {
        row[c] = (float)c;
        up[c] = (float)(3 * c);
        down[c] = (float)(c - 4);
    }
    kith_skipgram()->merge(WIDTH, 2, (const float *[]){up, down}, 0.5f, row);
    for (int c = 0; c < WIDTH; c++) assert_near(row[c], 2 * c - 2, 0);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_step_is_the_plain_one),
                                       cmocka_unit_test(merging_adds_the_scaled_changes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
