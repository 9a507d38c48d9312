#include "jobs/load/edge_list.h"

#include <stdlib.h>
#include <string.h>

#include "graph/build.h"
#include "io/given.h"

/* The id that spells a folded text's whole number plainly, as 12 does for 12.0; or -1. */
static int32_t plain_number(const kith_dictionary *ids, const char *folded) {
    const size_t digits = strspn(folded, "0123456789");
    return !folded[digits] || strcmp(folded + digits, ".0") == 0
               ? kith_dictionary_find(ids, folded, digits)
               : -1;
}

/* Aspirin and aspirin may be one drug, but TP53 and Tp53 are two genes. */
kith_status kith_warn_of_lookalikes(kith_run *run, const kith_dictionary *ids) {
    kith_dictionary forms = {0};
    int32_t *owners = KITH_ALLOCATE(int32_t, ids->count), count = 0, first = 0, second = 0;
    bool whole = owners != NULL;
    for (int32_t i = 0; whole && i < ids->count; i++) {
        const char *id = kith_dictionary_text(ids, i);
        if (!id[strspn(id, "0123456789")]) continue;
        char *folded = kith_fold_value(id);
        const int32_t known = forms.count;
        const int32_t form = folded ? kith_dictionary_add(&forms, folded, strlen(folded)) : -1;
        const int32_t number = folded ? plain_number(ids, folded) : -1;
        free(folded);
        whole = form >= 0;
        if (form == known) owners[form] = i;
        if (whole && (form < known || number >= 0) && count++ == 0)
            first = number >= 0 ? number : owners[form], second = i;
    }
    free(owners);
    kith_dictionary_free(&forms);
    if (count)
        kith_warn(run,
                  "%d id%s from another only in case or in the form of a sign or number, as '%s' "
                  "from '%s'. "
                  "They are taken as different nodes; if they are one, spell them alike",
                  count, count == 1 ? " differs" : "s differ",
                  kith_show(kith_dictionary_text(ids, second)).text,
                  kith_show(kith_dictionary_text(ids, first)).text);
    return whole ? KITH_OK : kith_out_of_memory(run->error);
}

const char *kith_gap_among(const kith_dictionary *ids) {
    static const char *const GAPS[] = {"NA",  "N/A",  "n/a",  "#N/A", "NaN",
                                       "nan", "NULL", "null", "."};
    for (int32_t i = 0; i < KITH_COUNT(GAPS); i++)
        if (kith_dictionary_find(ids, GAPS[i], strlen(GAPS[i])) >= 0) return GAPS[i];
    return NULL;
}

kith_status kith_load_edge_list(kith_run *run, kith_edge_list *list) {
    const kith_strings inputs = run->options->inputs;
    if (inputs.count > 1)
        return kith_fail(run->error, KITH_ERR_USAGE, "give one edge list; '%s' is a second",
                         kith_show(inputs.items[1]).text);
    KITH_TRY(kith_edge_list_read(inputs.items[0], run->options->encoding, list, run->monitor,
                                 run->error));
    kith_record_input(run, inputs.items[0], list->edges.hash);
    kith_put(run, run->summary, "rows", json_integer(list->ids.count));
    kith_put(run, run->summary, "edges", json_integer(list->edges.count));
    if (list->first_line == KITH_FIRST_IS_HEADER && !kith_find_given(inputs.items[0]))
        kith_remark(run, "The first line was read as a header");
    if (list->first_line == KITH_FIRST_MAY_BE_HEADER)
        kith_remark(run,
                    "The first line was read as an edge, although '%s' and '%s' occur nowhere "
                    "else. If it is a header, put # before it",
                    kith_show(kith_dictionary_text(&list->ids, 0)).text,
                    kith_show(kith_dictionary_text(&list->ids, 1)).text);
    const char *gap = kith_find_given(inputs.items[0]) ? NULL : kith_gap_among(&list->ids);
    if (gap)
        kith_warn_openly(
            run, "'%s' was read as an id like any other. If it means missing, remove those lines",
            gap);
    KITH_TRY(kith_warn_of_lookalikes(run, &list->ids));
    kith_end_stage(run, "reading");
    return KITH_OK;
}

/* Returns how many there were. */
static int64_t remove_self_loops(kith_edges *edges) {
    const int64_t all = edges->count;
    edges->count = 0;
    for (int64_t e = 0; e < all; e++) {
        if (edges->from[e] == edges->to[e]) continue;
        if (edges->weights) edges->weights[edges->count] = edges->weights[e];
        edges->from[edges->count] = edges->from[e];
        edges->to[edges->count++] = edges->to[e];
    }
    return all - edges->count;
}

static kith_status count_isolated(kith_run *run, int32_t nodes, const kith_edges *edges,
                                  int32_t *isolated) {
    bool *linked = KITH_NEW(&run->arena, bool, nodes);
    if (!linked) return kith_out_of_memory(run->error);
    for (int64_t e = 0; e < edges->count; e++) linked[edges->from[e]] = linked[edges->to[e]] = true;
    for (int32_t node = 0; node < nodes; node++) *isolated += !linked[node];
    return KITH_OK;
}

kith_status kith_graph_of_edges(kith_run *run, int32_t nodes, kith_edges *edges, kith_arena *arena,
                                kith_csr *graph) {
    const long long loops = remove_self_loops(edges);
    if (edges->count == 0)
        return kith_fail(run->error, KITH_ERR_INPUT, "%s: no edge joins two different nodes%s",
                         run->options->inputs.items[0], loops ? "" : " with a weight above 0");
    const bool directed = run->options->directed;
    const kith_pairs pairs = {edges->count, edges->from, edges->to, edges->weights};
    KITH_TRY(directed ? kith_links_from_pairs(nodes, nodes, &pairs, arena, graph, run->error)
                      : kith_graph_from_pairs(nodes, &pairs, arena, graph, run->error));
    int32_t isolated = 0;
    KITH_TRY(count_isolated(run, nodes, edges, &isolated));
    const long long kept = graph->offsets[nodes] / (directed ? 1 : 2);
    const long long repeats = edges->count - kept;
    kith_put(run, run->summary, "edges", json_integer(kept));
    kith_put(run, run->summary, "self_loops", json_integer(loops));
    kith_put(run, run->summary, "repeated_edges", json_integer(repeats));
    kith_put(run, run->summary, "isolated", json_integer(isolated));
    if (loops)
        kith_remark(run, "Left out: %lld edge%s from a node to itself", loops, kith_plural(loops));
    if (repeats)
        kith_remark(run, "Left out: %lld repeat%s of an edge%s%s", repeats, kith_plural(repeats),
                    directed ? "" : ", in either direction",
                    edges->weights ? ". Each edge has the largest of its weights" : "");
    if (isolated)
        kith_remark(run, "%d node%s no edge to another", isolated,
                    isolated == 1 ? " has" : "s have");
    kith_end_stage(run, "graph");
    return KITH_OK;
}

kith_status kith_graph_of_list(kith_run *run, kith_edge_list *list, kith_csr *graph) {
    return kith_graph_of_edges(run, list->ids.count, &list->edges, &run->arena, graph);
}

kith_status kith_mark_named(kith_run *run, const char *option, const kith_strings *named,
                            const kith_dictionary *ids, bool *marks) {
    for (int32_t i = 0; i < named->count; i++) {
        kith_substring unknown;
        if (!kith_mark_listed(ids, named->items[i], marks, &unknown))
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--%s names '%.*s', and no edge has that id", option,
                             (int)unknown.length, unknown.text);
    }
    return KITH_OK;
}

kith_status kith_mark_origins(kith_run *run, const kith_edge_list *list, bool *marks) {
    return kith_mark_named(run, "from", &run->options->from, &list->ids, marks);
}
