/* L-BFGS on a bowl whose lowest point is known. */
#include "kernels/lbfgs.h"
#include "support/check.h"

enum { SIZE = 37 };

/* The objective is the sum of (i + 1) (x_i - 1)^2 / 2, and the penalty. */
typedef struct {
    kith_lbfgs solver;
    float penalty;
} bowl;

static float slope_at(const bowl *self, int i, float x) {
    return (float)(i + 1) * (x - 1) + self->penalty * x;
}

static double slope_after(void *user, float step) {
    const bowl *self = user;
    const float *point = self->solver.point, *direction = self->solver.direction;
    double slope = 0;
    for (int i = 0; i < SIZE; i++)
        slope += slope_at(self, i, point[i] + step * direction[i]) * direction[i];
    return slope;
}

static void find_gradient(bowl *self) {
    for (int i = 0; i < SIZE; i++)
        self->solver.gradient[i] = slope_at(self, i, self->solver.point[i]);
}

/* Plain descent would take about 200 steps. */
static void descend(bowl *self) {
    for (int iteration = 0; iteration < 45; iteration++) {
        kith_lbfgs_aim(&self->solver);
        assert_near(self->solver.slope, slope_after(self, 0), 1e-3);
        if (kith_lbfgs_step(&self->solver, slope_after, self) == 0) break;
        find_gradient(self);
    }
    for (int i = 0; i < SIZE; i++)
        assert_near(self->solver.point[i], (i + 1) / (i + 1.0 + self->penalty), 1e-4);
}

static void it_finds_the_bottom_and_follows_a_new_penalty(void **state) {
    (void)state;
    kith_arena arena = {0};
    bowl self = {kith_new_lbfgs(&arena, SIZE)};
    find_gradient(&self);
    descend(&self);
    kith_lbfgs_add_penalty(&self.solver, self.penalty = 3);
    descend(&self);
    kith_arena_free(&arena);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_the_bottom_and_follows_a_new_penalty)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
