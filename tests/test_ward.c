#include <math.h>

#include "explain/population.h"
#include "support/check.h"
#include "support/matrices.h"

enum { POINTS = 40, COLUMNS = 3 };

/* Ward's height, from its definition: the rise in the sum of squares if two groups are joined. */
static double height_of(const kith_matrix *points, const int32_t *groups, int32_t a, int32_t b) {
    double sizes[2] = {0}, sums[2][COLUMNS] = {{0}}, squares = 0;
    for (int32_t i = 0; i < POINTS; i++) {
        if (groups[i] != a && groups[i] != b) continue;
        sizes[groups[i] == b]++;
        for (int32_t c = 0; c < COLUMNS; c++) sums[groups[i] == b][c] += kith_row(points, i)[c];
    }
    for (int32_t c = 0; c < COLUMNS; c++)
        squares += pow(sums[0][c] / sizes[0] - sums[1][c] / sizes[1], 2);
    return sqrt(2 * squares * sizes[0] * sizes[1] / (sizes[0] + sizes[1]));
}

static void each_merge_is_the_cheapest(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_error error;
    const kith_matrix points = normal_matrix(&arena, &(kith_random){.key = 3}, POINTS, COLUMNS);
    kith_dendrogram tree;
    assert_ok(kith_ward(&points, NULL, &arena, &tree, NULL, &error), error);
    int32_t groups[POINTS];
    for (int32_t count = POINTS; count > 1; count--) {
        kith_cut(&tree, count, groups);
        double least = INFINITY;
        for (int32_t a = 0; a < count; a++)
            for (int32_t b = 0; b < a; b++) least = fmin(least, height_of(&points, groups, a, b));
        assert_near(tree.merges[POINTS - count].height, least, 1e-4);
        for (int32_t place = 1; place < POINTS; place++)
            assert_in_range(groups[tree.order[place]] - groups[tree.order[place - 1]], 0, 1);
    }
    kith_arena_free(&arena);
}

static void the_higher_group_comes_first_and_ties_are_cut(void **state) {
    (void)state;
    static const float VALUES[] = {0, 0, 5, 0, 5};
    kith_arena arena = {0};
    kith_error error;
    const kith_matrix points = kith_new_matrix(&arena, 5, 1);
    for (int32_t i = 0; i < 5; i++) *kith_row(&points, i) = VALUES[i];
    kith_dendrogram tree;
    assert_ok(kith_ward(&points, NULL, &arena, &tree, NULL, &error), error);
    int32_t groups[5];
    kith_cut(&tree, 2, groups);
    assert_memory_equal(groups, ((int32_t[]){1, 1, 0, 1, 0}), sizeof groups);
    kith_cut(&tree, 4, groups);
    assert_int_equal(groups[tree.order[4]], 3);
    kith_arena_free(&arena);
}

/* Three kinds share two groups. A newcomer whose kind is in the shared one lies on the other. */
static void no_patient_joins_the_group_of_another_kind(void **state) {
    (void)state;
    kith_arena arena = {0};
    int32_t items[] = {0, 1, 2}, kinds[] = {0, 1, 2};
    kith_population_view view = {.patients = {.items = items, .kinds = kinds, .group_count = 2},
                                 .heat = kith_new_matrix(&arena, 3, 1)};
    for (int32_t leaf = 0; leaf < 3; leaf++) kith_row(&view.heat, leaf)[0] = (float)(leaf * leaf);
    kith_error error;
    assert_ok(kith_cluster_view(&view, 4, &arena, NULL, &error), error);
    const int32_t *groups = view.patients.groups;
    const int32_t shared = view.patients.group_kinds[0] == KITH_SEVERAL_KINDS ? 0 : 1;
    const int32_t alone = view.patients.group_kinds[1 - shared];
    kith_add_to_view(&view,
                     &(kith_viewed_patient){3, (alone + 1) % 3, kith_row(&view.heat, alone)});
    assert_int_equal(groups[3], shared);
    kith_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_merge_is_the_cheapest),
        cmocka_unit_test(the_higher_group_comes_first_and_ties_are_cut),
        cmocka_unit_test(no_patient_joins_the_group_of_another_kind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
