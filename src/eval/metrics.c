#include "eval/metrics.h"

#include <math.h>
#include <stdbool.h>

#include "base/sort.h"

/* The item of each word says whether its row is positive. */
static double auc_of_ranked(int32_t count, uint64_t *words) {
    kith_sort_keyed(count, words, words + count);
    int64_t negatives = 0, twice_wins = 0;
    for (int32_t first = 0, end = 0; first < count; first = end) {
        int64_t tied_positives = 0;
        for (; end < count && words[end] >> 32 == words[first] >> 32; end++)
            tied_positives += (int64_t)(words[end] & 1);
        const int64_t tied_negatives = end - first - tied_positives;
        twice_wins += tied_positives * (2 * negatives + tied_negatives);
        negatives += tied_negatives;
    }
    const int64_t pairs = negatives * (count - negatives);
    return pairs ? (double)twice_wins / (2 * (double)pairs) : NAN;
}

double kith_auc(int32_t count, const float *scores, const int32_t *classes, int32_t positive,
                uint64_t *scratch) {
    for (int32_t i = 0; i < count; i++) {
        if (isnan(scores[i])) return NAN;
        scratch[i] = kith_keyed(scores[i], classes[i] == positive);
    }
    return auc_of_ranked(count, scratch);
}

/* The logarithms of a row's sum of exponentials: over all classes, and over all but the top one. */
typedef struct {
    float all, rest;
} row_sums;

static uint64_t sum_row(int32_t class_count, const float *logits) {
    const int32_t top = kith_top_class(class_count, logits);
    float second = -INFINITY, sum = 0;
    for (int32_t c = 0; c < class_count; c++)
        if (c != top && logits[c] > second) second = logits[c];
    for (int32_t c = 0; c < class_count; c++)
        if (c != top) sum += expf(logits[c] - second);
    const float rest = second + logf(sum);
    const row_sums sums = {logits[top] + log1pf(expf(rest - logits[top])), rest};
    uint64_t word;
    memcpy(&word, &sums, sizeof word);
    return word;
}

/* Rises with the class's probability p: log p up to a half, and above that -log(1 - p). */
static float rank_of(float logit, uint64_t word) {
    row_sums sums;
    memcpy(&sums, &word, sizeof sums);
    return logit > sums.rest ? sums.all - sums.rest : logit - sums.all;
}

double kith_logit_auc(int32_t count, int32_t class_count, const float *logits,
                      const int32_t *classes, uint64_t *scratch) {
    uint64_t *sums = scratch + 2 * (int64_t)count;
    for (int64_t i = 0; i < count && class_count > 2; i++)
        sums[i] = sum_row(class_count, logits + i * class_count);
    double sum = 0;
    int32_t scored = 0;
    for (int32_t c = class_count == 2 ? 1 : 0; c < class_count; c++) {
        for (int32_t i = 0; i < count; i++) {
            const float *row = logits + (int64_t)i * class_count;
            const float score = class_count == 2 ? row[1] - row[0] : rank_of(row[c], sums[i]);
            if (isnan(score)) return NAN;
            scratch[i] = kith_keyed(score, classes[i] == c);
        }
        const double auc = auc_of_ranked(count, scratch);
        if (isnan(auc)) continue;
        sum += auc;
        scored++;
    }
    return scored ? sum / scored : NAN;
}

int32_t kith_top_class(int32_t class_count, const float *logits) {
    int32_t best = 0;
    for (int32_t c = 1; c < class_count; c++)
        if (logits[c] > logits[best]) best = c;
    return best;
}

double kith_logit_loss(int32_t count, int32_t class_count, const float *logits,
                       const int32_t *classes) {
    double loss = 0;
    for (int32_t i = 0; i < count; i++, logits += class_count) {
        const float top = logits[kith_top_class(class_count, logits)];
        float sum = 0;
        for (int32_t c = 0; c < class_count; c++) sum += expf(logits[c] - top);
        loss += logf(sum) + top - logits[classes[i]];
    }
    return loss / count;
}

double kith_accuracy(int32_t count, int32_t class_count, const float *logits,
                     const int32_t *classes) {
    int32_t right = 0;
    for (int32_t i = 0; i < count; i++, logits += class_count)
        right += kith_top_class(class_count, logits) == classes[i];
    return count ? (double)right / count : NAN;
}
