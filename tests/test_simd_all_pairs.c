/* The all-pair operations of NodeFormer and DIFFormer-a against plain sums in double precision, at
 * the real width and on enough rows for several blocks, several tiles and negligible terms. */
#include <math.h>

#include "kernels/random_features.h"
#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/nodeformer.h"
#include "nn/two_steps.h"
#include "support/check.h"
#include "support/matrices.h"

enum { WIDTH = 64, HEADS = 4, SAMPLES = 10 };

/* A tape over random rows, in their own order. */
typedef struct {
    kith_tape tape;
    kith_store store;
    kith_matrix rows;
    kith_tensor *z;
} bench;

static void start(bench *b, int32_t rows, bool training) {
    *b = (bench){.tape = {.training = training, .store = &b->store, .creates_in = &b->store}};
    b->rows = normal_matrix(&b->tape.arena, &(kith_random){.key = 5}, rows, WIDTH);
    b->tape.view = kith_view_in_order(&b->tape.arena, &(kith_population){&b->rows});
    b->z = kith_features(&b->tape);
}

static void run(bench *b) {
    kith_error error;
    assert_ok(kith_plan(&b->tape, NULL, &error), error);
    assert_ok(kith_run(&b->tape, 1, NULL, &error), error);
}

static void finish(bench *b) {
    kith_tape_free(&b->tape);
    kith_store_free(&b->store);
}

static double at(const kith_tensor *tensor, int32_t row, int32_t column) {
    return tensor->value.memory[(int64_t)row * tensor->stride + column];
}

static kith_tensor *affine(bench *b, const char *name) {
    return kith_affine(&b->tape, name, WIDTH, HEADS * WIDTH);
}

static void apply(const bench *b, const kith_tensor *map, int32_t row, int32_t head, double *out) {
    for (int32_t c = 0; c < WIDTH; c++) {
        out[c] = at(map, WIDTH, head * WIDTH + c);
        for (int32_t k = 0; k < WIDTH; k++)
            out[c] += kith_row(&b->rows, row)[k] * at(map, k, head * WIDTH + c);
    }
}

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int32_t c = 0; c < WIDTH; c++) sum += a[c] * b[c];
    return sum;
}

static void sigmoid_attention_matches_plain_sums(void **state) {
    enum { ROWS = 150 };
    (void)state;
    bench b;
    start(&b, ROWS, false);
    kith_tensor *query = affine(&b, "query"), *key = affine(&b, "key");
    kith_tensor *out = kith_sigmoid_attention(&b.tape, b.z, query, key, HEADS);
    kith_keep(&b.tape, out);
    run(&b);
    for (int32_t h = 0; h < HEADS; h++) {
        double keys[ROWS][WIDTH], q[WIDTH];
        for (int32_t j = 0; j < ROWS; j++) apply(&b, key, j, h, keys[j]);
        for (int32_t i = 0; i < ROWS; i++) {
            double sums[WIDTH] = {0}, total = 0;
            apply(&b, query, i, h, q);
            for (int32_t j = 0; j < ROWS; j++) {
                const double weight = 1 / (1 + exp(-dot(q, keys[j])));
                total += weight;
                for (int32_t c = 0; c < WIDTH; c++) sums[c] += weight * kith_row(&b.rows, j)[c];
            }
            for (int32_t c = 0; c < WIDTH; c++)
                assert_near(at(out, i, h * WIDTH + c), sums[c] / total, 2e-6);
        }
    }
    finish(&b);
}

/* The plain form takes the length from the vector itself, and not from its coordinates. */
static void random_features_match_their_definition(void **state) {
    enum { ROWS = 20 };
    (void)state;
    bench b;
    start(&b, ROWS, true);
    kith_tensor *map = affine(&b, "query");
    const kith_directions directions = kith_random_directions(&b.tape, "layer", WIDTH);
    kith_tensor *features = kith_query_features(&b.tape, b.z, map, HEADS, directions);
    kith_keep(&b.tape, features);
    run(&b);
    const double scale_squared = 1 / (0.25 * sqrt(WIDTH));
    for (int32_t i = 0; i < ROWS * HEADS; i++) {
        double q[WIDTH], along[KITH_FEATURES] = {0}, top = -INFINITY;
        apply(&b, map, i / HEADS, i % HEADS, q);
        for (int32_t m = 0; m < KITH_FEATURES; m++) {
            for (int32_t c = 0; c < WIDTH; c++) along[m] += q[c] * at(directions.basis, c, m);
            top = fmax(top, along[m]);
        }
        for (int32_t m = 0; m < KITH_FEATURES; m++) {
            const double expected = exp(along[m] - scale_squared * dot(q, q) / 2 - top) + 1e-6;
            assert_near(at(features, i / HEADS, i % HEADS * KITH_FEATURE_ROOM + m) / expected, 1,
                        2e-5);
        }
    }
    double squares = 0;
    for (int32_t i = 0; i < WIDTH * WIDTH; i++)
        squares += pow(directions.basis->value.memory[i], 2);
    assert_near(squares / (scale_squared * WIDTH * WIDTH), 1, 0.1); /* as long as normal vectors */
    finish(&b);
}

static kith_tensor *newest_noise(const kith_tape *tape) {
    const kith_op *op = tape->ops;
    while (!op->noisy) op = op->previous;
    return op->operands[0];
}

/* The plain form skips no member. */
static void check_sample(const bench *b, const kith_tensor *keys, const kith_tensor *noise,
                         kith_key_sums sums, int32_t sum) {
    const int32_t head = sum / SAMPLES, column = sum % WIDTH;
    const int32_t first = head * (sums.products->rows / HEADS) + sum % SAMPLES * KITH_FEATURES;
    double least = INFINITY, totals[KITH_FEATURES] = {0}, products[KITH_FEATURES] = {0};
    for (int32_t j = 0; j < b->rows.rows; j++) least = fmin(least, at(noise, j, sum));
    for (int32_t j = 0; j < b->rows.rows; j++) {
        const double weight = exp((log(least) - log(at(noise, j, sum))) / 0.25);
        for (int32_t m = 0; m < KITH_FEATURES; m++) {
            const double term = weight * at(keys, j, head * KITH_FEATURE_ROOM + m);
            totals[m] += term;
            products[m] += term * kith_row(&b->rows, j)[column];
        }
    }
    for (int32_t m = 0; m < KITH_FEATURES; m++) {
        assert_near(at(sums.totals, sum, m) / totals[m], 1, 3e-6);
        assert_near(at(sums.products, first + m, column) / totals[m], products[m] / totals[m],
                    1e-5);
    }
}

static void skipped_members_change_no_sum(void **state) {
    enum { ROWS = 3000 };
    (void)state;
    /* Features that are nearly all alike, and features that span orders of magnitude. */
    for (int spread = 0; spread < 2; spread++) {
        bench b;
        start(&b, ROWS, true);
        kith_tensor *map = kith_parameter(&b.tape, "key", WIDTH + 1, HEADS * WIDTH,
                                          (kith_start){WIDTH, .bound = spread ? 0.05 : 1e-4});
        kith_tensor *keys = kith_key_features(&b.tape, b.z, map, HEADS,
                                              kith_random_directions(&b.tape, "layer", WIDTH));
        const kith_key_sums sums = kith_sum_keys(&b.tape, keys, b.z, HEADS);
        kith_tensor *noise = newest_noise(&b.tape);
        kith_keep(&b.tape, keys);
        kith_keep(&b.tape, noise);
        kith_keep(&b.tape, sums.products);
        run(&b);
        for (int32_t sum = 0; sum < HEADS * SAMPLES; sum++)
            check_sample(&b, keys, noise, sums, sum);
        finish(&b);
    }
}

static void draws_are_exponential_down_to_the_smallest(void **state) {
    enum { COUNT = 4096, ROUNDS = 256 };
    (void)state;
    const double limits[] = {3e-4, 0.01, 1, 5};
    double below[KITH_COUNT(limits)] = {0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        float draws[COUNT];
        kith_random_features()->draw_exponentials(kith_derive(1, 2), round * COUNT, COUNT, draws);
        for (int32_t l = 0; l < KITH_COUNT(limits); l++)
            for (int32_t i = 0; i < COUNT; i++) below[l] += draws[i] < limits[l];
    }
    for (int32_t l = 0; l < KITH_COUNT(limits); l++) {
        const double chance = 1 - exp(-limits[l]), expected = chance * COUNT * ROUNDS;
        assert_true(fabs(below[l] - expected) < 4 * sqrt(expected * (1 - chance)));
    }
}

/* The path 0-1-2-3, the isolated row 4, and a guest linked to row 3. */
static void two_steps_reach_neighbors_of_neighbors(void **state) {
    (void)state;
    kith_tape tape = {0};
    const kith_matrix members = kith_new_matrix(&tape.arena, 5, 1);
    const kith_matrix guest = kith_new_matrix(&tape.arena, 1, 1);
    const kith_csr graph = {5, (int64_t[]){0, 1, 3, 5, 6, 6}, (int32_t[]){1, 0, 2, 1, 3, 2}};
    const kith_csr guest_links = {1, (int64_t[]){0, 1}, (int32_t[]){3}};
    tape.view =
        kith_view_in_order(&tape.arena, &(kith_population){&members, &graph, &guest, &guest_links});
    const kith_links *links = kith_two_step_links(&tape);
    assert_non_null(links);
    /* The guest comes first. Each row lists the rows that it reads, itself included. */
    const char *const expected[] = {"100110", "011100", "011110", "011110", "001110", "000001"};
    const double degrees[] = {3, 3, 4, 4, 3, 1};
    for (int32_t row = 0; row < 6; row++) {
        char read[] = "000000";
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const int32_t source = links->sources[link];
            read[source]++;
            assert_near(links->weights[link], 1 / sqrt(degrees[row] * degrees[source]), 1e-6);
        }
        assert_string_equal(read, expected[row]);
    }
    kith_tape_free(&tape);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sigmoid_attention_matches_plain_sums),
        cmocka_unit_test(random_features_match_their_definition),
        cmocka_unit_test(skipped_members_change_no_sum),
        cmocka_unit_test(draws_are_exponential_down_to_the_smallest),
        cmocka_unit_test(two_steps_reach_neighbors_of_neighbors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
