/* The eigensolver's filter: a Chebyshev polynomial of the operator. */
#include "base/error.h"
#include "base/monitor.h"
#include "graph/subspace.h"

enum { PERIOD = 8 };
static const double ROUNDING = 1e-7;    /* how much of any vector there is in any other */
static const double MOST_SWAMPING = 30; /* of a vector by the leading ones, after a filter */
static const double LEAST_GAIN = 3;     /* the logarithm of what a filter does for the last pair */

/* Small from centre - radius to centre + radius. */
typedef struct {
    double centre, radius;
    int32_t degree;
    int32_t deflated; /* the first vectors, which are finished and would swamp the others */
    int32_t urgent;   /* the first of those are taken out at each step; the rest once a PERIOD */
} filter;

/* The logarithm of what each degree multiplies a vector by. */
static double growth(const filter *f, double merit) {
    return acosh(fmax(1, (merit - f->centre) / f->radius));
}

static void place_edge(const kith_subspace *s, int32_t degree, filter *f) {
    const kith_eigen_problem *problem = s->problem;
    const double last = s->pairs[s->wanted - 1].merit, least = KITH_EIGEN_NOISE * s->scale + 1e-30;
    /* Where the spare values equal the last wanted one, an edge at them would do nothing. */
    const double ratio = cosh(LEAST_GAIN / degree), spare = s->pairs[s->width - 1].merit;
    if (problem->by_magnitude) {
        f->radius = fmax(fmin(spare, last / ratio), least);
    } else {
        f->radius = fmin((spare - problem->lowest) / 2, (last - problem->lowest) / (1 + ratio));
        f->radius = fmax(f->radius, least);
        f->centre = problem->lowest + f->radius;
    }
}

/* The degree that would finish the wanted vectors of a panel, or of all with -1. */
static double degree_to_finish(const kith_subspace *s, const filter *f, int32_t panel) {
    double degree = 0;
    for (const kith_ritz_pair *pair = s->pairs; pair < s->pairs + s->wanted; pair++)
        if ((panel < 0 || pair->column / KITH_PAD == panel) && kith_excess(s, pair) > 1)
            degree =
                fmax(degree, log(8 * kith_excess(s, pair)) / fmax(growth(f, pair->merit), 1e-9));
    return degree;
}

/* About how much of a vector the others have. */
static double left_of(const filter *f, const kith_ritz_pair *pair) {
    return fmin(1, pair->residual / (fabs(pair->merit - f->centre) + 1e-30));
}

/* What is left of a leading vector in the others grows faster than they do. That limits the degree,
 * unless the vector is finished and can be taken out on the way. */
static filter choose_filter(const kith_subspace *s, int32_t highest) {
    filter f = {0};
    place_edge(s, (int32_t)kith_max(highest, 16), &f);
    double degree = fmin(highest, degree_to_finish(s, &f, -1));
    int32_t finished = 0;
    while (finished < s->wanted && kith_excess(s, &s->pairs[finished]) <= 1) finished++;
    for (const kith_ritz_pair *pair = s->pairs + finished; pair < s->pairs + s->width; pair++)
        degree = fmin(degree, log(MOST_SWAMPING / fmax(left_of(&f, pair), ROUNDING)) /
                                  fmax(growth(&f, pair->merit), 1e-9));
    f.degree = (int32_t)fmax(1, ceil(degree - 0.5));
    for (const kith_ritz_pair *pair = s->pairs; pair < s->pairs + finished; pair++) {
        const double rate = growth(&f, pair->merit);
        if (f.degree * rate <= log(MOST_SWAMPING / KITH_EIGEN_NOISE)) continue;
        f.deflated = (int32_t)kith_max(f.deflated, pair->column + 1);
        if (PERIOD * rate > -log(fmax(left_of(&f, pair), KITH_EIGEN_NOISE)))
            f.urgent = (int32_t)kith_max(f.urgent, pair->column + 1);
    }
    f.urgent =
        (int32_t)kith_min(kith_padded(f.urgent), f.deflated); /* a whole panel costs no more */
    return f;
}

/* Takes the first `count` vectors out of a panel. */
static void deflate(const kith_panel_desk *desk, int32_t count, float *y) {
    if (count == 0) return;
    const kith_panels leading =
        kith_first_panels(desk->space, (int32_t)kith_pieces(count, KITH_PAD));
    const double *overlaps = kith_panel_overlaps(&leading, y, desk->overlaps);
    for (int32_t i = 0; i < leading.count * KITH_PAD * KITH_PAD; i++)
        desk->weights[i] = i < count * KITH_PAD ? (float)-overlaps[i] : 0;
    kith_add_panels(&leading, desk->weights, y);
}

static kith_status filter_panel(const kith_panel_desk *desk, void *user, kith_error *error) {
    const filter *f = user;
    const kith_subspace *s = desk->space;
    const int32_t rows = s->basis.rows, p = desk->number;
    const bool has_spares = (p + 1) * KITH_PAD > s->wanted;
    const double degree = has_spares ? f->degree : fmin(ceil(degree_to_finish(s, f, p)), f->degree);
    if (degree == 0) return KITH_OK;
    float *now = desk->spares[0], *before = desk->spares[1], *image = desk->spares[2];
    memcpy(now, desk->panel, (size_t)rows * KITH_PAD * sizeof(float));
    memset(before, 0, (size_t)rows * KITH_PAD * sizeof(float));
    for (int32_t step = 0; step < degree; step++) {
        KITH_TRY(kith_poll(s->monitor, error));
        const double factor = (step ? 2 : 1) / f->radius;
        float factors[KITH_PAD];
        for (int32_t c = 0; c < KITH_PAD; c++) factors[c] = (float)factor;
        kith_apply_operator(desk, now, image);
        deflate(desk, f->urgent, image);
        kith_mix_panels(rows, factors, image, -1, before, (float)(-factor * f->centre), now);
        float *next = before;
        before = now;
        now = next;
        if (f->urgent == f->deflated || (step + 1) % PERIOD) continue;
        deflate(desk, f->deflated, now);
        deflate(desk, f->deflated, before);
    }
    const int32_t first = (int32_t)kith_max(0, f->deflated - p * KITH_PAD);
    for (int64_t at = first; at < (int64_t)rows * KITH_PAD; at += KITH_PAD)
        memcpy(desk->panel + at, now + at, (size_t)(KITH_PAD - first) * sizeof(float));
    return KITH_OK;
}

/* No filter by magnitude parts a value from its negative, so where more vectors share a magnitude
 * than the basis holds, they stay mixtures. Ax + |Ax| x is such a mixture's positive part. */
static kith_status part_mixtures(const kith_panel_desk *desk, void *user, kith_error *error) {
    (void)user, (void)error;
    const kith_subspace *s = desk->space;
    const double last = s->pairs[s->wanted - 1].merit;
    float *image = desk->spares[0];
    kith_apply_operator(desk, desk->panel, image);
    for (const kith_ritz_pair *pair = s->pairs; pair < s->pairs + s->width; pair++) {
        if (pair->column / KITH_PAD != desk->number || pair->merit - last > KITH_EIGEN_TIE * last ||
            kith_excess(s, pair) <= 1)
            continue;
        const float factor = (float)((pair->value < -0.95 * last ? -1 : 1) / pair->merit);
        for (int64_t at = pair->column % KITH_PAD; at < (int64_t)s->basis.rows * KITH_PAD;
             at += KITH_PAD)
            desk->panel[at] += factor * image[at];
    }
    return KITH_OK;
}

kith_status kith_filter_basis(const kith_subspace *s, int32_t highest, kith_error *error) {
    const double last = s->pairs[s->wanted - 1].merit, gap = last - s->pairs[s->width - 1].merit;
    if (s->problem->by_magnitude && gap <= KITH_EIGEN_TIE * last)
        KITH_TRY(kith_work_on_panels(s, 0, s->basis.count,
                                     (kith_panel_work){part_mixtures, NULL, 1}, error));
    filter f = choose_filter(s, highest);
    const kith_panel_work work = {filter_panel, &f, 3};
    /* The others read a panel that has vectors to take out, so that one comes after them. */
    const int32_t clear = (int32_t)kith_pieces(f.deflated, KITH_PAD);
    KITH_TRY(kith_work_on_panels(s, clear, s->basis.count, work, error));
    return f.deflated % KITH_PAD ? kith_work_on_panels(s, clear - 1, clear, work, error) : KITH_OK;
}
