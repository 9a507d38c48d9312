#include "links/figures.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "eval/performance.h"

/* Equal scores pass together: they share one precision, and the curve crosses them in a line. */
static void trace(const kith_link_trial *trial, uint64_t *words, kith_link_verdict *out) {
    const int32_t count = trial->links + trial->others;
    for (int32_t i = 0; i < count; i++) words[i] = kith_keyed(-trial->scores[i], i < trial->links);
    kith_sort_keyed(count, words, words + count);
    double found = 0, mistaken = 0;
    out->average_precision = 0;
    for (int32_t first = 0, end = 0, point = 0; first < count; first = end) {
        double links = 0;
        for (; end < count && words[end] >> 32 == words[first] >> 32; end++)
            links += kith_item_of(words[end]);
        const double others = end - first - links;
        out->average_precision += links / trial->links * (found + links) / end;
        for (; point < KITH_ROC_POINTS - 1; point++) {
            const double beyond = kith_false_share(point) * trial->others - mistaken;
            if (beyond >= others) break;
            out->roc[point] = (found + links * beyond / others) / trial->links;
        }
        found += links;
        mistaken += others;
    }
    out->roc[KITH_ROC_POINTS - 1] = 1;
}

static kith_status judge(const kith_link_trial *trial, kith_arena *arena, kith_link_verdict *out,
                         kith_error *error) {
    const int32_t count = trial->links + trial->others;
    int32_t *rows = KITH_NEW(arena, int32_t, count), *classes = KITH_NEW(arena, int32_t, count);
    double *own = KITH_NEW(arena, double, 2 * (int64_t)count);
    double *other = KITH_NEW(arena, double, 2 * (int64_t)count);
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * (int64_t)count);
    if (arena->failed) return kith_out_of_memory(error);
    for (int64_t i = 0; i < count; i++) {
        rows[i] = (int32_t)i;
        classes[i] = i < trial->links;
        own[2 * i + 1] = trial->scores[i];
        other[2 * i + 1] = trial->degrees[i];
    }
    const kith_judged_risks judged = {count, 2, own, {count, rows, classes, rows}};
    kith_auc_comparison comparison;
    KITH_TRY(kith_compare_aucs(&judged, other, &comparison, error));
    out->auc = comparison.own_interval;
    out->gain = comparison.difference;
    trace(trial, words, out);
    return KITH_OK;
}

kith_status kith_judge_links(const kith_link_trial *trial, kith_link_verdict *out,
                             kith_error *error) {
    kith_arena arena = {0};
    const kith_status status = judge(trial, &arena, out, error);
    kith_arena_free(&arena);
    return status;
}

void kith_measure_precision(const bool *hits, int32_t count, kith_link_figures *out) {
    for (int32_t d = 0, i = 0, found = 0; d < KITH_DEPTHS; d++) {
        for (; i < kith_min(kith_depth(d), count); i++) found += hits[i];
        out->precision[d] = i == kith_depth(d) ? (double)found / i : NAN;
    }
}

static void move(double *mean, int32_t done, double next) {
    *mean += (next - *mean) / (done + 1);
}

static void move_interval(kith_interval *mean, int32_t done, kith_interval next) {
    move(&mean->value, done, next.value);
    move(&mean->low, done, next.low);
    move(&mean->high, done, next.high);
}

static void move_verdict(kith_link_verdict *mean, int32_t done, const kith_link_verdict *next) {
    move_interval(&mean->auc, done, next->auc);
    move_interval(&mean->gain, done, next->gain);
    move(&mean->average_precision, done, next->average_precision);
    for (int32_t p = 0; p < KITH_ROC_POINTS; p++) move(&mean->roc[p], done, next->roc[p]);
}

static void move_row(kith_link_figures *mean, int32_t done, const kith_link_figures *next) {
    move_verdict(&mean->random, done, &next->random);
    move_verdict(&mean->matched, done, &next->matched);
    for (int32_t d = 0; d < KITH_DEPTHS; d++) move(&mean->precision[d], done, next->precision[d]);
    mean->shortlisted |= next->shortlisted;
}

void kith_add_split(kith_link_test *mean, const kith_link_test *split) {
    if (!mean->repeats) {
        *mean = *split;
    } else if (split->repeats) {
        for (int32_t r = 0; r < mean->row_count; r++)
            move_row(&mean->rows[r], mean->repeats, &split->rows[r]);
        mean->repeats++;
    }
}
