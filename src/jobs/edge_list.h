/* The input of the commands that take an edge list and no table. */
#ifndef KITH_JOBS_EDGE_LIST_H
#define KITH_JOBS_EDGE_LIST_H

#include "io/edge_list.h"
#include "jobs/run.h"

/* Reads the command's one input, and enters it in the summary. Set list->exact first, if wanted.
 * The caller frees `list`, even after a failure. */
kith_status kith_load_edge_list(kith_run *run, kith_edge_list *list);

/* Sets `marks`, one for each id, for those that --from names. */
kith_status kith_mark_origins(kith_run *run, const kith_edge_list *list, bool *marks);

#endif
