#ifndef KITH_JOBS_PREDICT_FITTED_H
#define KITH_JOBS_PREDICT_FITTED_H

#include "jobs/predict/predictor.h"

/* Nothing writes to it once it is loaded, so jobs on any threads may share it. */
struct kith_fitted {
    kith_predictor predictor;
    uint64_t hash;
    char *summary;
};

#endif
