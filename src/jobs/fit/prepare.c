#include "jobs/fit/prepare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cohort/densify.h"
#include "cohort/impute.h"
#include "graph/build.h"
#include "graph/similarity.h"
#include "io/limits.h"
#include "jobs/load/directions.h"
#include "jobs/load/featureless.h"
#include "jobs/load/load.h"
#include "jobs/load/text.h"

static const char FEATURES[] = "basis.features", FACTS[] = "basis.facts";
enum { ROWS, COLUMNS, HAS_GRAPH, OWN_GRAPH, FACT_COUNT };

static const char WEIGHT_UNIT[] = "basis.weight_unit";
enum { USUAL_WEIGHT_RANGE = 10 };

static bool rule_is(const kith_options *options, const char *rule) {
    return options->graph && strcmp(options->graph, rule) == 0;
}

static kith_status check_graph_options(const kith_run *run) {
    const kith_options *options = run->options;
    if (options->edges && options->graph)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--edges replaces the similarity graph; give it or --graph, not both");
    if (options->mu > 0 && !rule_is(options, "kernel"))
        return kith_fail(run->error, KITH_ERR_USAGE, "--mu needs --graph kernel");
    return KITH_OK;
}

/* The networks set the weights against a self-loop of 1. In a far smaller unit they would ignore
 * the links, and in a far larger one each node's own features. */
static void choose_weight_unit(kith_run *run, const kith_csr *graph, kith_store *state) {
    const int64_t links = graph->weights ? graph->offsets[graph->rows] : 0;
    double sum = 0;
    for (int64_t link = 0; link < links; link++) sum += graph->weights[link];
    const double mean = links ? sum / (double)links : 1;
    if (mean <= USUAL_WEIGHT_RANGE && mean >= 1.0 / USUAL_WEIGHT_RANGE) return;
    float *unit = kith_store_add(state, WEIGHT_UNIT, KITH_FLOAT, 1);
    if (unit) *unit = (float)mean;
    kith_remark(run, "the edges' weights were divided by their mean, %.4g", mean);
}

void kith_apply_weight_unit(const kith_basis *basis, const kith_csr *graph) {
    const float *unit = kith_store_get(&basis->state, WEIGHT_UNIT, KITH_FLOAT, 1);
    if (!unit || !graph->weights) return;
    for (int64_t link = 0; link < graph->offsets[graph->rows]; link++)
        graph->weights[link] = (float)fmin(fmax((double)graph->weights[link] / *unit, 1e-30), 1e30);
}

static kith_status take_own_graph(kith_run *run, const kith_cohort *cohort, kith_basis *basis) {
    kith_arena arena = {0};
    kith_csr graph;
    kith_status status = kith_load_edges(run, cohort, &arena, &graph);
    if (status == KITH_OK) {
        choose_weight_unit(run, &graph, &basis->state);
        kith_apply_weight_unit(basis, &graph);
        status = kith_store_graph(&graph, &basis->state, run->error);
    }
    kith_arena_free(&arena);
    kith_end_stage(run, "graph");
    KITH_TRY(status);
    basis->own_graph = true;
    return kith_stored_graph(&basis->state, cohort->rows, &basis->graph, run->error);
}

static kith_search search_of(const kith_options *options) {
    return (kith_search){!options->search                        ? KITH_SEARCH_BY_SIZE
                         : strcmp(options->search, "exact") == 0 ? KITH_SEARCH_EXACT
                                                                 : KITH_SEARCH_APPROXIMATE,
                         (uint64_t)options->seed};
}

static kith_similarity_options similarity_of(const kith_options *options) {
    return (kith_similarity_options){.rule = rule_is(options, "kernel") ? KITH_RULE_KERNEL
                                                                        : KITH_RULE_KNN,
                                     .neighbors = options->neighbors,
                                     .mu = options->mu,
                                     .search = search_of(options)};
}

kith_status kith_write_out_features(kith_basis *basis, kith_error *error) {
    if (!basis->sparse.columns) basis->dense = basis->features;
    if (basis->dense.values) return KITH_OK;
    return kith_densify(&basis->sparse, &basis->sparse, &basis->state.arena, &basis->dense, error);
}

static kith_status link_similar_rows(kith_run *run, kith_basis *basis) {
    const kith_similarity_options similarity = similarity_of(run->options);
    KITH_TRY(kith_write_out_features(basis, run->error));
    KITH_TRY(kith_similarity_graph(&basis->dense, &similarity, &basis->state, &basis->graph,
                                   run->monitor, run->error));
    kith_end_stage(run, "graph");
    return KITH_OK;
}

kith_status kith_prepare_basis(kith_run *run, const kith_cohort *cohort, bool wants_graph,
                               kith_basis *basis) {
    const kith_options *options = run->options;
    KITH_TRY(check_graph_options(run));
    if (options->edges && wants_graph) KITH_TRY(take_own_graph(run, cohort, basis));
    if (options->edges && !wants_graph)
        kith_warn(run, "%s was not read, as the model uses no graph", options->edges);

    if (cohort->documents.tokens) KITH_TRY(kith_prepare_text(run, cohort, basis));

    basis->has_positive = cohort->has_positive;
    basis->directions = kith_feature_directions(run, cohort);
    const kith_matrix *raw = &cohort->features;
    basis->features = kith_store_add_matrix(&basis->state, FEATURES, raw->rows, raw->columns);
    int32_t *facts = kith_store_add(&basis->state, FACTS, KITH_INT32, FACT_COUNT);
    if (cohort->sparse.columns) basis->sparse = kith_store_sparse(&basis->state, &cohort->sparse);
    basis->featureless = cohort->featureless;
    if (basis->featureless) kith_store_node_hashes(cohort, &basis->state);
    if (basis->state.arena.failed) return kith_out_of_memory(run->error);
    if (raw->columns)
        KITH_TRY(kith_fit_imputation(raw, search_of(options), &basis->state, &basis->features,
                                     run->monitor, run->error));
    kith_end_stage(run, "imputation");
    if (wants_graph && !options->edges && !rule_is(options, "none"))
        KITH_TRY(link_similar_rows(run, basis));

    facts[ROWS] = raw->rows;
    facts[COLUMNS] = raw->columns;
    facts[HAS_GRAPH] = basis->graph.rows > 0;
    facts[OWN_GRAPH] = basis->own_graph;
    return KITH_OK;
}

kith_status kith_start_empty_basis(const double *scale, int32_t columns, kith_basis *basis,
                                   kith_error *error) {
    basis->features = kith_store_add_matrix(&basis->state, FEATURES, 0, columns);
    int32_t *facts = kith_store_add(&basis->state, FACTS, KITH_INT32, FACT_COUNT);
    if (facts) facts[COLUMNS] = columns;
    return kith_store_plain_imputation(scale, columns, &basis->state, error);
}

kith_status kith_restore_basis(kith_basis *basis, kith_error *error) {
    const int32_t *facts = kith_store_get(&basis->state, FACTS, KITH_INT32, FACT_COUNT);
    if (facts && facts[ROWS] >= 0 && facts[COLUMNS] >= 0 && facts[COLUMNS] < INT32_MAX - KITH_PAD)
        basis->features =
            kith_store_get_matrix(&basis->state, FEATURES, facts[ROWS], facts[COLUMNS]);
    if (!facts || !basis->features.values ||
        !kith_stored_sparse(&basis->state, facts[ROWS], KITH_MAX_SPARSE_COLUMNS, &basis->sparse) ||
        (facts[COLUMNS] == 0) == (basis->sparse.columns == 0))
        return kith_fail(error, KITH_ERR_INPUT, "the model holds no cohort");
    if (!facts[HAS_GRAPH]) return KITH_OK;
    basis->own_graph = facts[OWN_GRAPH];
    basis->featureless = basis->own_graph && basis->sparse.columns == facts[ROWS] &&
                         kith_has_node_hashes(&basis->state, facts[ROWS]);
    return kith_stored_graph(&basis->state, facts[ROWS], &basis->graph, error);
}

kith_feature_source kith_source_of(const kith_options *options) {
    return options->text       ? KITH_FROM_TEXT
           : options->features ? KITH_FROM_SPARSE
           : options->edges    ? KITH_FROM_COLUMNS_AND_EDGES
                               : KITH_FROM_COLUMNS;
}

kith_status kith_choose_model(kith_run *run, const char *name, const kith_model **model) {
    *model = kith_find_model_for(kith_source_of(run->options), name);
    if (*model) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE,
                     kith_find_model(name)
                         ? "the model %s cannot read --text; choose auto, sgc, gcn or lr"
                         : "there is no model '%s'; --help lists them",
                     name);
}

kith_model_data kith_data_for(const kith_model *model, const kith_basis *basis,
                              const kith_store *prepared) {
    const bool linked =
        model->links_itself ? basis->own_graph : model->uses_graph && basis->graph.rows > 0;
    const bool written_out = basis->sparse.columns && !model->takes_sparse;
    return (kith_model_data){.features = written_out ? &basis->dense : &basis->features,
                             .graph = linked ? &basis->graph : NULL,
                             .prepared = prepared,
                             .own_graph = linked && basis->own_graph,
                             .featureless = basis->featureless,
                             .words = basis->words.words ? &basis->words : NULL,
                             .sparse = written_out ? NULL : kith_if_sparse(&basis->sparse)};
}

kith_model_settings kith_settings_of(const kith_run *run, const kith_basis *basis) {
    const kith_options *options = run->options;
    return (kith_model_settings){.paper = options->preset != NULL,
                                 .layers = options->layers,
                                 .epochs = options->epochs,
                                 .seed = (uint64_t)options->seed,
                                 .has_positive = basis->has_positive,
                                 .directions = basis->directions,
                                 .similarity = similarity_of(options),
                                 .unlinked = rule_is(options, "none")};
}

kith_status kith_prepare_model(kith_run *run, const kith_model *model, kith_basis *basis,
                               const kith_model_settings *settings, kith_store *prepared) {
    if (basis->featureless && !model->uses_graph)
        return kith_fail(
            run->error, KITH_ERR_INPUT,
            "no column is left to learn from, and the model %s needs some. `kith check` shows why "
            "each was dropped; auto and the graph networks can go by the links alone",
            model->name);
    if (!model->takes_sparse) KITH_TRY(kith_write_out_features(basis, run->error));
    if (!model->prepare) return KITH_OK;
    const kith_model_data data = kith_data_for(model, basis, prepared);
    KITH_TRY(model->prepare(&data, settings, prepared, run->monitor, run->error));
    kith_end_stage(run, "preparation");
    return KITH_OK;
}

kith_csr kith_graph_in_use(const kith_basis *basis, const kith_store *prepared) {
    kith_csr graph;
    const bool from_model =
        basis->graph.rows == 0 && prepared &&
        kith_stored_graph(prepared, basis->features.rows, &graph, NULL) == KITH_OK;
    return from_model ? graph : basis->graph;
}

void kith_describe_search(kith_run *run, const kith_basis *basis, const kith_store *prepared) {
    const double donors = kith_imputation_recall(&basis->state);
    const double neighbors =
        kith_graph_recall(basis->graph.rows || !prepared ? &basis->state : prepared);
    const bool exact = !isfinite(donors) && !isfinite(neighbors);
    json_t *search = kith_put(run, run->summary, "search", json_object());
    kith_put(run, search, "method", json_string(exact ? "exact" : "approximate"));
    if (exact) return;
    fputs("Similar patients were searched for approximately. In a sample, that found", run->text);
    if (isfinite(donors)) {
        kith_put(run, search, "imputation_recall", kith_json_number(donors));
        fprintf(run->text, " %.0f%% of the nearest for missing values%s", 100 * donors,
                isfinite(neighbors) ? ", and" : "");
    }
    if (isfinite(neighbors)) {
        kith_put(run, search, "graph_recall", kith_json_number(neighbors));
        fprintf(run->text, " %.0f%% of the nearest for the graph", 100 * neighbors);
    }
    fputs(".\n", run->text);
}

void kith_describe_basis(kith_run *run, const kith_basis *basis, const kith_store *prepared) {
    kith_describe_search(run, basis, prepared);
    if (basis->words.graph.rows) {
        const int64_t edges = kith_describe_graph(&basis->words.graph).edges;
        kith_put(run, run->summary, "edges", json_integer(edges));
        fprintf(run->text, "The graph of words and documents has %" PRId64 " link%s.\n", edges,
                kith_plural(edges));
        return;
    }
    const kith_csr links = kith_graph_in_use(basis, prepared);
    const kith_graph_statistics facts =
        links.rows ? kith_describe_graph(&links) : (kith_graph_statistics){0};
    kith_put(run, run->summary, "edges", json_integer(facts.edges));
    if (!links.rows) return;

    const double mu = kith_kernel_mu(basis->graph.rows ? &basis->state : prepared);
    json_t *graph = kith_put(run, run->summary, "graph", json_object());
    kith_put(run, graph, "rule", json_string(basis->own_graph ? "own" : mu > 0 ? "kernel" : "knn"));
    if (mu > 0) kith_put(run, graph, "mu", kith_json_number(mu));
    kith_put(run, graph, "isolated", json_integer(facts.isolated));
    kith_put(run, graph, "mean_degree", kith_json_number(facts.mean_degree));
    kith_put(run, graph, "largest_degree", json_integer(facts.largest_degree));

    fprintf(run->text, "%s has %" PRId64 " link%s",
            basis->own_graph ? "Your graph" : "The graph of similar patients", facts.edges,
            kith_plural(facts.edges));
    if (mu > 0)
        fprintf(run->text, " at mu = %.4g, up to %d for one patient", mu, facts.largest_degree);
    if (facts.isolated)
        fprintf(run->text, "; %d %s%s none", facts.isolated, kith_row_noun(run),
                facts.isolated == 1 ? " has" : "s have");
    fputs(".\n", run->text);
}
