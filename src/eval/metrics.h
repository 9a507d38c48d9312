/* How well scores match known classes. Nothing here allocates. */
#ifndef KITH_EVAL_METRICS_H
#define KITH_EVAL_METRICS_H

#include <stdint.h>

/* The words of scratch that an AUC over `count` rows needs. */
static inline int64_t kith_auc_scratch(int32_t count) {
    return 3 * (int64_t)count;
}

/* The chance that a row of class `positive` scores above any other row, with ties as one half.
 * NaN if either side is empty or a score is NaN. Time O(count). */
double kith_auc(int32_t count, const float *scores, const int32_t *classes, int32_t positive,
                uint64_t *scratch);

/* From count x class_count logits, without padding. Rows are ranked by a class's probability, in a
 * form that does not saturate. Several classes give the mean of each against the rest, over
 * those that have a row. NaN if fewer than two do. */
double kith_logit_auc(int32_t count, int32_t class_count, const float *logits,
                      const int32_t *classes, uint64_t *scratch);

/* The class of one row's largest logit, or the first such. */
int32_t kith_top_class(int32_t class_count, const float *logits);

/* The mean softmax cross-entropy. */
double kith_logit_loss(int32_t count, int32_t class_count, const float *logits,
                       const int32_t *classes);

/* The share of rows whose top class is their own. NaN for no rows. */
double kith_accuracy(int32_t count, int32_t class_count, const float *logits,
                     const int32_t *classes);

#endif
