/* A finished study, arranged as tables and curves. They live in `arena`: check arena->failed. */
#ifndef KITH_JOBS_STUDY_VIEWS_H
#define KITH_JOBS_STUDY_VIEWS_H

#include "eval/estimate.h"
#include "jobs/report/pages.h"
#include "jobs/study/grid.h"

/* What a study varies beside the count of labels: the attack, or else the depth. */
static inline const kith_counts *kith_levels(const kith_study_grid *grid) {
    return grid->attacked ? &grid->attacks : &grid->depths;
}

static inline int32_t kith_depth_at(const kith_study_grid *grid, int32_t level) {
    return grid->depths.items[grid->attacked ? 0 : level];
}

/* A model at one level and count of labels, over all repeats. */
typedef struct {
    const kith_outcome *first; /* the first repeat */
    kith_estimate score;       /* the AUC, or under attack the accuracy */
    int32_t best;              /* the model with the highest mean at this level and count */
    kith_estimate gap;         /* paired, from that model */
} kith_standing;

/* `standings` is levels x sizes x models. */
static inline kith_standing *kith_standing_at(const kith_study_grid *grid, kith_standing *standings,
                                              int32_t level, int32_t size, int32_t model) {
    return &standings[((int64_t)level * grid->sizes.count + size) * grid->model_count + model];
}

/* The tables hold the means, and the differences from the best model: by count of labels, or
 * by level for each count of labels. The label curve is at the first depth, and the
 * curve of depths or attacks at the count of labels nearest 10. */
kith_study_findings kith_sum_up_study(const kith_study_grid *grid, kith_standing *standings,
                                      kith_arena *arena);

#endif
