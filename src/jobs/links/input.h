/* From the user's ids to the nodes of a network, and back. */
#ifndef KITH_JOBS_LINKS_INPUT_H
#define KITH_JOBS_LINKS_INPUT_H

#include "io/edge_list.h"
#include "jobs/run.h"
#include "links/network.h"

/* Start from {0}. */
typedef struct {
    kith_edge_list list;
    kith_network network;
    int32_t *nodes[2];    /* for each id: its node when it stands in that column, or -1 */
    int32_t *ids;         /* for each node */
    kith_edge_list asked; /* the lines of --pairs */
    bool turned;          /* its header has the list's two names, in the other order */
} kith_link_input;

/* Reads the edges, settles their sides, and reads --pairs. The caller frees `input`, even after a
 * failure. */
kith_status kith_read_link_input(kith_run *run, kith_link_input *input);
void kith_free_link_input(kith_link_input *input);

static inline const char *kith_node_name(const kith_link_input *input, int32_t node) {
    return kith_dictionary_text(&input->list.ids, input->ids[node]);
}

/* The node of one end of a line of --pairs, or -1. */
int32_t kith_asked_node(const kith_link_input *input, int64_t line, int32_t column);

/* A mark for each node that --from or --to names; NULL without them. */
kith_status kith_mark_link_origins(kith_run *run, const kith_link_input *input, bool **marks);

#endif
