/* How well the method of `kith links --hyper` finds tuples that it has not seen. */
#ifndef KITH_JOBS_HYPER_TEST_H
#define KITH_JOBS_HYPER_TEST_H

#include "hyper/trial.h"
#include "jobs/hyper/tuples.h"
#include "jobs/links/findings.h"

typedef struct {
    const kith_known_tuples *known;
    int32_t open_column; /* completion is tested on this one; or -1 */

    /* With --test: its rows of known ids, the new ones among them, and those with the known. */
    kith_tuples rows;
    kith_tuple_set hidden, all;
    kith_trial trial;

    /* What the first split finds beside its figures. */
    char chosen[80];
    int32_t completed;
    double firsts[2], among_best[2];           /* of those, by the method and by the degrees */
    double all_rows_aucs[KITH_MOST_LINK_ROWS]; /* if some of `rows` are not new */
} kith_tuple_test;

/* Makes it a test on these tuples, in place of hidden ones. */
kith_status kith_give_test_tuples(kith_run *run, const kith_tuples *given, kith_tuple_test *test);

/* `out` has no repeats if too few tuples can be hidden. Splits may run side by side. */
kith_status kith_test_tuples(const kith_run *run, kith_tuple_test *test, int32_t repeat,
                             kith_link_test *out);

/* Enters what the figures do not say in the summary. */
void kith_tell_of_tuple_test(kith_run *run, const kith_tuple_test *test,
                             const kith_link_test *figures);

/* The method, the degrees alone, and for a pairwise method its other way of scoring: the order of
 * a test's rows. Returns how many there are. */
int32_t kith_line_up_models(const kith_run *run, const kith_hypergraph *graph,
                            const kith_hyper_model *method, kith_hyper_model *models,
                            const char **names);

/* Learns from nested shares of the tuples, tests each on the same hidden ones, and writes
 * sparsity.csv. The picture lives in the run's arena. */
kith_status kith_study_sparsity(kith_run *run, const kith_hypergraph *graph,
                                const kith_picture **out);

#endif
