/* How well the method of `kith links --hyper` finds tuples that it has not seen. */
#ifndef KITH_JOBS_HYPER_TEST_H
#define KITH_JOBS_HYPER_TEST_H

#include "jobs/hyper/tuples.h"
#include "jobs/links/findings.h"

typedef struct {
    const kith_known_tuples *known;
    const kith_tuples *given; /* those of --test; NULL: some of the known ones are hidden */
    int32_t open_column;      /* completion is tested on this one; or -1 */
} kith_tuple_test;

/* Leaves out->repeats at 0, with a warning, if too few tuples can be hidden. */
kith_status kith_test_tuples(kith_run *run, const kith_tuple_test *test, kith_link_test *out);

/* The method, the degrees alone, and for a pairwise method its other way of scoring: the order of
 * a test's rows. Returns how many there are. */
int32_t kith_line_up_models(const kith_run *run, const kith_hypergraph *graph,
                            const kith_hyper_model *method, kith_hyper_model *models,
                            const char **names);

/* Learns from nested shares of the tuples, tests each on the same hidden ones, and writes
 * sparsity.csv. The chart lives in the run's arena. */
kith_status kith_study_sparsity(kith_run *run, const kith_hypergraph *graph, kith_chart *chart);

#endif
