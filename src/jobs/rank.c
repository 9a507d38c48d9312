/* kith rank: the nodes of an edge list, in the order of their PageRank. */
#include <stdlib.h>

#include "base/numbers.h"
#include "graph/pagerank.h"
#include "io/csv_writer.h"
#include "jobs/commands.h"
#include "jobs/load/edge_list.h"

#define RANKS_FILE "ranks.csv"
enum { DIGITS = 10, SHOWN = 5, AHEAD = 16 };

typedef struct {
    double score;
    int32_t node;
} ranked;

/* Ties go to the id that the file names first. */
static int by_falling_score(const void *first, const void *second) {
    const ranked *a = first, *b = second;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->node - b->node;
}

static kith_status write_ranks(kith_run *run, const kith_dictionary *ids, const ranked *order) {
    kith_csv_writer csv = {0};
    KITH_TRY(kith_folder_add_table(run->folder, RANKS_FILE, KITH_OWNER_ONLY, &csv, run->error));
    kith_write_words(&csv, "id,score");
    kith_end_row(&csv);
    for (int32_t i = 0; i < ids->count; i++) {
        if (i + AHEAD < ids->count) {
            __builtin_prefetch(&ids->starts[order[i + AHEAD].node]);
            __builtin_prefetch(kith_dictionary_text(ids, order[i + AHEAD / 2].node));
        }
        kith_write_text(&csv, kith_dictionary_text(ids, order[i].node));
        kith_write_number(&csv, order[i].score, DIGITS);
        kith_end_row(&csv);
    }
    return KITH_OK;
}

static void describe(kith_run *run, const kith_edge_list *list, kith_walk_outcome outcome,
                     const ranked *order) {
    const int32_t nodes = list->ids.count;
    const bool undirected = run->options->undirected;
    kith_put(run, run->summary, "sweeps", json_integer(outcome.sweeps));
    kith_put(run, run->summary, "dead_ends", json_integer(outcome.dead_ends));
    fprintf(run->text, "%d node%s and %lld %s%s edge%s. The highest %sPageRank:\n", nodes,
            kith_plural(nodes), (long long)list->edges.count,
            list->exact_weights ? "weighted, " : "", undirected ? "undirected" : "directed",
            kith_plural(list->edges.count), run->options->from.count ? "personalised " : "");
    for (int32_t i = 0; i < kith_min(nodes, SHOWN); i++)
        fprintf(run->text, "  %.6f  %s\n", order[i].score,
                kith_show(kith_dictionary_text(&list->ids, order[i].node)).text);
    if (!undirected && outcome.dead_ends > 0)
        kith_remark(run,
                    "Each edge leads from its first id to its second, and none leaves %d node%s. "
                    "If the edges have no direction, give --undirected",
                    outcome.dead_ends, kith_plural(outcome.dead_ends));
    if (!outcome.converged)
        kith_warn(run, "The scores had not settled after %d sweeps. Lower --damping",
                  outcome.sweeps);
}

static kith_status run_stages(kith_run *run, kith_edge_list *list) {
    const kith_options *options = run->options;
    KITH_TRY(kith_folder_check(run->folder, RANKS_FILE, run->error));
    KITH_TRY(kith_load_edge_list(run, list));
    const int32_t nodes = list->ids.count;
    bool *starts = KITH_NEW(&run->arena, bool, nodes);
    double *scores = KITH_NEW(&run->arena, double, nodes);
    ranked *order = KITH_NEW(&run->arena, ranked, nodes);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_mark_origins(run, list, starts));

    const kith_walk_problem problem = {.nodes = nodes,
                                       .links = list->edges.count,
                                       .from = list->edges.from,
                                       .to = list->edges.to,
                                       .weights = list->exact_weights,
                                       .undirected = options->undirected,
                                       .damping = options->damping,
                                       .starts = options->from.count ? starts : NULL};
    kith_walk_outcome outcome;
    KITH_TRY(kith_pagerank(&problem, scores, &outcome, run->monitor, run->error));
    kith_end_stage(run, "ranking");

    for (int32_t i = 0; i < nodes; i++) order[i] = (ranked){scores[i], i};
    qsort(order, (size_t)nodes, sizeof *order, by_falling_score);
    KITH_TRY(write_ranks(run, &list->ids, order));
    describe(run, list, outcome, order);
    kith_end_stage(run, "writing");
    return KITH_OK;
}

kith_status kith_run_rank(kith_run *run) {
    kith_edge_list list = {.exact = true};
    const kith_status status = run_stages(run, &list);
    kith_edge_list_free(&list);
    return status;
}
