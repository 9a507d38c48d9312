/* The methods for tuples, against their definitions worked out plainly in double precision. */
#include <math.h>

#include "hyper/dhne_step.h"
#include "hyper/tensor.h"
#include "hyper/trial.h"
#include "kernels/rowwise.h"
#include "support/check.h"

enum { WIDTH = 70, HIDDEN = KITH_DHNE_HIDDEN };

static kith_arena arena;
static kith_error error;

static kith_hypergraph graph_of(kith_node_ranges ranges, const kith_tuples *tuples) {
    kith_hypergraph graph;
    assert_ok(kith_build_hypergraph(&ranges, tuples, &arena, &graph, &error), error);
    return graph;
}

static kith_hypergraph random_graph(kith_node_ranges ranges, int32_t count) {
    kith_tuples tuples = kith_new_tuples(&arena, ranges.arity, count);
    kith_random random = {.key = 3};
    for (; tuples.count < count; tuples.count++)
        for (int32_t c = 0; c < ranges.arity; c++)
            kith_tuple(&tuples, tuples.count)[c] =
                ranges.first[c] + kith_below(&random, kith_column_size(&ranges, c));
    return graph_of(ranges, &tuples);
}

static double count_shared(const kith_hypergraph *graph, int32_t a, int32_t b) {
    const int32_t first = kith_column_of(&graph->ranges, a),
                  second = kith_column_of(&graph->ranges, b);
    double count = 0;
    for (int32_t t = 0; t < graph->known.list.count; t++) {
        const int32_t *tuple = kith_tuple(&graph->known.list, t);
        count += tuple[first] == a && tuple[second] == b;
    }
    return count;
}

/* A node's row of the scaled counts, over the inputs of all columns. */
static double *dense_input(const kith_hypergraph *graph, int32_t node) {
    const kith_node_ranges *ranges = &graph->ranges;
    const int32_t nodes = kith_node_count(ranges), column = kith_column_of(ranges, node);
    double *x = KITH_NEW(&arena, double, 2 * nodes * ranges->arity), *at = x;
    for (int32_t c = 0; c <= column; c++)
        for (int32_t other = 0; other < nodes; other++) {
            if (kith_column_of(ranges, other) == c) continue;
            double largest = 1;
            for (int32_t i = ranges->first[c]; i < ranges->first[c + 1]; i++)
                largest = fmax(largest, count_shared(graph, i, other));
            *at++ = c == column ? count_shared(graph, node, other) / largest : 0;
        }
    return x;
}

/* Appends to a node's input what is left of it for the encoder. */
static void drop_out(const kith_dhne *net, kith_dhne_pace pace, int32_t node, double *x) {
    float factors[64];
    for (int32_t i = 0; i < KITH_COUNT(factors); i++) factors[i] = 1;
    const kith_activation dropout = {KITH_IDENTITY, pace.dropout, kith_derive(pace.key, node)};
    kith_rowwise()->activate(&dropout, KITH_COUNT(factors), factors, factors);
    for (int32_t j = 0, entry = 0; j < net->inputs.columns; j++)
        if (x[j] != 0) x[net->inputs.columns + j] = x[j] * factors[entry++];
}

/* Returns the reconstruction's loss. */
static double autoencode(const kith_dhne *net, int32_t column, const double *x, double *code) {
    const kith_node_ranges *ranges = &net->graph->ranges;
    for (int32_t d = 0; d < WIDTH; d++) {
        double sum = kith_row(&net->encoder_bias.values, column)[d];
        for (int32_t j = 0; j < net->inputs.columns; j++)
            sum += x[net->inputs.columns + j] * kith_row(&net->encoder.values, j)[d];
        code[d] = tanh(sum);
    }
    double loss = 0;
    for (int32_t j = 0; j < net->inputs.columns; j++) {
        if (x[j] == 0) continue;
        double logit = net->decoder_bias.values.values[j];
        for (int32_t d = 0; d < WIDTH; d++) logit += code[d] * kith_row(&net->decoder.values, j)[d];
        loss += pow(x[j] - 1 / (1 + exp(-logit)), 2);
    }
    return loss / (kith_node_count(ranges) - kith_column_size(ranges, column));
}

static double plain_loss(const kith_dhne *net, double *const *inputs, const kith_trial *batch) {
    const kith_dhne_head *head = (const kith_dhne_head *)net->head.values.values;
    double loss = 0;
    for (int32_t t = 0; t < batch->tuples.count; t++) {
        double codes[KITH_MAX_ARITY * WIDTH] = {0}, logit = head->offset;
        for (int32_t c = 0; c < batch->tuples.arity; c++)
            loss += autoencode(net, c, inputs[kith_tuple(&batch->tuples, t)[c]], codes + c * WIDTH);
        for (int32_t h = 0; h < HIDDEN; h++) {
            double sum = head->bias[h];
            for (int32_t i = 0; i < batch->tuples.arity * WIDTH; i++)
                sum += codes[i] * kith_row(&net->joint.values, i)[h];
            logit += tanh(sum) * head->weights[h];
        }
        loss += log1p(exp(batch->truth[t] ? -logit : logit));
    }
    return loss / KITH_DHNE_ROWS;
}

static kith_dhne new_network(const kith_hypergraph *graph) {
    kith_dhne net;
    const kith_hyper_problem problem = {graph, .settings.dimensions = WIDTH};
    assert_ok(kith_start_dhne(&problem, &arena, &net, &error), error);
    kith_prepare_dhne_steps(&net, 12, &arena);
    return net;
}

/* After RMSprop's first step the mean square is a tenth of the gradient's square, and the weight
 * has moved against its sign. */
static void check_gradients(const kith_hypergraph *graph) {
    const kith_dhne before = new_network(graph), after = new_network(graph);
    const kith_tuples two = {graph->ranges.arity, 2, graph->known.list.nodes};
    const kith_trial batch =
        kith_draw_trial(&(kith_falsifier){&graph->ranges, &graph->known}, &two, 1, &arena);
    const kith_dhne_pace pace = {0.01f, 0.25f, 5};
    double *inputs[64];
    for (int32_t i = 0; i < kith_node_count(&graph->ranges); i++) {
        inputs[i] = dense_input(graph, i);
        drop_out(&before, pace, i, inputs[i]);
    }
    kith_dhne_step(&after, &batch.tuples, batch.truth, pace);
    const kith_dhne_weights layers[][2] = {
        {before.encoder, after.encoder}, {before.encoder_bias, after.encoder_bias},
        {before.decoder, after.decoder}, {before.decoder_bias, after.decoder_bias},
        {before.joint, after.joint},     {before.head, after.head}};
    kith_random random = {0};
    for (int32_t l = 0; l < KITH_COUNT(layers); l++) {
        const kith_matrix *start = &layers[l][0].values;
        int32_t moving = 0;
        for (int32_t i = 0; i < 10; i++) {
            const int32_t column = l == 5 && i == 0 ? 2 * HIDDEN
                                   : i == 1         ? start->columns - 1
                                                    : kith_below(&random, start->columns);
            const int32_t at = kith_below(&random, start->rows) * start->stride + column;
            const float value = start->values[at];
            start->values[at] = value + 1e-3f;
            const double above = plain_loss(&before, inputs, &batch);
            start->values[at] = value - 1e-3f;
            const double expected = (above - plain_loss(&before, inputs, &batch)) / 2e-3;
            start->values[at] = value;
            const double found = copysign(sqrt(10.0 * layers[l][1].squares.values[at]),
                                          value - layers[l][1].values.values[at]);
            assert_near(found, expected, 2e-3 * fabs(expected) + 5e-9);
            moving += fabs(expected) > 1e-6;
        }
        assert_true(moving >= 3);
    }
}

static void dhne_has_the_gradients_of_finite_differences(void **state) {
    (void)state;
    const kith_hypergraph three = random_graph((kith_node_ranges){3, {0, 2, 8, 15}}, 30);
    const kith_hypergraph four = random_graph((kith_node_ranges){4, {0, 3, 6, 8, 12}}, 20);
    check_gradients(&three);
    check_gradients(&four);
}

static void a_skipped_weight_waits_and_its_mean_square_fades(void **state) {
    (void)state;
    int32_t nodes[] = {0, 2, 4, 1, 3, 5};
    const kith_hypergraph graph =
        graph_of((kith_node_ranges){3, {0, 2, 4, 6}}, &(kith_tuples){3, 2, nodes});
    const kith_dhne net = new_network(&graph);
    const float *value = net.encoder.values.values, *square = net.encoder.squares.values;
    const int32_t truth = 1, falsehood = 0;
    kith_dhne_step(&net, &(kith_tuples){3, 1, nodes}, &truth, (kith_dhne_pace){0.01f});
    const double first_value = *value, first_square = *square;
    for (int32_t i = 0; i < 3; i++)
        kith_dhne_step(&net, &(kith_tuples){3, 1, nodes + 3}, &falsehood, (kith_dhne_pace){0.01f});
    assert_near(*value, first_value, 0);
    kith_dhne_step(&net, &(kith_tuples){3, 1, nodes}, &truth, (kith_dhne_pace){0.01f});
    const double gradient = (first_value - *value) * (sqrtf(*square) + 1e-7) / 0.01;
    assert_near(*square, pow(0.9, 4) * first_square + 0.1 * gradient * gradient, 1e-3 * *square);
}

/* Two full blocks make a tensor of rank 2, whatever the arity and however many ranks are allowed.
 */
static void the_tensor_of_two_blocks_is_recovered(void **state) {
    (void)state;
    for (int32_t arity = 3; arity <= 5; arity++) {
        const kith_node_ranges ranges = {arity, {0, 4, 8, 12, 16, 20}};
        kith_tuples all = kith_new_tuples(&arena, arity, 1024),
                    known = kith_new_tuples(&arena, arity, 1024);
        for (; all.count < 1 << 2 * arity; all.count++) {
            int32_t *tuple = kith_tuple(&all, all.count), upper = 0;
            for (int32_t c = 0; c < arity; c++) {
                tuple[c] = 4 * c + (all.count >> 2 * c & 3);
                upper += tuple[c] % 4 >= 2;
            }
            if (upper % arity == 0) kith_push_tuple(&known, tuple);
        }
        const kith_hypergraph graph = graph_of(ranges, &known);
        kith_hyper_model model;
        float scores[1024];
        assert_ok(kith_decompose_tensor(&(kith_hyper_problem){&graph}, arity == 3 ? 64 : 3, 50,
                                        &arena, &model, &error),
                  error);
        assert_ok(kith_score_tuples(&model, &all, scores, NULL, &error), error);
        for (int32_t t = 0; t < all.count; t++)
            assert_near(scores[t], kith_find_tuple(&graph.known, kith_tuple(&all, t)) >= 0, 0.01);
    }
}

/* The graph has two parts and an unused node. */
static void she_gives_eigenvectors_apart_from_the_trivial_ones(void **state) {
    (void)state;
    enum { NODES = 13, WANTED = 3 };
    int32_t nodes[] = {0, 4, 8, 0, 5, 8, 1, 5, 9, 1, 4, 9, 0, 4, 9, 2, 6, 10, 2, 7, 10, 3, 7, 11};
    const kith_hypergraph graph =
        graph_of((kith_node_ranges){3, {0, 4, 8, NODES}}, &(kith_tuples){3, 8, nodes});
    kith_hyper_model model;
    assert_ok(
        kith_fit_hyper(&(kith_hyper_problem){&graph, "she", {WANTED}}, &arena, &model, &error),
        error);
    static const double VALUES[WANTED] = {0.788675, 0.555556,
                                          0.358305}; /* numpy.linalg.eigvalsh, after the two 1s */
    for (int32_t d = 0; d < WANTED; d++) {
        double square = 0;
        for (int32_t i = 0; i < NODES - 1; i++) {
            double product = 0;
            for (int32_t j = 0; j < NODES - 1; j++)
                product += count_shared(&graph, i, j) / 3 * kith_row(&model.vectors, j)[d] /
                           sqrt(count_shared(&graph, i, i) * count_shared(&graph, j, j));
            assert_near(product, VALUES[d] * kith_row(&model.vectors, i)[d], 2e-3);
            square += pow(kith_row(&model.vectors, i)[d], 2);
        }
        assert_near(square, 1, 1e-4);
        assert_near(kith_row(&model.vectors, NODES - 1)[d], 0, 0);
    }
}

static void hebe_descends_for_all_its_noise_at_once(void **state) {
    (void)state;
    enum { NODES = 6, SIZE = 20 };
    const int32_t tuple[] = {0, 1, 2, 3}, noise[KITH_HEBE_NOISE] = {4, 5, 4, 1, 5};
    const int32_t others[] = {0, 2, 3};
    for (int32_t count = 2; count <= 3; count++) {
        const kith_matrix vectors = kith_new_matrix(&arena, NODES, SIZE);
        double u[NODES][SIZE], moves[NODES][SIZE] = {{0}}, mean[SIZE] = {0};
        kith_random random = {0};
        for (int32_t i = 0; i < NODES * SIZE; i++)
            u[i / SIZE][i % SIZE] = kith_row(&vectors, i / SIZE)[i % SIZE] =
                (float)kith_normal(&random) / 2;
        float room[32];
        kith_tuple_loops()->prefer_member(&vectors, count + 1, tuple, 1, noise, 0.3f, room);
        for (int32_t i = 0; i < count * SIZE; i++)
            mean[i % SIZE] += u[others[i / SIZE]][i % SIZE] / count;
        for (int32_t n = 0; n < KITH_HEBE_NOISE; n++) {
            double lead = 0;
            for (int32_t d = 0; d < SIZE; d++) lead += (u[1][d] - u[noise[n]][d]) * mean[d];
            const double g = 0.3 / (1 + exp(lead));
            for (int32_t d = 0; d < SIZE; d++) {
                for (int32_t o = 0; o < count; o++)
                    moves[others[o]][d] += g * (u[1][d] - u[noise[n]][d]) / count;
                moves[1][d] += g * mean[d];
                moves[noise[n]][d] -= g * mean[d];
            }
        }
        for (int32_t i = 0; i < NODES * SIZE; i++)
            assert_near(kith_row(&vectors, i / SIZE)[i % SIZE],
                        u[i / SIZE][i % SIZE] + moves[i / SIZE][i % SIZE], 1e-5);
    }
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dhne_has_the_gradients_of_finite_differences),
        cmocka_unit_test(a_skipped_weight_waits_and_its_mean_square_fades),
        cmocka_unit_test(the_tensor_of_two_blocks_is_recovered),
        cmocka_unit_test(she_gives_eigenvectors_apart_from_the_trivial_ones),
        cmocka_unit_test(hebe_descends_for_all_its_noise_at_once),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    kith_arena_free(&arena);
    return failures;
}
