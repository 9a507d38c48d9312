#include "cohort/near_donors.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "cohort/donors.h"
#include "graph/probe.h"
#include "graph/shortlist.h"

/* A donor that is missed gives way to one that is hardly further, so this is below the graph's. */
static const kith_aim aim = {.recall = 0.91, .effort = 40};

/* A column that hardly any like patient has would have every donor in view measured. After this
 * many, a list that is not full no longer widens the reach. */
enum { PATIENCE = 2048 };

/* A query's state. Its lists follow it, and then the columns. */
typedef struct {
    kith_open_gaps gaps;
    int32_t measured;
    float reach;
} receiver;

typedef struct {
    const kith_matrix *donors, *rows;
    const uint64_t *truth; /* for a sample, as kith_list_donors() gives it */
    const int64_t *truth_starts;
    kith_tally tally;
} imputation;

static float start(void *user, kith_seeker seeker) {
    const imputation *job = user;
    receiver *self = seeker.state;
    const int32_t count = kith_count_gaps(job->rows, seeker.row);
    float *row = kith_row(job->rows, seeker.row);
    uint64_t *lists = (uint64_t *)(self + 1);
    int32_t *columns = (int32_t *)(lists + (int64_t)count * KITH_DONORS);
    *self = (receiver){{row, count, columns, lists}, 0, count < job->rows->columns ? INFINITY : -1};
    kith_clear_entries(lists, (int64_t)count * KITH_DONORS);
    for (int32_t c = 0; c < job->rows->columns; c++)
        if (isnan(row[c])) *columns++ = c;
    return self->reach;
}

static float visit(void *user, kith_seeker seeker, int32_t donor) {
    const imputation *job = user;
    receiver *self = seeker.state;
    const bool changed = kith_offer_donor(job->donors, &self->gaps, donor);
    self->measured++;
    if (!changed && self->measured != PATIENCE) return self->reach;
    const uint64_t widest = self->measured < PATIENCE ? KITH_NO_ENTRY : KITH_NO_ENTRY - 1;
    uint64_t furthest = 0;
    bool any = false;
    for (int64_t g = 1; g <= self->gaps.count; g++) {
        const uint64_t last = self->gaps.lists[g * KITH_DONORS - 1];
        any |= last <= widest;
        furthest = last <= widest && last > furthest ? last : furthest;
    }
    const float reach = any ? kith_entry_distance(furthest) : -1;
    return self->reach = reach < self->reach ? reach : self->reach;
}

static void fill(void *user, kith_seeker seeker) {
    const imputation *job = user;
    kith_fill_gaps(job->donors, &((receiver *)seeker.state)->gaps);
}

static void judge(void *user, kith_seeker seeker) {
    imputation *job = user;
    const kith_open_gaps *gaps = &((receiver *)seeker.state)->gaps;
    for (int64_t g = 0; g < gaps->count; g++) {
        const uint64_t *truth = job->truth + (job->truth_starts[seeker.row] + g) * KITH_DONORS;
        int32_t count = 0;
        while (count < KITH_DONORS && truth[count] != KITH_NO_ENTRY) count++;
        if (count > 0)
            kith_tally_list(&job->tally, gaps->lists + g * KITH_DONORS, KITH_DONORS, count,
                            kith_entry_distance(truth[count - 1]));
    }
}

/* A probe for the rows that have a gap. Check arena->failed before use. */
static kith_probe probe_of(imputation *job, const kith_cells *cells, const int32_t *order,
                           kith_arena *arena) {
    int32_t *rows = KITH_NEW(arena, int32_t, job->rows->rows), count = 0, most_gaps = 0;
    for (int32_t i = 0; rows && i < job->rows->rows; i++) {
        rows[count] = order ? order[i] : i;
        const int32_t gaps = kith_count_gaps(job->rows, rows[count]);
        most_gaps = (int32_t)kith_max(most_gaps, gaps);
        count += gaps > 0;
    }
    const size_t gap_bytes = KITH_DONORS * sizeof(uint64_t) + sizeof(int32_t);
    return (kith_probe){.cells = cells,
                        .queries = job->rows,
                        .rows = rows,
                        .end = count,
                        .start = start,
                        .visit = visit,
                        .user = job,
                        .state_bytes = sizeof(receiver) + (size_t)most_gaps * gap_bytes};
}

kith_status kith_fill_from_index(const kith_cells *donors, const kith_matrix *rows,
                                 const int32_t *order, const kith_monitor *monitor,
                                 kith_error *error) {
    kith_arena arena = {0};
    imputation job = {&donors->cohort, rows};
    kith_probe probe = probe_of(&job, donors, order, &arena);
    probe.finish = fill;
    probe.stage = KITH_FILLING_STAGE;
    const kith_status status =
        arena.failed ? kith_out_of_memory(error) : kith_run_probe(&probe, monitor, error);
    kith_arena_free(&arena);
    return status;
}

/* Random rows that have a gap. If those are too few, whole rows lose a cell, as new patients may.
 */
static kith_matrix draw_sample(const kith_matrix *donors, uint64_t key, kith_arena *arena) {
    int32_t *shuffled = KITH_NEW(arena, int32_t, donors->rows), rows[KITH_TUNING_ROWS], count = 0;
    if (!shuffled) return (kith_matrix){0};
    kith_random random = {.key = key};
    for (int32_t row = 0; row < donors->rows; row++) shuffled[row] = row;
    kith_shuffle(&random, shuffled, donors->rows);
    for (int whole = 0; whole <= 1; whole++)
        for (int32_t i = 0; i < donors->rows && count < KITH_TUNING_ROWS; i++)
            if ((kith_count_gaps(donors, shuffled[i]) == 0) == whole) rows[count++] = shuffled[i];
    kith_shuffle(&random, rows, count);
    const kith_matrix sample = kith_pick_rows(arena, donors, rows, count);
    for (int32_t i = 0; sample.values && i < count; i++)
        if (kith_count_gaps(&sample, i) == 0)
            kith_row(&sample, i)[kith_below(&random, sample.columns)] = NAN;
    return sample;
}

static kith_status tune(const kith_cells *cells, uint64_t key, kith_arena *arena,
                        const kith_monitor *monitor, kith_error *error) {
    const kith_matrix sample = draw_sample(&cells->cohort, key, arena);
    int64_t *starts = KITH_NEW(arena, int64_t, sample.rows + 1);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < sample.rows; i++)
        starts[i + 1] = starts[i] + kith_count_gaps(&sample, i);
    uint64_t *truth = KITH_NEW(arena, uint64_t, starts[sample.rows] * KITH_DONORS);
    imputation job = {&cells->cohort, &sample, truth, starts};
    kith_probe probe = probe_of(&job, cells, NULL, arena);
    probe.finish = judge;
    if (arena->failed) return kith_out_of_memory(error);
    KITH_TRY(kith_list_donors(&cells->cohort, &sample, truth, monitor, error));
    return kith_tune_probe(&probe, &job.tally, aim, monitor, error);
}

kith_status kith_index_donors(const kith_matrix *donors, uint64_t seed, kith_store *store,
                              const char *name, kith_cells *cells, const kith_monitor *monitor,
                              kith_error *error) {
    KITH_TRY(kith_progress(monitor, "indexing patients", 0, error));
    const kith_monitor quiet = kith_silenced(monitor);
    *cells = (kith_cells){.cohort = *donors, .gaps = true};
    KITH_TRY(kith_build_cells(cells, KITH_DONORS, kith_derive_named(seed, "donor cells"), store,
                              name, &quiet, error));
    kith_arena arena = {0};
    const kith_status status =
        tune(cells, kith_derive_named(seed, "donor sample"), &arena, &quiet, error);
    kith_arena_free(&arena);
    return status;
}
