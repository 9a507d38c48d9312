#include "jobs/links/kinds.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "io/cell.h"
#include "links/roles.h"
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

static double value_of(const kith_edge_list *list, int32_t id) {
    return strtod(kith_dictionary_text(&list->ids, id), NULL);
}

/* A list of one kind often has each pair in one order, and two kinds have no reason to. */
static bool is_in_one_order(const kith_edge_list *list) {
    const kith_edges *edges = &list->edges;
    int32_t rising = 0, falling = 0;
    for (int64_t e = 0; e < edges->count; e += edges->count / 10000 + 1) {
        const double gap = value_of(list, edges->to[e]) - value_of(list, edges->from[e]);
        rising += gap > 0;
        falling += gap < 0;
    }
    return !rising || !falling;
}

/* The highest number of a column that is numbered from 0 or 1 with few gaps; otherwise 0. */
static double range_of(const kith_edge_list *list, const uint8_t *columns, uint8_t column) {
    double highest = 0, distinct = 0;
    for (int32_t id = 0; id < list->ids.count; id++) {
        if (!(columns[id] & column)) continue;
        distinct++;
        highest = fmax(highest, value_of(list, id));
    }
    return distinct < highest / 2 ? 0 : highest;
}

/* What speaks for two kinds. */
typedef struct {
    const char *words; /* NULL if nothing does */
    bool weak;         /* even a header of two kinds would not settle it */
} sign;

static kith_status look_at_numbers(const kith_edge_list *list, const uint8_t *columns, sign *out,
                                   kith_error *error) {
    if (is_in_one_order(list)) return KITH_OK;
    const double first = range_of(list, columns, KITH_IN_FIRST);
    const double second = range_of(list, columns, KITH_IN_SECOND);
    const bool counted = first > 0 && second > 0;
    if (counted && fmin(first, second) < 0.9 * fmax(first, second)) {
        *out = (sign){"Each column seems to be numbered by itself"};
        return KITH_OK;
    }
    const kith_pairs lines = kith_lines_of(list);
    kith_roles roles;
    KITH_TRY(kith_compare_roles(list->ids.count, &lines, &roles, error));
    if (roles.unrelated)
        *out = (sign){"A number's links in one column say nothing of its links in the other"};
    else if (counted && roles.meet_by_chance)
        *out = (sign){"Lines such as 7,7 are about as common as they would be by chance", true};
    return KITH_OK;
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
    const kith_pairs lines = kith_lines_of(list);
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
    sign found = {NULL};
    if (ample && numbers) KITH_TRY(look_at_numbers(list, columns, &found, run->error));
    if (ample && !found.words) found.words = name_strays(run, &list->ids, columns);
    const char *doubt = found.words;
    if (!doubt && !(named && numbers)) return KITH_OK;
    bool sided;
    KITH_TRY(has_sides_anyway(list, &sided, run->error));
    if (sided) return KITH_OK;
    const char *header =
        kith_arena_format(&run->arena, "The columns are called '%s' and '%s'",
                          kith_show(list->headings[0]).text, kith_show(list->headings[1]).text);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    out->apart = named && doubt && !found.weak;
    if (out->apart) {
        kith_remark(run,
                    "%s. %s, so each column has its own nodes, and only pairs that cross them are "
                    "considered. If any two nodes may link, give --sides 1",
                    doubt, header);
        return KITH_OK;
    }
    if (numbers)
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
