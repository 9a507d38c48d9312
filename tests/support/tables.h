/* Tables and cohorts as text, so that a test can state what it expects. For scratch tests. */
#ifndef KITH_TESTS_TABLES_H
#define KITH_TESTS_TABLES_H

#include "cohort/cohort.h"
#include "support/program.h"

#define STRINGS(...)                                                                               \
    ((kith_strings){KITH_COUNT(((const char *[]){__VA_ARGS__})), (const char *[]){__VA_ARGS__}})
#define TABLE_FIXTURE(name) KITH_SOURCE_DIR "/tests/fixtures/tables/" name

/* The column names and then each row, with | between cells and a line end after each. A cell with
 * a number shows that, and a value label as code:text. Notes follow, each after "# ". A failure
 * gives its message alone. */
const char *table_text(kith_strings paths, kith_read_options options);

/* The same for a file t.csv with this content. */
const char *csv_text(const char *content);

/* Plans and encodes t.csv, written anew unless `content` is NULL; or replays `fitted` on it unless
 * that is NULL. The caller frees `cohort`. */
kith_status make_cohort(const char *content, kith_cohort_options options, const kith_store *fitted,
                        kith_cohort *cohort, kith_error *error);

/* The classes and feature names, then each row's id, class and features; then what was dropped,
 * and the notes. */
const char *cohort_text(const kith_cohort *cohort);

#endif
