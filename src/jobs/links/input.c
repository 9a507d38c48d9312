#include "jobs/links/input.h"

#include "io/limits.h"
#include "jobs/links/kinds.h"
#include "jobs/load/edge_list.h"
#include "links/sides.h"

/* Makes a second node of each id that is in both columns, and returns how many nodes there are. */
static int32_t split_ids(kith_edge_list *list, uint8_t *columns, int32_t *twins) {
    kith_edges *edges = &list->edges;
    int32_t nodes = list->ids.count;
    for (int64_t e = 0; e < edges->count; e++) columns[edges->from[e]] = KITH_IN_FIRST;
    for (int64_t e = 0; e < edges->count; e++) {
        const int32_t id = edges->to[e];
        if (columns[id] == KITH_IN_FIRST && !twins[id]) twins[id] = nodes++;
        if (twins[id]) edges->to[e] = twins[id];
        columns[edges->to[e]] = KITH_IN_SECOND;
    }
    return nodes;
}

static void name_nodes(kith_link_input *input, const int32_t *numbers, const int32_t *twins,
                       bool overlapping) {
    for (int32_t id = 0; id < input->list.ids.count; id++) {
        for (int32_t c = 0; c < 2; c++) {
            const int32_t node = numbers[c && twins[id] ? twins[id] : id];
            /* Where the kinds share ids, only the column says which is meant. */
            const bool astray = overlapping && (node >= input->network.second_side) != c;
            input->nodes[c][id] = astray ? -1 : node;
            if (node >= 0) input->ids[node] = id;
        }
    }
}

static kith_status build_network(kith_run *run, kith_link_input *input, kith_arena *scratch) {
    kith_edge_list *list = &input->list;
    const int32_t ids = list->ids.count,
                  declared = run->options->sides ? *run->options->sides - '0' : 0;
    uint8_t *columns = KITH_NEW(scratch, uint8_t, 2 * (int64_t)ids);
    int32_t *twins = KITH_NEW(scratch, int32_t, ids);
    int32_t *numbers = KITH_NEW(scratch, int32_t, 2 * (int64_t)ids);
    if (scratch->failed) return kith_out_of_memory(run->error);
    kith_pairs lines = kith_lines_of(list);
    const bool overlap = kith_mark_columns(&lines, columns) > 0;
    kith_kinds kinds = {declared == 2};
    if (overlap && !declared) KITH_TRY(kith_judge_kinds(run, list, columns, &kinds));
    if (kinds.apart) memset(columns, 0, (size_t)ids);
    const int32_t nodes = kinds.apart ? split_ids(list, columns, twins) : ids;
    const bool shared = overlap && !kinds.apart;

    kith_csr graph;
    KITH_TRY(kith_graph_of_edges(run, nodes, &list->edges, scratch, &graph));
    lines = kith_lines_of(list);
    const bool two_sided =
        declared != 1 && (!shared || kith_find_sides(&graph, &lines, columns, scratch));
    input->network = kith_arrange_network(&graph, two_sided ? columns : NULL, numbers, &run->arena);
    input->ids = KITH_NEW(&run->arena, int32_t, nodes);
    for (int32_t c = 0; c < 2; c++) input->nodes[c] = KITH_NEW(&run->arena, int32_t, ids);
    if (scratch->failed || run->arena.failed) return kith_out_of_memory(run->error);
    name_nodes(input, numbers, twins, nodes > ids);

    kith_put(run, run->summary, "rows", json_integer(input->network.graph.rows));
    kith_put(run, run->summary, "sides", json_integer(1 + two_sided));
    if (two_sided && !declared && !kinds.apart)
        kith_remark(run,
                    "%s, so only pairs that cross the sides are considered. If any two nodes may "
                    "link, give --sides 1",
                    shared ? "The nodes fall into two sides without a link inside either"
                           : "No id is in both columns");
    if (kinds.doubt)
        kith_warn(run,
                  "%s, but an id was read as the same node in both. If the columns are different "
                  "kinds, such as drugs and diseases, these results are wrong: give --sides 2. "
                  "If not, --sides 1 says so",
                  kinds.doubt);
    return KITH_OK;
}

static kith_status check_count(const char *path, int64_t lines, kith_error *error) {
    if (lines <= KITH_MAX_LINKS) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "%s: it has more than kith's limit of %d pairs", path,
                     KITH_MAX_LINKS);
}

kith_status kith_read_link_input(kith_run *run, kith_link_input *input) {
    const kith_options *options = run->options;
    KITH_TRY(kith_load_edge_list(run, &input->list));
    KITH_TRY(check_count(options->inputs.items[0], input->list.edges.count, run->error));
    kith_arena scratch = {0};
    const kith_status status = build_network(run, input, &scratch);
    kith_arena_free(&scratch);
    kith_edges_free(&input->list.edges);
    if (status != KITH_OK || !options->pairs) return status;
    input->asked.known = &input->list.ids;
    KITH_TRY(kith_edge_list_read(options->pairs, options->encoding, &input->asked, run->monitor,
                                 run->error));
    input->turned = kith_has_columns_turned(&input->list, &input->asked);
    kith_record_input(run, options->pairs, input->asked.edges.hash);
    return check_count(options->pairs, input->asked.edges.count, run->error);
}

void kith_free_link_input(kith_link_input *input) {
    kith_edge_list_free(&input->list);
    kith_edge_list_free(&input->asked);
}

int32_t kith_asked_node(const kith_link_input *input, int64_t line, int32_t column) {
    const kith_edges *edges = &input->asked.edges;
    const char *text =
        kith_dictionary_text(&input->asked.ids, column ? edges->to[line] : edges->from[line]);
    const int32_t id = kith_dictionary_find(&input->list.ids, text, strlen(text));
    return id < 0 ? -1 : input->nodes[column != input->turned][id];
}

kith_status kith_mark_link_origins(kith_run *run, const kith_link_input *input, bool **marks) {
    const kith_strings *named[] = {&run->options->from, &run->options->to};
    const kith_dictionary *ids = &input->list.ids;
    *marks = NULL;
    if (!named[0]->count && !named[1]->count) return KITH_OK;
    *marks = KITH_NEW(&run->arena, bool, input->network.graph.rows);
    for (int32_t c = 0; c < 2; c++) {
        const char *option = c ? "to" : "from";
        bool *listed = KITH_NEW(&run->arena, bool, ids->count);
        if (run->arena.failed) return kith_out_of_memory(run->error);
        KITH_TRY(kith_mark_named(run, option, named[c], ids, listed));
        for (int32_t id = 0; id < ids->count; id++) {
            if (listed[id] && input->nodes[c][id] < 0)
                return kith_fail(run->error, KITH_ERR_USAGE, "--%s names '%s', which %s", option,
                                 kith_show(kith_dictionary_text(ids, id)).text,
                                 input->nodes[!c][id] < 0 ? "has no link to another node"
                                 : c ? "is only in the first column; use --from"
                                     : "is only in the second column; use --to");
            if (listed[id]) (*marks)[input->nodes[c][id]] = true;
        }
    }
    return KITH_OK;
}
