/* How well scores tell hidden links from false ones. A link may have any number of ends. */
#ifndef KITH_LINKS_FIGURES_H
#define KITH_LINKS_FIGURES_H

#include "eval/prevalence.h"
#include "kith/status.h"

enum { KITH_DEPTHS = 3, KITH_DEEPEST = 1000, KITH_ROC_POINTS = 61 };

/* Precision is measured among the best 10, 100 and 1000. */
static inline int32_t kith_depth(int32_t index) {
    return index == 0 ? 10 : index == 1 ? 100 : KITH_DEEPEST;
}

/* The share of false links that pass at a point of the ROC curve. The points crowd at its start. */
static inline double kith_false_share(int32_t point) {
    return (double)(point * point) / ((KITH_ROC_POINTS - 1) * (KITH_ROC_POINTS - 1));
}

typedef struct {
    int32_t links, others; /* both above 0 */
    const float *scores;   /* of the hidden links, and then of the false ones; none is NaN */
    const float *degrees;  /* what the degrees alone give the same */
} kith_link_trial;

typedef struct {
    kith_interval auc;
    kith_interval gain; /* in AUC over the degrees alone, paired as by DeLong and others (1988) */
    double average_precision;
    double roc[KITH_ROC_POINTS]; /* the share of the hidden links that pass */
} kith_link_verdict;

kith_status kith_judge_links(const kith_link_trial *trial, kith_link_verdict *out,
                             kith_error *error);

/* One row of the table. */
typedef struct {
    const char *name;
    kith_link_verdict random;  /* against false links drawn at random */
    kith_link_verdict matched; /* against false links whose ends have the hidden ones' degrees */
    double precision[KITH_DEPTHS]; /* the share of hidden links among the best candidates, or NaN */
    bool shortlisted;              /* those are the best of a shortlist, and not of all */
} kith_link_figures;

/* `hits` says of the best `count` candidates, best first, whether each is a hidden link. */
void kith_measure_precision(const bool *hits, int32_t count, kith_link_figures *out);

/* The order of the table's rows. A third is another baseline, or another way of scoring. */
enum { KITH_METHOD_ROW, KITH_DEGREE_ROW, KITH_THIRD_ROW, KITH_MOST_LINK_ROWS };

typedef struct {
    int32_t repeats; /* how many splits it is the mean of; 0: the links were too few to test on */
    int32_t hidden, row_count;
    kith_link_figures rows[KITH_MOST_LINK_ROWS];
} kith_link_test;

/* Moves `mean` to cover one more split, if that was tested. Splits share their links, so an
 * interval keeps the mean width of theirs. */
void kith_add_split(kith_link_test *mean, const kith_link_test *split);

#endif
