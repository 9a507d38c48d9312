#ifndef KITH_BASE_ERROR_H
#define KITH_BASE_ERROR_H

#include "kith/status.h"

void kith_set_message(kith_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message and yields the status. A macro, so that static analysis sees the status. */
#define kith_fail(error, status, ...) (kith_set_message((error), __VA_ARGS__), (status))

#define kith_out_of_memory(error) kith_fail((error), KITH_ERR_MEMORY, "out of memory")

/* Returns a failure to the caller. For functions that hold nothing to release. */
#define KITH_TRY(call)                                                                             \
    do {                                                                                           \
        const kith_status try_status = (call);                                                     \
        if (try_status != KITH_OK) return try_status;                                              \
    } while (0)

#endif
