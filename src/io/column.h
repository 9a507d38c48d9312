#ifndef KITH_IO_COLUMN_H
#define KITH_IO_COLUMN_H

typedef struct {
    const char *name;        /* distinct within its table */
    const char *description; /* the variable label of SAS, SPSS or Stata; or NULL */
} kith_column;

#endif
