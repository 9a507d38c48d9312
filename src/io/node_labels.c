#include "io/node_labels.h"

#include <stdlib.h>
#include <strings.h>

#include "io/edge_reader.h"

enum { MOST_LABELS = 20000 };
#define NODE_WORDS "id|node|node_id|node id|vertex|name|gene|protein|drug|disease|patient|user"
#define LABEL_WORDS "label|labels|class|category|group|community"

typedef struct {
    int32_t node; /* -1 minus its number, for an absent one */
    int32_t label;
} mention;

typedef struct {
    kith_edge_reader lines; /* first, so that a pointer to it leads back here */
    const kith_dictionary *nodes;
    kith_dictionary folded, names; /* each label as it is matched, and as first spelt */
    kith_dictionary absent;
    mention *mentions;
    size_t count, capacity;
    int32_t node_place, label_place; /* the latter is -1 for all the later fields */
    size_t doubtful;                 /* the mentions of a first line that may be a header */
} label_reader;

/* As label1, label2. */
static bool all_name_labels(const label_reader *r, int32_t count) {
    for (int32_t i = r->node_place + 1; i < count; i++)
        if (strncasecmp(kith_edge_field(&r->lines, i), "label", strlen("label")) != 0) return false;
    return true;
}

static kith_status too_many_columns(const label_reader *r, kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: the header does not say which column holds the labels. Call it 'label', "
                     "or keep two columns: the node and its label",
                     r->lines.name);
}

static kith_status read_header(label_reader *r, int32_t count, kith_error *error) {
    kith_edge_reader *lines = &r->lines;
    const char *first = kith_edge_field(lines, 0);
    if (kith_dictionary_find(r->nodes, first, strlen(first)) >= 0) return KITH_OK;
    int32_t label_place = -1;
    for (int32_t i = count - 1; i >= 0; i--)
        if (kith_is_one_of(kith_edge_field(lines, i), LABEL_WORDS) &&
            (label_place < 0 || !kith_is_one_of(kith_edge_field(lines, label_place), "label")))
            label_place = i;
    lines->had_header = !*first || kith_is_one_of(first, NODE_WORDS) || label_place >= 0;
    if (!lines->had_header) return KITH_OK;
    /* A column without a name numbers the rows, and the labels may come first. */
    r->node_place = !*first && count > 2 && label_place != 1;
    r->node_place += r->node_place == label_place;
    if (label_place > r->node_place && all_name_labels(r, count)) return KITH_OK;
    r->label_place = label_place;
    return label_place >= 0 || count - r->node_place == 2 || all_name_labels(r, count)
               ? KITH_OK
               : too_many_columns(r, error);
}

/* -1 when out of memory. */
static int32_t number_label(label_reader *r, kith_substring label) {
    char *folded = kith_fold_value(label.text);
    const int32_t number = folded ? kith_dictionary_add(&r->folded, folded, strlen(folded)) : -1;
    free(folded);
    return number < r->names.count ? number
                                   : kith_dictionary_add(&r->names, label.text, label.length);
}

static kith_status add_mention(label_reader *r, kith_substring id, kith_substring label,
                               kith_error *error) {
    if (!id.length) return KITH_FAIL_AT_LINE(&r->lines, error, "the node's id is empty");
    mention new = {kith_dictionary_find(r->nodes, id.text, id.length), number_label(r, label)};
    const int32_t absent = new.node < 0 ? kith_dictionary_add(&r->absent, id.text, id.length) : 0;
    mention *grown = kith_grow(r->mentions, &r->capacity, r->count + 1, sizeof new);
    if (grown) r->mentions = grown;
    if (!grown || new.label < 0 || absent < 0) return kith_out_of_memory(error);
    if (new.node < 0) new.node = -1 - absent;
    r->mentions[r->count++] = new;
    if (r->names.count <= MOST_LABELS) return KITH_OK;
    return KITH_FAIL_AT_LINE(&r->lines, error,
                             "there are more than kith's limit of %d different labels. Each line "
                             "should hold a node, and then its label",
                             MOST_LABELS);
}

static kith_status read_fields(kith_edge_reader *lines, int32_t count, kith_error *error) {
    label_reader *r = (label_reader *)lines;
    if (count < 2) return KITH_OK;
    const bool first = !lines->had_edge;
    lines->had_edge = true;
    if (first) KITH_TRY(read_header(r, count, error));
    if (first && lines->had_header) return KITH_OK;
    const kith_substring id = kith_edge_cell(lines, r->node_place);
    for (int32_t i = 0; i < count; i++) {
        const kith_substring label = kith_edge_cell(lines, i);
        if (r->label_place >= 0 ? i != r->label_place : i <= r->node_place) continue;
        if (label.length && !kith_is_one_of(label.text, "na|n/a|nan|null|#n/a"))
            KITH_TRY(add_mention(r, id, label, error));
    }
    /* pandas calls unnamed columns 0 and 1. */
    if (first && r->count &&
        (r->mentions[0].node < 0 ||
         (strcmp(id.text, "0") == 0 && strcmp(kith_edge_field(lines, 1), "1") == 0)))
        r->doubtful = r->count;
    return KITH_OK;
}

/* A doubtful first line is a header if its labels never come again. */
static kith_status settle_doubt(label_reader *r, kith_error *error) {
    if (!r->doubtful) return KITH_OK;
    bool node_recurs = false;
    for (size_t i = r->doubtful; i < r->count; i++) {
        if (r->mentions[i].label <= r->mentions[r->doubtful - 1].label) return KITH_OK;
        node_recurs |= r->mentions[i].node == r->mentions[0].node;
    }
    if (r->mentions[0].node >= 0 && !node_recurs) return KITH_OK;
    if (r->doubtful > 1) return too_many_columns(r, error);
    r->lines.had_header = true;
    return KITH_OK;
}

static int by_node_and_label(const void *first, const void *second) {
    const mention *a = first, *b = second;
    return a->node != b->node ? (a->node > b->node) - (a->node < b->node) : a->label - b->label;
}

/* Check arena->failed. */
static void gather(const label_reader *r, kith_arena *arena, kith_node_labels *out) {
    const size_t first = r->lines.had_header ? r->doubtful : 0;
    const int32_t headings = first && r->mentions[0].node < 0;
    out->absent = r->absent.count - headings;
    if (out->absent)
        out->first_absent =
            kith_arena_format(arena, "%s", kith_dictionary_text(&r->absent, headings));
    mention *mentions = r->mentions + first;
    size_t count = r->count - first;
    qsort(mentions, count, sizeof *mentions, by_node_and_label);
    for (; count > 0 && mentions->node < 0; count--) mentions++;

    kith_sparse_matrix *matrix = &out->of_nodes;
    *matrix = kith_new_sparse(arena, r->nodes->count, 0, (int64_t)count);
    out->names = KITH_NEW(arena, const char *, r->names.count);
    int32_t *columns = KITH_NEW(arena, int32_t, r->names.count); /* from 1; 0 if no node has it */
    if (arena->failed) return;
    for (size_t i = 0; i < count; i++) columns[mentions[i].label] = 1;
    for (int32_t label = 0; label < r->names.count; label++) {
        if (!columns[label]) continue;
        out->names[matrix->columns] =
            kith_arena_format(arena, "%s", kith_dictionary_text(&r->names, label));
        columns[label] = ++matrix->columns;
    }
    int64_t kept = 0;
    size_t i = 0;
    for (int32_t node = 0; node < matrix->rows; node++) {
        for (; i < count && mentions[i].node == node; i++)
            if (i == 0 || by_node_and_label(&mentions[i - 1], &mentions[i]) != 0)
                matrix->indices[kept++] = columns[mentions[i].label] - 1;
        matrix->offsets[node + 1] = kept;
        out->labelled += kept > matrix->offsets[node];
    }
}

kith_status kith_node_labels_read(const char *path, const char *encoding,
                                  const kith_dictionary *nodes, kith_arena *arena,
                                  kith_node_labels *out, const kith_monitor *monitor,
                                  kith_error *error) {
    kith_edges none = {0};
    label_reader r = {
        {kith_read_separated_line, read_fields, .edges = &none}, nodes, .label_place = -1};
    *out = (kith_node_labels){0};
    kith_status status = kith_read_edge_file(&r.lines, path, encoding, monitor, error);
    if (status == KITH_OK && r.count == 0)
        status = kith_fail(error, KITH_ERR_INPUT,
                           "%s: it holds no labels. Each line needs a node and its label, "
                           "separated by a tab, a comma or spaces",
                           path);
    if (status == KITH_OK) status = settle_doubt(&r, error);
    if (status == KITH_OK && !r.lines.had_header)
        status = kith_check_doubted_lines(&r.lines, error);
    if (status == KITH_OK) gather(&r, arena, out);
    if (arena->failed) status = kith_out_of_memory(error);
    out->had_header = r.lines.had_header;
    out->hash = none.hash;
    kith_dictionary_free(&r.folded);
    kith_dictionary_free(&r.names);
    kith_dictionary_free(&r.absent);
    free(r.mentions);
    return status;
}
