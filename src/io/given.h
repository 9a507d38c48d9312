/* Inputs in memory, each under a name that the readers open in place of a path.
 *
 * They belong to the thread that runs a job, as its locale does. So every reader finds them by the
 * path alone, and no command needs to know where its input lies. */
#ifndef KITH_IO_GIVEN_H
#define KITH_IO_GIVEN_H

#include "kith/data.h"
#include "kith/status.h"

/* Exactly one of the three is set. */
typedef struct kith_given {
    const char *name;
    const kith_table_data *table;
    const kith_sparse_data *sparse;
    const kith_fitted *fitted;
    const struct kith_given *older;
} kith_given;

/* Makes these the calling thread's, and returns those that it had. NULL is none. */
const kith_given *kith_use_given(const kith_given *newest);

/* NULL if `name` is a path. */
const kith_given *kith_find_given(const char *name);

/* Fails unless the sizes, codes and indices fit each other. */
kith_status kith_check_given(const kith_given *given, kith_error *error);

/* The failure for an input that is not `wanted`: "a table", say. */
kith_status kith_wrong_given(const kith_given *given, const char *wanted, kith_error *error);

#endif
