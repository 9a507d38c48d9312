/* How good risks are, judged on rows whose labels played no part in them. */
#ifndef KITH_EVAL_PERFORMANCE_H
#define KITH_EVAL_PERFORMANCE_H

#include "eval/prevalence.h"
#include "kith/status.h"

typedef struct {
    int32_t rows, class_count;
    const double *risks;    /* rows x class_count */
    kith_examples examples; /* with groups numbered below `rows` */
    /* The fold of each example, or NULL if one fit made all the risks. Only the risks of one fit
     * are ranked against each other: pooling them would bias the AUC downwards. */
    const int32_t *folds;
    const double *prevalence; /* the mix of classes to which the figures are weighted */
} kith_judged_risks;

/* With several classes, the AUC is the mean of each against the rest. What cannot be had is NaN. */
typedef struct {
    kith_interval auc;
    double brier;          /* 0 is perfect. With several classes, half the sum over them */
    double baseline_brier; /* of giving everyone the prevalence */
    double slope;          /* below 1 the risks are too extreme, and above 1 too timid */
    /* Half the width of their 95% intervals. The slope has one only with two classes. */
    double brier_margin, slope_margin;
    /* Of class 1, among the examples as they are: those who have it, over the sum of its risks. */
    kith_interval observed_over_expected;
} kith_performance;

kith_status kith_measure_performance(const kith_judged_risks *judged, kith_performance *out,
                                     kith_error *error);

typedef struct {
    double own, other;        /* AUCs */
    kith_interval difference; /* own less other, paired as by DeLong and others (1988) */
    kith_interval own_interval;
} kith_auc_comparison;

/* `other` has the shape of judged->risks. Only the order of its values counts. */
kith_status kith_compare_aucs(const kith_judged_risks *judged, const double *other,
                              kith_auc_comparison *out, kith_error *error);

/* Wilson's 95% interval of a share. */
kith_interval kith_wilson_interval(double share, double trials);

#endif
