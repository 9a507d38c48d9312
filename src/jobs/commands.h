#ifndef KITH_JOBS_COMMANDS_H
#define KITH_JOBS_COMMANDS_H

#include "jobs/run.h"

typedef struct {
    kith_command_info info; /* first, so that a pointer to it leads back here */
    unsigned option_sets;   /* beside KITH_OPTIONS_COMMON */
    int32_t fewest_inputs;
    bool needs_label;
    kith_status (*run)(kith_run *run);
} kith_command;

kith_status kith_run_fit(kith_run *run);
kith_status kith_run_predict(kith_run *run);
kith_status kith_run_explain(kith_run *run);
kith_status kith_run_check(kith_run *run);
kith_status kith_run_study(kith_run *run);
kith_status kith_run_suggest(kith_run *run);
kith_status kith_run_embed(kith_run *run);
kith_status kith_run_links(kith_run *run);
kith_status kith_run_advise(kith_run *run);
kith_status kith_run_rank(kith_run *run);
kith_status kith_run_synth(kith_run *run);

/* embed and links hand over to these with --hyper. Without it, they refuse its options. */
kith_status kith_run_hyper_embed(kith_run *run);
kith_status kith_run_hyper_links(kith_run *run);
kith_status kith_refuse_hyper_options(const kith_run *run);

#endif
