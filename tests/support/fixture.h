/* A network with its cohort and weights, from a JSON file that a script in bench/reference wrote.
 */
#ifndef KITH_TESTS_FIXTURE_H
#define KITH_TESTS_FIXTURE_H

#include "models/neural.h"

typedef struct {
    const char *path;
    json_t *json;
    kith_arena arena;
    kith_store parameters;
    kith_matrix features;
    kith_sparse_matrix sparse;
    kith_csr graph;
    kith_population population;
    kith_examples train;
    kith_network network;
} fixture;

void load_fixture(fixture *f, const char *path);
void free_fixture(fixture *f);

json_t *fixture_field(const fixture *f, const char *name);

/* 0 outside the list of rows. */
double fixture_cell(const json_t *rows, int32_t row, int32_t column);

#endif
