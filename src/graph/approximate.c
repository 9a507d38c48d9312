#include "graph/approximate.h"

#include <math.h>
#include <omp.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "graph/descent.h"
#include "graph/probe.h"
#include "graph/shortlist.h"
#include "kernels/distance.h"

/* A little over 0.95, for the error of the sample. */
static const kith_aim aim = {.recall = 0.962, .effort = 256};

/* A descent starts from an index of an eighth of the breadth, which finds about 70%. From
 * much less it stalls short of the aim. */
enum { WIDEST = 36000, NARROWING = 8, MOST_ROUNDS = 5 };
static const double near_miss = 0.005; /* of the aim: not worth a second search */

/* A query's state is its list. */
typedef struct {
    const kith_sweep *sweep;
    const kith_distance_kernels *kernels;
    const kith_matrix *queries;
    const float *query_reach;
    int32_t k;
    uint64_t *lists;

    omp_lock_t links_lock;
    _Atomic kith_status status;
    kith_error *error;

    const kith_nearest *truth; /* of a sample, with each row itself among them */
    kith_tally tally;
} search;

static float reach_of(const search *s, kith_seeker seeker) {
    const float given = s->query_reach ? s->query_reach[seeker.row] : 0;
    const float last = s->k ? kith_entry_distance(((uint64_t *)seeker.state)[s->k - 1]) : 0;
    return s->status != KITH_OK ? -1 : given > last ? given : last;
}

static float start(void *user, kith_seeker seeker) {
    const search *s = user;
    kith_clear_entries(seeker.state, s->k);
    return reach_of(s, seeker);
}

/* Within a cohort, a pair is left to whichever of its rows reaches further. */
static bool is_to_link(const search *s, kith_link link) {
    const float *reach = s->query_reach;
    if (!s->sweep->accept) return false;
    const bool own = s->sweep->guests || reach[link.guest] > reach[link.member] ||
                     (reach[link.guest] == reach[link.member] && link.guest > link.member);
    return own && s->sweep->accept(s->sweep->rule, link);
}

static float visit(void *user, kith_seeker seeker, int32_t member) {
    search *s = user;
    const kith_matrix *cohort = s->sweep->cohort;
    if (!s->sweep->guests && member == seeker.row) return reach_of(s, seeker);
    const kith_link link = {member, seeker.row,
                            s->kernels->between(cohort->stride, kith_row(cohort, member),
                                                kith_row(s->queries, seeker.row))};
    if (s->k) kith_offer(seeker.state, s->k, kith_entry(link.distance, member));
    if (is_to_link(s, link)) {
        omp_set_lock(&s->links_lock);
        if (s->status == KITH_OK) s->status = kith_append_links(s->sweep, &link, 1, s->error);
        omp_unset_lock(&s->links_lock);
    }
    return reach_of(s, seeker);
}

static void keep_list(void *user, kith_seeker seeker) {
    const search *s = user;
    if (s->k)
        memcpy(s->lists + (int64_t)seeker.row * s->k, seeker.state,
               (size_t)s->k * sizeof(uint64_t));
}

static void tally_list(search *s, const uint64_t *list, int64_t item) {
    const float last = s->truth->distances[(item + 1) * s->truth->k - 1];
    kith_tally_list(&s->tally, list, s->k, s->k, last);
}

static void judge_list(void *user, kith_seeker seeker) {
    tally_list(user, seeker.state, seeker.item);
}

static kith_probe probe_of(search *s) {
    return (kith_probe){.cells = s->sweep->index,
                        .queries = s->queries,
                        .start = start,
                        .visit = visit,
                        .user = s,
                        .state_bytes = (size_t)s->k * sizeof(uint64_t)};
}

kith_status kith_sweep_index(const kith_sweep *sweep, int32_t k, uint64_t *lists,
                             const kith_monitor *monitor, kith_error *error) {
    const kith_matrix *guests = sweep->guests;
    search s = {.sweep = sweep,
                .kernels = kith_distance(),
                .queries = guests ? guests : sweep->cohort,
                .query_reach = guests ? sweep->guest_reach : sweep->member_reach,
                .k = k,
                .lists = lists,
                .error = error};
    kith_arena arena = {0};
    int32_t *rows =
        guests ? KITH_NEW(&arena, int32_t, guests->rows) : kith_rows_by_cell(sweep->index, &arena);
    for (int32_t row = 0; guests && rows && row < guests->rows; row++) rows[row] = row;
    kith_probe probe = probe_of(&s);
    probe.rows = rows;
    probe.end = s.queries->rows;
    probe.member_reach = guests ? sweep->member_reach : NULL;
    probe.finish = keep_list;
    probe.stage = kith_sweep_stage(k);
    omp_init_lock(&s.links_lock);
    const kith_status status =
        rows ? kith_run_probe(&probe, monitor, error) : kith_out_of_memory(error);
    omp_destroy_lock(&s.links_lock);
    kith_arena_free(&arena);
    return status == KITH_OK ? s.status : status;
}

/* A search of the whole cohort, and the sample that it is judged on. */
typedef struct {
    const kith_cells *cells;
    int32_t k;
    int32_t *sampled;
    kith_nearest truth;
    kith_descent descent;
    kith_arena arena;
} survey;

static kith_status tune(survey *self, uint64_t key, const kith_monitor *monitor,
                        kith_error *error) {
    const kith_matrix *cohort = &self->cells->cohort;
    int32_t *rows = self->sampled = KITH_NEW(&self->arena, int32_t, cohort->rows);
    if (!rows) return kith_out_of_memory(error);
    for (int32_t row = 0; row < cohort->rows; row++) rows[row] = row;
    kith_shuffle(&(kith_random){.key = key}, rows, cohort->rows);
    const int32_t count = (int32_t)kith_min(cohort->rows, KITH_TUNING_ROWS);
    const kith_matrix sample = kith_pick_rows(&self->arena, cohort, rows, count);
    if (self->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(kith_find_nearest_to(cohort, &sample, self->k + 1, &self->arena, &self->truth, monitor,
                                  error));
    search s = {.sweep = &(kith_sweep){.cohort = cohort, .index = self->cells},
                .kernels = kith_distance(),
                .queries = cohort,
                .k = self->k,
                .truth = &self->truth};
    kith_probe probe = probe_of(&s);
    probe.rows = rows;
    probe.end = count;
    probe.finish = judge_list;
    return kith_tune_probe(&probe, &s.tally, aim, monitor, error);
}

/* As in kith_tune_probe(), the first half of the sample decides, and the second is reported. */
static double recall_of_descent(const survey *self, int half) {
    search s = {.k = self->k, .truth = &self->truth};
    for (int32_t i = half * self->truth.rows / 2; i < (half + 1) * self->truth.rows / 2; i++)
        tally_list(&s, self->descent.lists + (int64_t)self->sampled[i] * KITH_DESCENT_LIST, i);
    return kith_recall_of(&s.tally);
}

/* Leaves descent.lists NULL if it does worse than the index would. */
static kith_status descend(survey *self, const kith_monitor *monitor, kith_error *error) {
    const kith_matrix *cohort = &self->cells->cohort;
    kith_descent *descent = &self->descent;
    *descent =
        (kith_descent){cohort, kith_rows_by_cell(self->cells, &self->arena),
                       KITH_NEW(&self->arena, uint64_t, (int64_t)cohort->rows * KITH_DESCENT_LIST)};
    if (self->arena.failed) return kith_out_of_memory(error);
    kith_tuning *tuning = self->cells->tuning;
    kith_cells narrow = *self->cells;
    narrow.tuning = &(kith_tuning){tuning->breadth / NARROWING};
    KITH_TRY(kith_sweep_index(&(kith_sweep){.cohort = cohort, .index = &narrow}, KITH_DESCENT_LIST,
                              descent->lists, monitor, error));
    for (int round = 0; round < MOST_ROUNDS && recall_of_descent(self, 0) < aim.recall; round++)
        KITH_TRY(kith_descend(descent, monitor, error));
    if (recall_of_descent(self, 0) >= fmin(aim.recall, tuning->recall) - near_miss)
        tuning->recall = recall_of_descent(self, 1);
    else
        descent->lists = NULL;
    return KITH_OK;
}

static kith_status find_near(survey *self, const kith_near_search *wanted, kith_arena *arena,
                             kith_nearest *out, const kith_monitor *monitor, kith_error *error) {
    const kith_monitor quiet = kith_silenced(monitor);
    KITH_TRY(tune(self, kith_derive_named(wanted->seed, "graph sample"), &quiet, error));
    if (self->cells->tuning->breadth > (wanted->widest ? wanted->widest : WIDEST) &&
        self->k < KITH_DESCENT_LIST * 3 / 4)
        KITH_TRY(descend(self, monitor, error));
    kith_arena_free(&self->descent.arena);
    if (self->descent.lists)
        return kith_unpack_lists(self->descent.lists, wanted->cohort->rows, KITH_DESCENT_LIST,
                                 self->k, arena, out, error);
    const kith_sweep sweep = {.cohort = wanted->cohort, .index = self->cells, .k = self->k};
    return kith_sweep_pairs(&sweep, arena, out, monitor, error);
}

kith_status kith_find_near(const kith_near_search *wanted, kith_store *store, const char *name,
                           kith_cells *cells, kith_arena *arena, kith_nearest *out,
                           const kith_monitor *monitor, kith_error *error) {
    survey self = {cells, (int32_t)kith_max(0, kith_min(wanted->k, wanted->cohort->rows - 1))};
    KITH_TRY(kith_progress(monitor, "indexing patients", 0, error));
    const kith_monitor quiet = kith_silenced(monitor);
    *cells = (kith_cells){.cohort = *wanted->cohort};
    KITH_TRY(kith_build_cells(cells, self.k + 1, kith_derive_named(wanted->seed, "graph cells"),
                              store, name, &quiet, error));
    const kith_status status = find_near(&self, wanted, arena, out, monitor, error);
    kith_arena_free(&self.descent.arena);
    kith_arena_free(&self.arena);
    return status;
}
