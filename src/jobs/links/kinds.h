/* Whether an id that is in both columns names one node or two, as drug 1 and disease 1 do. */
#ifndef KITH_JOBS_LINKS_KINDS_H
#define KITH_JOBS_LINKS_KINDS_H

#include "graph/build.h"
#include "io/edge_list.h"
#include "jobs/run.h"

static inline kith_pairs kith_lines_of(const kith_edge_list *list) {
    return (kith_pairs){list->edges.count, list->edges.from, list->edges.to};
}

typedef struct {
    bool apart;        /* each column has its own nodes */
    const char *doubt; /* if not, why that may yet be so; or NULL */
} kith_kinds;

/* `out` starts as {0}. `columns` is from kith_mark_columns(), and has some ids in both. The header
 * and the ids settle it where they agree. Among numbers, any sign alone is an error that asks for
 * --sides.
 */
kith_status kith_judge_kinds(kith_run *run, const kith_edge_list *list, const uint8_t *columns,
                             kith_kinds *out);

/* Whether the two have the same headings, in opposite orders. */
bool kith_has_columns_turned(const kith_edge_list *list, const kith_edge_list *other);

#endif
