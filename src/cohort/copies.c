#include "cohort/copies.h"

#include <float.h>
#include <math.h>

#include "base/sort.h"
#include "base/tasks.h"
#include "graph/shortlist.h"

/* The accepted chance that a new patient is taken for a copy. */
static const double FALSE_ALARMS = 1e-4;

/* A value that this share of the members agree with is common. */
static const double COMMON = 0.05;

enum {
    /* An original is looked for among those who agree with one of a row's rarest values. */
    RAREST = 4,
    MOST_COMPARED = 4096,
    /* One value may differ, and one more for each so many. */
    VALUES_TO_A_CHANGE = 8,
    NAMESAKES_VALUES_TO_A_CHANGE = 3,
    /* On each side of a value, to tell how dense the members' are around it. */
    NEIGHBORS = 4,
    STEP_SAMPLE = 16, /* values that show how a column was rounded */
    ROWS_PER_TASK = 256
};

static const uint64_t *sorted_of(const kith_originals *self, int64_t feature) {
    return self->sorted + feature * self->members.rows;
}

static float value_at(const kith_originals *self, int32_t feature, int64_t place) {
    return kith_row(&self->members, kith_item_of(sorted_of(self, feature)[place]))[feature];
}

/* The coarsest power of ten that a value, known to within `error`, may have been rounded to; or 0.
 * Past the units, that leaves it two digits. */
static double rounding_of(double value, double error) {
    double step = 1;
    while (step * 100 <= fabs(value) + error && step < FLT_MAX) step *= 10;
    while (step > fmax(8 * error, FLT_MIN)) {
        if (fabs(value - rint(value / step) * step) <= error) return step;
        step /= 10;
    }
    return 0;
}

static float find_step(const kith_originals *self, int32_t f) {
    const double mean = self->scale[f], deviation = self->scale[self->members.columns + f];
    double finest = INFINITY;
    for (int64_t i = 0; self->observed[f] > 0 && i < STEP_SAMPLE; i++) {
        const double apart = value_at(self, f, i * self->observed[f] / STEP_SAMPLE) * deviation;
        const double error = FLT_EPSILON * (fabs(mean + apart) + fabs(apart));
        finest = fmin(finest, rounding_of(mean + apart, error));
    }
    return (float)finest;
}

kith_originals kith_index_originals(kith_matrix members, const double *scale, kith_arena *arena) {
    const int64_t rows = members.rows;
    const kith_originals self = {members, scale, KITH_NEW(arena, uint64_t, rows * members.columns),
                                 KITH_NEW(arena, int32_t, members.columns),
                                 KITH_NEW(arena, float, members.columns)};
    uint64_t *spare = KITH_NEW(arena, uint64_t, rows);
    if (arena->failed) return self;
    for (int32_t row = 0; row < rows; row++)
        for (int32_t f = 0; f < members.columns; f++) {
            const float value = kith_row(&members, row)[f];
            if (!isnan(value))
                self.sorted[f * rows + self.observed[f]++] = kith_keyed(value, (uint32_t)row);
        }
    for (int32_t f = 0; f < members.columns; f++) {
        kith_sort_keyed(self.observed[f], self.sorted + f * rows, spare);
        self.steps[f] = find_step(&self, f);
    }
    return self;
}

/* How many of a feature's values lie below a limit. */
static int32_t count_below(const kith_originals *self, int32_t feature, float limit) {
    const uint64_t *words = sorted_of(self, feature), word = kith_keyed(limit, 0);
    int32_t first = 0;
    for (int32_t left = self->observed[feature]; left > 0; left /= 2)
        first += words[first + left / 2] < word ? left - left / 2 : 0;
    return first;
}

/* One row's values, as what each feature of its original must lie between. */
typedef struct {
    const kith_originals *originals;
    float *low, *high; /* NaN for a feature that says nothing */
    float *shares;     /* of the other members that lie there too */
    int32_t values, unmatched;
    uint64_t rarest[RAREST]; /* as in graph/shortlist.h: how many agree, and the feature */
} pattern;

static void add_value(pattern *self, int32_t f, double value) {
    const kith_originals *all = self->originals;
    const double deviation = all->scale[all->members.columns + f];
    const double middle = (value - all->scale[f]) / deviation;
    const double step = fmax(rounding_of(value, FLT_EPSILON * fabs(value)), all->steps[f]);
    const double reach =
        (step / 2 + FLT_EPSILON * fabs(value)) / deviation + 2 * FLT_EPSILON * fabs(middle);
    self->low[f] = (float)(middle - reach);
    self->high[f] = (float)(middle + reach);
    const int32_t first = count_below(all, f, self->low[f]),
                  end = count_below(all, f, self->high[f]);
    self->values++;
    self->unmatched += first >= end;
    if (first >= end) return;
    kith_offer(self->rarest, RAREST, kith_entry((float)(end - first), f));
    const int64_t below = kith_max(first - NEIGHBORS, 0),
                  above = kith_min(end + NEIGHBORS, all->observed[f]) - 1;
    const double span = value_at(all, f, above) - value_at(all, f, below);
    const double around = (double)(above - below) * 2 * reach / fmax(span, 2 * reach);
    const double others = fmax(end - first - 1, around);
    self->shares[f] = others > 0 ? (float)(others / (all->observed[f] - 1)) : 1;
}

/* A column of several categories speaks through the feature that is 1. */
static void make_pattern(pattern *self, const kith_cohort *cohort, int32_t row) {
    const float *values = kith_row(&cohort->features, row);
    self->values = self->unmatched = 0;
    kith_clear_entries(self->rarest, RAREST);
    for (int32_t f = 0; f < cohort->features.columns; f++) {
        self->low[f] = self->high[f] = NAN;
        const bool shared = cohort->columns[cohort->feature_columns[f]].feature_count > 1;
        if (shared ? values[f] == 1 : !isnan(values[f])) add_value(self, f, values[f]);
    }
}

static bool agrees(const pattern *self, const float *values, int32_t f) {
    return (values[f] >= self->low[f]) & (values[f] < self->high[f]);
}

static int32_t count_changes(const pattern *self, int32_t member) {
    const float *values = kith_row(&self->originals->members, member);
    int32_t agreed = 0;
#pragma omp simd reduction(+ : agreed)
    for (int32_t f = 0; f < self->originals->members.columns; f++)
        agreed += agrees(self, values, f);
    return self->values - agreed;
}

/* Whether one of so many `strangers` would hardly agree as well as this member does, going by the
 * values whose share is below `commonest`. */
static bool is_beyond_chance(const pattern *self, int32_t member, int32_t strangers,
                             double commonest) {
    const float *values = kith_row(&self->originals->members, member);
    double log_chance = log(strangers);
    for (int32_t changes = count_changes(self, member), i = 0; i < changes; i++)
        log_chance += log((double)(self->values - i) / (i + 1));
    for (int32_t f = 0; f < self->originals->members.columns; f++)
        if (agrees(self, values, f) && self->shares[f] < commonest)
            log_chance += logf(self->shares[f]);
    return log_chance < log(FALSE_ALARMS);
}

static void offer_member(const pattern *self, int32_t member, uint64_t closest[2]) {
    const uint64_t entry = kith_entry((float)count_changes(self, member), member);
    if (entry != closest[0]) kith_offer(closest, 2, entry);
}

static bool is_copy(const pattern *self, const kith_suspect *suspect) {
    const kith_originals *all = self->originals;
    if (suspect->namesake >= 0 &&
        count_changes(self, suspect->namesake) <= 1 + self->values / NAMESAKES_VALUES_TO_A_CHANGE &&
        is_beyond_chance(self, suspect->namesake, 1, COMMON))
        return true;
    const int32_t allowed = 1 + self->values / VALUES_TO_A_CHANGE;
    if (self->unmatched > allowed) return false;

    uint64_t closest[2] = {KITH_NO_ENTRY, KITH_NO_ENTRY};
    if (suspect->twin >= 0) offer_member(self, suspect->twin, closest);
    for (int32_t i = 0, left = MOST_COMPARED; i < RAREST && self->rarest[i] != KITH_NO_ENTRY; i++) {
        const int32_t f = kith_entry_row(self->rarest[i]);
        const uint64_t *words = sorted_of(all, f) + count_below(all, f, self->low[f]);
        const int32_t count =
            (int32_t)kith_min((int64_t)kith_entry_distance(self->rarest[i]), left);
        for (int32_t at = 0; at < count; at++) offer_member(self, kith_item_of(words[at]), closest);
        left -= count;
    }
    const float changes = kith_entry_distance(closest[0]);
    /* Common values may come together, as a questionnaire's answers do. Then others are close too.
     */
    const bool alone = kith_entry_distance(closest[1]) > changes + 1;
    return changes <= (float)allowed && is_beyond_chance(self, kith_entry_row(closest[0]),
                                                         all->members.rows, alone ? 1 : COMMON);
}

typedef struct {
    const kith_originals *originals;
    const kith_cohort *cohort;
    kith_suspect *suspects;
    int32_t count;
} inquiry;

static kith_status examine_rows(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const inquiry *job = user;
    const int64_t features = job->cohort->features.columns;
    float *floats = scratch;
    pattern sought = {job->originals, floats, floats + features, floats + 2 * features};
    for (int64_t i = task * ROWS_PER_TASK; i < kith_min((task + 1) * ROWS_PER_TASK, job->count);
         i++) {
        make_pattern(&sought, job->cohort, job->suspects[i].row);
        job->suspects[i].is_copy = is_copy(&sought, &job->suspects[i]);
    }
    return KITH_OK;
}

kith_status kith_find_copies(const kith_originals *originals, const kith_cohort *cohort,
                             kith_suspect *suspects, int32_t count, const kith_monitor *monitor,
                             kith_error *error) {
    const kith_tasks tasks = {.count = kith_pieces(count, ROWS_PER_TASK),
                              .run = examine_rows,
                              .user = &(inquiry){originals, cohort, suspects, count},
                              .scratch_bytes = 3 * (size_t)cohort->features.columns * sizeof(float),
                              .stage = "recognising patients"};
    return kith_run_tasks(&tasks, monitor, error);
}
