/* When training ends, and which epoch's weights it keeps. */
#ifndef KITH_NN_STOPPING_H
#define KITH_NN_STOPPING_H

#include <stdbool.h>
#include <stdint.h>

/* Figures are those of the validation rows. A rule that lacks them keeps the last epoch. */
typedef enum {
    /* These keep the first epoch with the best figure, and stop `patience` epochs after it. */
    KITH_BEST_AUC,
    KITH_BEST_ACCURACY,
    KITH_BEST_TRAINING_LOSS,
    /* Kipf and Welling 2017: stops once the loss, with the penalty of the weight decay, exceeds its
     * mean over the `patience` epochs before, and keeps the last epoch. */
    KITH_LOSS_WINDOW,
    /* Velickovic et al. 2018: stops when for `patience` epochs neither loss nor accuracy has
     * matched its best, and keeps the last epoch at which both did. */
    KITH_LOSS_AND_ACCURACY,
    KITH_LAST_EPOCH
} kith_stopping_rule;

enum { KITH_LONGEST_WINDOW = 128 };

/* Start from {rule, patience}. A patience of 0 never stops. */
typedef struct {
    kith_stopping_rule rule;
    int32_t patience;

    int32_t seen, waited;
    double best, best_loss;
    double window[KITH_LONGEST_WINDOW];
} kith_stopping;

/* NaN where a figure is unknown. A rule reads only its own. */
typedef struct {
    double training_loss, loss, penalty, accuracy, auc;
} kith_epoch_figures;

typedef struct {
    bool best; /* keep these weights, unless a later epoch is best. If none is, keep the last */
    bool stop;
} kith_verdict;

kith_verdict kith_judge_epoch(kith_stopping *state, const kith_epoch_figures *figures);

#endif
