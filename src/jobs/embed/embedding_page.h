/* report.html and map.svg for `kith embed`. They name no node. */
#ifndef KITH_JOBS_EMBED_EMBEDDING_PAGE_H
#define KITH_JOBS_EMBED_EMBEDDING_PAGE_H

#include "embed/method.h"
#include "jobs/embed/label_test.h"
#include "jobs/report/node_map.h"

/* `answer` says in a sentence what was embedded, and how. `test` is NULL without labels. */
kith_status kith_write_embedding_page(kith_run *run, const char *answer, const kith_csr *graph,
                                      const kith_matrix *vectors, const kith_label_test *test);

typedef struct {
    const char *answer;
    const char *method, *summary; /* its name, and its one line */
    const kith_matrix *vectors;
    kith_node_colours colours;
    const char *colours_note; /* goes on with the map's caption; may be NULL */
    const kith_label_test *test;
} kith_embedding_findings;

/* The same for vectors of anything else than a graph. */
kith_status kith_write_vectors_page(kith_run *run, const kith_embedding_findings *findings);

#endif
