/* What `kith links` found, and its way into links.csv, summary.json, the terminal and report.html.
 * A link may have any number of ends. */
#ifndef KITH_JOBS_LINKS_FINDINGS_H
#define KITH_JOBS_LINKS_FINDINGS_H

#include "io/dictionary.h"
#include "io/limits.h"
#include "jobs/report/node_map.h"
#include "jobs/run.h"
#include "links/figures.h"
#include "report/page.h"

#define KITH_LINKS_FILE "links.csv"

/* Those from KITH_UNKNOWN_ID on have no score. */
typedef enum {
    KITH_NEW_LINK,
    KITH_KNOWN_LINK,
    KITH_KNOWN_IN_REVERSE,
    KITH_UNKNOWN_ID,
    KITH_SAME_NODE,
    KITH_SAME_SIDE,
    KITH_LINK_STATUSES
} kith_link_status;

const char *kith_name_of_link_status(kith_link_status status);

/* One line of links.csv. */
typedef struct {
    const char *ids[KITH_MAX_ARITY];
    double score; /* NaN for none */
    kith_link_status status;
    kith_buffer support; /* text: the known links that speak for it, separated by "; " */
    bool failed;         /* that ran out of memory */
} kith_proposal;

/* Adds one entry to the support: the words, with `joint` between them. */
void kith_add_support(kith_proposal *proposal, int32_t count, const char *const *words,
                      const char *joint);

typedef struct {
    int32_t ends;
    const char *const *headings; /* of the ids' columns */
    int64_t count;               /* with --pairs, those in its order; otherwise the best first */
    /* `out` comes without a score or any support. */
    void (*fill)(const void *user, int64_t index, kith_proposal *out);
    const void *user;
    kith_proposal latest;
} kith_proposals;

/* It lasts until the next call. */
const kith_proposal *kith_proposal_at(kith_proposals *proposals, int64_t index);

static inline const char *kith_support_of(const kith_proposal *proposal) {
    return proposal->support.length ? proposal->support.bytes : "";
}

typedef struct {
    const char *graph;  /* what was read, such as "500 nodes and 2000 links" */
    const char *scores; /* a sentence on what a score means */
    const char *method; /* sentences for a paper's methods */
    kith_link_test test;
    kith_proposals proposals;
    kith_node_map map;            /* may be zeros */
    const kith_picture *sparsity; /* may be NULL */
    /* Not NULL: the ids may be patients'. They go to a page of this name, and report.html, which is
     * the same page without them, may be shared. */
    const char *confidential_page;
} kith_link_findings;

/* Writes all four. */
kith_status kith_write_link_findings(kith_run *run, kith_link_findings *findings);

/* Whether the method beats the degrees alone, as a sentence without its full stop. */
const char *kith_popularity_verdict(const kith_link_figures *method);

kith_status kith_write_link_page(kith_run *run, kith_link_findings *findings);

#endif
