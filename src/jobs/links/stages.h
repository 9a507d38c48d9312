/* The course of `kith links`, on pairs or tuples: test the method, refit it, and list. */
#ifndef KITH_JOBS_LINKS_STAGES_H
#define KITH_JOBS_LINKS_STAGES_H

#include "jobs/run.h"
#include "links/figures.h"

/* Fails before the long work if a file could not take its place. */
kith_status kith_check_link_files(kith_run *run);

typedef struct {
    int64_t links;
    int32_t repeats;
    /* One split, of which `out` starts as zeros. Its run has options, a monitor and an error only.
     */
    kith_status (*test)(const kith_run *run, void *user, int32_t repeat, kith_link_test *out);
    /* The refit and all that follows from it; or NULL. */
    kith_status (*list)(kith_run *run, void *user);
    void *user;
    bool in_order; /* the listing uses what a test leaves */
} kith_link_stages;

/* The splits and the listing may run side by side. `mean` starts as zeros. */
kith_status kith_test_and_list(kith_run *run, const kith_link_stages *stages, kith_link_test *mean);

#endif
