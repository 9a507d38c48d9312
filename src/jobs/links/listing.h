/* The lines of links.csv for pairs: the best new ones, or those of --pairs. */
#ifndef KITH_JOBS_LINKS_LISTING_H
#define KITH_JOBS_LINKS_LISTING_H

#include "jobs/links/findings.h"
#include "jobs/links/input.h"
#include "links/scorer.h"

/* `origins` may be NULL. Sets all but the headings. The lines live in the run's arena, and refer to
 * `input`. */
kith_status kith_list_links(kith_run *run, const kith_link_input *input, const kith_scorer *scorer,
                            const bool *origins, kith_proposals *out);

#endif
