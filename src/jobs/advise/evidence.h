/* What the features, the links and both say about the labels. Test rows play no part. */
#ifndef KITH_JOBS_ADVISE_EVIDENCE_H
#define KITH_JOBS_ADVISE_EVIDENCE_H

#include "eval/homophily.h"
#include "jobs/fit/examples.h"

enum { KITH_FEATURES_ALONE, KITH_LINKS_ALONE, KITH_BOTH, KITH_SOURCE_COUNT };

typedef struct {
    bool measured;
    kith_interval auc, accuracy;
    kith_interval gain; /* of both over this one, in AUC */
} kith_source_figures;

typedef struct {
    int32_t labels, folds; /* 0 folds: the labels are too few */
    double commonest;      /* the share of the largest class */
    kith_source_figures sources[KITH_SOURCE_COUNT];
    kith_homophily homophily;
} kith_source_evidence;

kith_status kith_try_sources(kith_run *run, const kith_cohort *cohort, const kith_basis *basis,
                             kith_source_evidence *evidence);

/* Tells the summary and the text what follows from it, and what to run. */
void kith_give_verdict(kith_run *run, const kith_source_evidence *evidence);

#endif
