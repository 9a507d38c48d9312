#include "kernels/lbfgs.h"

#include <math.h>

#include "base/matrix.h"
#include "kernels/dense.h"

enum { MEMORY = KITH_LBFGS_MEMORY, MOST_TRIALS = 30 };

kith_lbfgs kith_new_lbfgs(kith_arena *arena, int64_t size) {
    const int64_t padded = kith_pieces(size, KITH_PAD) * KITH_PAD;
    kith_lbfgs self = {size, KITH_NEW(arena, float, padded), KITH_NEW(arena, float, padded),
                       KITH_NEW(arena, float, padded)};
    for (int32_t m = 0; m < MEMORY; m++) {
        self.steps[m] = KITH_NEW(arena, float, padded);
        self.turns[m] = KITH_NEW(arena, float, padded);
    }
    return self;
}

/* to = a to + b from. Returns to . with. */
static double mix(const kith_lbfgs *self, double a, float *to, double b, const float *from,
                  const float *with) {
    return kith_two_loop()->mix_and_dot(self->size, (float)a, to, (float)b, from, to, with);
}

static int32_t slot_of(const kith_lbfgs *self, int32_t age) {
    return (self->remembered - 1 - age) % MEMORY;
}

static void mix_turn(kith_lbfgs *self, int32_t m, double a, double b, const float *from) {
    self->curvatures[m] = fmax(mix(self, a, self->turns[m], b, from, self->steps[m]), 1e-20);
}

static void finish_turn(kith_lbfgs *self) {
    if (self->turning) mix_turn(self, slot_of(self, 0), -1, 1, self->gradient);
    self->turning = false;
}

/* The two-loop recursion. Each pass also takes the product that the next one needs. */
void kith_lbfgs_aim(kith_lbfgs *self) {
    finish_turn(self);
    const float *gradient = self->gradient;
    float *direction = self->direction;
    const int32_t count = (int32_t)kith_min(self->remembered, MEMORY);
    if (count < 1) {
        const double length = sqrt(kith_dense()->dot(self->size, gradient, gradient) + 1e-20);
        self->slope = mix(self, 0, direction, -1 / length, gradient, gradient);
        return;
    }
    const int32_t newest = slot_of(self, 0);
    const double scale =
        self->curvatures[newest] /
        (kith_dense()->dot(self->size, self->turns[newest], self->turns[newest]) + 1e-30);
    double shares[MEMORY], product = mix(self, 0, direction, -1, gradient, self->steps[newest]);
    for (int32_t age = 0; age < count; age++) {
        const int32_t m = slot_of(self, age);
        const bool oldest = age == count - 1;
        const double factor = oldest ? scale : 1;
        shares[age] = product / self->curvatures[m];
        product = mix(self, factor, direction, -factor * shares[age], self->turns[m],
                      oldest ? self->turns[m] : self->steps[slot_of(self, age + 1)]);
    }
    for (int32_t age = count - 1; age >= 0; age--) {
        const int32_t m = slot_of(self, age);
        product = mix(self, 1, direction, shares[age] - product / self->curvatures[m],
                      self->steps[m], age ? self->turns[slot_of(self, age - 1)] : gradient);
    }
    self->slope = product;
}

static void move(kith_lbfgs *self, float step) {
    const int32_t m = self->remembered++ % MEMORY;
    float *const taken = self->direction, *const before = self->gradient;
    mix(self, step, taken, 0, taken, taken);
    kith_dense()->add_scaled(self->size, 1, taken, self->point);
    self->direction = self->steps[m];
    self->gradient = self->turns[m];
    self->steps[m] = taken;
    self->turns[m] = before;
    self->turning = true;
}

/* The objective is convex, so its slope alone finds a step: one where that has about halved. */
float kith_lbfgs_step(kith_lbfgs *self, double (*slope_after)(void *user, float step), void *user) {
    float step = 1, low = 0, high = INFINITY;
    for (int32_t trial = 0; trial < MOST_TRIALS && self->slope < 0; trial++) {
        const double slope = slope_after(user, step);
        if (slope >= 0.7 * self->slope && slope <= -0.5 * self->slope) {
            move(self, step);
            return step;
        }
        *(slope < 0 ? &low : &high) = step;
        step = isinf(high) ? 3 * step : (low + high) / 2;
    }
    slope_after(user, 0);
    return 0;
}

void kith_lbfgs_add_penalty(kith_lbfgs *self, float more) {
    finish_turn(self);
    for (int32_t m = 0; m < kith_min(self->remembered, MEMORY); m++)
        mix_turn(self, m, 1, more, self->steps[m]);
    kith_dense()->add_scaled(self->size, more, self->point, self->gradient);
}
