/* The population view: groups of columns that matter together, and of patients with like reasons.
 */
#ifndef KITH_EXPLAIN_POPULATION_H
#define KITH_EXPLAIN_POPULATION_H

#include "explain/explanations.h"
#include "explain/ward.h"

enum {
    KITH_MOST_CLUSTERED_PATIENTS = 2000,
    KITH_MOST_CLUSTERED_COLUMNS = 500,
    KITH_LEADING_REASONS = 5,
    KITH_NO_GROUP = -1,
    KITH_SEVERAL_KINDS = -1
};

typedef enum { KITH_AS_IN_THE_PAPER, KITH_BY_THE_DATA, KITH_BY_THE_USER } kith_chooser;

/* One side of the heatmap. Its items are the cohort's rows, or the explained columns. */
typedef struct {
    kith_dendrogram tree; /* over a random sample of the rows, or the most important columns */
    int32_t *items;       /* the item at each leaf */
    /* NULL, or a kind for each leaf, such as the class that it explains. Reasons for different
     * classes mean different things, so kinds share a group only if the groups are too few. */
    int32_t *kinds;
    int32_t *group_kinds; /* that of each group's leaves, or KITH_SEVERAL_KINDS; 0 without kinds */
    int32_t group_count;
    kith_chooser chooser; /* of that number */
    /* Of every item, from left to right. One that is no leaf has the group with the nearest mean,
     * and a row that is left out of the view has KITH_NO_GROUP. */
    int32_t *groups;
    kith_matrix centres; /* the mean of each group's leaves */
} kith_axis;

/* Its figures count all of its patients, clustered or not. */
typedef struct {
    int32_t size;
    /* Of the positive class. Without one, of each patient's predicted class. */
    double mean_risk;
    int32_t labelled, cases; /* those with a known label, and those of them who have that class */
    double *means;           /* of each column's values */
    double *block_means;     /* of the values in each group of columns */
    int32_t leading_count;
    int32_t leading[KITH_LEADING_REASONS]; /* the columns whose means are furthest from 0 */
} kith_patient_group;

typedef struct {
    int32_t size;      /* patients in the view; 0 if they were too few, and there is none */
    bool correct_only; /* it holds only patients whose known label was predicted */
    kith_axis patients, columns;
    kith_matrix heat; /* the values of the patients' leaves, for every column */
    kith_patient_group *groups;
    double *importance; /* for each column, the mean size of its values over the view */
} kith_population_view;

/* Clusters view->heat, whose rows are those in view->patients.items, and fills both axes. `rows`
 * is the size of the cohort. A group_count that is already set is the user's wish. The result
 * lives in `arena`. */
kith_status kith_cluster_view(kith_population_view *view, int32_t rows, kith_arena *arena,
                              const kith_monitor *monitor, kith_error *error);

/* Then each patient of the view is added, clustered or not. `values` is a padded row. */
typedef struct {
    int32_t row, kind;
    const float *values;
    double risk;
    bool labelled, is_case;
} kith_viewed_patient;
void kith_add_to_view(kith_population_view *view, const kith_viewed_patient *patient);

/* Then the sums become means. */
void kith_finish_view(kith_population_view *view);

/* Lists the places of the `wanted` values furthest from 0, furthest first, and returns how many
 * there are. */
int32_t kith_leading(int32_t count, const double *values, int32_t wanted, int32_t *places);

#endif
