/* A way to give each node of a graph a vector, from the links alone. A method is one file in this
 * folder, and one line in registry.c. */
#ifndef KITH_EMBED_METHOD_H
#define KITH_EMBED_METHOD_H

#include "base/matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

enum { KITH_HIERARCHICAL_SOFTMAX = -1, KITH_HIGHEST_ORDER = 16 };

/* What AROPE factorises: the sum of weights[i] A^(i + 1), or else of katz^i A^(i + 1) for all i. */
typedef struct {
    int32_t order;
    double weights[KITH_HIGHEST_ORDER], katz;
} kith_proximity;

/* 0 stands for the method's own default, except in `dimensions`. */
typedef struct {
    int32_t dimensions;
    int32_t walks, length, window;
    int32_t negatives; /* or KITH_HIERARCHICAL_SOFTMAX */
    double p, q;       /* node2vec's return and in-out parameters */
    int32_t samples;   /* LINE's draws for each link */
    kith_proximity proximity;
} kith_embed_settings;

typedef struct {
    const kith_csr *graph;
    bool directed; /* a row lists the links that leave it; otherwise the graph is symmetric */
    kith_embed_settings settings;
    uint64_t key; /* the same key gives the same vectors, at any thread count */
    const kith_monitor *monitor;
    /* If not NULL: zeros, nodes x dimensions, in which skip-gram leaves its second vectors. */
    const kith_matrix *contexts;
} kith_embed_problem;

typedef struct {
    kith_matrix vectors; /* nodes x dimensions */
    bool rough;          /* an iteration met its limit before it had converged */
    /* AROPE's, for each column: the eigenvalue of the adjacency matrix, and of the proximity. */
    double *eigenvalues, *proximities;
} kith_embedding;

typedef struct {
    const char *name;
    const char *summary; /* one line */
    bool takes_directed;
    /* The embedding lives in `arena`, and nothing else is left there. */
    kith_status (*embed)(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error);
} kith_embed_method;

extern const kith_embed_method *const kith_embed_methods[]; /* ended by NULL */

const kith_embed_method *kith_find_embed_method(const char *name); /* NULL if there is none */

#endif
