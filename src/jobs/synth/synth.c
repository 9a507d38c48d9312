/* kith synth: data to try kith on. */
#include "jobs/synth/synth.h"

#include <string.h>

#include "base/numbers.h"
#include "jobs/commands.h"

/* The experiments of Cui's KDD 2020 tutorial; the last two are those of Wang et al. 2020. */
static const struct {
    const char *name;
    kith_block_model model;
} GRAPHS[] = {{"sbm", {5000, 10, 32, 0.025, 0.001, 0}},
              {"features", {900, 3, 50, 0.03, 0.03, 1}},
              {"topology", {900, 3, 50, 0.03, 0.0015, 0}}};

kith_status kith_run_synth(kith_run *run) {
    const kith_options *options = run->options;
    const char *kind = options->inputs.count == 1 ? options->inputs.items[0] : "";
    kith_put(run, run->summary, "synthetic", json_true());
    for (int32_t i = 0; i < KITH_COUNT(GRAPHS); i++)
        if (strcmp(kind, GRAPHS[i].name) == 0) return kith_make_up_graph(run, GRAPHS[i].model);
    if (strcmp(kind, "cohort") != 0)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "synth makes one of 'cohort', 'sbm', 'features' and 'topology'");
    if (options->blocks || options->within || options->between || options->signal ||
        options->columns || options->block_labels)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "a cohort takes --rows and --labels; the other options shape a graph");
    return kith_make_up_cohort(run);
}
