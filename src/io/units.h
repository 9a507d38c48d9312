/* Numbers that were typed with their unit, as in 70 kg. */
#ifndef KITH_IO_UNITS_H
#define KITH_IO_UNITS_H

#include "io/table.h"

/* Makes numbers of a settled column's cells if all have the same unit. Beside bare numbers they
 * stay words, since a unit is often written just where it differs. */
kith_status kith_read_units(kith_table *table, int32_t column, kith_error *error);

/* "1 year" and "2 Years" have one unit. */
bool kith_same_unit(const char *a, const char *b);

/* Whether a word is a number with more around it: (2.5), 2.5-, 5.1 H or 154 lb. */
bool kith_is_marked_number(const char *text);

/* Whether a word is a number with a unit. */
bool kith_has_unit(const char *text);

#endif
