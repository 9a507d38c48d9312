/* L-BFGS for logistic regression. Logits are linear in the weights, so the caller finds once how
 * they change along a direction, and the line search then needs no product with the features. A
 * general solver would spend two on each trial.
 *
 * An iteration is: write the gradient, aim, find that change, and step. */
#ifndef KITH_KERNELS_LBFGS_H
#define KITH_KERNELS_LBFGS_H

#include "base/memory.h"
#include "kernels/cpu.h"

enum { KITH_LBFGS_MEMORY = 6 };

typedef struct {
    int64_t size;
    float *point, *gradient, *direction; /* padded with zeros */
    double slope;                        /* of the objective, at the start of the direction */

    float *steps[KITH_LBFGS_MEMORY], *turns[KITH_LBFGS_MEMORY]; /* of the point, and the gradient */
    double curvatures[KITH_LBFGS_MEMORY];
    int32_t remembered;
    bool turning; /* the newest turn still holds the gradient before its step */
} kith_lbfgs;

/* It starts at 0. Check arena->failed before use. */
kith_lbfgs kith_new_lbfgs(kith_arena *arena, int64_t size);

/* From the gradient to the direction and its slope. */
void kith_lbfgs_aim(kith_lbfgs *self);

/* Moves the point along the direction, and returns by how much of it; or 0, if rounding hides what
 * is left to gain. `slope_after` gives the objective's slope after a step, and is last called with
 * the one that is returned. The gradient and the direction then lie elsewhere, and are undefined.
 */
float kith_lbfgs_step(kith_lbfgs *self, double (*slope_after)(void *user, float step), void *user);

/* Adds `more` x half the squared point to the objective, and keeps the gradient and what was
 * learned of the curvature true. */
void kith_lbfgs_add_penalty(kith_lbfgs *self, float more);

typedef struct {
    /* out = a x + b y, on padded vectors. Returns out . with, so that both take one pass. */
    float (*mix_and_dot)(int64_t count, float a, const float *x, float b, const float *y,
                         float *out, const float *with);
} kith_two_loop_kernels;

KITH_DECLARE_KERNELS(two_loop)

#endif
