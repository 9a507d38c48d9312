/* The work that needs no labels, done once for any number of fits. */
#ifndef KITH_JOBS_FIT_PREPARE_H
#define KITH_JOBS_FIT_PREPARE_H

#include "cohort/cohort.h"
#include "jobs/run.h"
#include "models/model.h"

/* A cohort as models see it. Start from {0}, and release it with kith_store_free(&basis.state). */
typedef struct {
    kith_store state;          /* owns the rest, and all that replays the preparation on new rows */
    kith_matrix features;      /* imputed, centred and of unit variance */
    kith_sparse_matrix sparse; /* with --features; `features` then has no columns */
    kith_matrix dense;         /* see kith_write_out_features. It is not stored */
    kith_csr graph;            /* of 0 rows if there is none */
    bool own_graph;            /* the graph is the user's */
    bool featureless;          /* see featureless.h */
    kith_word_graph words;     /* with --text. It is not stored */

    /* As in kith_model_settings. They are not stored. */
    bool has_positive;
    const int8_t *directions;
} kith_basis;

/* Imputes and scales. If `wants_graph`, it also links the rows as the options say. */
kith_status kith_prepare_basis(kith_run *run, const kith_cohort *cohort, bool wants_graph,
                               kith_basis *basis);

/* A basis of no rows, which standardises new ones by `scale`: see kith_store_plain_imputation. */
kith_status kith_start_empty_basis(const double *scale, int32_t columns, kith_basis *basis,
                                   kith_error *error);

/* Points `basis` at what basis->state holds, after checking it. */
kith_status kith_restore_basis(kith_basis *basis, kith_error *error);

/* Brings the weights of the user's edges to the unit of the basis's graph. */
void kith_apply_weight_unit(const kith_basis *basis, const kith_csr *graph);

/* Fills basis->dense, for the similarity graph and the models that take no sparse features: with
 * `features`, or else with the sparse ones written out. */
kith_status kith_write_out_features(kith_basis *basis, kith_error *error);

/* What `model` reads. It points into `basis` and `prepared`. */
kith_model_data kith_data_for(const kith_model *model, const kith_basis *basis,
                              const kith_store *prepared);

kith_model_settings kith_settings_of(const kith_run *run, const kith_basis *basis);

/* Runs the model's own label-free work, if it has any. The caller frees `prepared`. */
kith_status kith_prepare_model(kith_run *run, const kith_model *model, kith_basis *basis,
                               const kith_model_settings *settings, kith_store *prepared);

/* The basis's graph, or else the one that a model left in `prepared`, which may be NULL. */
kith_csr kith_graph_in_use(const kith_basis *basis, const kith_store *prepared);

/* Tells the summary and the text whether similar patients are found exactly, or else how well. */
void kith_describe_search(kith_run *run, const kith_basis *basis, const kith_store *prepared);

/* The same, and about that graph. */
void kith_describe_basis(kith_run *run, const kith_basis *basis, const kith_store *prepared);

kith_feature_source kith_source_of(const kith_options *options);

/* The model of that name, in its form for the run's features. */
kith_status kith_choose_model(kith_run *run, const char *name, const kith_model **model);

#endif
