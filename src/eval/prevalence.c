/* Two things speak of a class's share. One is its share of the labels, which means much if they are
 * a random sample and nothing if they were collected class by class. The other is where the
 * unlabelled rows' scores lie between those of the classes. The posterior weighs both. */
#include "eval/prevalence.h"

#include <math.h>
#include <stdlib.h>

#include "eval/clusters.h"

/* No share is known more finely than by counting every row, so the grid grows as the rows' root. */
enum { FEWEST_POINTS = 256, MOST_POINTS = 4096, POINTS_PER_ROOT = 16 };
enum { ROUNDS = 4, SOME_ROWS = 8 };

/* The variance of a class's gaps starts as that of the whole cohort, with this weight in rows. */
static const double PRIOR_ROWS = 2;

typedef struct {
    double mean, variance; /* of the mean */
} side;

typedef struct {
    const kith_share_evidence *evidence;
    int32_t labelled, points;
    int32_t *counts;         /* held-out rows of each class */
    double *weights, *means; /* for each class */
    double *terms, *totals;
    /* For each point of the grid: its share, its prior by design, and scratch. */
    double *grid, *by_design, *variances, *density;
    double *from_labels; /* classes x points: the density before the scores are heard */
} workspace;

/* The mean gap in the risk of class `k` for a mix of classes, with work->weights in any unit. */
static side measure_side(const workspace *work, int32_t k) {
    const kith_share_evidence *evidence = work->evidence;
    const kith_examples *rows = &evidence->held_out;
    const int32_t classes = evidence->class_count;
    double total = 0, mean = 0, prior = 0;
    for (int32_t j = 0; j < classes; j++) {
        if (work->counts[j] < 2) work->weights[j] = 0;
        total += work->weights[j];
        work->means[j] = 0;
    }
    if (total == 0) return (side){0, INFINITY};

    for (int64_t i = 0; i < rows->count; i++)
        work->means[rows->classes[i]] +=
            evidence->gaps[i * classes + k] / work->counts[rows->classes[i]];
    for (int32_t j = 0; j < classes; j++) {
        if (work->weights[j] == 0) continue;
        const double weight = work->weights[j] / total, count = work->counts[j];
        mean += weight * work->means[j];
        work->weights[j] = weight / sqrt(count * (count - 1 + PRIOR_ROWS));
        prior += work->weights[j] * work->weights[j] * PRIOR_ROWS * evidence->spreads[k];
    }
    for (int64_t i = 0; i < rows->count; i++) {
        const int32_t j = rows->classes[i];
        work->terms[i] = work->weights[j] * (evidence->gaps[i * classes + k] - work->means[j]);
    }
    return (side){mean, prior + kith_variance_of_sum(rows, work->terms, work->totals)};
}

static double normal_density(double x, double deviation) {
    return exp(-0.5 * x * x / (deviation * deviation)) / (deviation * sqrt(2 * M_PI));
}

/* The density of this share of the labels, if they were collected class by class. People then tend
 * to take equal numbers, or about equal, or a few controls for each case, or a round number. */
static double density_by_design(int32_t own, int32_t labelled, int32_t classes) {
    const int32_t rest = labelled - own, fewer = own < rest ? own : rest;
    const bool equal = (int64_t)own * classes == labelled;
    const bool matched = fewer > 0 && labelled % fewer == 0 && labelled / fewer <= 5;
    return (labelled + 1) * (equal     ? 0.3
                             : matched ? 0.03
                                       : 0) +
           0.15 * normal_density((double)own / labelled - 1.0 / classes, 0.06 / classes) +
           (own % 10 == 0 && rest % 10 == 0 ? 2.2 : 0.25);
}

/* Labels are mostly collected by class because the condition is in the minority. That only tempers
 * what the scores say: without them, or without a condition, any mix is as likely as any other. */
static double prior_by_design(const workspace *work, double share) {
    const int32_t classes = work->evidence->class_count;
    if (work->evidence->has_positive && work->counts[0] >= SOME_ROWS &&
        work->counts[1] >= SOME_ROWS)
        return (1 + 4 / (1 + exp((share - 0.5) / 0.04))) / 3;
    return (classes - 1) * pow(1 - share, classes - 2);
}

/* The grid is even in the arcsine, where a proportion's error is the same everywhere. */
static double grid_share(const workspace *work, double position) {
    const double root = sin(position / work->points * M_PI / 2);
    return root * root;
}

static void weigh_labels(const workspace *work, int32_t k, double stated) {
    const kith_share_evidence *evidence = work->evidence;
    const int32_t own = evidence->labelled[k], rows = work->labelled + evidence->unlabelled;
    /* As a random sample they leave a beta density, widened where the unlabelled rows are few. */
    const double worth = (double)evidence->unlabelled / rows;
    const double a = worth * own, b = worth * (work->labelled - own);
    int sign;
    const double scale =
        lgamma_r(a + b + 2, &sign) - lgamma_r(a + 1, &sign) - lgamma_r(b + 1, &sign);
    const double by_design = density_by_design(own, work->labelled, evidence->class_count);

    for (int32_t i = 0; i < work->points; i++) {
        const double p = work->grid[i], q = 1 - p;
        double weight = exp(scale + a * log(p) + b * log(q)) + by_design * work->by_design[i];
        if (stated > 0) { /* it is about right for this cohort, unless it is meant for another */
            const double share = (own + p * evidence->unlabelled) / rows;
            weight *=
                0.97 * normal_density(share - stated, 0.02 * sqrt(stated * (1 - stated))) + 0.03;
        }
        work->from_labels[(int64_t)k * work->points + i] = weight * sqrt(p * q);
    }
}

/* Leaves the posterior's running total in work->density. The classes' true mean gaps are integrated
 * out, which leaves their errors in the variance. */
static void weigh_scores(const workspace *work, int32_t k, side own, side rest) {
    const double *from_labels = work->from_labels + (int64_t)k * work->points;
    const double noise = work->evidence->spreads[k] / work->evidence->unlabelled + 1e-12;
    const bool say_nothing = !isfinite(own.variance + rest.variance);
    double least = INFINITY, total = 0, *variances = work->variances, *misses = work->density;
    for (int32_t i = 0; i < work->points; i++) {
        const double p = work->grid[i], q = 1 - p, miss = p * own.mean + q * rest.mean;
        variances[i] = say_nothing ? 1 : p * p * own.variance + q * q * rest.variance + noise;
        misses[i] = say_nothing ? 0 : miss * miss / variances[i];
        least = misses[i] < least ? misses[i] : least;
    }
    for (int32_t i = 0; i < work->points; i++)
        work->density[i] = total +=
            from_labels[i] * exp((least - misses[i]) / 2) / sqrt(variances[i]);
}

static double quantile(const workspace *work, double level) {
    const double *running = work->density;
    const double wanted = level * running[work->points - 1];
    int32_t i = 0;
    while (running[i] < wanted) i++;
    const double before = i ? running[i - 1] : 0;
    return grid_share(work,
                      running[i] > before ? i + (wanted - before) / (running[i] - before) : 0.5);
}

/* One class against the rest, mixed as `shares` has them so far. */
static kith_interval estimate_share(const workspace *work, int32_t k, const kith_interval *shares) {
    const int32_t classes = work->evidence->class_count;
    for (int32_t j = 0; j < classes; j++) work->weights[j] = j == k;
    const side own = measure_side(work, k);
    for (int32_t j = 0; j < classes; j++) work->weights[j] = j == k ? 0 : shares[j].value;
    const side rest = measure_side(work, k);

    weigh_scores(work, k, own, rest);
    return (kith_interval){quantile(work, 0.5), quantile(work, 0.025), quantile(work, 0.975)};
}

kith_interval *kith_estimate_shares(const kith_share_evidence *evidence, double stated,
                                    kith_arena *arena) {
    const int32_t classes = evidence->class_count;
    kith_interval *shares = KITH_NEW(arena, kith_interval, classes);
    int32_t labelled = 0;
    for (int32_t k = 0; k < classes; k++) labelled += evidence->labelled[k];
    const double root = sqrt((double)labelled + evidence->unlabelled);
    const int32_t points = (int32_t)fmin(fmax(POINTS_PER_ROOT * root, FEWEST_POINTS), MOST_POINTS);
    workspace work = {.evidence = evidence,
                      .labelled = labelled,
                      .points = points,
                      .counts = KITH_NEW(arena, int32_t, classes),
                      .weights = KITH_NEW(arena, double, classes),
                      .means = KITH_NEW(arena, double, classes),
                      .terms = KITH_NEW(arena, double, evidence->held_out.count),
                      .totals = KITH_NEW(arena, double, evidence->group_limit),
                      .grid = KITH_NEW(arena, double, points),
                      .by_design = KITH_NEW(arena, double, points),
                      .variances = KITH_NEW(arena, double, points),
                      .density = KITH_NEW(arena, double, points),
                      .from_labels = KITH_NEW(arena, double, (int64_t)classes *points)};
    if (arena->failed) return NULL;
    for (int32_t i = 0; i < evidence->held_out.count; i++)
        work.counts[evidence->held_out.classes[i]]++;
    for (int32_t k = 0; k < classes; k++)
        shares[k].value = (double)evidence->labelled[k] / work.labelled;
    for (int32_t i = 0; i < points; i++) {
        work.grid[i] = grid_share(&work, i + 0.5);
        work.by_design[i] = prior_by_design(&work, work.grid[i]);
    }
    for (int32_t k = classes == 2; k < classes; k++) weigh_labels(&work, k, stated);

    if (classes == 2) {
        const kith_interval share = shares[1] = estimate_share(&work, 1, shares);
        shares[0] = (kith_interval){1 - share.value, 1 - share.high, 1 - share.low};
        return shares;
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int32_t k = 0; k < classes; k++) shares[k] = estimate_share(&work, k, shares);
    double total = 0;
    for (int32_t k = 0; k < classes; k++) total += shares[k].value;
    for (int32_t k = 0; k < classes; k++) {
        const double value = shares[k].value / total;
        shares[k] = (kith_interval){value, fmin(shares[k].low, value), fmax(shares[k].high, value)};
    }
    return shares;
}
