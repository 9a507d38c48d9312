/* Edge lists: two ids and an optional weight on each line of a text, or each row of a table. */
#ifndef KITH_IO_EDGES_H
#define KITH_IO_EDGES_H

#include "base/memory.h"
#include "io/text.h"
#include "kith/status.h"

/* Pairs in the order of the file, with its repeats and self-loops. Start from {0}. */
typedef struct {
    int64_t count;
    int32_t *from, *to; /* positions in `ids` */
    float *weights;     /* positive; NULL when the file gives none */
    int64_t left_out;   /* edges that touch an excluded id */
    uint64_t hash;      /* XXH3 of the file's bytes, after gunzip */
} kith_edges;

/* Reads the edges among `ids`, which are distinct. A weight of 0 is no edge. An id that is in
 * neither list is an error. `encoding` may be NULL. The caller frees `edges`, even after a failure.
 */
kith_status kith_edges_read(const char *path, const char *encoding, kith_strings ids,
                            kith_strings excluded_ids, kith_edges *edges,
                            const kith_monitor *monitor, kith_error *error);

void kith_edges_free(kith_edges *edges);

#endif
