#include "cohort/donors.h"

#include <math.h>

#include "base/error.h"
#include "base/tasks.h"
#include "graph/shortlist.h"
#include "kernels/dense.h"
#include "kernels/distance.h"

enum {
    /* A search for one column's donors takes in a few more, who then serve the other columns. */
    CANDIDATES = 14,
    /* Up to this many rows, measuring every donor is quicker than arranging them for bounds. */
    FEW_RECEIVERS = 24,
    /* A pass over so many takes less time than waking a thread. */
    FEW_CELLS = 1 << 17
};

/* Receivers are the rows with a missing cell. Both sides are padded with empty rows. */
typedef struct {
    const kith_distance_kernels *kernels;
    const kith_matrix *donors, *rows;
    int32_t receiver_count;
    int32_t *receivers;
    kith_gaps receiver_gaps, donor_gaps;
    int32_t panel_count; /* 0: no bounds are used */
    float *panels, *observed;
    int64_t bounds_stride;
    uint64_t *listed; /* if not NULL, takes the lists, and the rows stay as they are */
} imputation;

/* One thread's memory. */
typedef struct {
    uint64_t *lists; /* KITH_DONORS for each of a row's gaps */
    float *block;    /* KITH_RECEIVERS x columns, with -0 for NaN */
    float *squares;  /* the same, squared and transposed */
    float *bounds;   /* KITH_RECEIVERS x bounds_stride */
    int32_t *candidates;
} workspace;

static size_t workspace_bytes(const imputation *job) {
    const size_t stride = (size_t)kith_padded(job->rows->columns);
    const size_t words = 2 * stride * KITH_RECEIVERS + job->bounds_stride * (KITH_RECEIVERS + 1);
    return stride * KITH_DONORS * sizeof(uint64_t) + words * sizeof(float);
}

static workspace carve_workspace(const imputation *job, void *scratch) {
    const int64_t stride = kith_padded(job->rows->columns);
    workspace w = {.lists = scratch};
    w.block = (float *)(w.lists + stride * KITH_DONORS);
    w.squares = w.block + stride * KITH_RECEIVERS;
    w.bounds = w.squares + stride * KITH_RECEIVERS;
    w.candidates = (int32_t *)(w.bounds + job->bounds_stride * KITH_RECEIVERS);
    return w;
}

bool kith_offer_donor(const kith_matrix *donors, const kith_open_gaps *gaps, int32_t donor) {
    const float *values = kith_row(donors, donor);
    const float distance = kith_distance()->between_observed(donors->columns, gaps->row, values);
    const uint64_t entry = kith_entry(distance, donor);
    bool taken = false;
    for (int64_t g = 0; g < gaps->count; g++) {
        uint64_t *list = gaps->lists + g * KITH_DONORS;
        if (entry >= list[KITH_DONORS - 1] || isnan(values[gaps->columns[g]])) continue;
        kith_offer(list, KITH_DONORS, entry);
        taken = true;
    }
    return taken;
}

void kith_fill_gaps(const kith_matrix *donors, const kith_open_gaps *gaps) {
    for (int64_t g = 0; g < gaps->count; g++) {
        const uint64_t *list = gaps->lists + g * KITH_DONORS;
        double sum = 0;
        int count = 0;
        for (; count < KITH_DONORS && list[count] != KITH_NO_ENTRY; count++)
            sum += kith_row(donors, kith_entry_row(list[count]))[gaps->columns[g]];
        gaps->row[gaps->columns[g]] = count ? (float)(sum / count) : 0;
    }
}

/* Measures the donors in widening rings of their bounds. A gap is settled once its list lies wholly
 * within the rings, for no donor outside can be nearer than its bound. */
static void offer_nearest_donors(const imputation *job, kith_open_gaps gaps, const float *bounds,
                                 int32_t *candidates) {
    float measured = -INFINITY;
    for (; gaps.count > 0; gaps.count--, gaps.columns++, gaps.lists += KITH_DONORS) {
        while (measured < FLT_MAX && kith_entry_distance(gaps.lists[KITH_DONORS - 1]) > measured) {
            float ring = kith_entry_distance(gaps.lists[KITH_DONORS - 1]);
            if (isinf(ring))
                ring = job->kernels->cutoff(job->panel_count, bounds,
                                            job->panels + (int64_t)*gaps.columns * KITH_PANEL,
                                            (int64_t)job->rows->columns * KITH_PANEL, CANDIDATES);
            if (!(ring > measured && ring < FLT_MAX)) ring = FLT_MAX;
            const int32_t count =
                job->kernels->select(job->panel_count, bounds, measured, ring, candidates);
            for (int32_t i = 0; i < count; i++) kith_offer_donor(job->donors, &gaps, candidates[i]);
            measured = ring;
        }
    }
}

static void fill_receiver(const imputation *job, int64_t receiver, const workspace *w) {
    const int64_t *offsets = job->receiver_gaps.offsets + receiver;
    const kith_open_gaps gaps = {.row = kith_row(job->rows, job->receivers[receiver]),
                                 .count = (int32_t)(offsets[1] - offsets[0]),
                                 .columns = job->receiver_gaps.gaps + offsets[0],
                                 .lists = job->listed ? job->listed + offsets[0] * KITH_DONORS
                                                      : w->lists};
    kith_clear_entries(gaps.lists, (int64_t)gaps.count * KITH_DONORS);
    if (job->panel_count > 0)
        offer_nearest_donors(job, gaps, w->bounds + receiver % KITH_RECEIVERS * job->bounds_stride,
                             w->candidates);
    else
        for (int32_t donor = 0; donor < job->donors->rows; donor++)
            kith_offer_donor(job->donors, &gaps, donor);
    if (!job->listed) kith_fill_gaps(job->donors, &gaps);
}

static kith_gaps gaps_from(kith_gaps all, int64_t first) {
    return (kith_gaps){all.norms + first, all.offsets + first, all.gaps};
}

static void bound_distances(const imputation *job, int64_t first, int32_t count,
                            const workspace *w) {
    const int32_t columns = job->rows->columns;
    for (int64_t r = 0; r < count; r++) {
        const float *row = kith_row(job->rows, job->receivers[first + r]);
        for (int64_t c = 0; c < columns; c++) {
            const float value = isnan(row[c]) ? -0.0f : row[c];
            w->block[r * columns + c] = value;
            w->squares[c * KITH_RECEIVERS + r] = value * value;
        }
    }
    for (int64_t donor = 0; donor < job->donors->rows; donor += KITH_PANEL) {
        const float *panel = job->panels + donor * columns;
        kith_dense()->multiply(&(kith_product){.rows = KITH_RECEIVERS,
                                               .columns = KITH_PANEL,
                                               .depth = columns,
                                               .a = w->block,
                                               .a_row_step = columns,
                                               .a_depth_step = 1,
                                               .b = panel,
                                               .b_stride = KITH_PANEL,
                                               .c = w->bounds + donor,
                                               .c_stride = job->bounds_stride});
        const kith_gap_tile tile = {.panel = panel,
                                    .donors = gaps_from(job->donor_gaps, donor),
                                    .receivers = gaps_from(job->receiver_gaps, first),
                                    .observed = job->observed + donor,
                                    .squares = w->squares,
                                    .bounds = w->bounds + donor,
                                    .bounds_stride = job->bounds_stride};
        job->kernels->bound_observed(&tile);
    }
}

static kith_status fill_block(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)error;
    const imputation *job = user;
    const workspace w = carve_workspace(job, scratch);
    const int64_t first = block * KITH_RECEIVERS;
    const int32_t count = (int32_t)kith_min(KITH_RECEIVERS, job->receiver_count - first);
    if (job->panel_count > 0) bound_distances(job, first, count, &w);
    for (int32_t r = 0; r < count; r++) fill_receiver(job, first + r, &w);
    return KITH_OK;
}

int32_t kith_count_gaps(const kith_matrix *matrix, int32_t row) {
    const float *cells = kith_row(matrix, row);
    int32_t count = 0;
#pragma omp simd reduction(+ : count)
    for (int32_t c = 0; c < matrix->columns; c++) count += isnan(cells[c]) != 0;
    return count;
}

/* Of the `count` rows that `chosen` lists, or the first so many, and of empty rows up to `padded`.
 */
static kith_gaps find_gaps(const kith_matrix *matrix, const int32_t *chosen, int32_t count,
                           int64_t padded, kith_arena *arena) {
    float *norms = KITH_NEW(arena, float, padded);
    int64_t *offsets = KITH_NEW(arena, int64_t, padded + 1);
    if (arena->failed) return (kith_gaps){0};
    for (int32_t r = 0; r < padded; r++)
        offsets[r + 1] =
            offsets[r] + (r < count ? kith_count_gaps(matrix, chosen ? chosen[r] : r) : 0);
    int32_t *gaps = KITH_NEW(arena, int32_t, offsets[padded]);
    if (!gaps) return (kith_gaps){0};
    const float kept = 1 - kith_norm_slack(matrix->columns);
#pragma omp parallel for if ((int64_t)count * matrix->columns > FEW_CELLS)
    for (int32_t r = 0; r < count; r++) {
        const float *cells = kith_row(matrix, chosen ? chosen[r] : r);
        int32_t *gap = gaps + offsets[r];
        float norm = 0;
        for (int32_t c = 0; c < matrix->columns; c++)
            if (isnan(cells[c]))
                *gap++ = c;
            else
                norm += cells[c] * cells[c];
        norms[r] = kept * norm;
    }
    return (kith_gaps){norms, offsets, gaps};
}

static void arrange_donors(imputation *job, kith_arena *arena) {
    const kith_matrix *donors = job->donors;
    const int32_t columns = donors->columns;
    job->panel_count = (int32_t)kith_pieces(donors->rows, KITH_PANEL);
    const int64_t padded = (int64_t)job->panel_count * KITH_PANEL;
    job->bounds_stride = padded + KITH_PAD; /* so that the rows fall into different cache sets */
    job->panels = KITH_NEW(arena, float, padded *columns);
    job->observed = KITH_NEW(arena, float, padded);
    job->donor_gaps = find_gaps(donors, NULL, donors->rows, padded, arena);
    if (arena->failed) return;
    const int64_t *offsets = job->donor_gaps.offsets;
#pragma omp parallel for if (padded * columns > FEW_CELLS)
    for (int64_t first = 0; first < donors->rows; first += KITH_PANEL) {
        const int32_t count = (int32_t)kith_min(KITH_PANEL, donors->rows - first);
        float *panel = job->panels + first * columns;
        kith_dense()->transpose(count, columns, kith_row(donors, first), donors->stride, panel,
                                KITH_PANEL);
        for (int64_t r = first; r < first + count; r++) {
            job->observed[r] = (float)(columns - (offsets[r + 1] - offsets[r]));
            for (int64_t g = offsets[r]; g < offsets[r + 1]; g++)
                panel[(int64_t)job->donor_gaps.gaps[g] * KITH_PANEL + r - first] = -0.0f;
        }
    }
}

static kith_status fill(imputation *job, kith_arena *arena, const kith_monitor *monitor,
                        kith_error *error) {
    job->receivers = KITH_NEW(arena, int32_t, job->rows->rows);
    if (!job->receivers) return kith_out_of_memory(error);
    for (int32_t r = 0; r < job->rows->rows; r++)
        if (kith_count_gaps(job->rows, r) > 0) job->receivers[job->receiver_count++] = r;
    const int64_t blocks = kith_pieces(job->receiver_count, KITH_RECEIVERS);
    job->receiver_gaps =
        find_gaps(job->rows, job->receivers, job->receiver_count, blocks * KITH_RECEIVERS, arena);
    if (job->receiver_count > FEW_RECEIVERS) arrange_donors(job, arena);
    if (arena->failed) return kith_out_of_memory(error);
    const int64_t cells = (int64_t)job->donors->rows * job->donors->columns;
    const kith_tasks tasks = {.count = blocks,
                              .run = fill_block,
                              .user = job,
                              .scratch_bytes = workspace_bytes(job),
                              .stage = KITH_FILLING_STAGE,
                              .light = blocks * cells <= FEW_CELLS};
    return kith_run_tasks(&tasks, monitor, error);
}

kith_status kith_list_donors(const kith_matrix *donors, const kith_matrix *rows, uint64_t *lists,
                             const kith_monitor *monitor, kith_error *error) {
    imputation job = {.kernels = kith_distance(), .donors = donors, .rows = rows, .listed = lists};
    kith_arena arena = {0};
    const kith_status status = fill(&job, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

kith_status kith_fill_from_donors(const kith_matrix *donors, const kith_matrix *rows,
                                  const kith_monitor *monitor, kith_error *error) {
    return kith_list_donors(donors, rows, NULL, monitor, error);
}
