#include "cohort/counters.h"

#include <stdlib.h>

#include "base/sort.h"

/* More distinct values than an age has, in years. */
enum { MANY_VALUES = 120 };

enum { FEW_DATES = 20, DAY_OF_1985 = 31048, DAY_OF_2050 = 54789 };

/* Returns how many values there are, or 0 if one is not a whole number. */
static int32_t gather(const kith_column *source, const kith_cohort *cohort, double *values) {
    int32_t count = 0;
    for (int32_t row = 0; row < cohort->rows; row++) {
        const double value = kith_cell(source, cohort->table_rows[row]).number;
        if (isnan(value)) continue;
        if (value != floor(value)) return 0;
        values[count++] = value;
    }
    return count;
}

static bool is_like_an_id(double *values, int32_t count, double span) {
    int32_t rises = 0, falls = 0, distinct = 1;
    for (int32_t i = 1; i < count; i++) {
        rises += values[i] > values[i - 1];
        falls += values[i] < values[i - 1];
    }
    const bool sorted = rises == 0 || falls == 0;
    if (!sorted && span < 0.9 * count) return false; /* too many must be ties */
    qsort(values, (size_t)count, sizeof *values, kith_by_rising_double);
    for (int32_t i = 1; i < count; i++) distinct += values[i] != values[i - 1];
    const double least = values[0], greatest = values[count - 1];
    const int32_t ties = count - distinct;
    const bool one_long_width = least >= 1e5 && floor(log10(least)) == floor(log10(greatest));

    if (ties == 0 && (count >= 20 ? sorted || one_long_width : count >= 8 && span == count))
        return true;
    /* Patient numbers, with a row for each visit. */
    if (sorted && distinct > MANY_VALUES && distinct >= 0.95 * span) return true;
    /* Even the flattest measurement over this span would have had many more ties. */
    const double ties_by_chance = count + span * expm1(-count / span);
    return ties <= count / 10 && ties_by_chance >= 8 + 3 * ties;
}

/* A spreadsheet's count of days from 1985 to 2050, or 20240131. No measurement keeps to so narrow
 * a band, so far from 0. */
static bool is_like_a_date(const double *values, int32_t count) {
    int32_t day_counts = 0, packed = 0;
    for (int32_t i = 0; i < count; i++) {
        const double day = fmod(values[i], 100), month = fmod(floor(values[i] / 100), 100);
        day_counts += values[i] >= DAY_OF_1985 && values[i] < DAY_OF_2050;
        packed += values[i] >= 19e6 && values[i] < 21e6 && day >= 1 && day <= 31 && month >= 1 &&
                  month <= 12;
    }
    return count >= FEW_DATES && (day_counts == count || packed == count);
}

void kith_drop_if_counter(const kith_table *table, kith_cohort *cohort, int32_t column) {
    kith_cohort_column *about = &cohort->columns[column];
    const double span = about->maximum - about->minimum + 1;
    const bool may_count = span > MANY_VALUES || span >= 0.9 * (cohort->rows - about->missing);
    if (about->dropped || about->problem || about->kept_by_user ||
        about->type != KITH_TYPE_NUMBER || (!may_count && about->minimum < DAY_OF_1985))
        return;
    double *values = KITH_ALLOCATE(double, cohort->rows);
    if (!values) {
        cohort->arena.failed = true;
        return;
    }
    const int32_t count = gather(&table->columns[column], cohort, values);
    if (count > 0 && may_count && is_like_an_id(values, count, span))
        about->dropped = "it looks like an id or a row counter (see --id and --keep)";
    else if (is_like_a_date(values, count))
        about->dropped = "it looks like dates that were saved as numbers (see --keep)";
    free(values);
}
