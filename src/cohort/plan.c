/* Decides which columns become features. */
#include "base/error.h"
#include "base/monitor.h"
#include "cohort/counters.h"
#include "cohort/patients.h"
#include "cohort/profile.h"

/* What the user asked of each column. */
typedef struct {
    bool *drop, *keep, *categorical;
} wishes;

static kith_status read_wishes(const kith_table *table, const kith_cohort_options *options,
                               kith_arena *arena, wishes *asked, kith_error *error) {
    asked->drop = KITH_NEW(arena, bool, table->column_count);
    asked->keep = KITH_NEW(arena, bool, table->column_count);
    asked->categorical = KITH_NEW(arena, bool, table->column_count);
    if (arena->failed) return kith_out_of_memory(error);
    KITH_TRY(kith_table_select(table, options->drop, "--drop", asked->drop, error));
    KITH_TRY(kith_table_select(table, options->keep, "--keep", asked->keep, error));
    return kith_table_select(table, options->categorical, "--categorical", asked->categorical,
                             error);
}

static const char *role_of(const kith_roles *roles, int32_t column) {
    if (column == roles->label) return "the label";
    if (column == roles->id) return "the id";
    if (column == roles->split) return "the split";
    if (column == roles->compare) return "the score to compare with";
    if (column == roles->text) return "the text, which is read as words";
    return column == roles->group ? "the group" : NULL;
}

static bool is_mostly_missing(const kith_cohort *cohort, const kith_cohort_column *column) {
    return 2 * (int64_t)column->missing > cohort->rows && column->type != KITH_TYPE_EMPTY;
}

/* Whether there are columns to learn from, and all are mostly missing. */
static bool all_are_mostly_missing(const kith_cohort *cohort, const kith_roles *roles,
                                   const wishes *asked) {
    bool any = false;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (column->dropped || role_of(roles, c) || asked->drop[c]) continue;
        if (asked->keep[c] || !is_mostly_missing(cohort, column)) return false;
        any = true;
    }
    return any;
}

/* The user's reasons come before those that the cells gave. */
static void decide(kith_cohort *cohort, kith_cohort_column *column, const char *role, bool drop,
                   const char *replaced, bool keeps_gaps) {
    column->has_role = role != NULL;
    if (role) {
        column->dropped = role;
    } else if (replaced) {
        column->dropped = kith_arena_format(&cohort->arena, "%s", replaced);
    } else if (drop && !column->kept_by_user) {
        column->dropped = "named by --drop";
    } else if (is_mostly_missing(cohort, column) && !column->kept_by_user && !keeps_gaps) {
        /* Rounded up, so that a dropped column never reads as the 50% that would stay. */
        const int percent = (int)kith_pieces(100 * (int64_t)column->missing, cohort->rows);
        column->dropped =
            kith_arena_format(&cohort->arena, "%d%% missing", percent < 100 ? percent : 99);
    }
    if (column->dropped) {
        column->problem = NULL;
        if (column->kept_by_user && !role)
            KITH_NOTE(cohort, "--keep cannot make a feature of '%s': %s",
                      kith_show(column->name).text, column->dropped);
    } else if (column->respelled) {
        KITH_NOTE(cohort, "in '%s', %s", kith_show(column->name).text, column->respelled);
    }
}

kith_status kith_cohort_plan(const kith_table *table, const kith_cohort_options *options,
                             kith_cohort *cohort, const kith_monitor *monitor, kith_error *error) {
    kith_roles roles;
    wishes asked;
    KITH_TRY(kith_choose_patients(table, options, cohort, &roles, error));
    if (options->label) KITH_TRY(kith_read_classes(table, options, cohort, &roles, error));
    if (roles.text >= 0 && roles.text == roles.label)
        return kith_fail(error, KITH_ERR_USAGE, "--text and --label name the same column");
    KITH_TRY(read_wishes(table, options, &cohort->arena, &asked, error));

    kith_tally *tallies = KITH_NEW(&cohort->arena, kith_tally, table->column_count);
    cohort->columns = KITH_NEW(&cohort->arena, kith_cohort_column, table->column_count);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    cohort->column_count = table->column_count;
    cohort->columns_replaced = options->replaced != NULL;
#pragma omp parallel for schedule(dynamic) if (cohort->rows > 1000)
    for (int32_t c = 0; c < table->column_count; c++)
        if (!kith_cancelled(monitor))
            tallies[c] = kith_tally_cells(kith_kept_cells(table, cohort, c));

    for (int32_t c = 0; c < table->column_count; c++) {
        KITH_TRY(
            kith_progress(monitor, "checking columns", (double)c / table->column_count, error));
        const kith_column *source = &table->columns[c];
        kith_cohort_column *column = &cohort->columns[c];
        column->name = kith_arena_format(&cohort->arena, "%s", source->name);
        if (source->description)
            column->description = kith_arena_format(&cohort->arena, "%s", source->description);
        if (cohort->arena.failed) return kith_out_of_memory(error);
        column->kept_by_user = asked.keep[c];
        KITH_TRY(kith_profile_column(kith_kept_cells(table, cohort, c), &tallies[c],
                                     asked.categorical[c], cohort, error));
    }
    const bool keeps_gaps = !options->replaced && all_are_mostly_missing(cohort, &roles, &asked);
    if (keeps_gaps)
        KITH_NOTE(cohort, "every column is over half missing, so none was left out for that");
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_cohort_column *column = &cohort->columns[c];
        decide(cohort, column, role_of(&roles, c), asked.drop[c], options->replaced, keeps_gaps);
        kith_drop_if_counter(table, cohort, c);
        kith_note_limits(cohort, column);
    }
    cohort->featureless = options->linked && !options->replaced;
    for (int32_t c = 0; c < table->column_count; c++)
        cohort->featureless &= cohort->columns[c].dropped != NULL;
    cohort->columns_replaced |= cohort->featureless;
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

void kith_cohort_free(kith_cohort *cohort) {
    kith_arena_free(&cohort->arena);
    *cohort = (kith_cohort){0};
}
