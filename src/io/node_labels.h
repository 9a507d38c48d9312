/* The labels of a graph's nodes: on each line a node, and then one label or several. */
#ifndef KITH_IO_NODE_LABELS_H
#define KITH_IO_NODE_LABELS_H

#include "base/sparse_matrix.h"
#include "io/dictionary.h"
#include "kith/status.h"

typedef struct {
    kith_sparse_matrix of_nodes; /* nodes x labels, with each label that some node has */
    const char **names;          /* of the labels */
    int32_t labelled;            /* nodes */
    int32_t absent;              /* labelled ids that are not among the nodes */
    const char *first_absent;
    bool had_header;
    uint64_t hash;
} kith_node_labels;

/* The file may be of any form that an edge list may. The result lives in `arena`. */
kith_status kith_node_labels_read(const char *path, const char *encoding,
                                  const kith_dictionary *nodes, kith_arena *arena,
                                  kith_node_labels *out, const kith_monitor *monitor,
                                  kith_error *error);

#endif
