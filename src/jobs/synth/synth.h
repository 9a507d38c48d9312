/* What kith synth can make up. */
#ifndef KITH_JOBS_SYNTH_SYNTH_H
#define KITH_JOBS_SYNTH_SYNTH_H

#include "jobs/run.h"

kith_status kith_make_up_cohort(kith_run *run);

/* A stochastic block model, whose blocks are the classes. */
typedef struct {
    int32_t nodes, blocks, columns;
    double within, between; /* the chance of a link */
    double signal;          /* scales the blocks' centres; at 0 the columns are noise */
} kith_block_model;

/* The run's options override `model`. */
kith_status kith_make_up_graph(kith_run *run, kith_block_model model);

#endif
