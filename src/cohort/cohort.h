/* From a table to the patients, labels and raw features that the rest of kith works on.
 *
 *     fit:      kith_cohort_plan, kith_cohort_encode, [kith_cohort_drop], kith_cohort_save
 *     predict:  kith_cohort_replay
 *     check:    kith_cohort_plan
 *
 * A cohort keeps no pointer into its table or options. The caller frees it, even after a failure.
 */
#ifndef KITH_COHORT_COHORT_H
#define KITH_COHORT_COHORT_H

#include "base/matrix.h"
#include "base/sparse_matrix.h"
#include "base/store.h"
#include "io/table.h"

/* All may be zero. Each item of a list is passed as typed: kith splits it at commas. */
typedef struct {
    const char *label; /* a column, or a comparison such as CAP>=285 */
    const char *id, *split, *group, *compare, *text;
    const char *positive;
    kith_strings drop, keep, categorical; /* lists of names, or patterns with * */
    kith_strings exclude;                 /* one comparison each */
    const char *replaced;                 /* not NULL: no column is a feature, for this reason */
    bool linked;                          /* there is a graph, so no column need be left */
    kith_strings by;                      /* as `drop`: the columns of the subgroups */
    bool labels_optional; /* accept a label column with fewer than two classes so far */
    /* For a replay of a sample: NULL, or what the notes are to count in each column. */
    const struct kith_cohort_column *totals;
    /* For a replay of a part, in place of `exclude`: why each row of the file is left out, or NULL.
     */
    const char *const *excluded;
    bool roles_only; /* the table has cells only in the columns that these options name */
} kith_cohort_options;

typedef enum { KITH_SPLIT_NONE, KITH_SPLIT_TRAIN, KITH_SPLIT_VAL, KITH_SPLIT_TEST } kith_split;

typedef enum {
    KITH_TYPE_EMPTY,
    KITH_TYPE_NUMBER,
    KITH_TYPE_CATEGORY,
    KITH_TYPE_DATE,
    KITH_TYPE_FREE_TEXT
} kith_column_type;

/* "number", "category" and so on. */
const char *kith_type_name(kith_column_type type);

/* How one column was read. Its figures count the kept rows only. */
typedef struct kith_cohort_column {
    const char *name;
    const char *description; /* its variable label, or NULL */
    kith_column_type type;
    const char *dropped; /* why it is no feature ("62% missing"); NULL if it is one */
    bool has_role;       /* it is dropped for being the id, label, split, group or score */
    bool kept_by_user;   /* --keep names it, so no guard may drop it */
    int8_t direction;    /* 1 if --higher names it, and -1 if --lower does */
    const char *problem; /* a message naming a cell that stops it from being a feature, or NULL */
    int32_t missing;
    int32_t censored;        /* cells such as <5 */
    double minimum, maximum; /* of numbers */
    /* Sorted. Two categories make one feature, which is 1 for the second; more make one each. */
    int32_t category_count;
    const char **categories;
    double *codes;         /* the number behind each category, or NaN */
    const char *respelled; /* an example of spellings that were merged, or NULL */
    int32_t first_feature, feature_count;
    bool absent;    /* after a replay: the new table lacks it */
    int32_t unseen; /* after a replay: cells of a category that the fit never saw */
    const char *first_unseen;
} kith_cohort_column;

typedef struct {
    const char *id;
    const char *reason; /* the first exclusion that it met: "excluded by age<18". Rows with the
                           same reason share the pointer. */
} kith_dropped_row;

/* The patients divided by one column. */
typedef struct {
    const char *column, *description; /* the second may be NULL */
    int32_t count;
    const char **names;
    int32_t *of_row; /* -1 where the cell is missing */
} kith_subgroups;

/* A column of free text. Its words are numbered as the columns of the cohort's `sparse`. */
typedef struct {
    const char *column; /* NULL if the cohort has none */
    const char **words;
    int32_t *lengths; /* each row's count of words, with those that were left out */
    int64_t *offsets; /* rows + 1: where each row's tokens start */
    int32_t *tokens;  /* the words that were kept, in the order of the text */
    int64_t words_read, words_used;
    int32_t empty; /* texts without a word */
} kith_documents;

enum { KITH_UNLABELLED = -1 };

/* Start from {0}. */
typedef struct {
    bool replayed;         /* these are new rows, in the encoding of an earlier fit */
    bool columns_replaced; /* `features` has no columns, and the caller supplies `sparse` */
    bool featureless;      /* so it is here, where `sparse` only tells a graph's nodes apart */
    int32_t rows;
    const char **ids;    /* as written; without an id column, the table's row number from 1 */
    int32_t *table_rows; /* where each lies in the table */

    const char *label;        /* its variable label, or its name; NULL if that is not known */
    int32_t class_count;      /* 0 without a label */
    const char **class_names; /* a comparison's are "0" and "1" */
    double *class_codes;      /* the number behind each, or NaN */
    bool has_positive;        /* there are two classes, and class 1 is known to be the positive */
    int32_t *classes;         /* each row's class, or KITH_UNLABELLED; never NULL */
    kith_split *splits;       /* NULL without a split column */
    int32_t *groups;          /* NULL without a group column. From 0; an empty cell is alone */
    double *compared;         /* NULL without a score to compare with. NaN where it is missing */

    int32_t column_count; /* every column of the table; after a replay, the fit's kept ones */
    kith_cohort_column *columns;
    kith_matrix features;       /* NaN where missing. A category is 0 or 1 */
    int32_t *feature_columns;   /* each feature's place in `columns` */
    const char **feature_names; /* "age", "sex=male" */

    kith_sparse_matrix sparse; /* of 0 columns if there is none. Its rows are normalised, unless
                                  they count words */
    kith_documents documents;

    int32_t subgroup_count;
    kith_subgroups *subgroups;

    int32_t dropped_row_count;
    kith_dropped_row *dropped_rows;
    const char **dropped_ids; /* the same rows' ids, for kith_edges_read */
    kith_notes notes;         /* the table's notes, then the cohort's own: show them all */
    kith_arena arena;
} kith_cohort;

/* Chooses the rows, reads their labels and decides each column's fate. Builds no features. */
kith_status kith_cohort_plan(const kith_table *table, const kith_cohort_options *options,
                             kith_cohort *cohort, const kith_monitor *monitor, kith_error *error);

/* Builds the features; fails if a kept column has a problem, or none is kept. To save memory it
 * uses up the cells of the kept columns of numbers, which cannot be read again. */
kith_status kith_cohort_encode(kith_table *table, kith_cohort *cohort, const kith_monitor *monitor,
                               kith_error *error);

/* Drops each kept column c whose reasons[c] is not NULL, and closes up the features. The reasons
 * are copied. Fails if no column is left. */
kith_status kith_cohort_drop(kith_cohort *cohort, const char *const *reasons, kith_error *error);

/* Adds the kept columns, their categories and the classes to `store`, as arrays "encoding.*". */
kith_status kith_cohort_save(const kith_cohort *cohort, kith_store *store, kith_error *error);

/* Fills an empty cohort with the classes and columns that `store` holds, and no rows. */
kith_status kith_cohort_restore(const kith_store *store, kith_cohort *cohort, kith_error *error);

/* Gives new rows the features and classes of a saved cohort. Of the options it reads id, exclude,
 * excluded, group, compare, by, label, positive and totals. Absent columns and unseen categories
 * become missing, and are noted. It uses up cells as kith_cohort_encode does. */
kith_status kith_cohort_replay(kith_table *table, const kith_cohort_options *options,
                               const kith_store *store, kith_cohort *cohort,
                               const kith_monitor *monitor, kith_error *error);

/* Its first step, which reads only the columns that those options name, and builds no features. */
kith_status kith_cohort_replay_patients(const kith_table *table, const kith_cohort_options *options,
                                        const kith_store *store, kith_cohort *cohort,
                                        kith_error *error);

/* A kept column's number, or the place of its likeliest category, from one row's features in their
 * own units. NaN if they are. */
float kith_column_value(const kith_cohort_column *column, const float *features);

/* Leaves the cohort empty. */
void kith_cohort_free(kith_cohort *cohort);

#endif
