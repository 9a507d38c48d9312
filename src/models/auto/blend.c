#include "models/auto/blend.h"

#include <math.h>

#include "base/numbers.h"

/* The prior blend moves from `diffusion` alone to this one as the labels grow, and is half way at
 * `half_way` labels. */
static const double ample_blend[KITH_CANDIDATES] = {0.4, 0.2, 0.1, 0.3}, half_way = 250;
static const double prior_precision = 4; /* of each weight */
/* The gain in log-likelihood at which the labels' own blend counts as much as the prior's. */
static const double convincing = 2.5;
/* A smaller part of the blend is not worth fitting. */
static const double least_part = 0.05;

/* The terms are each candidate's log-odds beyond the base odds, and then a constant. */
enum { TERMS = KITH_CANDIDATES + 1, STEPS = 8, SWEEPS = 100 };

typedef struct {
    const kith_matrix *held_out;
    double prior[KITH_CANDIDATES];
} evidence;

/* The log-posterior at some weights, with its slope and its curvature. */
typedef struct {
    double height, slope[TERMS], curvature[TERMS][TERMS];
} landscape;

static landscape survey(const evidence *seen, const double *weights) {
    landscape land = {0};
    for (int32_t i = 0; i < seen->held_out->columns; i++) {
        const double base = kith_row(seen->held_out, KITH_BASE_ODDS)[i];
        const double target = kith_row(seen->held_out, KITH_TARGET)[i];
        double terms[TERMS] = {[KITH_CANDIDATES] = 1}, log_odds = base;
        for (int32_t c = 0; c < KITH_CANDIDATES; c++)
            terms[c] = kith_row(seen->held_out, c)[i] - base;
        for (int32_t a = 0; a < TERMS; a++) log_odds += weights[a] * terms[a];
        const double risk = kith_logistic((float)log_odds);
        land.height += target * log_odds - fmax(log_odds, 0) + log(fmax(risk, 1 - risk));
        for (int32_t a = 0; a < TERMS; a++) {
            land.slope[a] += (target - risk) * terms[a];
            for (int32_t b = 0; b < TERMS; b++)
                land.curvature[a][b] += (risk * (1 - risk) + 1e-3) * terms[a] * terms[b];
        }
    }
    for (int32_t a = 0; a < TERMS; a++) {
        const double away = weights[a] - (a < KITH_CANDIDATES ? seen->prior[a] : 0);
        land.height -= prior_precision * away * away / 2;
        land.slope[a] -= prior_precision * away;
        land.curvature[a][a] += prior_precision;
    }
    return land;
}

/* Goes to the top of the landscape's quadratic along `direction`, but not so far back that a
 * candidate's weight would turn negative. Returns the step. */
static double move_along(landscape *land, const double *direction, double *weights) {
    double bent[TERMS] = {0}, slope = 0, curvature = 0;
    for (int32_t a = 0; a < TERMS; a++) {
        for (int32_t b = 0; b < TERMS; b++) bent[a] += land->curvature[a][b] * direction[b];
        slope += land->slope[a] * direction[a];
        curvature += bent[a] * direction[a];
    }
    double step = slope / curvature;
    for (int32_t c = 0; c < KITH_CANDIDATES; c++)
        if (direction[c] > 0) step = fmax(step, -weights[c] / direction[c]);
    for (int32_t a = 0; a < TERMS; a++) {
        weights[a] += step * direction[a];
        land->slope[a] -= step * bent[a];
    }
    return step;
}

/* Newton's method from no weight at all, where the curvature is greatest, so that it does not
 * overshoot. Unless `free_mix`, the candidates keep the prior's proportions. */
static double climb(const evidence *seen, bool free_mix, double *weights) {
    for (int32_t step = 0; step < STEPS; step++) {
        landscape land = survey(seen, weights);
        for (int32_t turn = 0, idle = 0; turn < SWEEPS * TERMS && idle < TERMS; turn++) {
            double direction[TERMS] = {0};
            direction[turn % TERMS] = 1;
            for (int32_t c = 0; !free_mix && turn % TERMS < KITH_CANDIDATES && c < KITH_CANDIDATES;
                 c++)
                direction[c] = seen->prior[c];
            idle = fabs(move_along(&land, direction, weights)) < 1e-5 ? idle + 1 : 0;
        }
    }
    return survey(seen, weights).height;
}

kith_blend kith_weigh_candidates(const kith_matrix *held_out, int32_t learned) {
    evidence seen = {held_out};
    const double ample = learned / (learned + half_way);
    for (int32_t c = 0; c < KITH_CANDIDATES; c++)
        seen.prior[c] = ample * ample_blend[c] + (c == KITH_DIFFUSION ? 1 - ample : 0);

    double kept[TERMS] = {0}, chosen[TERMS] = {0}, total = 0;
    const double gain = climb(&seen, true, chosen) - climb(&seen, false, kept);
    const double belief = kith_logistic((float)(gain - convincing));
    for (int32_t a = 0; a < TERMS; a++) chosen[a] = belief * chosen[a] + (1 - belief) * kept[a];
    for (int32_t c = 0; c < KITH_CANDIDATES; c++) total += chosen[c];

    kith_blend blend = {.shift = chosen[KITH_CANDIDATES]};
    for (int32_t c = 0; c < KITH_CANDIDATES; c++)
        blend.weights[c] = chosen[c] > least_part * total ? chosen[c] : 0;
    blend.weights[KITH_DIFFUSION] = fmax(blend.weights[KITH_DIFFUSION], least_part);
    return blend;
}
