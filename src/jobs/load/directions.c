#include "jobs/load/directions.h"

static const char *option_of(int8_t direction) {
    return direction > 0 ? "--higher" : "--lower";
}

/* The feature of two categories is 1 for the second. Which is the greater is never guessed. */
static bool has_order(const kith_cohort_column *column) {
    if (column->dropped || column->type != KITH_TYPE_CATEGORY) return true;
    return column->category_count == 2 &&
           kith_is_one_of(column->categories[0], "0|n|no|false|negative|absent") &&
           kith_is_one_of(column->categories[1], "1|y|yes|true|positive|present");
}

static kith_status mark(kith_run *run, const kith_table *table, kith_strings lists,
                        int8_t direction, kith_cohort *cohort) {
    const char *option = option_of(direction);
    if (lists.count == 0) return KITH_OK;
    if (cohort->class_count > 2)
        return kith_fail(run->error, KITH_ERR_USAGE, "%s needs two classes, and there are %d",
                         option, cohort->class_count);
    if (cohort->class_count == 2 && !cohort->has_positive)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "%s needs to know which of '%s' and '%s' is the condition; say so with "
                         "--positive",
                         option, kith_show(cohort->class_names[0]).text,
                         kith_show(cohort->class_names[1]).text);
    bool *named = KITH_NEW(&run->arena, bool, table->column_count);
    if (!named) return kith_out_of_memory(run->error);
    KITH_TRY(kith_table_select(table, lists, option, named, run->error));
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_cohort_column *column = &cohort->columns[c];
        if (!named[c]) continue;
        if (column->direction)
            return kith_fail(run->error, KITH_ERR_USAGE, "--higher and --lower both name '%s'",
                             kith_show(column->name).text);
        if (!has_order(column))
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "%s: the categories of '%s' have no order. Name numbers, or columns "
                             "of no and yes",
                             option, kith_show(column->name).text);
        column->direction = direction;
    }
    return KITH_OK;
}

kith_status kith_read_directions(kith_run *run, const kith_table *table, kith_cohort *cohort) {
    KITH_TRY(mark(run, table, run->options->higher, 1, cohort));
    return mark(run, table, run->options->lower, -1, cohort);
}

const int8_t *kith_feature_directions(kith_run *run, const kith_cohort *cohort) {
    int8_t *directions = NULL;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (!column->direction) continue;
        if (column->dropped) {
            kith_warn_openly(run, "%s has no effect on '%s', which is left out: %s",
                             option_of(column->direction), kith_show(column->name).text,
                             column->dropped);
            continue;
        }
        if (!directions) directions = KITH_NEW(&run->arena, int8_t, cohort->features.columns);
        if (directions) directions[column->first_feature] = column->direction;
    }
    return directions;
}
