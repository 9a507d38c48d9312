/* One question for a candidate to learn: which of these patients are of the class? */
#ifndef KITH_MODELS_AUTO_LESSON_H
#define KITH_MODELS_AUTO_LESSON_H

#include <math.h>

#include "models/auto/formula.h"

/* Of a wider table, trees and products read only this many of the lesson's leading columns. */
enum { KITH_LEADING_COLUMNS = 256 };

typedef struct {
    const kith_space *space;
    const kith_model_settings *settings;
    int32_t class_count; /* of the whole problem */
    uint64_t key;

    int32_t rows, columns;
    /* The feature in each column. Those of a wide table are in order of promise, and only so many
     * are kept as can be fitted quickly. */
    int32_t *features;
    kith_matrix own, near, raw; /* columns x rows */
    float *targets;             /* 1 or 0; padded */
    double share;               /* of the class among the rows */
    float thinning; /* what takes log-odds among the rows to log-odds among all the patients */
} kith_lesson;

/* Fills in a lesson from `rows` on, out of the patients outside [held_first, held_end). `targets`
 * has an entry for every patient. The arrays live in `arena`. */
kith_status kith_set_lesson(const kith_patients *patients, const float *targets, int32_t held_first,
                            int32_t held_end, kith_arena *arena, kith_lesson *lesson,
                            kith_error *error);

/* The lesson's columns of some rows of a view (NULL: the first `count`), as columns x count. Check
 * arena->failed before use. */
kith_matrix kith_gather_columns(const kith_lesson *lesson, const kith_matrix *view,
                                const int32_t *rows, int32_t count, kith_arena *arena);

/* A candidate adds its log-odds to a formula that starts empty. Its scratch lives in `arena`. */
typedef kith_status kith_candidate(const kith_lesson *lesson, kith_arena *arena,
                                   kith_formula *formula, const kith_monitor *monitor,
                                   kith_error *error);

kith_candidate kith_learn_diffusion, kith_learn_sparse, kith_learn_boosted, kith_learn_forest;

/* The prior variance of a neighbourhood's weight in `diffusion`, against that of the patient's own.
 * It is larger because means vary less. */
#define KITH_NEAR_VARIANCE 2.5f

/* Never 0 or 1. */
static inline double kith_share(int32_t members, int32_t count) {
    return (members + 0.5) / (count + 1);
}

static inline float kith_log_odds(double share) {
    return (float)log(share / (1 - share));
}

#endif
