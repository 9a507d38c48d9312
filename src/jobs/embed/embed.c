/* kith embed: a vector for each node of an edge list. */
#include "base/random.h"
#include "jobs/commands.h"
#include "jobs/embed/embedding.h"
#include "jobs/embed/embedding_page.h"
#include "jobs/load/edge_list.h"
#include "jobs/report/pages.h"

static void put_numbers(kith_run *run, const char *key, const double *numbers, int32_t count) {
    for (int32_t i = 0; numbers && i < count; i++)
        kith_push(run, kith_summary_list(run, key), json_real(numbers[i]));
}

/* Returns its first sentence, or NULL when out of memory. */
static const char *describe(kith_run *run, const kith_embed_problem *problem,
                            const kith_embedding *embedding) {
    const kith_csr *graph = problem->graph;
    const int32_t dimensions = problem->settings.dimensions;
    const long long edges = graph->offsets[graph->rows] / (problem->directed ? 1 : 2);
    const char *answer = kith_arena_format(
        &run->arena, "%d nodes and %lld %s%s edge%s, embedded in %d dimension%s by %s", graph->rows,
        edges, graph->weights ? "weighted, " : "", problem->directed ? "directed" : "undirected",
        kith_plural(edges), dimensions, kith_plural(dimensions), run->options->embed_method);
    if (answer) fprintf(run->text, "%s.\n", answer);
    put_numbers(run, "eigenvalues", embedding->eigenvalues, dimensions);
    put_numbers(run, "proximity_eigenvalues", embedding->proximities, dimensions);
    if (embedding->rough)
        kith_warn_openly(run, "The search for eigenvectors met its limit, so the last columns may "
                              "not be the best ones");
    return answer;
}

/* From drugs to diseases, say, each walk has two nodes, and the vectors hardly leave their start.
 */
static void doubt_dead_ends(kith_run *run, const kith_csr *graph) {
    if (!kith_is_one_of(run->options->embed_method, "deepwalk|node2vec")) return;
    const int64_t links = graph->offsets[graph->rows];
    int64_t dead = 0;
    for (int64_t at = 0; at < links; at++) dead += kith_degree(graph, graph->neighbors[at]) == 0;
    if (2 * dead > links)
        kith_warn_openly(run,
                         "%.0f%% of the edges lead to a dead end, so the walks are too short to "
                         "learn from. Leave out --directed, or use --method auto",
                         100.0 * (double)dead / (double)links);
}

static kith_status run_stages(kith_run *run, kith_edge_list *list) {
    const kith_options *options = run->options;
    const kith_embed_method *method = kith_find_embed_method(options->embed_method);
    kith_csr graph;
    kith_embed_problem problem = {.graph = &graph,
                                  .directed = options->directed,
                                  .key = kith_derive_named((uint64_t)options->seed, "embedding"),
                                  .monitor = run->monitor};
    if (options->directed && !method->takes_directed)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "%s needs edges that lead both ways; leave out --directed, or choose "
                         "another --method",
                         method->name);
    KITH_TRY(kith_embed_settings_of(run, &problem.settings));
    KITH_TRY(kith_folder_check(run->folder, KITH_EMBEDDING_FILE, run->error));
    if (!options->no_report) KITH_TRY(kith_folder_check(run->folder, KITH_REPORT_FILE, run->error));
    KITH_TRY(kith_load_edge_list(run, list));
    KITH_TRY(kith_graph_of_list(run, list, &graph));
    kith_edges_free(&list->edges);
    if (options->directed) doubt_dead_ends(run, &graph);
    kith_label_test test = {0};
    if (options->node_labels) KITH_TRY(kith_load_node_labels(run, &list->ids, &test));

    kith_embedding embedding = {0};
    KITH_TRY(method->embed(&problem, &run->arena, &embedding, run->error));
    kith_end_stage(run, "embedding");
    const char *answer = describe(run, &problem, &embedding);
    if (!answer) return kith_out_of_memory(run->error);
    if (options->node_labels) KITH_TRY(kith_run_label_test(run, &embedding.vectors, &test));
    KITH_TRY(kith_write_embedding(run, &list->ids, &embedding.vectors));
    if (options->no_report) return KITH_OK;
    return kith_write_embedding_page(run, answer, &graph, &embedding.vectors,
                                     options->node_labels ? &test : NULL);
}

kith_status kith_run_embed(kith_run *run) {
    if (run->options->hyper) return kith_run_hyper_embed(run);
    KITH_TRY(kith_refuse_hyper_options(run));
    kith_edge_list list = {0};
    const kith_status status = run_stages(run, &list);
    kith_edge_list_free(&list);
    return status;
}
