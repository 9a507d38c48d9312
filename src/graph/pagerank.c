/* A sweep takes the nodes in stages, and each stage sees the scores that the ones before it gave.
 * That is Gauss-Seidel's method, which needs about half the sweeps of the power method. Within a
 * stage all nodes see the same scores, so threads may share it without changing the result. */
#include "graph/pagerank.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/numbers.h"

enum { STAGES = 32, PIECES = 64, LINKS_FOR_THREADS = 1 << 20, AHEAD = 32, MOST_SWEEPS = 100000 };
static const double TOLERANCE = 1e-10;
static const double ALIGNED = 0.95; /* the squared cosine of two sweeps' steps */

typedef struct {
    const kith_walk_problem *problem;
    int64_t *offsets; /* of each node's incoming links */
    int32_t *sources;
    double *weights;
    double *shares; /* damping over the weight that leaves a node; 0 at a dead end */
    double *flows;  /* score x share: what a link of weight 1 carries */
    double *scores;
    float *steps; /* how the last sweep moved each score */
    int32_t start_count;
    int32_t cuts[STAGES * PIECES + 1]; /* pieces of about equal work */
} walk;

/* Sums over nodes. */
typedef struct {
    double mass, stuck, change; /* `stuck` is the mass at dead ends */
    double squares, products; /* of the steps, with themselves and with those of the sweep before */
} totals;

static void count_links(walk *w, const int32_t *from, const int32_t *to) {
    const kith_walk_problem *problem = w->problem;
    for (int64_t e = 0; e < problem->links; e++) {
        if (e + AHEAD < problem->links) {
            __builtin_prefetch(&w->offsets[to[e + AHEAD] + 2]);
            __builtin_prefetch(&w->shares[from[e + AHEAD]]);
        }
        w->offsets[to[e] + 2]++;
        w->shares[from[e]] += problem->weights ? problem->weights[e] : 1;
    }
}

static void place_links(walk *w, const int32_t *from, const int32_t *to) {
    const kith_walk_problem *problem = w->problem;
    int64_t *next = w->offsets + 1;
    for (int64_t e = 0; e < problem->links; e++) {
        if (e + AHEAD < problem->links) {
            __builtin_prefetch(&next[to[e + AHEAD]]);
            const int64_t soon = next[to[e + AHEAD / 2]];
            __builtin_prefetch(&w->sources[soon]);
            if (w->weights) __builtin_prefetch(&w->weights[soon]);
        }
        const int64_t place = next[to[e]]++;
        w->sources[place] = from[e];
        if (w->weights) w->weights[place] = problem->weights[e];
    }
}

static void sort_links_by_target(walk *w) {
    const kith_walk_problem *problem = w->problem;
    count_links(w, problem->from, problem->to);
    if (problem->undirected) count_links(w, problem->to, problem->from);
    for (int32_t i = 0; i < problem->nodes; i++) w->offsets[i + 2] += w->offsets[i + 1];
    place_links(w, problem->from, problem->to);
    if (problem->undirected) place_links(w, problem->to, problem->from);
}

static void cut_into_pieces(walk *w) {
    const int32_t nodes = w->problem->nodes;
    const int64_t work = w->offsets[nodes] + nodes;
    for (int32_t piece = 1, node = 0; piece <= STAGES * PIECES; piece++) {
        while (node < nodes && w->offsets[node] + node < work * piece / STAGES / PIECES) node++;
        w->cuts[piece] = node;
    }
}

static bool is_start(const walk *w, int32_t node) {
    return !w->problem->starts || w->problem->starts[node];
}

static totals start_walk(walk *w, kith_walk_outcome *outcome) {
    const int32_t nodes = w->problem->nodes;
    for (int32_t i = 0; i < nodes; i++) w->start_count += is_start(w, i);
    totals sums = {.mass = 1};
    for (int32_t i = 0; i < nodes; i++) {
        w->scores[i] = is_start(w, i) ? 1.0 / w->start_count : 0;
        if (w->shares[i] > 0) {
            w->shares[i] = w->problem->damping / w->shares[i];
        } else {
            outcome->dead_ends++;
            sums.stuck += w->scores[i];
        }
        w->flows[i] = w->scores[i] * w->shares[i];
    }
    return sums;
}

static double inflow(const walk *w, int32_t node) {
    const int32_t *sources = w->sources;
    const double *flows = w->flows, *weights = w->weights;
    double sum = 0;
    for (int64_t e = w->offsets[node]; e < w->offsets[node + 1]; e++) {
        __builtin_prefetch(&flows[sources[e + AHEAD]]);
        sum += weights ? weights[e] * flows[sources[e]] : flows[sources[e]];
    }
    return sum;
}

/* Returns how the sums changed. */
static totals update_piece(const walk *w, int32_t piece, double restart) {
    totals moved = {0};
    for (int32_t i = w->cuts[piece]; i < w->cuts[piece + 1]; i++) {
        const double score = inflow(w, i) + (is_start(w, i) ? restart : 0);
        const double step = score - w->scores[i];
        w->scores[i] = score;
        moved.mass += step;
        moved.stuck += w->shares[i] == 0 ? step : 0;
        moved.change += fabs(step);
        moved.squares += step * step;
        moved.products += step * w->steps[i];
        w->steps[i] = (float)step;
    }
    return moved;
}

/* The scores keep their proportions and not their sum: the walkers who start afresh are a share of
 * whatever mass there is. Holding the sum at 1 would add the slowest error of all. */
static void sweep(const walk *w, totals *sums) {
    const double damping = w->problem->damping;
    const double restart = ((1 - damping) * sums->mass + damping * sums->stuck) / w->start_count;
    totals moved[STAGES * PIECES];
#pragma omp parallel if (w->problem->links >= LINKS_FOR_THREADS)
    for (int32_t first = 0; first < STAGES * PIECES; first += PIECES) {
#pragma omp for schedule(static)
        for (int32_t piece = first; piece < first + PIECES; piece++)
            moved[piece] = update_piece(w, piece, restart);
#pragma omp for schedule(static)
        for (int32_t i = w->cuts[first]; i < w->cuts[first + PIECES]; i++)
            w->flows[i] = w->scores[i] * w->shares[i];
    }
    *sums = (totals){sums->mass, sums->stuck};
    for (int32_t piece = 0; piece < STAGES * PIECES; piece++) {
        sums->mass += moved[piece].mass;
        sums->stuck += moved[piece].stuck;
        sums->change += moved[piece].change;
        sums->squares += moved[piece].squares;
        sums->products += moved[piece].products;
    }
}

/* In a graph of loose communities, each sweep soon repeats the one before at a fixed ratio. This
 * then takes the sum of all those to come at once. */
static bool leap(const walk *w, double squares_before, totals *sums) {
    const double ratio = squares_before > 0 ? sums->products / squares_before : 0;
    if (!(ratio > 0.4 && ratio < w->problem->damping &&
          ratio * sums->products > ALIGNED * sums->squares))
        return false;
    sums->mass = sums->stuck = 0;
    for (int32_t i = 0; i < w->problem->nodes; i++) {
        const double score = w->scores[i] + ratio / (1 - ratio) * w->steps[i];
        sums->mass += w->scores[i] = score > 0 ? score : 0;
        sums->stuck += w->shares[i] == 0 ? w->scores[i] : 0;
        w->flows[i] = w->scores[i] * w->shares[i];
    }
    return true;
}

static kith_status iterate(walk *w, kith_walk_outcome *outcome, const kith_monitor *monitor,
                           kith_error *error) {
    totals sums = start_walk(w, outcome);
    /* The error that is left is at most about change x damping / (1 - damping). */
    const double tolerance = fmax(TOLERANCE * fmin(1, 10 * (1 - w->problem->damping)), 1e-14);
    double change_at_leap = INFINITY;
    while (!outcome->converged && outcome->sweeps < MOST_SWEEPS) {
        const double squares_before = sums.squares;
        sweep(w, &sums);
        outcome->sweeps++;
        outcome->converged = sums.change < tolerance * sums.mass;
        /* Only after a gain since the last leap, so that the sweeps converge whatever leaps do. */
        if (!outcome->converged && sums.change < change_at_leap / 2 &&
            leap(w, squares_before, &sums)) {
            change_at_leap = sums.change;
            sums.squares = 0;
        }
        const double fraction = log(sums.change / sums.mass) / log(tolerance);
        KITH_TRY(kith_progress(monitor, "ranking", fmin(fmax(fraction, 0), 1), error));
    }
    for (int32_t i = 0; i < w->problem->nodes; i++) w->scores[i] /= sums.mass;
    return KITH_OK;
}

kith_status kith_pagerank(const kith_walk_problem *problem, double *scores,
                          kith_walk_outcome *outcome, const kith_monitor *monitor,
                          kith_error *error) {
    *outcome = (kith_walk_outcome){0};
    const int64_t links = problem->links * (problem->undirected ? 2 : 1);
    kith_arena arena = {0};
    walk w = {.problem = problem,
              .offsets = KITH_NEW(&arena, int64_t, problem->nodes + 2),
              .sources = KITH_NEW(&arena, int32_t, links + AHEAD),
              .weights = problem->weights ? KITH_NEW(&arena, double, links) : NULL,
              .shares = KITH_NEW(&arena, double, problem->nodes),
              .flows = KITH_NEW(&arena, double, problem->nodes),
              .scores = scores,
              .steps = KITH_NEW(&arena, float, problem->nodes)};
    kith_status status = arena.failed ? kith_out_of_memory(error) : KITH_OK;
    if (status == KITH_OK) {
        sort_links_by_target(&w);
        cut_into_pieces(&w);
        status = iterate(&w, outcome, monitor, error);
    }
    kith_arena_free(&arena);
    return status;
}
