/* A comparison of a column with a value, such as age<18 or sex=male. */
#ifndef KITH_COHORT_COMPARISON_H
#define KITH_COHORT_COMPARISON_H

#include "cohort/cohort.h"

typedef enum { KITH_UNDECIDED = -1, KITH_FALSE, KITH_TRUE } kith_verdict;

/* Writes a kith_verdict for each of the cohort's rows: undecided where the cell is missing.
 * `column` is the one compared. `option` ("--exclude") is for messages. */
kith_status kith_compare(const kith_table *table, const char *text, const char *option,
                         const kith_cohort *cohort, int32_t *verdicts, int32_t *column,
                         kith_error *error);

/* Only the column that it compares. */
kith_status kith_compared_column(const kith_table *table, const char *text, const char *option,
                                 int32_t *column, kith_error *error);

/* Whether the text holds a comparison's sign. */
bool kith_has_comparison_sign(const char *text);

/* Whether two labels, each a column or a comparison, differ in nothing but their spelling. */
kith_status kith_same_rule(const char *a, const char *b, bool *same, kith_error *error);

#endif
