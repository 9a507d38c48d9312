/* How kith's calls report failure and progress. The library never exits, aborts or prints. */
#ifndef KITH_STATUS_H
#define KITH_STATUS_H

#include <stdbool.h>

#define KITH_API __attribute__((visibility("default")))

typedef enum {
    KITH_OK = 0,
    KITH_ERR_USAGE,  /* an argument or option is out of range */
    KITH_ERR_INPUT,  /* the data cannot be used; the message says where */
    KITH_ERR_OUTPUT, /* a result could not be written */
    KITH_ERR_MEMORY,
    KITH_CANCELLED
} kith_status;

/* Filled by a call that fails. Every call accepts NULL in its place. */
typedef struct {
    char message[1024];
} kith_error;

/* Watches a long call. Every call accepts NULL in its place, and either function may be NULL. */
typedef struct {
    /* `fraction` runs from 0 to 1 within each stage. Called on the caller's thread only. */
    void (*progress)(void *user, const char *stage, double fraction);
    /* True ends the call with KITH_CANCELLED. Called often, and from any thread. */
    bool (*cancelled)(void *user);
    void *user;
} kith_monitor;

#endif
