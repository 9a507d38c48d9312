#include "kernels/sparse.h"

#include "kernels/simd/vector.h"

/* 64 floats: a head of the usual width is summed in one pass over a row's links. */
enum { PANEL = LANES == 16 ? 4 : 8 };

typedef struct {
    int64_t first, end;
} link_range;

static inline link_range links_of(const kith_link_block *links, int32_t row) {
    link_range range = {links->offsets[row], links->offsets[row + 1]};
    while (links->numbers && range.end > range.first &&
           links->others[range.end - 1] >= links->limit)
        range.end--;
    return range;
}

static inline int64_t number_of(const kith_link_block *links, int64_t link) {
    return links->numbers ? links->numbers[link] : link - links->offsets[0];
}

static inline quad load_quad(const float *from) {
    quad value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store_quad(float *to, quad value) {
    memcpy(to, &value, sizeof value);
}

/* A matrix from some column on. */
typedef struct {
    const float *values;
    ptrdiff_t stride;
} columns;

SPECIALISED void gather_panel(const kith_link_block *links, link_range range, columns weights,
                              columns others, float *own, bool accumulate, const int vectors) {
    vector sum[PANEL];
    UNROLLED for (int v = 0; v < vectors; v++) {
        sum[v] = accumulate ? load(own + v * LANES) : splat(0);
    }
    for (int64_t link = range.first; link < range.end; link++) {
        const float weight = weights.values[number_of(links, link) * weights.stride];
        const float *other = others.values + links->others[link] * others.stride;
        UNROLLED for (int v = 0; v < vectors; v++) sum[v] += weight * load(other + v * LANES);
    }
    UNROLLED for (int v = 0; v < vectors; v++) store(own + v * LANES, sum[v]);
}

SPECIALISED void gather_head(const kith_link_block *links, link_range range, int32_t width,
                             columns weights, columns others, float *own, bool accumulate) {
    int32_t c = 0;
    for (; c + PANEL * LANES <= width; c += PANEL * LANES)
        gather_panel(links, range, weights, (columns){others.values + c, others.stride}, own + c,
                     accumulate, PANEL);
    for (; c + LANES <= width; c += LANES)
        gather_panel(links, range, weights, (columns){others.values + c, others.stride}, own + c,
                     accumulate, 1);
    for (; c < width; c++) {
        float sum = accumulate ? own[c] : 0;
        for (int64_t link = range.first; link < range.end; link++)
            sum += weights.values[number_of(links, link) * weights.stride] *
                   others.values[links->others[link] * others.stride + c];
        own[c] = sum;
    }
}

SPECIALISED void gather_rows(const kith_link_block links, const kith_heads heads,
                             const kith_matrix weights, const kith_matrix others,
                             const kith_matrix own, bool accumulate) {
    for (int32_t row = 0; row < links.rows; row++) {
        const link_range range = links_of(&links, row);
        for (int32_t h = 0; h < heads.count; h++)
            gather_head(&links, range, heads.width, (columns){weights.values + h, weights.stride},
                        (columns){others.values + h * heads.other_step, others.stride},
                        kith_row(&own, row) + h * heads.own_step,
                        accumulate || (h > 0 && heads.own_step == 0));
    }
}

static void gather(const kith_link_block *links, const kith_heads *heads,
                   const kith_matrix *weights, const kith_matrix *others, const kith_matrix *own,
                   bool accumulate) {
    /* The branch gives each copy of the loops its own way to number links. */
    if (links->numbers)
        gather_rows(*links, *heads, *weights, *others, *own, accumulate);
    else
        gather_rows((kith_link_block){links->rows, links->offsets, links->others, NULL, 0}, *heads,
                    *weights, *others, *own, accumulate);
}

/* Four sums of lanes at once share their last two rounds of shuffles. */
static inline quad sum_four(const vector values[4]) {
    const quad a = fold(values[0]), b = fold(values[1]), c = fold(values[2]), d = fold(values[3]);
    const quad ab = (quad){a[0], b[0], a[1], b[1]} + (quad){a[2], b[2], a[3], b[3]};
    const quad cd = (quad){c[0], d[0], c[1], d[1]} + (quad){c[2], d[2], c[3], d[3]};
    return (quad){ab[0], ab[1], cd[0], cd[1]} + (quad){ab[2], ab[3], cd[2], cd[3]};
}

static inline quad dot_four_heads(const kith_heads *heads, const float *own, const float *other) {
    vector sums[4] = {{0}};
    for (int32_t c = 0; c < heads->width; c += LANES) {
        UNROLLED for (int h = 0; h < 4; h++) {
            sums[h] +=
                load(own + h * heads->own_step + c) * load(other + h * heads->other_step + c);
        }
    }
    return sum_four(sums);
}

static inline float dot_head(int32_t width, const float *own, const float *other) {
    vector sum = splat(0);
    for (int32_t c = 0; c < width; c += LANES)
        sum += load_some(own + c, width - c) * load_some(other + c, width - c);
    return sum_lanes(sum);
}

static void dots(const kith_link_block *links, const kith_heads *layout, const kith_matrix *own,
                 const kith_matrix *others, const kith_matrix *results) {
    const kith_heads heads = *layout;
    const kith_matrix other_rows = *others;
    const int32_t in_fours = heads.width % LANES == 0 ? heads.count / 4 * 4 : 0;
    const ptrdiff_t stride = results->stride;
    float *to = results->values;
    for (int32_t row = 0; row < links->rows; row++) {
        const float *mine = kith_row(own, row);
        const int32_t *other = links->others + links->offsets[row];
        for (const int32_t *end = links->others + links->offsets[row + 1]; other < end;
             other++, to += stride) {
            const float *theirs = kith_row(&other_rows, *other);
            int32_t h = 0;
            for (; h < in_fours; h += 4)
                store_quad(to + h,
                           load_quad(to + h) + dot_four_heads(&heads, mine + h * heads.own_step,
                                                              theirs + h * heads.other_step));
            for (; h < heads.count; h++)
                to[h] +=
                    dot_head(heads.width, mine + h * heads.own_step, theirs + h * heads.other_step);
        }
    }
}

static void sum_links(const kith_link_block *block, const kith_matrix *per_link,
                      const kith_matrix *sums) {
    const kith_link_block links = *block;
    const kith_matrix values = *per_link;
    for (int32_t row = 0; row < links.rows; row++) {
        const link_range range = links_of(&links, row);
        for (int32_t c = 0; c < values.stride; c += 4) {
            quad sum = load_quad(kith_row(sums, row) + c);
            for (int64_t link = range.first; link < range.end; link++)
                sum += load_quad(kith_row(&values, number_of(&links, link)) + c);
            store_quad(kith_row(sums, row) + c, sum);
        }
    }
}

static void add_ends(const kith_link_block *block, const kith_matrix *own,
                     const kith_matrix *others, const kith_matrix *per_link) {
    const kith_link_block links = *block;
    const kith_matrix values = *per_link, far = others ? *others : (kith_matrix){0};
    for (int32_t row = 0; row < links.rows; row++) {
        const link_range range = links_of(&links, row);
        for (int32_t c = 0; c < values.stride; c += 4) {
            const quad mine = load_quad(kith_row(own, row) + c);
            float *to = kith_row(&values, range.first - links.offsets[0]) + c;
            for (int64_t link = range.first; link < range.end; link++, to += values.stride) {
                quad sum = load_quad(to) + mine;
                if (others) sum += load_quad(kith_row(&far, links.others[link]) + c);
                store_quad(to, sum);
            }
        }
    }
}

static void scale_links(const kith_matrix *x, const float *factors, const kith_matrix *y,
                        bool accumulate) {
    const kith_matrix from = *x, to = *y;
    for (int32_t c = 0; c < from.stride; c += 4)
        for (int32_t link = 0; link < from.rows; link++) {
            const quad scaled = load_quad(kith_row(&from, link) + c) * factors[link];
            float *place = kith_row(&to, link) + c;
            store_quad(place, accumulate ? load_quad(place) + scaled : scaled);
        }
}

/* Where column c of a row's links lies in a block's per-link matrix. */
typedef struct {
    ptrdiff_t first, end, stride;
} link_column;

static inline link_column column_of(const kith_link_block *links, int32_t row, ptrdiff_t stride,
                                    int32_t c) {
    return (link_column){(links->offsets[row] - links->offsets[0]) * stride + c,
                         (links->offsets[row + 1] - links->offsets[0]) * stride, stride};
}

static void softmax(const kith_link_block *links, const kith_matrix *x, const kith_matrix *y) {
    typedef int32_t int_quad __attribute__((vector_size(16)));
    const float *from = x->values;
    float *to = y->values;
    for (int32_t row = 0; row < links->rows; row++)
        for (int32_t c = 0; c < x->stride; c += 4) {
            const link_column at = column_of(links, row, x->stride, c);
            quad top = load_quad(from + at.first);
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride) {
                const quad next = load_quad(from + i);
                const int_quad higher = next > top;
                top = (quad)((higher & (int_quad)next) | (~higher & (int_quad)top));
            }
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride)
                store_quad(to + i, load_quad(from + i) - top);
        }
    /* Over the whole block, where the vectors are full. */
    const int64_t count = (int64_t)x->rows * x->stride;
    for (int64_t i = 0; i < count; i += LANES)
        store_some(to + i, exp_lanes(load_some(to + i, count - i)), count - i);
    for (int32_t row = 0; row < links->rows; row++)
        for (int32_t c = 0; c < x->stride; c += 4) {
            const link_column at = column_of(links, row, x->stride, c);
            quad sum = {0};
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride) sum += load_quad(to + i);
            const int_quad real = (int_quad){0, 1, 2, 3} + c < x->columns; /* not padding */
            const quad share = (quad)(real & (int_quad)(1 / sum));
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride)
                store_quad(to + i, load_quad(to + i) * share);
        }
}

static void softmax_backward(const kith_link_block *links, const kith_matrix *y,
                             const kith_matrix *dy, const kith_matrix *dx) {
    const float *shares = y->values, *from = dy->values;
    float *to = dx->values;
    for (int32_t row = 0; row < links->rows; row++)
        for (int32_t c = 0; c < y->stride; c += 4) {
            const link_column at = column_of(links, row, y->stride, c);
            quad mean = {0};
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride)
                mean += load_quad(shares + i) * load_quad(from + i);
            for (ptrdiff_t i = at.first; i < at.end; i += at.stride)
                store_quad(to + i, load_quad(to + i) +
                                       load_quad(shares + i) * (load_quad(from + i) - mean));
        }
}

DEFINE_KERNELS(sparse) = {gather,      dots,    sum_links,       add_ends,
                          scale_links, softmax, softmax_backward};
