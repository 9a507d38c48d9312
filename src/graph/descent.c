/* Which pairs meet is fixed when a round begins, and a list ends up with the nearest of all that it
 * was offered. So the order of the work does not matter. */
#include "graph/descent.h"

#include "base/error.h"
#include "base/tasks.h"
#include "graph/shortlist.h"
#include "kernels/distance.h"

enum { LIST = KITH_DESCENT_LIST, CIRCLE = 2 * LIST, ROWS_PER_TASK = 1024, NO_ROW = -1 };
static const uint64_t FRESH_ADMIRER = UINT64_C(1) << 31;

static void lock(const kith_descent *d, int32_t row) {
    while (atomic_exchange_explicit(&d->locks[row], true, memory_order_acquire)) continue;
}

static void unlock(const kith_descent *d, int32_t row) {
    atomic_store_explicit(&d->locks[row], false, memory_order_release);
}

static bool listed_earlier(const kith_descent *d, int64_t row, int32_t other) {
    const int32_t *rows = d->earlier + row * LIST;
    int32_t found = 0;
#pragma omp simd reduction(| : found)
    for (int i = 0; i < LIST; i++) found |= -(rows[i] == other);
    return found;
}

static bool holds(const uint64_t *list, int32_t other) {
    for (int i = 0; i < LIST && list[i] != KITH_NO_ENTRY; i++)
        if (kith_entry_row(list[i]) == other) return true;
    return false;
}

static void offer(const kith_descent *d, int32_t row, int32_t other, float distance) {
    if (distance > d->codes[row].reach) return;
    uint64_t *list = d->lists + (int64_t)row * LIST;
    lock(d, row);
    if (!holds(list, other)) kith_offer(list, LIST, kith_entry(distance, other));
    unlock(d, row);
}

/* A pair that a list holds has been offered to both, or is about to be. */
static void introduce(const kith_descent *d, int32_t a, int32_t b) {
    lock(d, a);
    const bool met = holds(d->lists + (int64_t)a * LIST, b);
    unlock(d, a);
    if (met) return;
    const float distance =
        kith_distance()->between(d->cohort->stride, kith_row(d->cohort, a), kith_row(d->cohort, b));
    offer(d, a, b, distance);
    offer(d, b, a, distance);
}

static void code_row(const kith_descent *d, int32_t row, void *scratch) {
    kith_codes()->code_query(d->cohort->stride, kith_row(d->cohort, row), scratch, &d->codes[row]);
    for (int i = 0; i < LIST; i++) d->earlier[(int64_t)row * LIST + i] = NO_ROW;
}

static void note_list(const kith_descent *d, int32_t row, void *scratch) {
    (void)scratch;
    const uint64_t *list = d->lists + (int64_t)row * LIST;
    int32_t rows[LIST];
    d->fresh[row] = 0;
    for (int i = 0; i < LIST; i++) {
        rows[i] = list[i] == KITH_NO_ENTRY ? NO_ROW : kith_entry_row(list[i]);
        d->fresh[row] |= (uint32_t)!listed_earlier(d, row, rows[i]) << i;
    }
    memcpy(d->earlier + (int64_t)row * LIST, rows, sizeof rows);
    d->codes[row].reach = kith_entry_distance(list[LIST - 1]);
    kith_clear_entries(d->admirers + (int64_t)row * LIST, LIST);
}

static void admire(const kith_descent *d, int32_t row, void *scratch) {
    (void)scratch;
    const uint64_t *list = d->lists + (int64_t)row * LIST;
    const int32_t *others = d->earlier + (int64_t)row * LIST;
    for (int i = 0; i < LIST && others[i] != NO_ROW; i++) {
        __builtin_prefetch(d->earlier + (int64_t)others[i] * LIST);
        __builtin_prefetch(d->earlier + (int64_t)others[i] * LIST + LIST - 1);
        __builtin_prefetch(d->admirers + (int64_t)others[i] * LIST + LIST - 1);
    }
    for (int i = 0; i < LIST && others[i] != NO_ROW; i++) {
        if (listed_earlier(d, others[i], row)) continue;
        const uint64_t entry = kith_entry(kith_entry_distance(list[i]), row) |
                               (d->fresh[row] >> i & 1 ? FRESH_ADMIRER : 0);
        lock(d, others[i]);
        kith_offer(d->admirers + (int64_t)others[i] * LIST, LIST, entry);
        unlock(d, others[i]);
    }
}

/* A row's neighbours in both directions, those that are new to it first. */
typedef struct {
    int32_t count, fresh;
    int32_t rows[CIRCLE];
    kith_coded_query *codes[CIRCLE + KITH_QUERY_GROUP];
} circle;

static void gather(const kith_descent *d, int32_t row, circle *out) {
    const int32_t *listed = d->earlier + (int64_t)row * LIST;
    const uint64_t *admirers = d->admirers + (int64_t)row * LIST;
    out->count = 0;
    for (uint32_t fresh = 2; fresh-- > 0;) {
        for (int i = 0; i < LIST && listed[i] != NO_ROW; i++)
            if ((d->fresh[row] >> i & 1) == fresh) out->rows[out->count++] = listed[i];
        for (int i = 0; i < LIST && admirers[i] != KITH_NO_ENTRY; i++)
            if (((admirers[i] & FRESH_ADMIRER) != 0) == fresh)
                out->rows[out->count++] = kith_entry_row(admirers[i]);
        if (fresh) out->fresh = out->count;
    }
    const int64_t words = d->cohort->stride / 2;
    for (int32_t i = 0; out->fresh > 0 && i < out->count; i++) {
        const int64_t other = out->rows[i];
        __builtin_prefetch(out->codes[i] = &d->codes[other]);
        for (int64_t w = 0; w < kith_min(words, 64); w += KITH_PAD)
            __builtin_prefetch(d->codes->words + other * words + w);
        __builtin_prefetch(d->earlier + other * LIST);
        __builtin_prefetch(d->earlier + other * LIST + LIST - 1);
    }
    for (int i = 0; i < KITH_QUERY_GROUP; i++) out->codes[out->count + i] = d->codes;
}

static void join_circle(const kith_descent *d, int32_t row, void *scratch) {
    for (const uint64_t *admirer = d->admirers + (int64_t)row * LIST, *end = admirer + LIST;
         admirer < end && *admirer != KITH_NO_ENTRY; admirer++)
        offer(d, row, kith_entry_row(*admirer), kith_entry_distance(*admirer));
    circle c;
    gather(d, row, &c);
    for (int32_t first = 0; c.fresh > 0 && first < c.count; first += KITH_SHEET) {
        const int32_t members = (int32_t)kith_min(KITH_SHEET, c.count - first);
        kith_sheet_figures figures;
        float reach[KITH_SHEET] = {0};
        int32_t hits[CIRCLE * KITH_SHEET];
        for (int32_t i = 0; i < members; i++) reach[i] = c.codes[first + i]->reach;
        kith_codes()->make_sheet(d->cohort->stride, c.codes + first, members, scratch, &figures);
        const kith_sheet_screen screen = {.stride = d->cohort->stride,
                                          .sheet = scratch,
                                          .figures = &figures,
                                          .member_reach = reach,
                                          .count = (int32_t)kith_min(c.fresh, first + members),
                                          .queries = c.codes};
        const int32_t count = kith_codes()->screen(&screen, hits);
        for (int32_t h = 0; h < count; h++) {
            const int32_t query = hits[h] / KITH_SHEET, member = first + hits[h] % KITH_SHEET;
            if (query >= member) continue;
            const int32_t a = c.rows[query], b = c.rows[member];
            if (!listed_earlier(d, a, b) && !listed_earlier(d, b, a))
                introduce(d, (int32_t)kith_max(a, b), (int32_t)kith_min(a, b));
        }
    }
}

typedef struct {
    const kith_descent *descent;
    void (*visit)(const kith_descent *d, int32_t row, void *scratch);
} step;

static kith_status visit_rows(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const step *s = user;
    const int64_t end = kith_min((task + 1) * ROWS_PER_TASK, s->descent->cohort->rows);
    for (int64_t i = task * ROWS_PER_TASK; i < end; i++)
        s->visit(s->descent, s->descent->order[i], scratch);
    return KITH_OK;
}

static kith_status take_step(step s, const char *stage, const kith_monitor *monitor,
                             kith_error *error) {
    const kith_matrix *cohort = s.descent->cohort;
    const kith_tasks tasks = {kith_pieces(cohort->rows, ROWS_PER_TASK), visit_rows, &s,
                              (size_t)KITH_SHEET * (size_t)cohort->stride, stage};
    return kith_run_tasks(&tasks, monitor, error);
}

static kith_status start(kith_descent *d, const kith_monitor *monitor, kith_error *error) {
    const int64_t rows = d->cohort->rows, words = d->cohort->stride / 2;
    uint32_t *all_words = KITH_NEW(&d->arena, uint32_t, rows * words);
    d->codes = KITH_NEW(&d->arena, kith_coded_query, rows);
    d->earlier = KITH_NEW(&d->arena, int32_t, rows * LIST);
    d->fresh = KITH_NEW(&d->arena, uint32_t, rows);
    d->admirers = KITH_NEW(&d->arena, uint64_t, rows * LIST);
    d->locks = KITH_NEW(&d->arena, atomic_bool, rows);
    if (d->arena.failed) return kith_out_of_memory(error);
    for (int64_t row = 0; row < rows; row++) d->codes[row].words = all_words + row * words;
    return take_step((step){d, code_row}, NULL, monitor, error);
}

kith_status kith_descend(kith_descent *descent, const kith_monitor *monitor, kith_error *error) {
    if (!descent->codes) KITH_TRY(start(descent, monitor, error));
    KITH_TRY(take_step((step){descent, note_list}, NULL, monitor, error));
    KITH_TRY(take_step((step){descent, admire}, NULL, monitor, error));
    return take_step((step){descent, join_circle}, "comparing neighbours", monitor, error);
}
