/* What a study runs. An arm is a model at one depth; a cell is an arm, a count of labels, an
 * attack and a repeat. */
#ifndef KITH_JOBS_STUDY_GRID_H
#define KITH_JOBS_STUDY_GRID_H

#include "cohort/cohort.h"
#include "eval/draw.h"
#include "jobs/run.h"
#include "models/model.h"

typedef struct {
    int32_t count;
    int32_t *items; /* distinct and rising */
} kith_counts;

typedef struct {
    const kith_model *model;
    int32_t layers; /* 0: the model's default, or it has none */
} kith_arm;

typedef struct {
    bool finished;
    int32_t layers; /* as trained; 0 for a model without */
    int32_t labels_used;
    double auc, accuracy, seconds;
} kith_outcome;

typedef struct {
    int32_t arm, size, repeat, attack; /* places in the grid's lists, from 0 */
} kith_study_cell;

typedef struct {
    kith_feature_source source;
    int32_t model_count;
    const kith_model **models;
    kith_counts depths;  /* {0} without --layers */
    kith_counts sizes;   /* labels per class; or KITH_ALL_LABELS alone */
    kith_counts attacks; /* false edges for KITH_ATTACK_UNIT true ones; {0} without --attack */
    bool attacked;       /* --attack was given. There is then one depth, and accuracy is compared */
    int32_t repeats;
    int32_t shard, shard_count; /* from 0 */

    int32_t arm_count;
    kith_arm *arms;
    int32_t train_rows, test_rows, val_rows;
    kith_outcome *outcomes; /* arms x sizes x attacks x repeats */
} kith_study_grid;

enum { KITH_ATTACK_UNIT = 1000000 };

/* Reads the options. The grid lives in run->arena. */
kith_status kith_read_grid(kith_run *run, kith_study_grid *grid);

/* Checks the counts of labels against what every repeat can draw, and makes the cells. */
kith_status kith_settle_grid(kith_run *run, const kith_cohort *cohort, kith_study_grid *grid);

/* Checks that `graph`, which the models read, can take the attacks. */
kith_status kith_check_attacks(kith_run *run, const kith_study_grid *grid, const kith_csr *graph);

int64_t kith_false_edge_count(const kith_study_grid *grid, int32_t attack, const kith_csr *graph);

static inline double kith_attack_ratio(const kith_study_grid *grid, int32_t attack) {
    return (double)grid->attacks.items[attack] / KITH_ATTACK_UNIT;
}

/* A model without layers has one arm, whatever the depth. -1 if the grid has none. */
int32_t kith_find_arm(const kith_study_grid *grid, const kith_model *model, int32_t layers);

static inline int64_t kith_cell_count(const kith_study_grid *grid) {
    return (int64_t)grid->arm_count * grid->sizes.count * grid->attacks.count * grid->repeats;
}

static inline int64_t kith_cell_number(const kith_study_grid *grid, kith_study_cell cell) {
    const int64_t place = (int64_t)cell.arm * grid->sizes.count + cell.size;
    return (place * grid->attacks.count + cell.attack) * grid->repeats + cell.repeat;
}

static inline kith_study_cell kith_cell_at(const kith_study_grid *grid, int64_t number) {
    const int64_t place = number / grid->repeats / grid->attacks.count;
    return (kith_study_cell){
        (int32_t)(place / grid->sizes.count), (int32_t)(place % grid->sizes.count),
        (int32_t)(number % grid->repeats), (int32_t)(number / grid->repeats % grid->attacks.count)};
}

static inline kith_outcome *kith_outcome_of(const kith_study_grid *grid, kith_study_cell cell) {
    return &grid->outcomes[kith_cell_number(grid, cell)];
}

/* Each arm's cells are dealt round the shards, so that all shards take about as long. */
static inline bool kith_in_shard(const kith_study_grid *grid, kith_study_cell cell) {
    return kith_cell_number(grid, cell) % grid->shard_count == grid->shard;
}

#endif
