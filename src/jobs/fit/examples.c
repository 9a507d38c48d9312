#include "jobs/fit/examples.h"

#include "cohort/twins.h"

/* Examples that are being filled. */
typedef struct {
    int32_t count, *rows, *classes, *groups;
} example_list;

static example_list new_list(kith_arena *arena, int32_t room) {
    return (example_list){0, KITH_NEW(arena, int32_t, room), KITH_NEW(arena, int32_t, room),
                          KITH_NEW(arena, int32_t, room)};
}

static void append(example_list *list, int32_t row, int32_t class, int32_t group) {
    list->rows[list->count] = row;
    list->classes[list->count] = class;
    list->groups[list->count++] = group;
}

static kith_examples from_position(const example_list *list, int32_t first) {
    return (kith_examples){list->count - first, list->rows + first, list->classes + first,
                           list->groups + first};
}

kith_split kith_role_of(const kith_cohort *cohort, int32_t row) {
    if (cohort->splits) return cohort->splits[row];
    return cohort->classes[row] == KITH_UNLABELLED ? KITH_SPLIT_NONE : KITH_SPLIT_TRAIN;
}

bool kith_is_known(const kith_cohort *cohort, int32_t row) {
    const kith_split role = kith_role_of(cohort, row);
    return (role == KITH_SPLIT_TRAIN || role == KITH_SPLIT_VAL) &&
           cohort->classes[row] != KITH_UNLABELLED;
}

kith_status kith_check_training_rows(kith_run *run, const kith_cohort *cohort) {
    bool *present = KITH_NEW(&run->arena, bool, cohort->class_count);
    if (!present) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        if (kith_is_known(cohort, row) && kith_role_of(cohort, row) == KITH_SPLIT_TRAIN)
            present[cohort->classes[row]] = true;
    for (int32_t k = 0; k < cohort->class_count; k++)
        if (!present[k])
            return kith_fail(run->error, KITH_ERR_INPUT,
                             "no train row has the class '%s', so it cannot be learned",
                             cohort->class_names[k]);
    return KITH_OK;
}

static kith_examples add_role(example_list *list, const kith_cohort *cohort, const int32_t *groups,
                              kith_split role) {
    const int32_t first = list->count;
    for (int32_t row = 0; row < cohort->rows; row++)
        if (kith_role_of(cohort, row) == role && cohort->classes[row] != KITH_UNLABELLED)
            append(list, row, cohort->classes[row], groups[row]);
    return from_position(list, first);
}

static void warn_of_overlap(kith_run *run, const kith_label_sets *sets, int32_t rows) {
    bool *learned = KITH_NEW(&run->arena, bool, rows);
    bool *seen = KITH_NEW(&run->arena, bool, rows);
    if (!learned || !seen) return;
    const kith_examples *known = &sets->known, *test = &sets->test;
    int32_t shared = 0;
    for (int32_t i = 0; i < known->count; i++)
        learned[known->groups[i]] = seen[sets->twins[known->rows[i]]] = true;
    for (int32_t i = 0; i < test->count; i++)
        shared += learned[test->groups[i]] || seen[sets->twins[test->rows[i]]];
    if (shared)
        kith_warn_openly(
            run,
            "%d of the %d test rows repeat a train or val row, or share its group, which "
            "flatters the test figures",
            shared, sets->test.count);
}

kith_status kith_sort_labels(kith_run *run, const kith_cohort *cohort, const kith_basis *basis,
                             kith_label_sets *sets) {
    const int32_t rows = cohort->rows;
    example_list list = new_list(&run->arena, rows);
    int32_t *groups = KITH_NEW(&run->arena, int32_t, rows);
    sets->twins = KITH_NEW(&run->arena, int32_t, rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    /* In the user's graph, rows with the same values are still different nodes. */
    for (int32_t row = 0; row < rows; row++) sets->twins[row] = row;
    if (!basis->own_graph)
        KITH_TRY(
            kith_find_twins(KITH_ROWS_OF(basis), KITH_ROWS_OF(basis), sets->twins, run->error));
    KITH_TRY(kith_join_groups(rows, sets->twins, cohort->groups, groups, run->error));

    sets->labels.class_count = cohort->class_count;
    sets->labels.train = add_role(&list, cohort, groups, KITH_SPLIT_TRAIN);
    sets->labels.val = add_role(&list, cohort, groups, KITH_SPLIT_VAL);
    sets->known = from_position(&list, 0);
    sets->test = add_role(&list, cohort, groups, KITH_SPLIT_TEST);
    warn_of_overlap(run, sets, rows);
    return KITH_OK;
}
