/* --text: a column of notes in place of the table's other columns. The counts of their words are
 * the run's sparse features. */
#ifndef KITH_JOBS_LOAD_TEXT_H
#define KITH_JOBS_LOAD_TEXT_H

#include "jobs/fit/prepare.h"

/* Refuses the options that make no sense beside --text. */
kith_status kith_check_text_options(const kith_run *run);

/* Builds basis->words, and saves the words in basis->state. */
kith_status kith_prepare_text(kith_run *run, const kith_cohort *cohort, kith_basis *basis);

/* Starts the text's first line, and tells the summary. */
void kith_describe_documents(kith_run *run, const kith_cohort *cohort);

/* NULL, or why a row's text says too little. */
const char *kith_lack_of_words(const kith_cohort *cohort, int32_t row);

#endif
