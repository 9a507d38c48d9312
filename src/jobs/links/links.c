/* kith links on pairs: test a method on hidden links, refit it on all, and list the new ones. */
#include "base/random.h"
#include "jobs/commands.h"
#include "jobs/embed/embedding.h"
#include "jobs/links/listing.h"
#include "jobs/links/stages.h"
#include "links/holdout.h"

enum { SMALL_GRAPH = 2000, SMALL_REPEATS = 5 };

/* Whether the rule that the last test of `auto` learns can serve its refit too. Where nodes have
 * few links, a missing fifth changes the evidence so much that the top of the list would suffer. */
static bool is_ample(const kith_network *network) {
    enum { AMPLE_LINKS = 100000, AMPLE_DEGREE = 32 };
    const int64_t links = kith_link_count(network);
    return links >= AMPLE_LINKS && 2 * links >= (int64_t)AMPLE_DEGREE * network->graph.rows;
}

typedef struct {
    kith_link_input input;
    bool *origins;
    kith_link_method method;
    int32_t repeats;
    kith_link_findings findings;
} pair_job;

static kith_status test_split(const kith_run *run, void *user, int32_t repeat,
                              kith_link_test *out) {
    const pair_job *job = user;
    const uint64_t key = kith_derive_named((uint64_t)run->options->seed, "holdout");
    kith_link_method method = job->method;
    if (repeat + 1 < job->repeats) method.rule = NULL;
    return kith_hold_out_links(&job->input.network, &method, kith_derive(key, (uint64_t)repeat),
                               out, run->monitor, run->error);
}

static const char *describe_graph(kith_run *run, const kith_network *network) {
    const int32_t nodes = network->graph.rows, first = network->second_side;
    const long long links = kith_link_count(network);
    const char *weighted = network->graph.weights ? "weighted " : "";
    return first
               ? kith_arena_format(&run->arena, "Two sides of %d and %d nodes, with %lld %slink%s",
                                   first, nodes - first, links, weighted, kith_plural(links))
               : kith_arena_format(&run->arena, "%d nodes, with %lld %slink%s", nodes, links,
                                   weighted, kith_plural(links));
}

static const char *describe_method(kith_run *run, const kith_network *network,
                                   const kith_link_method *method, const kith_link_test *test) {
    const char *fitting =
        method->method
            ? kith_arena_format(&run->arena, "Nodes were embedded in %d dimensions by %s, and %s",
                                method->settings.dimensions, method->method->name,
                                strcmp(method->method->name, "arope") == 0
                                    ? "a pair was scored by the proximity that this rebuilds"
                                    : "a pair was scored by logistic regression on its two vectors "
                                      "and their elementwise product")
            : "A pair was scored from its degrees, its paths of two and three links and a spectral "
              "embedding, by logistic regression and boosted trees. These learned from a tenth of "
              "the training links, which was hidden from those measures";
    if (!fitting || !test->repeats)
        return kith_arena_format(&run->arena, "%s.", fitting ? fitting : "");
    return kith_arena_format(
        &run->arena,
        "%s. In %d random split%s, a fifth of the links was hidden, passing over any that was a "
        "node's last, and the method was fitted to the rest. Hidden links were set against "
        "unlinked pairs%s drawn at random, and against pairs matched for the degrees of both ends. "
        "The baselines were the product of the degrees and the count of %s. Intervals are "
        "DeLong's. Precision at k ranked the pairs that were unlinked in training%s.%s",
        fitting, test->repeats, kith_plural(test->repeats),
        network->second_side ? " across the two sides," : "",
        network->second_side ? "paths of three links, which plays the part of common neighbours "
                               "between two sides"
                             : "common neighbours",
        test->rows[KITH_METHOD_ROW].shortlisted ? ", through a shortlist" : "",
        method->rule ? " The refit took its measures from all links, and kept "
                       "the regression and trees of the last test."
                     : "");
}

static const char *describe_scores(const kith_link_method *method) {
    if (!method->method)
        return "A score lies between 0 and 1, and a higher one is a likelier link. It is not a "
               "calibrated probability: go by the precision on hidden links.";
    return "A higher score is a likelier link; it is not a probability.";
}

/* Coloured by side, or else by degree. */
static kith_status draw_map(kith_run *run, const kith_scorer *scorer, kith_node_map *map) {
    const kith_csr *graph = &scorer->network->graph;
    const int32_t second = scorer->network->second_side;
    int32_t *values = KITH_NEW(&run->arena, int32_t, graph->rows);
    if (!values) return kith_out_of_memory(run->error);
    for (int32_t a = 0; a < graph->rows; a++)
        values[a] = second ? a >= second : kith_degree(graph, a);
    const kith_node_colours colours = {values, second ? 2 : 0, {"first column", "second column"}};
    return kith_map_nodes(run, &scorer->vectors, &colours, map);
}

static kith_status refit_and_list(kith_run *run, void *user) {
    pair_job *job = user;
    kith_scorer scorer;
    KITH_TRY(kith_fit_link_method(&job->input.network, &job->method,
                                  kith_derive_named((uint64_t)run->options->seed, "refit"), &scorer,
                                  (kith_link_context){&run->arena, run->monitor, run->error}));
    kith_end_stage(run, "refitting");
    KITH_TRY(kith_list_links(run, &job->input, &scorer, job->origins, &job->findings.proposals));
    if (!run->options->no_report) KITH_TRY(draw_map(run, &scorer, &job->findings.map));
    kith_end_stage(run, "listing");
    return KITH_OK;
}

static kith_status read_options(kith_run *run, kith_link_method *method) {
    const kith_options *options = run->options;
    if (options->pairs && (options->from.count || options->to.count))
        return kith_fail(run->error, KITH_ERR_USAGE, "give --pairs or --%s, not both",
                         options->from.count ? "from" : "to");
    if (options->directed)
        return kith_fail(
            run->error, KITH_ERR_USAGE,
            "links takes a pair and its reverse as one link. To tell a node as a source from the "
            "same node as a target, give --sides 2 in place of --directed");
    if (strcmp(options->embed_method, "auto") != 0)
        method->method = kith_find_embed_method(options->embed_method);
    return kith_embed_settings_of(run, &method->settings);
}

static kith_status run_stages(kith_run *run, pair_job *job) {
    static const char *const HEADINGS[] = {"from", "to"};
    const kith_options *options = run->options;
    KITH_TRY(read_options(run, &job->method));
    KITH_TRY(kith_check_link_files(run));
    KITH_TRY(kith_read_link_input(run, &job->input));
    KITH_TRY(kith_mark_link_origins(run, &job->input, &job->origins));
    const kith_network *network = &job->input.network;
    const int64_t links = kith_link_count(network);
    const bool complete = kith_unlinked_count(network) == 0;
    if (complete) kith_warn(run, "Every pair that could be a link is one, so none is missing");

    kith_link_findings *findings = &job->findings;
    *findings = (kith_link_findings){describe_graph(run, network), describe_scores(&job->method),
                                     .proposals = {2, HEADINGS}};
    job->repeats = options->repeats ? options->repeats : links < SMALL_GRAPH ? SMALL_REPEATS : 1;
    if (!job->method.method && is_ample(network))
        job->method.rule = kith_new_link_rule(&run->arena);
    const bool lists = options->pairs || (options->top > 0 && !complete);
    const kith_link_stages stages = {links,      job->repeats,
                                     test_split, lists ? refit_and_list : NULL,
                                     job,        .in_order = job->method.rule};
    KITH_TRY(kith_test_and_list(run, &stages, &findings->test));
    if (!findings->test.repeats && !complete)
        kith_warn(run,
                  "The method could not be tested, so nothing says how good these scores are. That "
                  "takes %d unlinked pairs, and %d links in a fifth of the list that are no node's "
                  "last",
                  KITH_FEWEST_TESTED, KITH_FEWEST_TESTED);
    findings->method = describe_method(run, network, &job->method, &findings->test);
    return kith_write_link_findings(run, findings);
}

kith_status kith_run_links(kith_run *run) {
    if (run->options->hyper) return kith_run_hyper_links(run);
    KITH_TRY(kith_refuse_hyper_options(run));
    pair_job job = {0};
    const kith_status status = run_stages(run, &job);
    kith_free_link_input(&job.input);
    return status;
}
