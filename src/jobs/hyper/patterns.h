/* The tuples that --complete or --from ask for, as patterns with KITH_OPEN in their free places. */
#ifndef KITH_JOBS_HYPER_PATTERNS_H
#define KITH_JOBS_HYPER_PATTERNS_H

#include "jobs/hyper/tuples.h"

/* Without either option there is one, which is all open. They live in the run's arena. */
kith_status kith_read_patterns(kith_run *run, const kith_known_tuples *known, kith_tuples *out);

#endif
