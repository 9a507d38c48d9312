/* --labels: how well an embedding predicts the nodes' labels. */
#ifndef KITH_JOBS_EMBED_LABEL_TEST_H
#define KITH_JOBS_EMBED_LABEL_TEST_H

#include "eval/multilabel.h"
#include "io/node_labels.h"
#include "jobs/run.h"

/* Start from {0}. It lives in the run's arena. */
typedef struct {
    kith_node_labels labels;
    int32_t *sizes; /* of each label */
    kith_label_scores scores;
} kith_label_test;

/* Before the long work, so that a faulty file is refused at once. */
kith_status kith_load_node_labels(kith_run *run, const kith_dictionary *nodes,
                                  kith_label_test *test);

/* Enters the scores in the summary and the text. */
kith_status kith_run_label_test(kith_run *run, const kith_matrix *vectors, kith_label_test *test);

#endif
