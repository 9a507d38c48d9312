/* A column of free text as counts of words, in cohort->sparse. */
#ifndef KITH_COHORT_DOCUMENTS_H
#define KITH_COHORT_DOCUMENTS_H

#include "cohort/cohort.h"

/* The words that most documents hold are kept. */
enum { KITH_MOST_WORDS = 50000 };

/* Chooses the words, without a look at the labels, and fills cohort->documents and cohort->sparse.
 * A word in one document links it to nothing, and one in all tells none apart: both are left out.
 */
kith_status kith_read_documents(const kith_table *table, const char *column, kith_cohort *cohort,
                                const kith_monitor *monitor, kith_error *error);

/* Each row's words in the order of its text, as a matrix without values. */
static inline kith_sparse_matrix kith_tokens_of(const kith_cohort *cohort, int32_t words) {
    return (kith_sparse_matrix){cohort->rows, words, cohort->documents.offsets,
                                cohort->documents.tokens};
}

/* Leaves cohort->sparse with the TF-IDF weights of the commonest words, as plain sparse features,
 * and the documents without tokens. Check cohort->arena.failed. */
void kith_weigh_commonest_words(kith_cohort *cohort, int32_t count);

/* Adds the column's name and the words to `store`. Check store->arena.failed. */
void kith_save_documents(const kith_cohort *cohort, kith_store *store);

/* The name of the saved column; NULL if the store has none. */
const char *kith_saved_text_column(const kith_store *store);

/* As kith_read_documents, with the saved words. Others are passed over. */
kith_status kith_replay_documents(const kith_table *table, const char *column,
                                  const kith_store *store, kith_cohort *cohort,
                                  const kith_monitor *monitor, kith_error *error);

#endif
