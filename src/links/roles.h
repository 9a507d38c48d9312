/* Whether an id in the first column of a list has anything to do with the same id in the second. If
 * the columns hold two kinds that are each numbered from 1, the two meet by chance alone. */
#ifndef KITH_LINKS_ROLES_H
#define KITH_LINKS_ROLES_H

#include "graph/build.h"

typedef struct {
    /* Lines such as 7,7, and a line beside its reverse, are about as common as by chance. A list of
     * one kind has each of those never, or more often than shared links would explain. */
    bool meet_by_chance;
    /* Ids with like links in one column share further links, but those of an id in the other column
     * say nothing of them. */
    bool unrelated;
} kith_roles;

kith_status kith_compare_roles(int32_t ids, const kith_pairs *lines, kith_roles *out,
                               kith_error *error);

#endif
