/* How well vectors predict labels, of which a row may have several, by the protocol of Perozzi,
 * Al-Rfou and Skiena 2014: a row that truly has k labels is given its k likeliest. */
#ifndef KITH_EVAL_MULTILABEL_H
#define KITH_EVAL_MULTILABEL_H

#include "base/sparse_matrix.h"
#include "kith/status.h"

typedef struct {
    double micro, macro;
} kith_f1;

/* One split. `labels` has a row for each vector, which lists its labels; the first `train` of the
 * `count` rows in `order` are learned from, and the others tested. Each label's own F1 is added to
 * `label_f1`. */
kith_status kith_test_labels(const kith_matrix *vectors, const kith_sparse_matrix *labels,
                             const int32_t *order, int32_t train, int32_t count, kith_f1 *out,
                             double *label_f1, const kith_monitor *monitor, kith_error *error);

typedef struct {
    double share; /* of the labelled rows that are learned from */
    int32_t repeats;
    uint64_t key;
} kith_label_protocol;

typedef struct {
    int32_t labelled, train;
    kith_f1 mean, deviation;
    kith_f1 baseline; /* of giving each row the commonest labels */
    double *label_f1;
} kith_label_scores;

/* The means over random splits of the rows that have a label, of which there are two at least. */
kith_status kith_score_labels(const kith_matrix *vectors, const kith_sparse_matrix *labels,
                              kith_label_protocol protocol, kith_arena *arena,
                              kith_label_scores *out, const kith_monitor *monitor,
                              kith_error *error);

#endif
