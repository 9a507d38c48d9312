#include "graph/sweep.h"

#include <math.h>
#include <omp.h>

#include "base/error.h"
#include "base/tasks.h"
#include "graph/approximate.h"
#include "graph/shortlist.h"
#include "kernels/dense.h"
#include "kernels/distance.h"

/* A tile is a block of members against a block of guests. Without guests, the cohort is both. */
enum { BLOCK = 3 * KITH_PANEL, LIGHT_PAIRS = 1 << 16 };

typedef struct {
    const kith_matrix *rows;
    int32_t blocks;
    float *norms; /* less the slack, and NaN past the last row */
    const float *reach;
    uint64_t *lists;   /* rows x k, or NULL */
    omp_lock_t *locks; /* one for each block's lists */
} side;

typedef struct {
    const kith_sweep *sweep;
    int32_t k;
    side members, guests;
    float *panels; /* the guests */
    omp_lock_t links_lock;
} search;

typedef struct {
    float products[BLOCK * KITH_PANEL];
    float member_reach[BLOCK], guest_reach[KITH_PANEL];
    int32_t hits[BLOCK * KITH_PANEL];
    kith_link close[BLOCK * KITH_PANEL];
} workspace;

/* How far away a row may still matter. Other threads can only shorten that. */
static void read_reach(const side *s, int32_t k, int32_t first, int32_t count, float *reach) {
    for (int32_t i = 0; i < count; i++) reach[i] = s->reach ? s->reach[first + i] : -INFINITY;
    if (!s->lists) return;
    omp_set_lock(&s->locks[first / BLOCK]);
    for (int32_t i = 0; i < count; i++) {
        const float last = kith_entry_distance(s->lists[(int64_t)(first + i + 1) * k - 1]);
        reach[i] = last > reach[i] ? last : reach[i];
    }
    omp_unset_lock(&s->locks[first / BLOCK]);
}

/* Fills w->close with the pairs of a block and a panel that the bounds cannot rule out. */
static int32_t measure(const search *s, int32_t member, int32_t guest, workspace *w) {
    const kith_matrix *members = s->members.rows, *guests = s->guests.rows;
    const bool diagonal = !s->sweep->guests && member / BLOCK == guest / BLOCK;
    const int32_t lanes = (int32_t)kith_min(KITH_PANEL, guests->rows - guest);
    const int32_t rows =
        diagonal ? guest + lanes - member : (int32_t)kith_min(BLOCK, members->rows - member);
    kith_dense()->multiply(&(kith_product){.rows = rows,
                                           .columns = kith_padded(lanes),
                                           .depth = members->columns,
                                           .a = kith_row(members, member),
                                           .a_row_step = members->stride,
                                           .a_depth_step = 1,
                                           .b = s->panels + (int64_t)guest * members->columns,
                                           .b_stride = KITH_PANEL,
                                           .c = w->products,
                                           .c_stride = KITH_PANEL});
    read_reach(&s->members, s->k, member, rows, w->member_reach);
    read_reach(&s->guests, s->k, guest, lanes, w->guest_reach);
    const kith_distance_kernels *kernels = kith_distance();
    const kith_screen screen = {.rows = rows,
                                .lanes = kith_padded(lanes),
                                .products = w->products,
                                .row_norms = s->members.norms + member,
                                .lane_norms = s->guests.norms + guest,
                                .row_reach = w->member_reach,
                                .lane_reach = w->guest_reach};
    const int32_t hits = kernels->screen(&screen, w->hits);
    int32_t count = 0;
    for (int32_t h = 0; h < hits; h++) {
        const int32_t m = member + w->hits[h] / KITH_PANEL, g = guest + w->hits[h] % KITH_PANEL;
        if (diagonal && m >= g) continue;
        const float distance = kernels->between(kith_padded(members->columns), kith_row(members, m),
                                                kith_row(guests, g));
        w->close[count++] = (kith_link){m, g, distance};
    }
    return count;
}

static void update_lists(const search *s, bool of_guests, const kith_link *close, int32_t count) {
    const side *own = of_guests ? &s->guests : &s->members;
    if (!own->lists || count == 0) return;
    omp_lock_t *lock = &own->locks[(of_guests ? close->guest : close->member) / BLOCK];
    omp_set_lock(lock);
    for (const kith_link *link = close; link < close + count; link++) {
        const int64_t row = of_guests ? link->guest : link->member;
        const int32_t other = of_guests ? link->member : link->guest;
        kith_offer(own->lists + row * s->k, s->k, kith_entry(link->distance, other));
    }
    omp_unset_lock(lock);
}

kith_status kith_append_links(const kith_sweep *sweep, const kith_link *added, size_t count,
                              kith_error *error) {
    kith_links *links = sweep->links;
    const size_t total = links->count + count;
    if (sweep->most_links && total > sweep->most_links)
        return kith_fail(error, KITH_ERR_USAGE, "the graph has over %zu edges", sweep->most_links);
    kith_link *items = kith_grow(links->items, &links->capacity, total, sizeof *items);
    if (!items) return kith_out_of_memory(error);
    memcpy(items + links->count, added, count * sizeof *items);
    links->items = items;
    links->count = total;
    return KITH_OK;
}

static kith_status keep_accepted(search *s, kith_link *close, int32_t count, kith_error *error) {
    size_t kept = 0;
    for (int32_t i = 0; i < count; i++)
        if (s->sweep->accept(s->sweep->rule, close[i])) close[kept++] = close[i];
    if (kept == 0) return KITH_OK;
    omp_set_lock(&s->links_lock);
    const kith_status status = kith_append_links(s->sweep, close, kept, error);
    omp_unset_lock(&s->links_lock);
    return status;
}

/* Tiles go diagonal by diagonal, wrapping round. So each pair of a cohort's blocks comes up once in
 * the first half, all lists shorten their reach at one pace, and threads seldom want one lock. */
static kith_status run_tile(void *user, int64_t tile, void *scratch, kith_error *error) {
    search *s = user;
    workspace *w = scratch;
    const int64_t guest_block = tile % s->guests.blocks;
    const int64_t member_block = (guest_block + tile / s->guests.blocks) % s->members.blocks;
    const int64_t end = kith_min((guest_block + 1) * BLOCK, s->guests.rows->rows);
    for (int64_t guest = guest_block * BLOCK; guest < end; guest += KITH_PANEL) {
        const int32_t count = measure(s, (int32_t)(member_block * BLOCK), (int32_t)guest, w);
        update_lists(s, false, w->close, count);
        update_lists(s, true, w->close, count);
        if (s->sweep->accept) KITH_TRY(keep_accepted(s, w->close, count, error));
    }
    return KITH_OK;
}

static kith_status make_side(const kith_matrix *rows, const float *reach, int32_t k,
                             kith_arena *arena, side *out, kith_error *error) {
    const int32_t blocks = (int32_t)kith_pieces(rows->rows, BLOCK);
    const int64_t padded_rows = (int64_t)blocks * BLOCK, entries = (int64_t)rows->rows * k;
    *out = (side){.rows = rows, .blocks = blocks, .reach = reach};
    out->norms = KITH_NEW(arena, float, padded_rows);
    out->locks = KITH_NEW(arena, omp_lock_t, blocks);
    if (k > 0) out->lists = KITH_NEW(arena, uint64_t, entries);
    if (arena->failed) return kith_out_of_memory(error);
    if (k > 0) kith_clear_entries(out->lists, entries);
    const float kept = 1 - kith_norm_slack(rows->columns);
    for (int32_t r = 0; r < rows->rows; r++) {
        const float *row = kith_row(rows, r);
        const float norm = kith_dense()->dot(kith_padded(rows->columns), row, row);
        if (!(norm < FLT_MAX / 8))
            return kith_fail(error, KITH_ERR_INPUT, "row %d is too large to measure distances from",
                             r + 1);
        out->norms[r] = kept * norm;
    }
    for (int64_t r = rows->rows; r < padded_rows; r++) out->norms[r] = NAN;
    return KITH_OK;
}

static kith_status prepare(search *s, kith_arena *arena, kith_error *error) {
    const kith_sweep *sweep = s->sweep;
    KITH_TRY(make_side(sweep->cohort, sweep->member_reach, sweep->guests ? 0 : s->k, arena,
                       &s->members, error));
    s->guests = s->members;
    if (sweep->guests)
        KITH_TRY(make_side(sweep->guests, sweep->guest_reach, s->k, arena, &s->guests, error));
    const kith_matrix *guests = s->guests.rows;
    const int64_t panels = kith_pieces(guests->rows, KITH_PANEL);
    s->panels = KITH_NEW(arena, float, panels *KITH_PANEL * guests->columns);
    if (!s->panels) return kith_out_of_memory(error);
    for (int64_t first = 0; first < guests->rows; first += KITH_PANEL)
        kith_dense()->transpose((int32_t)kith_min(KITH_PANEL, guests->rows - first),
                                guests->columns, kith_row(guests, first), guests->stride,
                                s->panels + first * guests->columns, KITH_PANEL);
    return KITH_OK;
}

static kith_status run_tiles(search *s, const kith_monitor *monitor, kith_error *error) {
    const int64_t blocks = s->members.blocks;
    const kith_tasks tasks = {
        .count = s->sweep->guests ? blocks * s->guests.blocks : blocks * (blocks + 1) / 2,
        .run = run_tile,
        .user = s,
        .scratch_bytes = sizeof(workspace),
        .stage = kith_sweep_stage(s->k),
        .light = (int64_t)s->members.rows->rows * s->guests.rows->rows < LIGHT_PAIRS};
    omp_init_lock(&s->links_lock);
    for (int32_t b = 0; b < s->guests.blocks; b++) omp_init_lock(&s->guests.locks[b]);
    const kith_status status = kith_run_tasks(&tasks, monitor, error);
    for (int32_t b = 0; b < s->guests.blocks; b++) omp_destroy_lock(&s->guests.locks[b]);
    omp_destroy_lock(&s->links_lock);
    return status;
}

static kith_status sweep_tiles(search *s, kith_arena *arena, const kith_monitor *monitor,
                               kith_error *error) {
    KITH_TRY(prepare(s, arena, error));
    return run_tiles(s, monitor, error);
}

static kith_status sweep_index(search *s, kith_arena *arena, const kith_monitor *monitor,
                               kith_error *error) {
    s->guests.rows = s->sweep->guests ? s->sweep->guests : s->sweep->cohort;
    s->guests.lists = KITH_NEW(arena, uint64_t, (int64_t)s->guests.rows->rows * s->k);
    if (arena->failed) return kith_out_of_memory(error);
    return kith_sweep_index(s->sweep, s->k, s->guests.lists, monitor, error);
}

kith_status kith_unpack_lists(const uint64_t *lists, int32_t rows, int32_t length, int32_t k,
                              kith_arena *arena, kith_nearest *out, kith_error *error) {
    const int64_t count = (int64_t)rows * k;
    *out = (kith_nearest){rows, k, KITH_NEW(arena, int32_t, count), KITH_NEW(arena, float, count)};
    if (arena->failed) return kith_out_of_memory(error);
    for (int64_t r = 0; r < rows; r++) {
        for (int32_t n = 0; n < k; n++) {
            out->neighbors[r * k + n] = kith_entry_row(lists[r * length + n]);
            out->distances[r * k + n] = kith_entry_distance(lists[r * length + n]);
        }
    }
    return KITH_OK;
}

kith_status kith_sweep_pairs(const kith_sweep *sweep, kith_arena *arena, kith_nearest *nearest,
                             const kith_monitor *monitor, kith_error *error) {
    if (sweep->guests && sweep->guests->columns != sweep->cohort->columns)
        return kith_fail(error, KITH_ERR_USAGE, "the new rows have %d features, and the cohort %d",
                         sweep->guests->columns, sweep->cohort->columns);
    const int32_t others = sweep->cohort->rows - (sweep->guests ? 0 : 1);
    search s = {.sweep = sweep, .k = (int32_t)kith_max(0, kith_min(sweep->k, others))};
    kith_arena scratch = {0};
    kith_status status = (sweep->index ? sweep_index : sweep_tiles)(&s, &scratch, monitor, error);
    if (status == KITH_OK && nearest)
        status =
            kith_unpack_lists(s.guests.lists, s.guests.rows->rows, s.k, s.k, arena, nearest, error);
    kith_arena_free(&scratch);
    return status;
}
