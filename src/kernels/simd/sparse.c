#include "kernels/sparse.h"

#include "kernels/simd/vector.h"

/* 64 floats: a head of the usual width is summed in one pass over a row's links. */
enum { PANEL = LANES == 16 ? 4 : 8 };

/* As much of four heads as the registers hold. */
enum { PANEL_OF_FOUR = LANES == 16 ? 4 : 2, NARROW_HEAD = 32 };

typedef struct {
    int64_t first, end;
} link_range;

static inline link_range links_of(const kith_link_block *links, int32_t row) {
    link_range range = {links->offsets[row], links->offsets[row + 1]};
    while (links->limit && range.end > range.first && links->others[range.end - 1] >= links->limit)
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

static inline columns from_column(columns all, int32_t column) {
    return (columns){all.values + column, all.stride};
}

/* The other end of a link. Rows come in no order that the CPU could foresee, so this also asks for
 * the same floats of a later link. */
SPECIALISED const float *other_end(const kith_link_block *links, int64_t link, columns others,
                                   const int32_t floats) {
    const float *later = others.values + links->others[link + KITH_LINKS_AHEAD] * others.stride;
    UNROLLED for (int32_t c = 0; c < floats; c += KITH_PAD) __builtin_prefetch(later + c);
    return others.values + links->others[link] * others.stride;
}

/* Where one row's sums go, and what they are made of. */
typedef struct {
    link_range range;
    columns weights, others;
    float *own;
    int32_t own_step;
    bool accumulate;
} row_sums;

/* Several heads at once, whose columns in the other rows lie `other_step` apart. */
SPECIALISED void gather_panel(const kith_link_block *links, const row_sums *row, int32_t column,
                              const int heads, const int vectors, const int other_step) {
    const columns others = from_column(row->others, column);
    float *own = row->own + column;
    vector sum[4][PANEL];
    UNROLLED for (int h = 0; h < heads; h++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            sum[h][v] = row->accumulate ? load(own + h * row->own_step + v * LANES) : splat(0);
        }
    }
    for (int64_t link = row->range.first; link < row->range.end; link++) {
        const float *weights = row->weights.values + number_of(links, link) * row->weights.stride;
        const float *other =
            other_end(links, link, others, (heads - 1) * other_step + vectors * LANES);
        UNROLLED for (int h = 0; h < heads; h++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sum[h][v] += weights[h] * load(other + h * other_step + v * LANES);
            }
        }
    }
    UNROLLED for (int h = 0; h < heads; h++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            store(own + h * row->own_step + v * LANES, sum[h][v]);
        }
    }
}

SPECIALISED void gather_heads(const kith_link_block *links, const row_sums *row, int32_t width,
                              const int heads) {
    const int panel = heads == 1 ? PANEL : PANEL_OF_FOUR;
    int32_t c = 0;
    for (; c + panel * LANES <= width; c += panel * LANES)
        gather_panel(links, row, c, heads, panel, 0);
    for (; c + LANES <= width; c += LANES) gather_panel(links, row, c, heads, 1, 0);
    for (; c < width; c++)
        for (int h = 0; h < heads; h++) {
            float *own = row->own + h * row->own_step + c, sum = row->accumulate ? *own : 0;
            for (int64_t link = row->range.first; link < row->range.end; link++)
                sum += row->weights.values[number_of(links, link) * row->weights.stride + h] *
                       other_end(links, link, row->others, 0)[c];
            *own = sum;
        }
}

SPECIALISED void gather_rows(const kith_link_block links, const kith_heads heads,
                             const kith_matrix weights, const kith_matrix others,
                             const kith_matrix own, bool accumulate) {
    const bool narrow = heads.own_step && heads.other_step == NARROW_HEAD; /* four fit a panel */
    const int32_t in_fours = heads.other_step == 0 || narrow ? heads.count / 4 * 4 : 0;
    for (int32_t r = 0; r < links.rows; r++) {
        const link_range range = links_of(&links, r);
        for (int32_t h = 0; h < heads.count; h += h < in_fours ? 4 : 1) {
            const row_sums row = {range,
                                  {weights.values + h, weights.stride},
                                  {others.values + h * heads.other_step, others.stride},
                                  kith_row(&own, r) + h * heads.own_step,
                                  heads.own_step,
                                  accumulate || (h > 0 && heads.own_step == 0)};
            if (h < in_fours && narrow)
                for (int32_t c = 0; c < NARROW_HEAD; c += 2 * LANES)
                    gather_panel(&links, &row, c, 4, 2, NARROW_HEAD);
            else if (h < in_fours)
                gather_heads(&links, &row, heads.width, 4);
            else
                gather_heads(&links, &row, heads.width, 1);
        }
    }
}

/* Rows of `octets` x 8 floats, all held in registers. Each octet is a head, or all are one. */
SPECIALISED void gather_octets(const kith_link_block links, const kith_matrix weights,
                               const kith_matrix others, const kith_matrix own, bool accumulate,
                               const int octets, const bool by_head) {
    typedef float octet __attribute__((vector_size(32), aligned(4), may_alias));
    for (int32_t r = 0; r < links.rows; r++) {
        const link_range range = links_of(&links, r);
        octet *to = (octet *)kith_row(&own, r), sum[8];
        UNROLLED for (int v = 0; v < octets; v++) sum[v] = accumulate ? to[v] : (octet){0};
        for (int64_t link = range.first; link < range.end; link++) {
            const float *weight = kith_row(&weights, number_of(&links, link));
            const octet *other = (const octet *)kith_row(&others, links.others[link]);
            UNROLLED for (int v = 0; v < octets; v++) sum[v] += weight[by_head ? v : 0] * other[v];
        }
        UNROLLED for (int v = 0; v < octets; v++) to[v] = sum[v];
    }
}

/* The narrow layers of the networks for sparse features have loops of their own. */
SPECIALISED void gather_by_shape(const kith_link_block links, const kith_heads *heads,
                                 const kith_matrix *weights, const kith_matrix *others,
                                 const kith_matrix *own, bool accumulate) {
    if (heads->count == 1 && heads->width == 16)
        gather_octets(links, *weights, *others, *own, accumulate, 2, false);
    else if (memcmp(heads, &(kith_heads){8, 8, 8, 8}, sizeof *heads) == 0)
        gather_octets(links, *weights, *others, *own, accumulate, 8, true);
    else
        gather_rows(links, *heads, *weights, *others, *own, accumulate);
}

static void gather(const kith_link_block *links, const kith_heads *heads,
                   const kith_matrix *weights, const kith_matrix *others, const kith_matrix *own,
                   bool accumulate) {
    /* The branch gives each copy of the loops its own way to number links. */
    if (links->numbers)
        gather_by_shape(*links, heads, weights, others, own, accumulate);
    else
        gather_by_shape(
            (kith_link_block){links->rows, links->offsets, links->others, NULL, links->limit},
            heads, weights, others, own, accumulate);
}

SPECIALISED vector multiply_lanes(int32_t width, const float *own, const float *other) {
    vector sum = splat(0);
    UNROLLED for (int32_t c = 0; c < width; c += LANES) {
        sum += load_some(own + c, width - c) * load_some(other + c, width - c);
    }
    return sum;
}

SPECIALISED void dot_rows(const kith_link_block links, const kith_heads heads,
                          const kith_matrix own, const columns others, const kith_matrix results) {
    const int32_t span = (heads.count - 1) * heads.other_step + heads.width;
    float *to = results.values;
    for (int32_t row = 0; row < links.rows; row++) {
        const float *mine = kith_row(&own, row);
        const link_range range = links_of(&links, row);
        for (int64_t link = range.first; link < range.end; link++, to += results.stride) {
            const float *theirs = other_end(&links, link, others, span);
            int32_t h = 0;
            for (; h + 4 <= heads.count; h += 4) {
                vector sums[4];
                UNROLLED for (int i = 0; i < 4; i++) {
                    sums[i] = multiply_lanes(heads.width, mine + (h + i) * heads.own_step,
                                             theirs + (h + i) * heads.other_step);
                }
                store_quad(to + h, load_quad(to + h) + sum_four(sums));
            }
            for (; h < heads.count; h++)
                to[h] += sum_lanes(multiply_lanes(heads.width, mine + h * heads.own_step,
                                                  theirs + h * heads.other_step));
        }
    }
}

static void dots(const kith_link_block *links, const kith_heads *heads, const kith_matrix *own,
                 const kith_matrix *others, const kith_matrix *results) {
    /* The usual shapes get loops of a known length, which is twice as fast. */
#define DOTS_IF_SHAPED(...)                                                                        \
    if (memcmp(heads, &(kith_heads){__VA_ARGS__}, sizeof *heads) == 0) {                           \
        dot_rows(block, (kith_heads){__VA_ARGS__}, *own, other_rows, *results);                    \
        return;                                                                                    \
    }
    const kith_link_block block = {links->rows, links->offsets, links->others};
    const columns other_rows = {others->values, others->stride};
    DOTS_IF_SHAPED(4, 64, 64, 0)
    DOTS_IF_SHAPED(4, 64, 64, 64)
    DOTS_IF_SHAPED(4, 32, 32, 32)
    DOTS_IF_SHAPED(4, 16, 16, 16)
    DOTS_IF_SHAPED(8, 8, 8, 8)
    DOTS_IF_SHAPED(1, 64, 0, 0)
    DOTS_IF_SHAPED(1, 16, 0, 0)
    dot_rows(block, *heads, *own, other_rows, *results);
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
        store_some(to + i, bounded_exp(load_some(to + i, count - i)), count - i);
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
