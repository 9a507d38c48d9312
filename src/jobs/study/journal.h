/* The cells that a study has finished, kept as they come so that no kill loses one.
 *
 * Each run appends to a file of its own in the output's folder "cells", so shards can share that
 * folder, on a network drive too. A file is lines of JSON: the study's identity, then one cell to a
 * line. A line that a kill cut short is not JSON, and is passed over. */
#ifndef KITH_JOBS_STUDY_JOURNAL_H
#define KITH_JOBS_STUDY_JOURNAL_H

#include "jobs/study/grid.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    const char *output; /* NULL: nothing is recorded */
    /* All that a cell's numbers depend on beside its place, by the names that a message gives it.
     */
    const json_t *identity;
    FILE *stream;
    int64_t files_read;
} kith_journal;

/* Marks the grid's cells that `folder` holds as finished, and refuses those of another study. If
 * `merging`, the new cells are copied to the journal. */
kith_status kith_read_journal(kith_journal *journal, const char *folder, bool merging,
                              const kith_study_grid *grid, kith_error *error);

/* Not for several threads at once. */
kith_status kith_record_cell(kith_journal *journal, const kith_study_grid *grid,
                             kith_study_cell cell, kith_error *error);

void kith_close_journal(kith_journal *journal);

#endif
