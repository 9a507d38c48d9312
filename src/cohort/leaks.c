#include "cohort/leaks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"

/* The accepted chance that any innocent column is taken for a leak. */
static const double FALSE_ALARMS = 0.01;

/* Where labels are many, a few hundred of each class clear most columns. */
enum { SCREENED = 300 };
static const double PASSES_SCREEN = 0.85;

typedef struct {
    float value; /* a number, or a category's position */
    int32_t class, row;
} cell;

typedef struct {
    const kith_cohort *cohort;
    double log_limit; /* of the chance, for one column */
    cell *cells;
    int32_t count;
    int32_t *sizes;    /* rows of each class among the cells */
    int32_t *distinct; /* the same, counting each group once */
    int32_t *seen_in;  /* for each group: the last survey that met it */
    int32_t survey;
} inspector;

static int by_value(const void *left, const void *right) {
    const cell *a = left, *b = right;
    return a->value != b->value ? (a->value > b->value ? 1 : -1) : a->row - b->row;
}

static float value_of(const kith_cohort *cohort, const kith_cohort_column *column, int32_t row) {
    return kith_column_value(column, kith_row(&cohort->features, row));
}

/* Sorts and counts the cells, and returns how many classes they hold. */
static int32_t survey(inspector *work) {
    const kith_cohort *cohort = work->cohort;
    qsort(work->cells, (size_t)work->count, sizeof *work->cells, by_value);
    memset(work->sizes, 0, (size_t)cohort->class_count * sizeof *work->sizes);
    memset(work->distinct, 0, (size_t)cohort->class_count * sizeof *work->distinct);
    work->survey++;
    int32_t present = 0;
    for (const cell *at = work->cells; at < work->cells + work->count; at++) {
        const int32_t group = cohort->groups ? cohort->groups[at->row] : at->row;
        const bool first = work->sizes[at->class]++ == 0;
        present += first;
        work->distinct[at->class] += first || work->seen_in[group] != work->survey;
        work->seen_in[group] = work->survey;
    }
    return present;
}

static double log_factorial(int32_t count) {
    int sign;
    return lgamma_r(count + 1, &sign);
}

/* The chance of a perfect sorting is the number of labellings that would look like one, over the
 * number there are. */
static bool sorts_perfectly(const inspector *work, int32_t present, bool ordered) {
    int32_t values = 1, runs = 1, total = 0;
    for (const cell *at = work->cells + 1; at < work->cells + work->count; at++) {
        if (at->value == at[-1].value && at->class != at[-1].class) return false;
        values += at->value != at[-1].value;
        runs += at->class != at[-1].class;
    }
    if (present < work->cohort->class_count || (ordered && runs > present)) return false;
    double log_chance = ordered ? log_factorial(present) : values * log(present);
    for (int32_t k = 0; k < present; k++) {
        log_chance += log_factorial(work->distinct[k]);
        total += work->distinct[k];
    }
    return log_chance - log_factorial(total) < work->log_limit;
}

/* `log_freedom` is for the choices that were made to get this AUC. */
static double auc_beyond_chance(const inspector *work, int32_t k, double auc, double log_freedom) {
    double own = work->distinct[k], rest = -own;
    for (int32_t j = 0; j < work->cohort->class_count; j++) rest += work->distinct[j];
    const double errors = fabs(auc - 0.5) / sqrt((own + rest + 1) / (12 * own * rest));
    const bool beyond = log(erfc(errors / M_SQRT2)) + log_freedom < work->log_limit;
    return beyond ? fmax(auc, 1 - auc) : 0.5;
}

/* The AUC of the sorted cells' values for class k, from the sum of its ranks. */
static double ranked_auc(const inspector *work, int32_t k) {
    double ranks = 0;
    for (int32_t first = 0, end = 0; first < work->count; first = end) {
        int32_t own = 0;
        do own += work->cells[end++].class == k;
        while (end < work->count && work->cells[end].value == work->cells[first].value);
        ranks += own * (first + end + 1.0) / 2;
    }
    const double own = work->sizes[k];
    return (ranks - own * (own + 1) / 2) / (own * (work->count - own));
}

/* The best AUC of one cut through the categories, each on the side where class k is commoner. */
static double category_auc(const inspector *work, int32_t k) {
    double gap = 0;
    for (int32_t first = 0, end = 0; first < work->count; first = end) {
        double own = 0;
        do own += work->cells[end++].class == k;
        while (end < work->count && work->cells[end].value == work->cells[first].value);
        gap += fmax(own / work->sizes[k] - (end - first - own) / (work->count - work->sizes[k]), 0);
    }
    return (1 + gap) / 2;
}

/* `categories` is 0 for ordered values. */
static kith_separation inspect_cells(inspector *work, int32_t categories) {
    kith_separation found = {.auc = 0.5};
    const int32_t present = survey(work), classes = work->cohort->class_count;
    if (present < 2) return found;
    found.perfect = sorts_perfectly(work, present, categories == 0);
    for (int32_t k = classes == 2; k < classes; k++) {
        if (work->sizes[k] == 0) continue;
        const double auc = categories ? category_auc(work, k) : ranked_auc(work, k);
        found.auc =
            fmax(found.auc, auc_beyond_chance(work, k, auc, categories * M_LN2 + log(classes - 1)));
    }
    return found;
}

static kith_separation inspect_column(inspector *work, const kith_cohort_column *column,
                                      const int32_t *rows, int32_t count) {
    const kith_cohort *cohort = work->cohort;
    work->count = 0;
    for (int32_t i = 0; i < count; i++) {
        const float value = value_of(cohort, column, rows[i]);
        if (!isnan(value))
            work->cells[work->count++] = (cell){value, cohort->classes[rows[i]], rows[i]};
    }
    const bool complete = work->count == count;
    const kith_separation found =
        inspect_cells(work, column->feature_count > 1 ? column->feature_count : 0);
    if (found.perfect || complete || cohort->class_count > 2) return found;

    for (int32_t i = 0; i < count; i++)
        work->cells[i] = (cell){isnan(value_of(cohort, column, rows[i])) ? 1 : 0,
                                cohort->classes[rows[i]], rows[i]};
    work->count = count;
    const bool perfect = sorts_perfectly(work, survey(work), true);
    return perfect ? (kith_separation){.perfect = true, .by_absence = true, .auc = 1} : found;
}

/* Evenly spaced rows, about SCREENED of each class at most. Returns how many. */
static int32_t thin_out(const inspector *work, const int32_t *rows, int32_t count,
                        int32_t *sample) {
    int32_t *sizes = work->sizes, *met = work->distinct, kept = 0;
    const int32_t *classes = work->cohort->classes;
    for (int32_t i = 0; i < count; i++) sizes[classes[rows[i]]]++;
    for (int32_t i = 0; i < count; i++) {
        const int32_t k = classes[rows[i]];
        if (met[k]++ % kith_pieces(sizes[k], SCREENED) == 0) sample[kept++] = rows[i];
    }
    return kept;
}

kith_status kith_find_separation(const kith_cohort *cohort, const int32_t *rows, int32_t count,
                                 kith_separation *out, const kith_monitor *monitor,
                                 kith_error *error) {
    int32_t kept = 0, group_limit = cohort->rows;
    for (int32_t c = 0; c < cohort->column_count; c++) kept += !cohort->columns[c].dropped;
    for (int32_t row = 0; cohort->groups && row < cohort->rows; row++)
        group_limit = (int32_t)kith_max(group_limit, cohort->groups[row] + 1);
    kith_arena arena = {0};
    inspector work = {.cohort = cohort,
                      .log_limit = log(FALSE_ALARMS / kept),
                      .cells = KITH_NEW(&arena, cell, count),
                      .sizes = KITH_NEW(&arena, int32_t, cohort->class_count),
                      .distinct = KITH_NEW(&arena, int32_t, cohort->class_count),
                      .seen_in = KITH_NEW(&arena, int32_t, group_limit)};
    int32_t *sample = KITH_NEW(&arena, int32_t, count);
    kith_status status = arena.failed ? kith_out_of_memory(error) : KITH_OK;
    const int32_t sampled = status == KITH_OK ? thin_out(&work, rows, count, sample) : 0;
    for (int32_t c = 0; status == KITH_OK && c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        out[c] = column->dropped ? (kith_separation){.auc = 0.5}
                                 : inspect_column(&work, column, sample, sampled);
        if (sampled < count && (out[c].perfect || out[c].auc > PASSES_SCREEN))
            out[c] = inspect_column(&work, column, rows, count);
        status =
            kith_progress(monitor, "looking for leaks", (double)c / cohort->column_count, error);
    }
    kith_arena_free(&arena);
    return status;
}
