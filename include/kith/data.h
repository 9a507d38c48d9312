/* Tables and matrices in memory: what a job can be given in place of files, and what it gives back.
 * None of these owns what it points to. */
#ifndef KITH_DATA_H
#define KITH_DATA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One of three forms:
 *
 *     numbers                    one for each row; NaN is missing
 *     texts                      one for each row, in UTF-8; NULL is missing
 *     texts, codes, text_count   row i holds texts[codes[i]]; the code -1 is missing
 *
 * Texts are read as a file's cells are, so "NA" is missing and "<5" is a limit. */
typedef struct {
    const char *name;
    const double *numbers;
    const char *const *texts;
    const int32_t *codes;
    int32_t text_count;
    bool whole; /* in a result: the numbers are counts or places */
} kith_column_data;

typedef struct {
    int32_t rows, column_count;
    const kith_column_data *columns;
} kith_table_data;

/* Compressed rows: those of row i are the entries offsets[i] to offsets[i + 1] - 1, in any order.
 * Repeated entries add up. */
typedef struct {
    int32_t rows, columns;
    const int64_t *offsets; /* rows + 1, from 0 */
    const int32_t *indices; /* each entry's column, from 0 */
    const double *values;
} kith_sparse_data;

/* One file of a job's results. */
typedef struct {
    const char *name;  /* as in the output folder: "predictions.csv" */
    bool confidential; /* it may hold patients' rows or ids */
    /* For a table. Its numbers are not rounded, and its texts have codes and no escapes. */
    const kith_table_data *table;
    /* For any other file, with a NUL after them. NULL if the job wrote the file to its folder. */
    const char *bytes;
    size_t size;
} kith_output;

/* A model.kith that is loaded once, for any number of jobs. */
typedef struct kith_fitted kith_fitted;

#endif
