/* What every classifier offers. A model is one file in this folder and one line in registry.c. */
#ifndef KITH_MODELS_MODEL_H
#define KITH_MODELS_MODEL_H

#include <jansson.h>

#include "base/matrix.h"
#include "base/sparse_matrix.h"
#include "base/store.h"
#include "eval/labels.h"
#include "graph/csr.h"
#include "graph/similarity.h"
#include "graph/word_graph.h"
#include "kith/status.h"

/* All that is known without labels. Models only read it, so threads may share it. */
typedef struct {
    const kith_matrix *features; /* imputed, centred and of unit variance */
    const kith_csr *graph;       /* NULL: no graph */
    const kith_store *prepared;  /* what the model's own prepare() left */
    /* NULL, or the features, for a model that takes them sparse: each row's absolute values sum to
     * 1 or 0. `features` then has its rows, but no columns. */
    const kith_sparse_matrix *sparse;
    /* For a model of text, where `sparse` counts the words. A model that was loaded has none. */
    const kith_word_graph *words;
    bool own_graph;   /* the links are the user's, and so may say what the features do not */
    bool featureless; /* `sparse` only tells the members apart: each has a column of its own */
} kith_model_data;

static inline int32_t kith_feature_count(const kith_model_data *data) {
    return data->sparse ? data->sparse->columns : data->features->columns;
}

typedef struct {
    bool paper;     /* the hyperparameters of Kim, Wang and Choe 2024 */
    int32_t layers; /* 0: the model's default */
    int32_t epochs; /* 0: the model's default */
    uint64_t seed;

    bool has_positive;        /* of two classes, the second is known to be the disease */
    const int8_t *directions; /* NULL, or for each feature: 1 if it is thought to be higher in the
                                 positive class, -1 if lower, and otherwise 0 */
    /* For a model that links the patients itself. */
    kith_similarity_options similarity;
    bool unlinked;
} kith_model_settings;

enum { KITH_MOST_LAYERS = 64 };

/* The rows to score: members of the cohort, or else guests. A guest is a new patient, who reads
 * from the cohort and never changes it, so that its score does not depend on the other guests. */
typedef struct {
    int32_t count;
    const int32_t *members;    /* distinct rows; NULL for guests */
    const kith_matrix *guests; /* count x features, prepared as the cohort's were */
    const kith_csr
        *guest_links; /* each guest's neighbours among the members, if there is a graph */
    const kith_sparse_matrix *sparse_guests; /* as `sparse` is to `features` */
} kith_query;

/* How far each feature moves one number for each row of a query: the sum of its logits times its
 * row of `contrasts`. A row of `own` and `neighbors` together adds up to that number, less its
 * value for a typical patient. The caller gives all three, the matrices zeroed. */
typedef struct {
    const float *contrasts; /* count x class_count, without padding */
    kith_matrix own;        /* count x features: through the patient's own values */
    kith_matrix neighbors;  /* the same, through similar patients' values */
    float *links;           /* NULL, or for each row: through its links, and no feature's values */
} kith_attribution;

typedef struct kith_model kith_model;
struct kith_model {
    const char *name;
    const char *summary;    /* one line of help */
    bool uses_graph;        /* false: the caller need not build one */
    bool links_itself;      /* given no graph, prepare() stores one of its own */
    bool reads_links_alone; /* on the user's graph, a part of its logits is no feature's */
    bool reads_words_alone; /* of text: it needs no links between two words */
    bool takes_directions;  /* whether settings->directions change it */
    bool has_layers;        /* whether settings->layers changes it */
    bool has_no_epochs;     /* settings->epochs does not change it */
    bool takes_sparse;      /* false: sparse features are written out for it */
    const void *details;    /* for the functions below, where several models share them */

    /* Label-free work, done once for any number of fits. May be NULL. */
    kith_status (*prepare)(const kith_model_data *data, const kith_model_settings *settings,
                           kith_store *prepared, const kith_monitor *monitor, kith_error *error);

    /* Fills `fitted` with all that score() needs beside `data`. The result is the same at any
     * number of threads, and several fits may run at once, one to a thread. */
    kith_status (*fit)(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error);

    /* Writes query->count x class_count logits, without padding. They are not calibrated. */
    kith_status (*score)(const kith_model *model, const kith_model_data *data,
                         const kith_store *fitted, int32_t class_count, const kith_query *query,
                         float *logits, const kith_monitor *monitor, kith_error *error);

    /* A row's result is the same on every run, whatever else is in the query. */
    kith_status (*attribute)(const kith_model *model, const kith_model_data *data,
                             const kith_store *fitted, int32_t class_count, const kith_query *query,
                             const kith_attribution *out, const kith_monitor *monitor,
                             kith_error *error);

    /* What a fit chose, as a new object for summary.json; NULL when out of memory. */
    json_t *(*describe)(const kith_store *fitted);
};

/* The registry, in the order of the help text, ended by NULL. */
extern const kith_model *const kith_models[];

/* NULL if there is no such model. */
const kith_model *kith_find_model(const char *name);

typedef enum {
    KITH_FROM_COLUMNS,
    KITH_FROM_COLUMNS_AND_EDGES,
    KITH_FROM_SPARSE,
    KITH_FROM_TEXT
} kith_feature_source;

/* The form of a model that reads such features. NULL if it has none. */
const kith_model *kith_find_model_for(kith_feature_source source, const char *name);

#endif
