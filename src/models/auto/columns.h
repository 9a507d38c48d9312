/* What a sample of the cohort says about its columns, before any label is seen. */
#ifndef KITH_MODELS_AUTO_COLUMNS_H
#define KITH_MODELS_AUTO_COLUMNS_H

#include "base/matrix.h"
#include "base/random.h"
#include "kith/status.h"

/* The fields are those of kith_space, and `lean` is yet to be scaled. */
typedef struct {
    kith_matrix knots, knot_scores;
    float *scales, *lean;
} kith_column_facts;

/* Fills arrays that the caller has made. Time O(features x min(features, 1024)), at any number of
 * rows. */
kith_status kith_study_columns(const kith_matrix *features, const kith_column_facts *facts,
                               const kith_monitor *monitor, kith_error *error);

/* One row from each of `count` equal stretches of `rows`: at random, as tables may be periodic. */
static inline int32_t kith_sampled_row(int64_t index, int32_t count, int32_t rows) {
    const int64_t first = index * rows / count, end = (index + 1) * rows / count;
    return (int32_t)(first + (int64_t)(kith_derive(0, (uint64_t)index) % (uint64_t)(end - first)));
}

/* The broken line through (knots, scores), level beyond its ends. */
float kith_interpolate(const float *knots, const float *scores, float value);

#endif
