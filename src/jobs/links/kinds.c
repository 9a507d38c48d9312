#include "jobs/links/kinds.h"

#include <stdlib.h>
#include <strings.h>

#include "io/cell.h"
#include "links/sides.h"

enum { FEWEST_TO_DOUBT = 50 };

/* Words that say which end a column holds, or that it holds ids, and not what it holds. */
static const char PLAIN_WORDS[] =
    "from|to|source|target|src|dst|dest|origin|destination|head|tail|start|end|first|second|left|"
    "right|parent|child|citing|cited|sender|receiver|subject|object|bait|prey|other|node|vertex|"
    "id|ids|idx|index|no|number|code|name";

static bool is_lower(char c) {
    return (c >= 'a' && c <= 'z') || (uint8_t)c >= 0x80;
}

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

/* Runs the words that name a kind together: "Drug_ID 1" and "fromDrugA" give "Drug". */
static void find_kind(const char *heading, kith_heading kind) {
    size_t kept = 0;
    for (const char *at = heading; *at;) {
        size_t length = 0;
        for (; is_upper(*at); at++) kind[kept + length++] = *at;
        for (; is_lower(*at); at++) kind[kept + length++] = *at;
        kind[kept + length] = '\0';
        if (length > 1 && !kith_is_one_of(kind + kept, PLAIN_WORDS)) kept += length;
        at += length == 0;
    }
    kind[kept] = '\0';
}

/* Two names that differ only in their last letter, as proteinb does from proteina, are one. */
static bool is_named_apart(const kith_edge_list *list) {
    kith_heading kinds[2];
    for (int32_t c = 0; c < 2; c++) find_kind(list->headings[c], kinds[c]);
    const size_t length = strlen(kinds[0]);
    return length != strlen(kinds[1]) ||
           (length && strncasecmp(kinds[0], kinds[1], length - 1) != 0);
}

static bool are_all_numbers(const kith_dictionary *ids) {
    for (int32_t id = 0; id < ids->count; id++) {
        const char *text = kith_dictionary_text(ids, id);
        if (text[strspn(text, "0123456789")]) return false;
    }
    return true;
}

typedef enum { NO_SIGN, WEAK_SIGN, STRONG_SIGN } sign;

/* Whether columns of numbers look like two kinds that are each numbered from 0 or 1. A list of one
 * kind has like ranges in both, or each pair in one order. Less surely, it has an id beside itself
 * never, or far more often than by chance. */
static sign numbered_apart(const kith_edge_list *list, const uint8_t *columns) {
    const kith_edges *edges = &list->edges;
    double highest[2] = {0}, distinct[2] = {0}, rising = 0, equal = 0;
    for (int32_t id = 0; id < list->ids.count; id++) {
        const double number = strtod(kith_dictionary_text(&list->ids, id), NULL);
        for (int32_t c = 0; c < 2; c++) {
            if (!(columns[id] >> c & 1)) continue;
            distinct[c]++;
            if (number > highest[c]) highest[c] = number;
        }
    }
    if (distinct[0] < highest[0] / 2 || distinct[1] < highest[1] / 2) return NO_SIGN;
    const int64_t step = edges->count / 10000 + 1;
    double seen = 0;
    for (int64_t e = 0; e < edges->count; e += step, seen++)
        rising += strtod(kith_dictionary_text(&list->ids, edges->from[e]), NULL) <=
                  strtod(kith_dictionary_text(&list->ids, edges->to[e]), NULL);
    if (rising == 0 || rising == seen) return NO_SIGN;
    if (highest[0] < 0.9 * highest[1] || highest[1] < 0.9 * highest[0]) return STRONG_SIGN;
    for (int64_t e = 0; e < edges->count; e++) equal += edges->from[e] == edges->to[e];
    return equal > 0 && equal < 20 * (double)edges->count / (highest[0] + 1) ? WEAK_SIGN : NO_SIGN;
}

/* NULL unless the ids in both columns are few. */
static const char *name_strays(kith_run *run, const kith_dictionary *ids, const uint8_t *columns) {
    int32_t counts[KITH_IN_BOTH + 1] = {0}, example = 0;
    for (int32_t id = ids->count - 1; id >= 0; id--) {
        counts[columns[id]]++;
        if (columns[id] == KITH_IN_BOTH) example = id;
    }
    const int32_t shared = counts[KITH_IN_BOTH];
    if (shared > counts[KITH_IN_FIRST] / 10 || shared > counts[KITH_IN_SECOND] / 10) return NULL;
    return kith_arena_format(&run->arena, "Only %d id%s in both columns, such as '%s'", shared,
                             shared == 1 ? " is" : "s are",
                             kith_show(kith_dictionary_text(ids, example)).text);
}

/* Whether the ids are in both columns only because some lines are written backwards. */
static kith_status has_sides_anyway(const kith_edge_list *list, bool *out, kith_error *error) {
    const kith_pairs lines = {list->edges.count, list->edges.from, list->edges.to};
    kith_arena arena = {0};
    kith_csr graph;
    uint8_t *sides = KITH_NEW(&arena, uint8_t, list->ids.count);
    kith_status status = kith_graph_from_pairs(list->ids.count, &lines, &arena, &graph, error);
    *out = status == KITH_OK && kith_find_sides(&graph, &lines, sides, &arena);
    if (arena.failed) status = kith_out_of_memory(error);
    kith_arena_free(&arena);
    return status;
}

kith_status kith_judge_kinds(kith_run *run, const kith_edge_list *list, const uint8_t *columns,
                             kith_kinds *out) {
    const bool named = is_named_apart(list), numbers = are_all_numbers(&list->ids);
    const bool ample = list->edges.count >= FEWEST_TO_DOUBT;
    const sign numbered = ample && numbers ? numbered_apart(list, columns) : NO_SIGN;
    const char *doubt = numbered ? "Each column seems to be numbered by itself"
                        : ample  ? name_strays(run, &list->ids, columns)
                                 : NULL;
    bool sided = false;
    if (named && !numbered && (doubt || numbers))
        KITH_TRY(has_sides_anyway(list, &sided, run->error));
    if (sided) return KITH_OK;
    const char *header =
        kith_arena_format(&run->arena, "The columns are called '%s' and '%s'",
                          kith_show(list->headings[0]).text, kith_show(list->headings[1]).text);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    out->apart = named && doubt && numbered != WEAK_SIGN;
    if (out->apart) {
        kith_remark(run,
                    "%s. %s, so each column has its own nodes, and only pairs that cross them are "
                    "considered. If any two nodes may link, give --sides 1",
                    doubt, header);
        return KITH_OK;
    }
    if (numbered == STRONG_SIGN || (named && numbers))
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s: some numbers are in both columns. %s. Give --sides 2 if they are "
                         "different kinds, such as drug 1 and disease 1, or --sides 1 if a number "
                         "is the same node in both",
                         run->options->inputs.items[0], named ? header : doubt);
    out->doubt = doubt;
    return KITH_OK;
}

bool kith_has_columns_turned(const kith_edge_list *list, const kith_edge_list *other) {
    return strcasecmp(list->headings[0], list->headings[1]) != 0 &&
           strcasecmp(list->headings[0], other->headings[1]) == 0 &&
           strcasecmp(list->headings[1], other->headings[0]) == 0;
}
