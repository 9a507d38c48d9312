/* A map of an embedding, for any page. It shows 1,000 nodes at most, and names none. */
#ifndef KITH_JOBS_REPORT_NODE_MAP_H
#define KITH_JOBS_REPORT_NODE_MAP_H

#include "jobs/run.h"
#include "report/page.h"

/* With kinds, `of_nodes` has the number of each node's, or -1. Without, it has their degrees. */
typedef struct {
    const int32_t *of_nodes;
    int32_t kind_count;
    const char *kinds[KITH_MAP_KINDS];
} kith_node_colours;

typedef struct {
    kith_picture picture; /* its map is NULL if fewer than two vectors differ from 0 */
    const char *caption;
} kith_node_map;

/* The map lives in the run's arena. It takes about 0.2 s at any size. */
kith_status kith_map_nodes(kith_run *run, const kith_matrix *vectors,
                           const kith_node_colours *colours, kith_node_map *out);

#endif
