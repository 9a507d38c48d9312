#include "graph/probe.h"

#include <math.h>
#include <omp.h>

#include "base/error.h"
#include "base/tasks.h"
#include "graph/centres.h"
#include "graph/search.h"
#include "graph/shortlist.h"
#include "kernels/distance.h"

enum {
    /* Queries go through the cells in batches, so that a sheet serves many while it is at hand. */
    LARGEST_BATCH = 2048,
    BATCH_BYTES = 32 << 20,
    /* The nearest cell comes first, then the next few, so that the reach shortens early. */
    NEAR_CELLS = 8,
    ROUNDS = 3,
    /* Members that reach a query lie further out than those that it reaches. */
    REACHED_BREADTH = 3,
    /* A histogram has 8 bins for each doubling of a float. */
    BINS = 256,
    BIN_SHIFT = 20,
    TUNING_STEPS = 7,
    FETCHED_AHEAD = 4
};

/* A sheet's remoteness is the distance to its cell's centre, plus this share of its radius. */
static const float radius_weight = 0.5f;

/* A query with gaps is coded again once its reach has shrunk to this share. */
static const float stale_reach = 0.97f;

typedef struct {
    const kith_probe *probe;
    const kith_codes_kernels *kernels;
    kith_centres centres;
    int32_t batch;
    int64_t code_words;
    size_t state_bytes;
    float *member_reach; /* in the index's order, or NULL */
    float radius_weight, sheets_wanted;
    float *middles; /* what the radius adds to the remoteness of each cell's middle sheet */
} search;

typedef struct {
    kith_coded_query coded; /* first, so that a pointer to it leads back here */
    kith_seeker seeker;
    float reach, horizon; /* the greatest remoteness that it looks at, once its reach is finite */
    float room;           /* in the present cell, for the radius's part of the remoteness */
} visitor;

/* One thread's memory, and the batch that is in it. */
typedef struct {
    int32_t first, count;
    float *distances; /* for each panel of queries, cells x KITH_PANEL */
    float *terms, *scratch;
    float *horizons; /* as they stand for now */
    float *limits;   /* (ROUNDS + 1) x batch: a round takes the cells between two of them */
    char *states;
    uint32_t *words;
    uint8_t *planes;
    visitor *visitors;
    kith_coded_query **active;
    int32_t *slots, *hits;
} workspace;

static void *take(char *memory, size_t *used, int64_t count, size_t size) {
    void *taken = memory ? memory + *used : NULL;
    *used += (size_t)kith_pieces(count * (int64_t)size, KITH_CACHE_LINE) * KITH_CACHE_LINE;
    return taken;
}

/* Returns the bytes that it takes. `memory` may be NULL. */
static size_t carve(const search *s, int64_t batch, char *memory, workspace *w) {
    const kith_matrix *centres = &s->probe->cells->centres;
    size_t used = 0;
    w->distances = take(memory, &used, batch * centres->rows, sizeof(float));
    w->terms = take(memory, &used, s->centres.terms.columns, KITH_PANEL * sizeof(float));
    w->scratch = take(memory, &used, centres->stride, sizeof(float));
    w->horizons = take(memory, &used, batch, sizeof(float));
    w->limits = take(memory, &used, batch * (ROUNDS + 1), sizeof(float));
    w->states = take(memory, &used, batch, s->state_bytes);
    w->words = take(memory, &used, batch * s->code_words, sizeof(uint32_t));
    w->planes = take(memory, &used, centres->stride, (size_t)KITH_GAP_PLANES * KITH_SHEET);
    w->visitors = take(memory, &used, batch, sizeof(visitor));
    w->active = take(memory, &used, batch + KITH_QUERY_GROUP, sizeof(kith_coded_query *));
    w->slots = take(memory, &used, batch + 1, sizeof(int32_t));
    w->hits = take(memory, &used, batch * KITH_SHEET, sizeof(int32_t));
    return used;
}

static void code_visitor(const search *s, const workspace *w, visitor *v) {
    const kith_matrix *queries = s->probe->queries;
    const float *row = kith_row(queries, v->seeker.row);
    v->coded.reach = v->reach;
    if (s->centres.gaps)
        s->kernels->code_gapped_query(queries->columns, row, w->scratch, &v->coded);
    else
        s->kernels->code_query(kith_padded(queries->columns), row, w->scratch, &v->coded);
}

static float *distances_of(const search *s, const workspace *w, int64_t panel, int32_t cell) {
    return w->distances + (panel * s->centres.terms.rows + cell) * KITH_PANEL;
}

static int32_t bits_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX;
}

/* The remoteness within which the wanted sheets lie, were each cell's all like its middle one. It
 * is read off a histogram of how far the cells lie beyond the `nearest` centre. */
static float find_horizon(const search *s, const float *distances, float nearest, float furthest) {
    const int32_t *starts = s->probe->cells->starts;
    const int32_t lowest = (bits_of(furthest - nearest) >> BIN_SHIFT) - (BINS - 1);
    int32_t sheets[BINS] = {0};
    for (int64_t cell = 0; cell < s->centres.terms.rows; cell++) {
        const float beyond = distances[cell * KITH_PANEL] + s->middles[cell] - nearest;
        const int64_t bin = kith_max(0, (bits_of(beyond) >> BIN_SHIFT) - lowest);
        sheets[kith_min(bin, BINS - 1)] += starts[cell + 1] - starts[cell];
    }
    float left = s->sheets_wanted;
    for (int32_t bin = 0; bin < BINS; left -= (float)sheets[bin++]) {
        if (left >= (float)sheets[bin]) continue;
        const double place = (double)kith_max(0, lowest + bin) + left / (float)sheets[bin];
        const uint32_t bits = (uint32_t)(place * (1 << BIN_SHIFT));
        float beyond;
        memcpy(&beyond, &bits, sizeof beyond);
        return nearest + beyond;
    }
    return INFINITY;
}

static void start_panel(const search *s, workspace *w, int32_t first) {
    const kith_probe *probe = s->probe;
    const int32_t count = (int32_t)kith_min(KITH_PANEL, w->count - first);
    float *const all = distances_of(s, w, first / KITH_PANEL, 0), *distances = all;
    kith_measure_to_centres(&s->centres, probe->queries, probe->rows + w->first + first, count,
                            w->terms, distances);
    float least[NEAR_CELLS][KITH_PANEL], furthest[KITH_PANEL] = {0};
    for (int rank = 0; rank < NEAR_CELLS; rank++)
        for (int lane = 0; lane < KITH_PANEL; lane++) least[rank][lane] = INFINITY;
    for (int32_t cell = 0; cell < s->centres.terms.rows; cell++, distances += KITH_PANEL) {
        const float middle = s->middles[cell];
#pragma omp simd
        for (int lane = 0; lane < KITH_PANEL; lane++) {
            float distance = distances[lane] = distances[lane] > 0 ? distances[lane] : 0;
            furthest[lane] =
                distance + middle > furthest[lane] ? distance + middle : furthest[lane];
#pragma GCC unroll 8
            for (int rank = 0; rank < NEAR_CELLS; rank++) {
                const float held = least[rank][lane];
                least[rank][lane] = distance < held ? distance : held;
                distance = distance > held ? distance : held;
            }
        }
    }
    for (int32_t lane = 0, slot = first; lane < count; lane++, slot++) {
        const float limits[ROUNDS + 1] = {-1, least[0][lane], least[NEAR_CELLS - 1][lane],
                                          INFINITY};
        for (int round = 0; round <= ROUNDS; round++)
            w->limits[round * s->batch + slot] = limits[round];
        const float horizon = find_horizon(s, all + lane, least[0][lane], furthest[lane]);
        const int32_t item = w->first + slot;
        visitor *v = &w->visitors[slot];
        v->coded.words = w->words + slot * s->code_words;
        v->seeker = (kith_seeker){item, probe->rows[item], w->states + slot * s->state_bytes};
        v->reach = probe->start(probe->user, v->seeker);
        v->horizon = horizon;
        w->horizons[slot] = isinf(v->reach) ? INFINITY : horizon;
        code_visitor(s, w, v);
    }
}

static void fetch_row(const kith_matrix *matrix, int32_t row) {
    for (int32_t c = 0; c < kith_min(matrix->columns, 256); c += KITH_PAD)
        __builtin_prefetch(kith_row(matrix, row) + c);
}

/* Lists the slots whose round this cell belongs to, and whose horizon it lies within. */
static int32_t list_slots(const search *s, const workspace *w, int32_t cell, int round) {
    const kith_cells *cells = s->probe->cells;
    const float *low = w->limits + (int64_t)round * s->batch, *high = low + s->batch;
    const float inmost =
        round == 0 ? -INFINITY : s->radius_weight * cells->radii[cells->starts[cell]];
    int32_t count = 0;
    for (int32_t first = 0; first < w->count; first += KITH_PANEL) {
        const float *distances = distances_of(s, w, first / KITH_PANEL, cell);
        int32_t wanted[KITH_PANEL], any = 0;
#pragma omp simd reduction(| : any)
        for (int lane = 0; lane < KITH_PANEL; lane++) {
            const float distance = distances[lane];
            wanted[lane] = (distance > low[first + lane]) & (distance <= high[first + lane]) &
                           (distance + inmost <= w->horizons[first + lane]);
            any |= wanted[lane];
        }
        for (int32_t lane = 0; any && lane < kith_min(KITH_PANEL, w->count - first); lane++) {
            w->slots[count] = first + lane;
            count += wanted[lane];
        }
    }
    return count;
}

static int32_t admit_visitors(const search *s, const workspace *w, int32_t cell, int round) {
    const int32_t count = list_slots(s, w, cell, round);
    for (int32_t i = 0; i < count; i++) {
        const int32_t slot = w->slots[i];
        const float distance = distances_of(s, w, slot / KITH_PANEL, cell)[slot % KITH_PANEL];
        visitor *v = &w->visitors[slot];
        v->room = round == 0 ? INFINITY : v->horizon - distance;
        w->active[i] = &v->coded;
    }
    return count;
}

static void visit_hits(const search *s, const workspace *w, const int32_t *members, int32_t hits) {
    const kith_probe *probe = s->probe;
    for (int32_t h = -FETCHED_AHEAD; h < hits; h++) {
        const int32_t coming = h + FETCHED_AHEAD < hits
                                   ? members[w->hits[h + FETCHED_AHEAD] % KITH_SHEET]
                                   : KITH_NO_MEMBER;
        if (coming != KITH_NO_MEMBER) fetch_row(&probe->cells->cohort, coming);
        if (h < 0) continue;
        visitor *v = (visitor *)w->active[w->hits[h] / KITH_SHEET];
        const int32_t member = members[w->hits[h] % KITH_SHEET];
        if (member == KITH_NO_MEMBER || v->reach < 0) continue;
        v->reach = probe->visit(probe->user, v->seeker, member);
        if (!isinf(v->reach)) w->horizons[v - w->visitors] = v->horizon;
    }
}

/* Drops the visitors that this sheet and all after it lie too far out for. */
static int32_t keep_visitors(const search *s, const workspace *w, int32_t sheet, int32_t count) {
    const float needed = s->radius_weight * s->probe->cells->radii[sheet];
    int32_t kept = 0;
    for (int32_t i = 0; i < count; i++) {
        visitor *v = (visitor *)w->active[i];
        const float reach = v->reach;
        if (!s->centres.gaps)
            v->coded.reach = reach;
        else if (reach >= 0 && reach < stale_reach * v->coded.reach)
            code_visitor(s, w, v);
        w->active[kept] = &v->coded;
        kept += ((needed <= v->room) | (reach == INFINITY)) & (reach >= 0);
    }
    for (int32_t i = kept; kept > 0 && i % KITH_QUERY_GROUP; i++) w->active[i] = w->active[0];
    return kept;
}

static void search_cell(const search *s, workspace *w, int32_t cell, int round) {
    const kith_cells *cells = s->probe->cells;
    if (cells->starts[cell] == cells->starts[cell + 1]) return;
    int32_t count = admit_visitors(s, w, cell, round);
    for (int32_t sheet = cells->starts[cell]; sheet < cells->starts[cell + 1]; sheet++) {
        count = keep_visitors(s, w, sheet, count);
        if (count == 0) return;
        const int64_t place = (int64_t)sheet * KITH_SHEET;
        const kith_sheet_screen screen = {
            .stride = cells->centres.stride,
            .sheet = cells->gaps ? w->planes : kith_sheet_of(cells, sheet),
            .figures = &cells->figures[sheet],
            .member_reach = s->member_reach ? s->member_reach + place : NULL,
            .count = count,
            .queries = w->active};
        if (cells->gaps) s->kernels->unfold(screen.stride, kith_sheet_of(cells, sheet), w->planes);
        const int32_t hits =
            (cells->gaps ? s->kernels->screen_gapped : s->kernels->screen)(&screen, w->hits);
        visit_hits(s, w, cells->members + place, hits);
    }
}

static kith_status search_batch(void *user, int64_t batch, void *scratch, kith_error *error) {
    (void)error;
    const search *s = user;
    const kith_probe *probe = s->probe;
    workspace w = {.first = (int32_t)(probe->first + batch * s->batch)};
    w.count = (int32_t)kith_min(s->batch, probe->end - w.first);
    carve(s, s->batch, scratch, &w);
    for (int32_t first = 0; first < w.count; first += KITH_PANEL) start_panel(s, &w, first);
    for (int round = 0; round < ROUNDS; round++)
        for (int32_t cell = 0; cell < s->centres.terms.rows; cell++)
            search_cell(s, &w, cell, round);
    for (int32_t slot = 0; probe->finish && slot < w.count; slot++)
        probe->finish(probe->user, w.visitors[slot].seeker);
    return KITH_OK;
}

static void survey_cells(search *s, kith_arena *arena) {
    const kith_cells *cells = s->probe->cells;
    const float *reach = s->probe->member_reach;
    const int64_t places = (int64_t)cells->starts[cells->centres.rows] * KITH_SHEET;
    s->radius_weight = reach ? 0 : radius_weight;
    s->sheets_wanted = (float)cells->tuning->breadth / KITH_SHEET * (reach ? REACHED_BREADTH : 1);
    s->middles = KITH_NEW(arena, float, cells->centres.rows);
    if (reach) s->member_reach = KITH_NEW(arena, float, places);
    if (arena->failed) return;
    for (int32_t cell = 0; cell < cells->centres.rows; cell++) {
        const int32_t first = cells->starts[cell], count = cells->starts[cell + 1] - first;
        if (count > 0) s->middles[cell] = s->radius_weight * cells->radii[first + count / 2];
    }
    for (int64_t at = 0; reach && at < places; at++)
        if (cells->members[at] != KITH_NO_MEMBER) s->member_reach[at] = reach[cells->members[at]];
}

static int32_t choose_batch(const search *s) {
    const int64_t share = kith_pieces(s->probe->end - s->probe->first, omp_get_max_threads());
    int64_t batch =
        kith_min(LARGEST_BATCH, kith_pieces(kith_max(share, 1), KITH_PANEL) * KITH_PANEL);
    while (batch > KITH_PANEL && carve(s, batch, NULL, &(workspace){0}) > BATCH_BYTES)
        batch -= KITH_PANEL;
    return (int32_t)batch;
}

kith_status kith_run_probe(const kith_probe *probe, const kith_monitor *monitor,
                           kith_error *error) {
    const kith_cells *cells = probe->cells;
    kith_arena arena = {0};
    search s = {.probe = probe,
                .kernels = kith_codes(),
                .centres = kith_arrange_centres(&cells->centres, cells->gaps, &arena),
                .code_words =
                    (int64_t)(cells->gaps ? KITH_GAP_PLANES : 1) * cells->centres.stride / 2,
                .state_bytes = (size_t)kith_pieces((int64_t)probe->state_bytes, 8) * 8};
    survey_cells(&s, &arena);
    s.batch = choose_batch(&s);
    const kith_tasks tasks = {.count = kith_pieces(probe->end - probe->first, s.batch),
                              .run = search_batch,
                              .user = &s,
                              .scratch_bytes = carve(&s, s.batch, NULL, &(workspace){0}),
                              .stage = probe->stage};
    const kith_status status =
        arena.failed ? kith_out_of_memory(error) : kith_run_tasks(&tasks, monitor, error);
    kith_arena_free(&arena);
    return status;
}

void kith_tally_list(kith_tally *tally, const uint64_t *list, int32_t k, int32_t true_count,
                     float true_last) {
    int32_t found = 0;
    while (found < kith_min(k, true_count) && kith_entry_distance(list[found]) <= true_last)
        found++;
    tally->found += found;
    tally->wanted += true_count;
}

static kith_status measure_recall(const kith_probe *sample, kith_tally *tally,
                                  const kith_monitor *monitor, kith_error *error) {
    tally->found = tally->wanted = 0;
    KITH_TRY(kith_run_probe(sample, monitor, error));
    sample->cells->tuning->recall = kith_recall_of(tally);
    return KITH_OK;
}

kith_status kith_tune_probe(const kith_probe *sample, kith_tally *tally, kith_aim aim,
                            const kith_monitor *monitor, kith_error *error) {
    const kith_cells *cells = sample->cells;
    kith_probe tuned = *sample, measured = *sample;
    tuned.end = measured.first = (sample->first + sample->end) / 2;
    const double places = (double)cells->starts[cells->centres.rows] * KITH_SHEET;
    const double affordable =
        (double)KITH_MOST_EXACT_ROWS * KITH_MOST_EXACT_ROWS / cells->cohort.rows;
    double low = sqrt(cells->cohort.rows);
    double high = fmin(fmax(aim.effort * low, affordable), places + KITH_SHEET);
    for (int step = 0; step < TUNING_STEPS; step++) {
        cells->tuning->breadth = sqrt(low * high);
        KITH_TRY(measure_recall(&tuned, tally, monitor, error));
        *(cells->tuning->recall < aim.recall ? &low : &high) = cells->tuning->breadth;
    }
    cells->tuning->breadth = high;
    return measure_recall(&measured, tally, monitor, error);
}
