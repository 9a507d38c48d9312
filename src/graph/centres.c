#include "graph/centres.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "base/tasks.h"
#include "kernels/dense.h"
#include "kernels/distance.h"

/* The centres settle on a sample, with this many rows for each. */
enum { SAMPLED = 48, ROUNDS = 6 };

/* A centre's terms are -2c, then |c|^2 (with gaps, c^2 for each column), then 1. */
static int32_t count_terms(int32_t columns, bool gaps) {
    return columns + (gaps ? columns : 1) + 1;
}

kith_centres kith_arrange_centres(const kith_matrix *centres, bool gaps, kith_arena *arena) {
    const int32_t columns = centres->columns;
    const kith_matrix terms = kith_new_matrix(arena, centres->rows, count_terms(columns, gaps));
    for (int32_t r = 0; terms.values && r < centres->rows; r++) {
        const float *centre = kith_row(centres, r);
        float *to = kith_row(&terms, r);
        for (int32_t c = 0; c < columns; c++) {
            to[c] = -2 * centre[c];
            to[columns + (gaps ? c : 0)] += centre[c] * centre[c];
        }
        to[terms.columns - 1] = 1;
    }
    return (kith_centres){gaps, terms};
}

static void write_terms(const float *row, int64_t columns, bool gaps, float *lane) {
    float norm = 0;
    int32_t observed = 0;
#pragma omp simd reduction(+ : norm, observed)
    for (int64_t c = 0; c < columns; c++) {
        norm += isnan(row[c]) ? 0 : row[c] * row[c];
        observed += !isnan(row[c]);
    }
    const float weight = gaps ? 1 / (float)kith_max(observed, 1) : 1;
    for (int64_t c = 0; c < columns; c++, lane += KITH_PANEL)
        *lane = isnan(row[c]) ? 0 : weight * row[c];
    for (int64_t c = 0; c < (gaps ? columns : 1); c++, lane += KITH_PANEL)
        *lane = gaps && isnan(row[c]) ? 0 : weight;
    *lane = weight * norm;
}

void kith_measure_to_centres(const kith_centres *centres, const kith_matrix *rows,
                             const int32_t *chosen, int32_t count, float *scratch,
                             float *distances) {
    for (int32_t i = 0; i < count; i++)
        write_terms(kith_row(rows, chosen[i]), rows->columns, centres->gaps, scratch + i);
    kith_dense()->multiply(&(kith_product){.rows = centres->terms.rows,
                                           .columns = kith_padded(count),
                                           .depth = centres->terms.columns,
                                           .a = centres->terms.values,
                                           .a_row_step = centres->terms.stride,
                                           .a_depth_step = 1,
                                           .b = scratch,
                                           .b_stride = KITH_PANEL,
                                           .c = distances,
                                           .c_stride = KITH_PANEL});
}

typedef struct {
    kith_grouping grouping;
    kith_centres centres;
    int32_t *homes;
} assignment;

static kith_status assign_panel(void *user, int64_t panel, void *scratch, kith_error *error) {
    (void)error;
    const assignment *job = user;
    const int64_t first = panel * KITH_PANEL;
    const int32_t count = (int32_t)kith_min(KITH_PANEL, job->grouping.count - first);
    float *distances = (float *)scratch + (int64_t)job->centres.terms.columns * KITH_PANEL;
    kith_measure_to_centres(&job->centres, job->grouping.rows, job->grouping.chosen + first, count,
                            scratch, distances);
    float least[KITH_PANEL];
    int32_t homes[KITH_PANEL] = {0};
    memcpy(least, distances, sizeof least);
    for (int32_t centre = 0; centre < job->centres.terms.rows; centre++, distances += KITH_PANEL) {
#pragma omp simd
        for (int lane = 0; lane < KITH_PANEL; lane++) {
            const int32_t nearer = -(int32_t)(distances[lane] < least[lane]);
            homes[lane] = (centre & nearer) | (homes[lane] & ~nearer);
            least[lane] = distances[lane] < least[lane] ? distances[lane] : least[lane];
        }
    }
    memcpy(job->homes + first, homes, (size_t)count * sizeof *homes);
    return KITH_OK;
}

/* A column that none of a centre's rows has keeps its value. */
static void move_centres(const kith_grouping *grouping, const int32_t *homes,
                         const kith_matrix *centres, kith_arena *arena) {
    const kith_matrix sums = kith_new_matrix(arena, centres->rows, centres->columns);
    const kith_matrix counts = kith_new_matrix(arena, centres->rows, centres->columns);
    if (arena->failed) return;
    for (int32_t i = 0; i < grouping->count; i++) {
        const float *row = kith_row(grouping->rows, grouping->chosen[i]);
        float *sum = kith_row(&sums, homes[i]), *count = kith_row(&counts, homes[i]);
#pragma omp simd
        for (int32_t c = 0; c < centres->columns; c++) {
            const float value = row[c], kept = isnan(value) ? 0 : value, one = isnan(value) ? 0 : 1;
            sum[c] += kept;
            count[c] += one;
        }
    }
    for (int32_t r = 0; r < centres->rows; r++)
        for (int32_t c = 0; c < centres->columns; c++)
            if (kith_row(&counts, r)[c] > 0)
                kith_row(centres, r)[c] = kith_row(&sums, r)[c] / kith_row(&counts, r)[c];
}

static kith_status run_round(const kith_grouping *grouping, const kith_matrix *centres,
                             int32_t *homes, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    assignment job = {*grouping, kith_arrange_centres(centres, grouping->gaps, &arena), homes};
    const size_t floats = (size_t)(job.centres.terms.columns + centres->rows) * KITH_PANEL;
    const kith_tasks tasks = {kith_pieces(grouping->count, KITH_PANEL), assign_panel, &job,
                              floats * sizeof(float)};
    kith_status status = arena.failed ? KITH_OK : kith_run_tasks(&tasks, monitor, error);
    if (status == KITH_OK) move_centres(grouping, homes, centres, &arena);
    if (arena.failed) status = kith_out_of_memory(error);
    kith_arena_free(&arena);
    return status;
}

static kith_status settle(const kith_grouping *all, const kith_matrix *centres, int32_t *shuffled,
                          int32_t *homes, const kith_monitor *monitor, kith_error *error) {
    memcpy(shuffled, all->chosen, (size_t)all->count * sizeof *shuffled);
    kith_shuffle(&(kith_random){.key = all->key}, shuffled, all->count);
    for (int32_t r = 0; r < kith_min(centres->rows, all->count); r++)
        for (int32_t c = 0; c < centres->columns; c++) {
            const float value = kith_row(all->rows, shuffled[r])[c];
            kith_row(centres, r)[c] = isnan(value) ? 0 : value;
        }
    kith_grouping sample = *all;
    sample.chosen = shuffled;
    sample.count = (int32_t)kith_min(all->count, (int64_t)centres->rows * SAMPLED);
    for (int round = 0; round < ROUNDS; round++)
        KITH_TRY(run_round(&sample, centres, homes, monitor, error));
    return run_round(all, centres, homes, monitor, error);
}

kith_status kith_find_centres(const kith_grouping *grouping, const kith_matrix *centres,
                              int32_t *homes, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    int32_t *shuffled = KITH_NEW(&arena, int32_t, grouping->count);
    const kith_status status = shuffled ? settle(grouping, centres, shuffled, homes, monitor, error)
                                        : kith_out_of_memory(error);
    kith_arena_free(&arena);
    return status;
}
