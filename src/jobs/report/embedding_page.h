/* report.html and map.svg for `kith embed`. They name no node. */
#ifndef KITH_JOBS_REPORT_EMBEDDING_PAGE_H
#define KITH_JOBS_REPORT_EMBEDDING_PAGE_H

#include "embed/method.h"
#include "jobs/label_test.h"

/* `answer` says in a sentence what was embedded, and how. `test` is NULL without labels. */
kith_status kith_write_embedding_page(kith_run *run, const char *answer, const kith_csr *graph,
                                      const kith_matrix *vectors, const kith_label_test *test);

#endif
