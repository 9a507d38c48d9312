#include "hyper/dhne_network.h"

#include <math.h>

#include "base/random.h"
#include "kernels/dense.h"
#include "kernels/principal.h"

enum { HIDDEN = KITH_DHNE_HIDDEN, BLOCK = 48, ROWS_FOR_THREADS = 10000 };

typedef struct {
    kith_matrix shares;
    kith_dhne_head head;
} trained;

static int32_t first_input(const kith_node_ranges *ranges, int32_t column) {
    return column * kith_node_count(ranges) - ranges->first[column];
}

/* Each input is divided by its largest value. */
static void fill_inputs(const kith_dhne *net, float *largest) {
    const kith_node_ranges *ranges = &net->graph->ranges;
    const kith_sparse_matrix *pairs = &net->graph->pairs, *inputs = &net->inputs;
    memcpy(inputs->offsets, pairs->offsets, (size_t)(pairs->rows + 1) * sizeof(int64_t));
    for (int32_t c = 0; c < ranges->arity; c++)
        for (int64_t at = pairs->offsets[ranges->first[c]];
             at < pairs->offsets[ranges->first[c + 1]]; at++) {
            const int32_t other = pairs->indices[at];
            const int32_t input = first_input(ranges, c) + other -
                                  (other < ranges->first[c] ? 0 : kith_column_size(ranges, c));
            inputs->indices[at] = input;
            largest[input] = fmaxf(largest[input], pairs->values[at]);
        }
    for (int64_t at = 0; at < kith_entry_count(pairs); at++)
        inputs->values[at] = pairs->values[at] / largest[inputs->indices[at]];
}

static kith_dhne_weights new_weights(kith_arena *arena, int32_t rows, int32_t columns) {
    return (kith_dhne_weights){kith_new_matrix(arena, rows, columns),
                               kith_new_matrix(arena, rows, columns)};
}

static void draw_glorot(kith_matrix layer, uint64_t key) {
    const float limit = sqrtf(6 / (float)(layer.rows + layer.columns));
#pragma omp parallel for if (layer.rows > ROWS_FOR_THREADS)
    for (int32_t r = 0; r < layer.rows; r++)
        for (int32_t c = 0; c < layer.columns; c++) {
            const uint64_t bits = kith_derive(key, (uint64_t)r * layer.columns + c);
            kith_row(&layer, r)[c] = limit * 0x1p-31f * (float)(int32_t)(bits >> 32);
        }
}

static void draw_weights(const kith_dhne *net, uint64_t key) {
    const kith_node_ranges *ranges = &net->graph->ranges;
    uint64_t layer = 0;
    for (int32_t c = 0; c < ranges->arity; c++) {
        const int32_t first = first_input(ranges, c), count = kith_dhne_input_count(ranges, c);
        draw_glorot(kith_some_rows(&net->encoder.values, first, count), kith_derive(key, layer++));
        draw_glorot(kith_some_rows(&net->decoder.values, first, count), kith_derive(key, layer++));
    }
    draw_glorot(net->joint.values, kith_derive(key, layer++));
    draw_glorot((kith_matrix){1, HIDDEN, HIDDEN, kith_dhne_head_of(net)->weights},
                kith_derive(key, layer));
}

kith_status kith_start_dhne(const kith_hyper_problem *problem, kith_arena *arena, kith_dhne *net,
                            kith_error *error) {
    const kith_hypergraph *graph = problem->graph;
    const int32_t arity = graph->ranges.arity, nodes = kith_node_count(&graph->ranges);
    const int32_t width = kith_hyper_dimensions(problem), inputs = (arity - 1) * nodes;
    const int64_t entries = kith_entry_count(&graph->pairs);
    *net = (kith_dhne){graph,
                       kith_new_sparse(arena, nodes, inputs, entries),
                       new_weights(arena, inputs, width),
                       new_weights(arena, inputs, width),
                       new_weights(arena, 1, inputs),
                       new_weights(arena, arity, width),
                       new_weights(arena, arity * width, HIDDEN),
                       new_weights(arena, 1, sizeof(kith_dhne_head) / sizeof(float))};
    float *largest = KITH_NEW(arena, float, inputs);
    if (arena->failed) return kith_out_of_memory(error);
    fill_inputs(net, largest);
    draw_weights(net, kith_derive_named(problem->key, "weights"));
    return KITH_OK;
}

void kith_dhne_encode(const kith_dhne *net, const kith_sparse_matrix *inputs, int32_t column,
                      int32_t node, float *code) {
    kith_multiply_sparse_row(inputs, node, &net->encoder.values, code);
    kith_tuple_loops()->add_and_tanh(net->encoder.values.stride,
                                     kith_row(&net->encoder_bias.values, column), code);
}

void kith_dhne_shares(const kith_dhne *net, int32_t column, kith_matrix codes, float *shares) {
    kith_dense()->multiply(&(kith_product){
        codes.rows, HIDDEN, codes.columns, codes.values, codes.stride, 1,
        kith_row(&net->joint.values, column * codes.columns), HIDDEN, shares, HIDDEN});
}

static void score(const kith_hyper_model *model, const kith_tuples *tuples, float *scores,
                  void *scratch) {
    const trained *net = model->state;
    for (int32_t t = 0; t < tuples->count; t++)
        scores[t] = kith_tuple_loops()->judge(&net->head, &net->shares, tuples->arity,
                                              kith_tuple(tuples, t), scratch);
}

kith_hyper_model kith_dhne_model(const kith_dhne *net, kith_arena *arena) {
    const kith_node_ranges *ranges = &net->graph->ranges;
    trained *state = KITH_NEW(arena, trained, 1);
    const kith_matrix shares = kith_new_matrix(arena, net->inputs.rows, HIDDEN);
    const kith_hyper_model model = {
        kith_new_matrix(arena, net->inputs.rows, net->encoder.values.columns), score,
        .scratch_bytes = HIDDEN * sizeof(float), .state = state};
    if (arena->failed) return model;
    *state = (trained){shares, *kith_dhne_head_of(net)};
    for (int32_t c = 0; c < ranges->arity; c++) {
        const int32_t end = ranges->first[c + 1];
#pragma omp parallel for schedule(dynamic) if (net->inputs.rows > ROWS_FOR_THREADS)
        for (int32_t first = ranges->first[c]; first < end; first += BLOCK) {
            const kith_matrix codes =
                kith_some_rows(&model.vectors, first, (int32_t)kith_min(BLOCK, end - first));
            for (int32_t r = 0; r < codes.rows; r++)
                kith_dhne_encode(net, &net->inputs, c, first + r, kith_row(&codes, r));
            kith_dhne_shares(net, c, codes, kith_row(&shares, first));
        }
    }
    return model;
}
