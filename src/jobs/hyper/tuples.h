/* What `kith embed --hyper` and `kith links --hyper` share: their input and their method. */
#ifndef KITH_JOBS_HYPER_TUPLES_H
#define KITH_JOBS_HYPER_TUPLES_H

#include "hyper/method.h"
#include "hyper/twins.h"
#include "io/tuple_list.h"
#include "jobs/report/node_map.h"

/* Start from {0}, and free `list`. */
typedef struct {
    kith_tuple_list list;
    kith_hypergraph graph;
    const char *names[KITH_MAX_ARITY]; /* of the columns */
    const char *description;           /* "500 tuples of 20 ids in 'drug', ..." */
    kith_twin_columns twins;
} kith_known_tuples;

/* Checks the options, reads the command's one input, and enters it in the summary. */
kith_status kith_load_tuples(kith_run *run, kith_known_tuples *known);

/* Sets known->twins to the two columns that share the most ids, if those are over half of one's. */
kith_status kith_find_twin_columns(kith_run *run, kith_known_tuples *known);

/* Reads a file with the same columns into `list`, which the caller frees. In `tuples`, an id that
 * no known tuple has is -1. */
kith_status kith_load_more_tuples(kith_run *run, const kith_known_tuples *known, const char *path,
                                  kith_tuple_list *list, kith_tuples *tuples);

const char *kith_id_of_node(const kith_known_tuples *known, int32_t node);

/* -1 if the column has no such id. */
int32_t kith_node_of_id(const kith_known_tuples *known, int32_t column, kith_substring id);

static inline bool kith_has_unknown_id(const kith_tuples *tuples, int32_t number) {
    bool unknown = false;
    for (int32_t c = 0; c < tuples->arity; c++) unknown |= kith_tuple(tuples, number)[c] < 0;
    return unknown;
}

/* By the method and settings of the options. The model lives in `arena`. */
kith_status kith_fit_tuples(const kith_run *run, const kith_hypergraph *graph, bool for_vectors,
                            kith_arena *arena, kith_hyper_model *model);

/* For a map. Check run->arena.failed. */
kith_node_colours kith_colour_by_column(kith_run *run, const kith_known_tuples *known);

/* Enters what hidden tuples chose for the model in the summary, and warns if it is rough. */
void kith_tell_choice(kith_run *run, const kith_hyper_model *model);

#endif
