#include "eval/performance.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "eval/clusters.h"
#include "eval/softmax.h"

static const double Z_95 = 1.959964;

/* In cross-validation each label also shapes the other folds' fits, which adds this much to the
 * variance of the AUC on shuffled labels, and less where there is a signal. */
static const double SHARED_LABELS = 1.6;

typedef struct {
    double risk;
    int32_t fold, example;
} ranked;

typedef struct {
    const kith_judged_risks *judged;
    int32_t *counts; /* for each class */
    ranked *order;
    double *wins, *pairs, *influence; /* for each example */
    double *totals;
} judge;

static const double *risks_of(const kith_judged_risks *judged, int32_t example) {
    return judged->risks + (int64_t)judged->examples.rows[example] * judged->class_count;
}

static int by_fold_and_risk(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    return a->fold != b->fold ? a->fold - b->fold : (a->risk > b->risk) - (a->risk < b->risk);
}

/* For each example of one sorted fold: how many pairs of a positive and a negative it is in, and
 * how many of those are in the right order. */
static void count_pairs(const judge *work, const ranked *fold, int32_t count, int32_t positive) {
    const int32_t *classes = work->judged->examples.classes;
    double all[2] = {0, 0}, below[2] = {0, 0};
    for (int32_t i = 0; i < count; i++) all[classes[fold[i].example] == positive]++;
    for (int32_t first = 0, end = 0; first < count; first = end) {
        double tied[2] = {0, 0};
        do tied[classes[fold[end++].example] == positive]++;
        while (end < count && fold[end].risk == fold[first].risk);
        for (int32_t i = first; i < end; i++) {
            const int32_t example = fold[i].example, other = classes[example] != positive;
            const double lower = below[other] + tied[other] / 2;
            work->wins[example] = other ? all[other] - lower : lower;
            work->pairs[example] = all[other];
        }
        below[0] += tied[0];
        below[1] += tied[1];
    }
}

/* One class against the rest. Adds each example's influence on it, as DeLong does. */
static double class_auc(const judge *work, int32_t positive) {
    const kith_judged_risks *judged = work->judged;
    const int32_t count = judged->examples.count;
    for (int32_t i = 0; i < count; i++)
        work->order[i] =
            (ranked){risks_of(judged, i)[positive], judged->folds ? judged->folds[i] : 0, i};
    qsort(work->order, (size_t)count, sizeof *work->order, by_fold_and_risk);
    for (int32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && work->order[end].fold == work->order[first].fold) end++;
        count_pairs(work, work->order + first, end - first, positive);
    }
    double wins = 0, pairs = 0;
    for (int32_t i = 0; i < count; i++) {
        wins += work->wins[i] / 2;
        pairs += work->pairs[i] / 2;
    }
    for (int32_t i = 0; i < count && pairs > 0; i++)
        work->influence[i] += (work->wins[i] - work->pairs[i] * wins / pairs) / pairs;
    return pairs > 0 ? wins / pairs : NAN;
}

/* Wilson's interval, at the number of trials that would give this variance. Unlike the usual one it
 * keeps a width when every pair is in the right order. */
static kith_interval auc_interval(double auc, double variance, int32_t rarest) {
    const double trials =
        variance > 1e-18 ? fmin(auc * (1 - auc) / variance, 12.0 * rarest) : rarest;
    const double pull = Z_95 * Z_95 / trials, centre = (auc + pull / 2) / (1 + pull);
    const double reach = sqrt(pull * auc * (1 - auc) + pull * pull / 4) / (1 + pull);
    return (kith_interval){auc, fmax(centre - reach, 0), fmin(centre + reach, 1)};
}

static kith_interval measure_auc(const judge *work) {
    const kith_judged_risks *judged = work->judged;
    const int32_t count = judged->examples.count;
    int32_t used = 0, rarest = count;
    double sum = 0;
    for (int32_t k = judged->class_count == 2; k < judged->class_count; k++) {
        const double auc = class_auc(work, k);
        if (isnan(auc)) continue;
        sum += auc;
        used++;
        rarest = (int32_t)fmin(rarest, fmin(work->counts[k], count - work->counts[k]));
    }
    if (!used) return (kith_interval){NAN, NAN, NAN};
    const double auc = sum / used;
    double variance =
        kith_variance_of_sum(&judged->examples, work->influence, work->totals) / used / used;
    if (judged->folds) variance *= 1 + (SHARED_LABELS - 1) * fmin(2 * (1 - auc), 1);
    return auc_interval(auc, variance, rarest * used);
}

static void measure_brier(const judge *work, kith_performance *out) {
    const kith_judged_risks *judged = work->judged;
    double weights = 0, loss = 0, baseline = 0;
    for (int32_t i = 0; i < judged->examples.count; i++) {
        const int32_t own = judged->examples.classes[i];
        const double *risks = risks_of(judged, i);
        const double weight = judged->prevalence[own] / work->counts[own];
        weights += weight;
        for (int32_t k = 0; k < judged->class_count; k++) {
            loss += weight * pow(risks[k] - (k == own), 2) / 2;
            baseline += weight * pow(judged->prevalence[k] - (k == own), 2) / 2;
        }
    }
    out->brier = loss / weights;
    out->baseline_brier = baseline / weights;
}

static double measure_slope(const kith_judged_risks *judged, kith_arena *arena) {
    const int32_t count = judged->examples.count, classes = judged->class_count;
    float *logits = KITH_NEW(arena, float, (int64_t)count *classes);
    double *offsets = KITH_NEW(arena, double, classes);
    double *scratch = KITH_NEW(arena, double, kith_softmax_scratch(classes));
    if (arena->failed) return NAN;
    for (int32_t i = 0; i < count; i++)
        for (int32_t k = 0; k < classes; k++)
            logits[(int64_t)i * classes + k] = (float)log(fmax(risks_of(judged, i)[k], DBL_MIN));
    const kith_scores scores = {count, classes, logits};
    return kith_fit_slope(&scores, judged->examples.classes, 0, offsets, scratch);
}

kith_status kith_measure_performance(const kith_judged_risks *judged, kith_performance *out,
                                     kith_error *error) {
    const int32_t count = judged->examples.count;
    kith_arena arena = {0};
    const judge work = {.judged = judged,
                        .counts = KITH_NEW(&arena, int32_t, judged->class_count),
                        .order = KITH_NEW(&arena, ranked, count),
                        .wins = KITH_NEW(&arena, double, count),
                        .pairs = KITH_NEW(&arena, double, count),
                        .influence = KITH_NEW(&arena, double, count),
                        .totals = KITH_NEW(&arena, double, judged->rows)};
    if (!arena.failed) {
        for (int32_t i = 0; i < count; i++) work.counts[judged->examples.classes[i]]++;
        out->auc = measure_auc(&work);
        measure_brier(&work, out);
        out->slope = measure_slope(judged, &arena);
    }
    const bool failed = arena.failed;
    kith_arena_free(&arena);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}
