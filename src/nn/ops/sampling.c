#include "nn/ops/sampling.h"

#include "base/random.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { DRAWS, CHOSEN, OUT, X };

static void draw_uniforms(const kith_call *call) {
    kith_random random = {.key = call->key};
    const kith_matrix *draws = &call->value[DRAWS];
    for (int32_t i = 0; i < draws->columns; i++) draws->values[i] = (float)kith_uniform(&random);
}

/* Rounding can make a draw 1. */
static kith_tensor *uniforms(kith_tape *tape, int32_t count) {
    static const kith_op_type type = {
        .forward = {{draw_uniforms, KITH_ONCE, .writes = VALUE(DRAWS)}}};
    kith_tensor *draws = kith_shared_tensor(tape, 1, count);
    kith_record(tape, &(kith_op){&type, {draws}, .noisy = true});
    return draws;
}

/* ---- Shuffling. The tape holds only floats, so CHOSEN merely stands for these lists. ---- */

typedef struct {
    int32_t *giver, *taker; /* for each place: whose row it gets, and who gets its row */
} exchange;

static void deal(const kith_call *call) {
    const exchange *lists = call->settings;
    const int32_t *place = call->view->place;
    for (int32_t member = 0; member < call->view->rows; member++) {
        const double draw = call->value[DRAWS].values[member];
        const int32_t other = place[kith_min((int64_t)(draw * (member + 1)), member)];
        lists->giver[place[member]] = lists->giver[other];
        lists->giver[other] = place[member];
    }
    for (int32_t row = 0; row < call->view->rows; row++) lists->taker[lists->giver[row]] = row;
}

static void shuffle(const kith_call *call) {
    const int32_t *giver = ((const exchange *)call->settings)->giver + call->begin;
    const kith_matrix *out = &call->value[OUT];
    for (int32_t r = 0; r < out->rows; r++)
        memcpy(kith_row(out, r), kith_row(&call->value[X], giver[r]),
               (size_t)out->stride * sizeof(float));
}

static void shuffle_backward(const kith_call *call) {
    const int32_t *taker = ((const exchange *)call->settings)->taker + call->begin;
    const kith_matrix *d_x = &call->gradient[X];
    for (int32_t r = 0; r < d_x->rows; r++)
        kith_dense()->add_scaled(d_x->stride, 1, kith_row(&call->gradient[OUT], taker[r]),
                                 kith_row(d_x, r));
}

kith_tensor *kith_shuffle_rows(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{deal, KITH_ONCE, .reads = VALUE(DRAWS), .writes = VALUE(CHOSEN)},
                    {shuffle, KITH_OVER_MEMBERS, .reads = VALUE(CHOSEN), .gathers = VALUE(X),
                     .writes = VALUE(OUT)}},
        .backward = {{shuffle_backward, KITH_OVER_MEMBERS, .reads = VALUE(CHOSEN),
                      .gathers = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    const int32_t rows = tape->view.rows;
    const exchange lists = {KITH_NEW(&tape->arena, int32_t, rows),
                            KITH_NEW(&tape->arena, int32_t, rows)};
    kith_tensor *draws = uniforms(tape, rows), *dealt = kith_shared_tensor(tape, 1, 1);
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {draws, dealt, out, x}, KITH_SETTINGS(lists)});
    return out;
}

/* ---- Sampling sources. CHOSEN is the factor for each one's links. ---- */

/* The sum of the chances of the sources before each one, and of all. */
static const double *running_chances(kith_tape *tape, const kith_links *links, int32_t sources) {
    double *sums = KITH_NEW(&tape->arena, double, sources + 1);
    for (int32_t row = 0; sums && row < sources; row++) {
        const float *weights = links->weights + links->offsets[row];
        const int64_t count = links->offsets[row + 1] - links->offsets[row];
        sums[row + 1] = sums[row] + kith_dense()->dot(count, weights, weights);
    }
    return sums;
}

static void choose_sources(const kith_call *call) {
    const double *before = *(const double *const *)call->settings;
    const kith_matrix *draws = &call->value[DRAWS], *factors = &call->value[CHOSEN];
    const double total = before[factors->columns];
    kith_clear(*factors);
    for (int32_t i = 0; i < draws->columns; i++) {
        int32_t low = 0;
        for (int32_t high = factors->columns; high - low > 1;) {
            const int32_t middle = low + (high - low) / 2;
            *(before[middle] <= draws->values[i] * total ? &low : &high) = middle;
        }
        factors->values[low] += (float)(total / (before[low + 1] - before[low]) / draws->columns);
    }
}

static void weigh_chosen(const kith_call *call) {
    const kith_links *links = call->op->links;
    const int64_t first = links->offsets[call->begin];
    for (int64_t link = first; link < links->offsets[call->end]; link++)
        call->value[OUT].values[link - first] =
            links->weights[link] * call->value[CHOSEN].values[links->sources[link]];
}

kith_tensor *kith_sample_links(kith_tape *tape, int32_t draws) {
    static const kith_op_type type = {
        .forward = {{choose_sources, KITH_ONCE, .reads = VALUE(DRAWS), .writes = VALUE(CHOSEN)},
                    {weigh_chosen, .reads = VALUE(CHOSEN), .writes = VALUE(OUT)}}};
    const kith_links *links = kith_tape_links(tape);
    const int32_t sources = links ? links->reach[tape->view.targets] : 0;
    if (sources <= draws) return kith_link_weights(tape, links);
    const double *chances = running_chances(tape, links, sources);
    kith_tensor *drawn = uniforms(tape, draws), *factors = kith_shared_tensor(tape, 1, sources);
    kith_tensor *out = kith_link_column(tape, links);
    kith_record(tape, &(kith_op){&type, {drawn, factors, out}, links, KITH_SETTINGS(chances)});
    return out;
}
