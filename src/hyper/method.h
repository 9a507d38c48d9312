/* A way to score tuples, learned from the known ones. A method is one file in this folder, and one
 * line in registry.c. */
#ifndef KITH_HYPER_METHOD_H
#define KITH_HYPER_METHOD_H

#include "embed/method.h"
#include "hyper/hypergraph.h"

enum { KITH_HYPER_DIMENSIONS = 64, KITH_SCORED_AT_ONCE = 192 };

typedef struct {
    const kith_hypergraph *graph; /* it has a tuple, and outlasts the model */
    const char *method;
    kith_embed_settings settings; /* here `dimensions` may be 0 too */
    int32_t epochs;               /* DHNE's, or the tensor's sweeps; 0: the method's own */
    bool for_vectors;             /* the vectors are wanted, and not the scores */
    uint64_t key;                 /* the same key gives the same model, at any thread count */
    const kith_monitor *monitor;
} kith_hyper_problem;

static inline int32_t kith_hyper_dimensions(const kith_hyper_problem *problem) {
    return problem->settings.dimensions ? problem->settings.dimensions : KITH_HYPER_DIMENSIONS;
}

typedef struct kith_hyper_model kith_hyper_model;

/* Scores up to KITH_SCORED_AT_ONCE tuples, each by itself; a likelier one scores higher. `scratch`
 * is zeroed at first, and then as the last call left it. */
typedef void kith_tuple_scorer(const kith_hyper_model *model, const kith_tuples *tuples,
                               float *scores, void *scratch);

struct kith_hyper_model {
    kith_matrix vectors; /* a row for each node */
    kith_tuple_scorer *score;
    kith_tuple_scorer
        *other_score; /* a pairwise method scores by the mean, and here by the least */
    size_t scratch_bytes;
    const void *state;
    const char *chosen; /* what validation tuples decided, as in "rank 16"; for vectors, a method's
                           name; or NULL */
    bool rough;         /* eigenvectors met the limit on their work before they had converged */
};

static inline void kith_swap_scorers(kith_hyper_model *model) {
    kith_tuple_scorer *first = model->score;
    model->score = model->other_score;
    model->other_score = first;
}

typedef struct {
    const char *name;
    const char *summary; /* one line */
    /* The model lives in `arena`. The caller frees `scratch` afterwards. */
    kith_status (*fit)(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error);
    bool by_pairs; /* its models have two ways to score */
} kith_hyper_method;

/* Those that are made for tuples, ended by NULL. Each method of src/embed serves as well. */
extern const kith_hyper_method *const kith_hyper_methods[];

/* For any method's name, from either registry. */
bool kith_scores_by_pairs(const char *method);
const char *kith_summary_of_hyper_method(const char *method);

/* The baseline: the product of the members' numbers of tuples. Its model has no vectors. */
kith_hyper_model kith_degree_model(const kith_hypergraph *graph);

/* By the method that the problem names. The model lives in `arena`. */
kith_status kith_fit_hyper(const kith_hyper_problem *problem, kith_arena *arena,
                           kith_hyper_model *out, kith_error *error);

/* On all threads. */
kith_status kith_score_tuples(const kith_hyper_model *model, const kith_tuples *tuples,
                              float *scores, const kith_monitor *monitor, kith_error *error);

#endif
