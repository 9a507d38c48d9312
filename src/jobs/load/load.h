/* From the files that a run names to a cohort: the first stage of every command that reads one. */
#ifndef KITH_JOBS_LOAD_LOAD_H
#define KITH_JOBS_LOAD_LOAD_H

#include "cohort/cohort.h"
#include "graph/csr.h"
#include "jobs/run.h"

/* Reads and joins the tables, and lists them among the summary's inputs. The caller frees `table`,
 * even after a failure. */
kith_status kith_load_table(kith_run *run, kith_strings paths, kith_table *table);

/* The same for a fitted model, whose own --missing codes apply as well. */
kith_status kith_load_new_table(kith_run *run, kith_strings paths, kith_strings fitted_missing,
                                const char *text, kith_table *table);

kith_read_options kith_read_options_of(const kith_run *run, kith_strings fitted_missing,
                                       const char *text);
kith_cohort_options kith_cohort_options_of(const kith_run *run);

/* Reads the run's inputs, encodes them, and leaves out the columns that leak the label. The caller
 * frees `cohort`, even after a failure. */
kith_status kith_load_cohort(kith_run *run, bool labels_optional, kith_cohort *cohort);

/* Reads --edges as a graph over the cohort's rows. It lives in `arena`. */
kith_status kith_load_edges(kith_run *run, const kith_cohort *cohort, kith_arena *arena,
                            kith_csr *graph);

/* Tells the summary and the text of the rows left out, the classes and the notes. */
void kith_describe_patients(kith_run *run, const kith_cohort *cohort);

/* Tells the summary and the text which rows and columns are used, which are not, and why. */
void kith_describe_cohort(kith_run *run, const kith_cohort *cohort);

/* What the text calls a row. Those of the user's own graph need not be patients. */
static inline const char *kith_row_noun(const kith_run *run) {
    return run->options->edges ? "node" : "patient";
}

#endif
