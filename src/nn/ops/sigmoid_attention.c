/* DIFFormer-a's all-pair term, in tiles that the backward pass computes again.
 *
 * Keys and values are affine in z. With the key map folded into the queries and the value map
 * applied last, the members' rows of z serve every head as both, and a head is just one more query.
 * Time O(rows x members x heads x d), memory O(members x d). */
#include "kernels/algebra.h"
#include "kernels/sigmoid.h"
#include "nn/op.h"
#include "nn/ops.h"

/* ---- The key map, turned so that it takes a query to its slopes in z and its offset. ---- */

enum { MAP, TURNED };

static void turn(const kith_call *call) {
    kith_transpose(call->value[MAP], call->value[TURNED]);
}

static void turn_backward(const kith_call *call) {
    const kith_matrix *d_map = &call->gradient[MAP];
    for (int32_t r = 0; r < d_map->rows; r++)
        for (int32_t c = 0; c < d_map->columns; c++)
            kith_row(d_map, r)[c] += kith_row(&call->gradient[TURNED], c)[r];
}

static kith_tensor *turned(kith_tape *tape, kith_tensor *key) {
    static const kith_op_type type = {
        .forward = {{turn, KITH_ONCE, .reads = VALUE(MAP), .writes = VALUE(TURNED)}},
        .backward = {
            {turn_backward, KITH_ONCE, .reads = GRADIENT(TURNED), .writes = GRADIENT(MAP)}}};
    kith_tensor *out = kith_shared_tensor(tape, key->columns, kith_padded(key->rows));
    kith_record(tape, &(kith_op){&type, {key, out}});
    return out;
}

/* ---- The cohort's summary: the members' rows of z, in whole tiles. ---- */

enum { Z, MEMBERS, TILES, QUERIES, OUT, TOTALS, PULLS };

/* TILES stacks the transpose of each tile of MEMBERS, with a last row of 1 for each member. */
static kith_matrix tile_of(const kith_call *call, int32_t tile) {
    const int32_t height = call->value[MEMBERS].columns + 1;
    return kith_rows_of(call->value[TILES], tile * height, height);
}

static kith_matrix members_of(kith_matrix all, int32_t tile) {
    return kith_rows_of(all, tile * KITH_TILE_KEYS, KITH_TILE_KEYS);
}

static void collect(const kith_call *call) {
    const kith_matrix members = members_of(call->value[MEMBERS], call->begin);
    const kith_matrix tile = tile_of(call, call->begin);
    const int32_t first = call->view->guests + call->begin * KITH_TILE_KEYS;
    const int32_t count = (int32_t)kith_min(KITH_TILE_KEYS, call->view->rows - first);
    memcpy(members.values, kith_row(&call->value[Z], first),
           (size_t)count * members.stride * sizeof(float));
    kith_transpose(members, tile);
    for (int32_t c = 0; c < count; c++) kith_row(&tile, members.columns)[c] = 1;
}

static void collect_backward(const kith_call *call) {
    const kith_matrix *dz = &call->gradient[Z];
    kith_dense()->add_scaled(kith_floats(dz), 1,
                             kith_row(&call->gradient[MEMBERS], call->begin - call->view->guests),
                             dz->values);
}

/* ---- The rows. ---- */

/* So many queries by a tile of keys stay in the level-1 cache. */
enum { TILE_QUERIES = 48 };

/* Some of a block's queries, with a row for each head. */
static kith_matrix queries_of(const kith_call *call, kith_matrix block, int32_t first,
                              int32_t columns) {
    const int32_t heads = call->op->parts, count = block.rows * heads;
    const kith_matrix all = {count, columns, block.stride / heads, block.values};
    return kith_rows_of(all, first, (int32_t)kith_min(TILE_QUERIES, count - first));
}

static float sum_of(const float parts[KITH_PAD]) {
    float sum = 0;
    for (int32_t i = 0; i < KITH_PAD; i++) sum += parts[i];
    return sum;
}

static void attend(const kith_call *call) {
    const kith_matrix out = call->value[OUT], totals = call->value[TOTALS];
    const int32_t d = call->value[MEMBERS].columns, count = out.rows * call->op->parts;
    _Alignas(64) float space[TILE_QUERIES * KITH_TILE_KEYS];
    kith_clear(out);
    kith_clear(totals);
    for (int32_t t = 0; t < call->value[MEMBERS].rows / KITH_TILE_KEYS; t++)
        for (int32_t first = 0; first < count; first += TILE_QUERIES) {
            const kith_matrix queries = queries_of(call, call->value[QUERIES], first, d + 1);
            const kith_matrix sums = queries_of(call, totals, first, KITH_PAD);
            const kith_matrix weights = {queries.rows, KITH_TILE_KEYS, KITH_TILE_KEYS, space};
            const kith_matrix tile = tile_of(call, t);
            kith_multiply(queries, tile, NULL, weights, KITH_REPLACE);
            kith_sigmoid()->weigh(&weights, kith_row(&tile, d), &sums);
            kith_multiply(weights, members_of(call->value[MEMBERS], t), NULL,
                          queries_of(call, out, first, d), KITH_ADD);
        }
    for (int32_t i = 0; i < count; i++)
        kith_scale(d, 1 / sum_of(totals.values + i * KITH_PAD), out.values + i * d);
}

/* A weight's gradient is affine in the member's row, as its score is. A query's pull holds those
 * slopes and that offset. */
static void find_pulls(const kith_call *call, int32_t d, int32_t count) {
    kith_clear(call->value[PULLS]);
    for (int32_t i = 0; i < count; i++) {
        float *pull = call->value[PULLS].values + i * (d + KITH_PAD);
        kith_dense()->add_scaled(d, 1 / sum_of(call->value[TOTALS].values + i * KITH_PAD),
                                 call->gradient[OUT].values + i * d, pull);
        pull[d] = -kith_dense()->dot(d, pull, call->value[OUT].values + i * d);
    }
}

static void tile_backward(const kith_call *call, int32_t tile, int32_t first) {
    const kith_matrix members = members_of(call->value[MEMBERS], tile);
    const kith_matrix d_members = members_of(call->gradient[MEMBERS], tile);
    const int32_t d = members.columns;
    const kith_matrix queries = queries_of(call, call->value[QUERIES], first, d + 1);
    const kith_matrix d_queries = queries_of(call, call->gradient[QUERIES], first, d);
    const kith_matrix d_offsets = kith_columns_of(d_queries, d, KITH_PAD);
    const kith_matrix pulls = queries_of(call, call->value[PULLS], first, d + 1);
    _Alignas(64) float space[2][TILE_QUERIES * KITH_TILE_KEYS];
    const kith_matrix weights = {queries.rows, KITH_TILE_KEYS, KITH_TILE_KEYS, space[0]};
    const kith_matrix d_scores = {queries.rows, KITH_TILE_KEYS, KITH_TILE_KEYS, space[1]};
    kith_multiply(queries, tile_of(call, tile), NULL, weights, KITH_REPLACE);
    kith_multiply(pulls, tile_of(call, tile), NULL, d_scores, KITH_REPLACE);
    kith_sigmoid()->weigh_backward(&weights, &d_scores, &d_offsets);
    kith_multiply(weights, kith_columns_of(pulls, 0, d), NULL, d_members,
                  KITH_TRANSPOSE_A | KITH_ADD);
    kith_multiply(d_scores, kith_columns_of(queries, 0, d), NULL, d_members,
                  KITH_TRANSPOSE_A | KITH_ADD);
    kith_multiply(d_scores, members, NULL, d_queries, KITH_ADD);
}

static void attend_backward(const kith_call *call) {
    const int32_t d = call->value[MEMBERS].columns;
    const int32_t count = call->value[OUT].rows * call->op->parts;
    find_pulls(call, d, count);
    for (int32_t t = 0; t < call->value[MEMBERS].rows / KITH_TILE_KEYS; t++)
        for (int32_t first = 0; first < count; first += TILE_QUERIES) tile_backward(call, t, first);
    for (int32_t i = 0; i < count; i++) { /* the offset's padding held its partial sums */
        float *d_offset = call->gradient[QUERIES].values + i * (d + KITH_PAD) + d;
        d_offset[0] = sum_of(d_offset);
        memset(d_offset + 1, 0, (KITH_PAD - 1) * sizeof(float));
    }
}

kith_tensor *kith_sigmoid_attention(kith_tape *tape, kith_tensor *z, kith_tensor *query,
                                    kith_tensor *key, int32_t heads) {
    enum { INPUTS = VALUE(QUERIES) | VALUE(MEMBERS) | VALUE(TILES) };
    static const kith_op_type summary = {
        .forward = {{collect, KITH_OVER_PARTS, .gathers = VALUE(Z),
                     .writes = VALUE(MEMBERS) | VALUE(TILES)}},
        .backward = {{collect_backward, KITH_OVER_MEMBERS, .reads = GRADIENT(MEMBERS),
                      .writes = GRADIENT(Z)}}};
    static const kith_op_type rows = {
        .forward = {{attend, .reads = INPUTS, .writes = VALUE(OUT) | VALUE(TOTALS)}},
        .backward = {{attend_backward, .reads = INPUTS | VALUE(OUT) | VALUE(TOTALS) | GRADIENT(OUT),
                      .writes = GRADIENT(QUERIES) | GRADIENT(MEMBERS) | VALUE(PULLS)}}};
    const int32_t d = z->columns;
    const int32_t tiles = (int32_t)kith_pieces(kith_member_count(&tape->view), KITH_TILE_KEYS);
    kith_tensor *members = kith_shared_tensor(tape, tiles * KITH_TILE_KEYS, d);
    kith_tensor *transposed = kith_shared_tensor(tape, tiles * (d + 1), KITH_TILE_KEYS);
    kith_record(tape, &(kith_op){&summary, {z, members, transposed}, .parts = tiles});

    kith_op op = {&rows, {[MEMBERS] = members, [TILES] = transposed}, .parts = heads};
    op.operands[QUERIES] = kith_linear(
        tape, z,
        kith_head_product(tape, query, KITH_BESIDE, turned(tape, key), KITH_STACKED, heads));
    op.operands[OUT] = kith_row_tensor(tape, heads * d);
    op.operands[TOTALS] = kith_row_tensor(tape, heads * KITH_PAD);
    op.operands[PULLS] = kith_tensor_like(tape, op.operands[QUERIES]);
    kith_record(tape, &op);
    return op.operands[OUT];
}
