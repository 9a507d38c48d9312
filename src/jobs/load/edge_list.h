/* The input of the commands that take an edge list and no table. */
#ifndef KITH_JOBS_LOAD_EDGE_LIST_H
#define KITH_JOBS_LOAD_EDGE_LIST_H

#include "graph/csr.h"
#include "io/edge_list.h"
#include "jobs/run.h"

/* Warns of ids that may be one node, spelt in two ways. */
kith_status kith_warn_of_lookalikes(kith_run *run, const kith_dictionary *ids);

/* An id such as NA, which usually marks a missing value; or NULL. */
const char *kith_gap_among(const kith_dictionary *ids);

/* Reads the command's one input, and enters it in the summary. Set list->exact first, if wanted.
 * The caller frees `list`, even after a failure. */
kith_status kith_load_edge_list(kith_run *run, kith_edge_list *list);

/* The list as a graph in the run's arena, directed with --directed. Self-loops are taken out of the
 * list too, and a repeated edge keeps its largest weight; both are remarked on, as are nodes that
 * are left without an edge. No edge at all is an error. */
kith_status kith_graph_of_list(kith_run *run, kith_edge_list *list, kith_csr *graph);

/* The same for edges among any number of nodes, in any arena. */
kith_status kith_graph_of_edges(kith_run *run, int32_t nodes, kith_edges *edges, kith_arena *arena,
                                kith_csr *graph);

/* Sets `marks`, one for each id, for those that an option's lists name. */
kith_status kith_mark_named(kith_run *run, const char *option, const kith_strings *named,
                            const kith_dictionary *ids, bool *marks);

/* Sets `marks`, one for each id, for those that --from names. */
kith_status kith_mark_origins(kith_run *run, const kith_edge_list *list, bool *marks);

#endif
