/* The distinct values of a column, whatever their letter case or spacing. */
#ifndef KITH_COHORT_CATEGORIES_H
#define KITH_COHORT_CATEGORIES_H

#include "io/table.h"

/* Some rows of one column. */
typedef struct {
    const kith_table *table;
    int32_t column;
    const int32_t *rows;
    int32_t count;
} kith_slice;

static inline const kith_column *kith_slice_column(kith_slice slice) {
    return &slice.table->columns[slice.column];
}

/* A set of kith_cell_kind. */
#define KITH_KIND(kind) (1u << KITH_CELL_##kind)

typedef struct {
    const char *name; /* its commonest spelling */
    const char *key;  /* folded */
    double code;      /* its number, or the code behind a value label; else NaN */
    bool is_number;
    int32_t size, first_row;
    const char *other_spelling; /* or NULL */
} kith_category;

/* Start from {0}, and free the arena. */
typedef struct {
    int32_t count;
    kith_category *items; /* numbers first, in order, then texts by key */
    int32_t *of_row;      /* for each row of the slice; -1 where it is missing */
    kith_arena arena;
} kith_categories;

/* Cells whose kind is in `missing_kinds` belong to no category. With more than `most` categories,
 * the search stops: count is most + 1, and there are no items. False when out of memory. */
bool kith_find_categories(kith_slice slice, uint32_t missing_kinds, int32_t most,
                          kith_categories *categories);

/* For each category, its place among `names` by spelling or else by code, or -1. NULL when out of
 * memory; it lies in the categories' arena. */
int32_t *kith_match_categories(kith_categories *categories, const char *const *names,
                               const double *codes, int32_t count);

#endif
