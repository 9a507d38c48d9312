/* What `kith links` found, and its way into links.csv, summary.json, the terminal and report.html.
 * A link may have any number of ends. */
#ifndef KITH_JOBS_LINKS_FINDINGS_H
#define KITH_JOBS_LINKS_FINDINGS_H

#include "jobs/run.h"
#include "links/figures.h"
#include "report/page.h"

#define KITH_LINKS_FILE "links.csv"

/* The order of the table's rows. Any further baselines follow. */
enum { KITH_METHOD_ROW, KITH_DEGREE_ROW, KITH_MOST_LINK_ROWS = 4 };

typedef struct {
    int32_t repeats; /* 0: the links were too few to test on */
    int64_t known, hidden;
    int32_t row_count;
    kith_link_figures rows[KITH_MOST_LINK_ROWS];
} kith_link_test;

/* One line of links.csv. */
typedef struct {
    const char *const *ids;
    double score;        /* NaN for none */
    const char *status;  /* "new", "known", or why it has no score */
    const char *support; /* the known links that speak for it, separated by "; " */
} kith_proposal;

typedef struct {
    int32_t ends;
    const char *const *headings; /* of the ids' columns */
    int64_t count;
    bool asked; /* they are those of --pairs, in its order; otherwise the best, best first */
    /* What it returns need only last until the next call. */
    kith_proposal (*at)(void *user, int64_t index);
    void *user;
} kith_proposals;

typedef struct {
    const char *graph;  /* what was read, such as "500 nodes and 2000 links" */
    const char *scores; /* a sentence on what a score means */
    const char *method; /* sentences for a paper's methods */
    kith_link_test test;
    kith_proposals proposals;
    const kith_picture *map; /* may be NULL */
    const char *map_caption;
    const kith_picture *sparsity; /* may be NULL */
    /* Not NULL: the ids may be patients'. They go to a page of this name, and report.html, which is
     * the same page without them, may be shared. */
    const char *confidential_page;
} kith_link_findings;

/* Fails before the long work if a file could not take its place, and protects that of --pairs. */
kith_status kith_check_link_files(kith_run *run);

/* Writes all four. */
kith_status kith_write_link_findings(kith_run *run, const kith_link_findings *findings);

/* Whether the method beats the degrees alone, as a sentence without its full stop. */
const char *kith_popularity_verdict(const kith_link_figures *method);

kith_status kith_write_link_page(kith_run *run, const kith_link_findings *findings);

#endif
