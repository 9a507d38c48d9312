#include "hyper/dhne_step.h"

#include <math.h>

#include "base/random.h"
#include "kernels/dense.h"
#include "kernels/principal.h"
#include "kernels/rowwise.h"

enum { HIDDEN = KITH_DHNE_HIDDEN, BLOCK = 48, BLOCK_ENTRIES = 4096, SUMMED = 256, OWNED = 32 };
enum { ENTRIES_FOR_THREADS = 10000, MEMORY = 512 /* steps, after which a mean square is gone */ };

/* A run of the batch's nodes, all of one column. */
typedef struct {
    int32_t column, first, end;
} node_block;

typedef struct kith_dhne_work {
    kith_dhne_pace pace;
    int32_t step, *last_steps; /* when each input's weights last moved */
    float kept[MEMORY];        /* 0.9 to the power of the steps since */

    /* The batch's distinct nodes have places, in the order of their numbers. */
    int32_t *places, *nodes, *uses, column_starts[KITH_MAX_ARITY + 1];
    int32_t block_count;
    node_block *blocks;
    int64_t entries;
    kith_matrix codes, d_codes, shares, d_shares; /* a row for each place */
    kith_sparse_matrix thinned;                   /* `inputs`, after dropout */
    float *slopes;                                /* at the decoder's logits, as `inputs` lies */
    kith_sparse_matrix by_input;                  /* inputs x places */
    float *slopes_by_input;
    kith_matrix joint_transposed, d_joint, d_encoder_bias;
} step_work;

void kith_prepare_dhne_steps(kith_dhne *net, int32_t most_rows, kith_arena *arena) {
    const int32_t arity = net->graph->ranges.arity, width = net->encoder.values.columns;
    const int32_t nodes = net->inputs.rows, inputs = net->inputs.columns;
    const int32_t places = (int32_t)kith_min(nodes, (int64_t)most_rows * arity);
    const int64_t entries = kith_entry_count(&net->inputs);
    net->work = KITH_NEW(arena, step_work, 1);
    if (!net->work) return;
    *net->work = (step_work){.last_steps = KITH_NEW(arena, int32_t, inputs),
                             .places = KITH_NEW(arena, int32_t, nodes),
                             .nodes = KITH_NEW(arena, int32_t, places),
                             .uses = KITH_NEW(arena, int32_t, places),
                             .blocks = KITH_NEW(arena, node_block, places),
                             .codes = kith_new_matrix(arena, places, width),
                             .d_codes = kith_new_matrix(arena, places, width),
                             .shares = kith_new_matrix(arena, places, HIDDEN),
                             .d_shares = kith_new_matrix(arena, places, HIDDEN),
                             .thinned = {nodes, inputs, net->inputs.offsets, net->inputs.indices,
                                         KITH_NEW(arena, float, entries)},
                             .slopes = KITH_NEW(arena, float, entries),
                             .by_input = kith_new_sparse(arena, inputs + 1, places, entries),
                             .slopes_by_input = KITH_NEW(arena, float, entries),
                             .joint_transposed = kith_new_matrix(arena, arity * HIDDEN, width),
                             .d_joint = kith_new_matrix(arena, arity * width, HIDDEN),
                             .d_encoder_bias = kith_new_matrix(arena, arity, width)};
    for (int32_t i = 0; i < MEMORY; i++) net->work->kept[i] = (float)pow(0.9, i);
}

/* A hub ends its block, so that the blocks are about equal work. */
static void place_nodes(const kith_dhne *net, const kith_tuples *batch) {
    const kith_node_ranges *ranges = &net->graph->ranges;
    step_work *work = net->work;
    memset(work->places, 0, (size_t)kith_node_count(ranges) * sizeof(int32_t));
    for (int64_t i = 0; i < (int64_t)batch->count * batch->arity; i++)
        work->places[batch->nodes[i]]++;
    int32_t place = 0;
    work->entries = work->block_count = 0;
    for (int32_t c = 0; c < ranges->arity; c++) {
        int32_t load = BLOCK_ENTRIES;
        for (int32_t node = ranges->first[c]; node < ranges->first[c + 1]; node++) {
            if (!work->places[node]) continue;
            if (load >= BLOCK_ENTRIES ||
                place - work->blocks[work->block_count - 1].first == BLOCK) {
                work->blocks[work->block_count++] = (node_block){c, place};
                load = 0;
            }
            load += kith_sparse_row_of(&net->inputs, node).count;
            work->entries += kith_sparse_row_of(&net->inputs, node).count;
            work->nodes[place] = node;
            work->uses[place] = work->places[node];
            work->places[node] = place++;
            work->blocks[work->block_count - 1].end = place;
        }
        work->column_starts[c + 1] = place;
    }
}

static void forward_block(const kith_dhne *net, node_block block) {
    const step_work *work = net->work;
    const float scale =
        1.0f / KITH_DHNE_ROWS / (float)kith_dhne_input_count(&net->graph->ranges, block.column);
    for (int32_t place = block.first; place < block.end; place++) {
        const int32_t node = work->nodes[place];
        const kith_sparse_row x = kith_sparse_row_of(&net->inputs, node);
        const int64_t first = net->inputs.offsets[node];
        const kith_activation dropout = {KITH_IDENTITY, work->pace.dropout,
                                         kith_derive(work->pace.key, node)};
        kith_rowwise()->activate(&dropout, x.count, x.values, work->thinned.values + first);
        kith_dhne_encode(net, &work->thinned, block.column, node, kith_row(&work->codes, place));
        kith_tuple_loops()->reconstruct(x, kith_row(&work->codes, place), &net->decoder.values,
                                        net->decoder_bias.values.values,
                                        scale * (float)work->uses[place], work->slopes + first,
                                        kith_row(&work->d_codes, place));
        memset(kith_row(&work->d_shares, place), 0, HIDDEN * sizeof(float));
    }
    kith_dhne_shares(net, block.column,
                     kith_some_rows(&work->codes, block.first, block.end - block.first),
                     kith_row(&work->shares, block.first));
}

static void judge_batch(const kith_dhne *net, const kith_tuples *batch, const int32_t *truth,
                        kith_dhne_head *d_head) {
    const kith_tuple_loops_kernels *loops = kith_tuple_loops();
    const step_work *work = net->work;
    for (int32_t t = 0; t < batch->count; t++) {
        int32_t places[KITH_MAX_ARITY];
        float hidden[HIDDEN];
        for (int32_t c = 0; c < batch->arity; c++)
            places[c] = work->places[kith_tuple(batch, t)[c]];
        const float logit =
            loops->judge(kith_dhne_head_of(net), &work->shares, batch->arity, places, hidden);
        const float slope = (kith_logistic(logit) - (float)truth[t]) / KITH_DHNE_ROWS;
        loops->judge_backward(kith_dhne_head_of(net), hidden, slope, batch->arity, places, d_head,
                              &work->d_shares);
    }
}

/* Leaves in d_codes the gradient before the tanh. */
static void backward_block(const step_work *work, node_block block) {
    const int32_t rows = block.end - block.first, stride = work->codes.stride;
    float *d_codes = kith_row(&work->d_codes, block.first);
    kith_dense()->multiply(&(kith_product){rows, stride, HIDDEN,
                                           kith_row(&work->d_shares, block.first), HIDDEN, 1,
                                           kith_row(&work->joint_transposed, block.column * HIDDEN),
                                           stride, d_codes, stride, .accumulate = true});
    kith_tuple_loops()->tanh_backward(rows * stride, kith_row(&work->codes, block.first), d_codes);
}

static void sum_column_gradients(const step_work *work, int32_t column) {
    const int32_t first = work->column_starts[column], end = work->column_starts[column + 1];
    const int32_t width = work->codes.columns, stride = work->codes.stride;
    for (int32_t from = first; from < end; from += SUMMED)
        kith_dense()->multiply(&(kith_product){
            width, HIDDEN, (int32_t)kith_min(SUMMED, end - from), kith_row(&work->codes, from), 1,
            stride, kith_row(&work->d_shares, from), HIDDEN,
            kith_row(&work->d_joint, column * width), HIDDEN, .accumulate = from > first});
    float *d_bias = kith_row(&work->d_encoder_bias, column);
    memset(d_bias, 0, (size_t)stride * sizeof(float));
    for (int32_t place = first; place < end; place++)
        kith_dense()->add_scaled(stride, 1, kith_row(&work->d_codes, place), d_bias);
}

/* Sorts the batch's entries by their input, so that each row of weights is visited once. */
static void list_by_input(const kith_dhne *net) {
    const step_work *work = net->work;
    const kith_sparse_matrix *from = &net->inputs, *to = &work->by_input;
    const int32_t places = work->column_starts[net->graph->ranges.arity];
    memset(to->offsets, 0, (size_t)(from->columns + 2) * sizeof(int64_t));
    for (int32_t place = 0; place < places; place++) {
        const kith_sparse_row row = kith_sparse_row_of(from, work->nodes[place]);
        for (int32_t e = 0; e < row.count; e++) to->offsets[row.indices[e] + 2]++;
    }
    for (int32_t i = 0; i < from->columns; i++) to->offsets[i + 2] += to->offsets[i + 1];
    for (int32_t place = 0; place < places; place++)
        for (int64_t at = from->offsets[work->nodes[place]];
             at < from->offsets[work->nodes[place] + 1]; at++) {
            const int64_t entry = to->offsets[from->indices[at] + 1]++;
            to->indices[entry] = place;
            to->values[entry] = work->thinned.values[at];
            work->slopes_by_input[entry] = work->slopes[at];
        }
}

static kith_rmsprop_step step_after(const step_work *work, int32_t steps) {
    return (kith_rmsprop_step){work->pace.rate, 1e-7f, work->kept[kith_min(steps, MEMORY - 1)]};
}

static void descend(const kith_dhne_weights *weights, int64_t first, int64_t count,
                    kith_rmsprop_step how, const float *gradient) {
    kith_tuple_loops()->rmsprop(&how, count, gradient, weights->squares.values + first,
                                weights->values.values + first);
}

/* Weights without a gradient do not move, and their mean squares catch up when they next do. */
static void update_input(const kith_dhne *net, int32_t input) {
    const step_work *work = net->work;
    kith_sparse_matrix slopes = work->by_input;
    slopes.values = work->slopes_by_input;
    const kith_sparse_row row = kith_sparse_row_of(&slopes, input);
    if (!row.count) return;
    const kith_rmsprop_step how = step_after(work, work->step - work->last_steps[input]);
    work->last_steps[input] = work->step;
    for (int32_t first = 0; first < work->codes.stride; first += HIDDEN) {
        const int32_t width = (int32_t)kith_min(HIDDEN, work->codes.stride - first);
        const int64_t at = (int64_t)input * work->codes.stride + first;
        kith_matrix panel = {0, width, work->codes.stride, work->d_codes.values + first};
        float gradient[HIDDEN];
        kith_multiply_sparse_row(&work->by_input, input, &panel, gradient);
        descend(&net->encoder, at, width, how, gradient);
        panel.values = work->codes.values + first;
        kith_multiply_sparse_row(&slopes, input, &panel, gradient);
        descend(&net->decoder, at, width, how, gradient);
    }
    float sum = 0;
    for (int32_t e = 0; e < row.count; e++) sum += row.values[e];
    descend(&net->decoder_bias, input, 1, how, &sum);
}

static void descend_whole(const step_work *work, const kith_dhne_weights *weights,
                          const float *gradient) {
    descend(weights, 0, (int64_t)weights->values.rows * weights->values.stride, step_after(work, 1),
            gradient);
}

/* Every sum is made by one thread, in a fixed order. */
void kith_dhne_step(const kith_dhne *net, const kith_tuples *batch, const int32_t *truth,
                    kith_dhne_pace pace) {
    step_work *work = net->work;
    const int32_t width = work->codes.columns;
    kith_dhne_head d_head = {0};
    work->step++;
    work->pace = pace;
    place_nodes(net, batch);
    for (int32_t c = 0; c < batch->arity; c++)
        kith_dense()->transpose(width, HIDDEN, kith_row(&net->joint.values, c * width), HIDDEN,
                                kith_row(&work->joint_transposed, c * HIDDEN), work->codes.stride);
#pragma omp parallel if (work->entries > ENTRIES_FOR_THREADS)
    {
        const uint64_t mode = kith_flush_denormals();
#pragma omp for schedule(dynamic)
        for (int32_t b = 0; b < work->block_count; b++) forward_block(net, work->blocks[b]);
#pragma omp sections
        {
            judge_batch(net, batch, truth, &d_head);
#pragma omp section
            list_by_input(net);
        }
#pragma omp for schedule(dynamic)
        for (int32_t b = 0; b < work->block_count; b++) backward_block(work, work->blocks[b]);
#pragma omp for schedule(dynamic) nowait
        for (int32_t c = 0; c < batch->arity; c++) sum_column_gradients(work, c);
            /* An input keeps its thread, and so its weights stay in one cache. */
#pragma omp for schedule(static, OWNED)
        for (int32_t input = 0; input < net->inputs.columns; input++) update_input(net, input);
#pragma omp single nowait
        {
            descend_whole(work, &net->encoder_bias, work->d_encoder_bias.values);
            descend_whole(work, &net->joint, work->d_joint.values);
            descend_whole(work, &net->head, (const float *)&d_head);
        }
        kith_restore_float_mode(mode);
    }
}
