#include "eval/performance.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sort.h"
#include "eval/clusters.h"
#include "eval/estimate.h"
#include "eval/softmax.h"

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
    uint64_t *words;                  /* two for each example */
    double *wins, *pairs, *influence; /* for each example */
    double *totals;
} judge;

static const double *risks_of(const kith_judged_risks *judged, int32_t example) {
    return judged->risks + (int64_t)judged->examples.rows[example] * judged->class_count;
}

static ranked rank_of(const kith_judged_risks *judged, int32_t example, int32_t positive) {
    return (ranked){risks_of(judged, example)[positive], judged->folds ? judged->folds[example] : 0,
                    example};
}

/* By fold and then by risk, in a stable pass for each half of a risk's bits and one for the fold.
 */
static void sort_examples(const judge *work, int32_t positive) {
    const int32_t count = work->judged->examples.count;
    uint64_t *words = work->words;
    for (int32_t pass = 0; pass < (work->judged->folds ? 3 : 2); pass++) {
        for (int32_t i = 0; i < count; i++) {
            const ranked item = rank_of(work->judged, pass ? kith_item_of(words[i]) : i, positive);
            uint64_t bits;
            memcpy(&bits, &item.risk, sizeof bits);
            bits = item.risk < 0 ? -bits : bits | 1ull << 63;
            const uint64_t key = pass == 2 ? (uint32_t)item.fold : bits >> 32 * pass;
            words[i] = key << 32 | (uint32_t)item.example;
        }
        kith_sort_keyed(count, words, words + count);
    }
    for (int32_t i = 0; i < count; i++)
        work->order[i] = rank_of(work->judged, kith_item_of(words[i]), positive);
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
    sort_examples(work, positive);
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

kith_interval kith_wilson_interval(double share, double trials) {
    const double pull = KITH_Z_95 * KITH_Z_95 / trials, centre = (share + pull / 2) / (1 + pull);
    const double reach = sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    return (kith_interval){share, fmax(centre - reach, 0), fmin(centre + reach, 1)};
}

/* Wilson's interval, at the number of trials that would give this variance. Unlike the usual one it
 * keeps a width when every pair is in the right order. */
static kith_interval auc_interval(double auc, double variance, int32_t rarest) {
    const double trials =
        variance > 1e-18 ? fmin(auc * (1 - auc) / variance, 12.0 * rarest) : rarest;
    return kith_wilson_interval(auc, trials);
}

/* The mean AUC of the classes that have one. Adds each example's influence on their sum. */
static double mean_auc(const judge *work, int32_t *used, int32_t *rarest) {
    const kith_judged_risks *judged = work->judged;
    const int32_t count = judged->examples.count;
    double sum = 0;
    *used = 0;
    *rarest = count;
    for (int32_t k = judged->class_count == 2; k < judged->class_count; k++) {
        const double auc = class_auc(work, k);
        if (isnan(auc)) continue;
        sum += auc;
        ++*used;
        *rarest = (int32_t)fmin(*rarest, fmin(work->counts[k], count - work->counts[k]));
    }
    return *used ? sum / *used : NAN;
}

static double variance_of_influence(const judge *work) {
    const kith_examples *examples = &work->judged->examples;
    double squares = 0;
    for (int32_t i = 0; i < examples->count; i++)
        squares += work->influence[i] * work->influence[i];
    return squares * kith_design_effect(examples, work->influence, work->totals);
}

static double auc_variance(const judge *work, double auc, int32_t used) {
    const double variance = variance_of_influence(work) / used / used;
    if (!work->judged->folds) return variance;
    return variance * (1 + (SHARED_LABELS - 1) * fmin(2 * (1 - auc), 1));
}

static kith_interval measure_auc(const judge *work) {
    int32_t used, rarest;
    const double auc = mean_auc(work, &used, &rarest);
    if (!used) return (kith_interval){NAN, NAN, NAN};
    return auc_interval(auc, auc_variance(work, auc, used), rarest * used);
}

static double weight_of(const judge *work, int32_t example) {
    const int32_t own = work->judged->examples.classes[example];
    return work->judged->prevalence[own] / work->counts[own];
}

static void measure_brier(const judge *work, kith_performance *out) {
    const kith_judged_risks *judged = work->judged;
    double weights = 0, total = 0, baseline = 0, *losses = work->influence;
    for (int32_t i = 0; i < judged->examples.count; i++) {
        const int32_t own = judged->examples.classes[i];
        const double *risks = risks_of(judged, i), weight = weight_of(work, i);
        weights += weight;
        losses[i] = 0;
        for (int32_t k = 0; k < judged->class_count; k++) {
            losses[i] += pow(risks[k] - (k == own), 2) / 2;
            baseline += weight * pow(judged->prevalence[k] - (k == own), 2) / 2;
        }
        total += weight * losses[i];
    }
    out->brier = total / weights;
    out->baseline_brier = baseline / weights;
    for (int32_t i = 0; i < judged->examples.count; i++)
        work->influence[i] = weight_of(work, i) / weights * (losses[i] - out->brier);
    out->brier_margin = KITH_Z_95 * sqrt(variance_of_influence(work));
}

/* The sandwich estimate, for a logistic regression with a constant. */
static double slope_margin(const judge *work, const float *logits, double slope,
                           const double *offsets) {
    const kith_examples *examples = &work->judged->examples;
    double weights = 0, sum = 0, squares = 0, risks[2];
    for (int64_t i = 0; i < examples->count; i++) {
        kith_softmax(2, logits + 2 * i, slope, offsets, risks);
        const double score = logits[2 * i + 1] - logits[2 * i], weight = risks[0] * risks[1];
        weights += weight;
        sum += weight * score;
        squares += weight * score * score;
        work->influence[i] = examples->classes[i] - risks[1];
    }
    for (int64_t i = 0; i < examples->count; i++)
        work->influence[i] *= logits[2 * i + 1] - logits[2 * i] - sum / weights;
    return KITH_Z_95 * sqrt(variance_of_influence(work)) / (squares - sum * sum / weights);
}

static void measure_slope(const judge *work, kith_arena *arena, kith_performance *out) {
    const kith_judged_risks *judged = work->judged;
    const int32_t count = judged->examples.count, classes = judged->class_count;
    float *logits = KITH_NEW(arena, float, (int64_t)count *classes);
    double *offsets = KITH_NEW(arena, double, classes);
    double *scratch = KITH_NEW(arena, double, kith_softmax_scratch(classes));
    if (arena->failed) return;
    for (int32_t i = 0; i < count; i++)
        for (int32_t k = 0; k < classes; k++)
            logits[(int64_t)i * classes + k] = (float)log(fmax(risks_of(judged, i)[k], DBL_MIN));
    const kith_scores scores = {count, classes, logits};
    out->slope = kith_fit_slope(&scores, judged->examples.classes, 0, offsets, scratch);
    out->slope_margin = classes == 2 ? slope_margin(work, logits, out->slope, offsets) : NAN;
}

/* The interval is symmetric in the logarithm. */
static kith_interval measure_ratio(const judge *work) {
    const kith_judged_risks *judged = work->judged;
    double expected = 0;
    for (int32_t i = 0; i < judged->examples.count; i++) expected += risks_of(judged, i)[1];
    for (int32_t i = 0; i < judged->examples.count; i++)
        work->influence[i] = (double)(judged->examples.classes[i] == 1) / work->counts[1] -
                             risks_of(judged, i)[1] / expected;
    const double ratio = work->counts[1] / expected;
    const double factor = exp(KITH_Z_95 * sqrt(variance_of_influence(work)));
    return (kith_interval){ratio, ratio / factor, ratio * factor};
}

/* Check arena->failed before use. */
static judge new_judge(const kith_judged_risks *judged, kith_arena *arena) {
    const int32_t count = judged->examples.count;
    const judge work = {.judged = judged,
                        .counts = KITH_NEW(arena, int32_t, judged->class_count),
                        .order = KITH_NEW(arena, ranked, count),
                        .words = KITH_NEW(arena, uint64_t, 2 * (int64_t)count),
                        .wins = KITH_NEW(arena, double, count),
                        .pairs = KITH_NEW(arena, double, count),
                        .influence = KITH_NEW(arena, double, count),
                        .totals = KITH_NEW(arena, double, judged->rows)};
    for (int32_t i = 0; i < count && !arena->failed; i++)
        work.counts[judged->examples.classes[i]]++;
    return work;
}

static kith_status release(kith_arena *arena, kith_error *error) {
    const bool failed = arena->failed;
    kith_arena_free(arena);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_measure_performance(const kith_judged_risks *judged, kith_performance *out,
                                     kith_error *error) {
    kith_arena arena = {0};
    const judge work = new_judge(judged, &arena);
    if (!arena.failed) {
        out->auc = measure_auc(&work);
        measure_brier(&work, out);
        measure_slope(&work, &arena, out);
        out->observed_over_expected = measure_ratio(&work);
    }
    return release(&arena, error);
}

kith_status kith_compare_aucs(const kith_judged_risks *judged, const double *other,
                              kith_auc_comparison *out, kith_error *error) {
    kith_arena arena = {0};
    kith_judged_risks rival = *judged;
    rival.risks = other;
    judge work = new_judge(judged, &arena);
    if (!arena.failed) {
        int32_t used, rarest;
        out->own_interval = measure_auc(&work);
        out->own = out->own_interval.value;
        for (int32_t i = 0; i < judged->examples.count; i++) work.influence[i] *= -1;
        work.judged = &rival;
        out->other = mean_auc(&work, &used, &rarest);
        const double difference = out->own - out->other;
        const double margin = KITH_Z_95 * sqrt(auc_variance(&work, out->own, used));
        out->difference = (kith_interval){difference, difference - margin, difference + margin};
    }
    return release(&arena, error);
}
