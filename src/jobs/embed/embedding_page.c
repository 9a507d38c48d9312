#include "jobs/embed/embedding_page.h"

#include "base/sort.h"
#include "eval/disclosure.h"
#include "jobs/report/node_map.h"
#include "jobs/report/pages.h"
#include "kernels/cpu.h"

enum { SHOWN_LABELS = 20 };

/* The labels from the commonest down. Check run->arena.failed. */
static const uint64_t *order_labels(kith_run *run, const kith_label_test *test) {
    const int32_t count = test->labels.of_nodes.columns;
    uint64_t *words = KITH_NEW(&run->arena, uint64_t, 2 * count);
    if (!words) return NULL;
    for (int32_t label = 0; label < count; label++)
        words[label] = kith_keyed((float)-test->sizes[label], (uint32_t)label);
    kith_sort_keyed(count, words, words + count);
    return words;
}

/* How many of the commonest labels the page may name. A node may be a patient, and a label a rare
 * diagnosis. */
static int32_t count_shown(const kith_label_test *test, const uint64_t *order, int32_t most) {
    int32_t count = 0;
    while (count < kith_min(most, test->labels.of_nodes.columns) &&
           test->sizes[kith_item_of(order[count])] >= KITH_SMALLEST_GROUP)
        count++;
    return count;
}

/* A node with several of the commonest labels shows the rarest of them. */
static void colour_by_label(const kith_node_labels *labels, const uint64_t *order,
                            int32_t *of_nodes, kith_node_colours *colours) {
    for (int32_t kind = 0; kind < colours->kind_count; kind++)
        colours->kinds[kind] = labels->names[kith_item_of(order[kind])];
    for (int32_t node = 0; node < labels->of_nodes.rows; node++) {
        const kith_sparse_row row = kith_sparse_row_of(&labels->of_nodes, node);
        of_nodes[node] = -1;
        for (int32_t kind = 0; kind < colours->kind_count; kind++)
            for (int32_t i = 0; i < row.count; i++)
                if (row.indices[i] == kith_item_of(order[kind])) of_nodes[node] = kind;
    }
}

static void count_links(const kith_csr *graph, bool directed, int32_t *of_nodes) {
    for (int32_t node = 0; node < graph->rows; node++) of_nodes[node] = kith_degree(graph, node);
    for (int64_t at = 0; directed && at < graph->offsets[graph->rows]; at++)
        of_nodes[graph->neighbors[at]]++;
}

static void add_f1(kith_page *page, const char *name, double mean, double deviation,
                   double baseline, bool repeated) {
    kith_page_add(page, KITH_ROW_HEAD, "%s", name);
    kith_page_add(page, KITH_NUMBER_CELL, "%.1f", 100 * mean);
    if (repeated) kith_page_more(page, " ± %.1f", 100 * deviation);
    kith_page_add(page, KITH_NUMBER_CELL, "%.1f", 100 * baseline);
}

static void tell_test(kith_page *page, const kith_label_test *test, const uint64_t *order,
                      int32_t repeats) {
    const kith_label_scores *s = &test->scores;
    const int32_t labels = test->labels.of_nodes.columns;
    kith_page_add(page, KITH_HEADING, "How well the vectors predict the labels");
    kith_page_add(page, KITH_PARAGRAPH,
                  "%d labels were learned from %d of the %d labelled nodes, and predicted for the "
                  "others. Micro-F1 is the share of the predictions that are right; Macro-F1 "
                  "weighs each label alike, however rare.",
                  labels, s->train, s->labelled);
    if (repeats > 1) kith_page_more(page, " Mean ± standard deviation of %d splits.", repeats);
    kith_page_add(page, KITH_CORNER, "%%");
    kith_page_add(page, KITH_NUMBER_HEAD, "from the vectors");
    kith_page_add(page, KITH_NUMBER_HEAD, "guessing the commonest labels");
    add_f1(page, "Micro-F1", s->mean.micro, s->deviation.micro, s->baseline.micro, repeats > 1);
    add_f1(page, "Macro-F1", s->mean.macro, s->deviation.macro, s->baseline.macro, repeats > 1);
    for (int32_t i = 0, shown = count_shown(test, order, SHOWN_LABELS); i < shown; i++) {
        const int32_t label = kith_item_of(order[i]);
        if (i == 0) {
            kith_page_add(page, KITH_FOLD, "The commonest labels, one by one");
            kith_page_add(page, KITH_CORNER, "label");
            kith_page_add(page, KITH_NUMBER_HEAD, "nodes");
            kith_page_add(page, KITH_NUMBER_HEAD, "F1 (%%)");
        }
        kith_page_add(page, KITH_ROW_HEAD, "%.60s", test->labels.names[label]);
        kith_page_add(page, KITH_NUMBER_CELL, "%d", test->sizes[label]);
        kith_page_add(page, KITH_NUMBER_CELL, "%.1f", 100 * s->label_f1[label]);
    }
}

static void tell_methods(kith_page *page, const kith_run *run,
                         const kith_embedding_findings *findings) {
    kith_page_add(page, KITH_HEADING, "Methods");
    kith_page_add(page, KITH_QUOTATION,
                  "Nodes were embedded from their links alone with kith " KITH_VERSION
                  ", by its method <code>%s</code>: %s.",
                  findings->method, findings->summary);
    if (findings->test)
        kith_page_more(page, " Labels were predicted by one logistic regression each (L2 penalty, "
                             "C = 1), and a test node with k labels was given its k likeliest "
                             "(Perozzi, Al-Rfou and Skiena 2014).");
    kith_page_add(page, KITH_ASIDE,
                  "At CPU level %s, with seed %d. " KITH_SUMMARY_FILE
                  " has the options, and a hash of each input.",
                  kith_cpu_level_name(), run->options->seed);
}

kith_status kith_write_embedding_page(kith_run *run, const char *answer, const kith_csr *graph,
                                      const kith_matrix *vectors, const kith_label_test *test) {
    const uint64_t *order = test ? order_labels(run, test) : NULL;
    int32_t *of_nodes = KITH_NEW(&run->arena, int32_t, graph->rows);
    if (!of_nodes || (test && !order)) return kith_out_of_memory(run->error);
    kith_node_colours colours = {of_nodes, test ? count_shown(test, order, KITH_MAP_KINDS) : 0};
    if (colours.kind_count)
        colour_by_label(&test->labels, order, of_nodes, &colours);
    else
        count_links(graph, run->options->directed, of_nodes);
    const kith_embed_method *method = kith_find_embed_method(run->options->embed_method);
    kith_embedding_findings findings = {answer,  method->name, method->summary,
                                        vectors, colours,      .test = test};
    if (colours.kind_count &&
        (test->labels.of_nodes.columns > colours.kind_count || test->labels.labelled < graph->rows))
        findings.colours_note = "The commonest labels have colours, and at least half of the "
                                "dots if they have that many nodes. The other nodes are grey.";
    return kith_write_vectors_page(run, &findings);
}

kith_status kith_write_vectors_page(kith_run *run, const kith_embedding_findings *findings) {
    const kith_label_test *test = findings->test;
    const uint64_t *order = test ? order_labels(run, test) : NULL;
    if (test && !order) return kith_out_of_memory(run->error);
    kith_node_map map;
    KITH_TRY(kith_map_nodes(run, findings->vectors, &findings->colours, &map));

    FILE *stream;
    KITH_TRY(kith_folder_add(run->folder, KITH_REPORT_FILE, KITH_SHAREABLE, &stream, run->error));
    kith_page page = kith_open_page(stream, "An embedding of a graph",
                                    "A report by kith " KITH_VERSION ". It names no node.", false);
    kith_page_add(&page, KITH_LEAD, "%s.", findings->answer);
    for (const kith_note *note = run->open_warnings.first; note; note = note->next)
        kith_page_add(&page, KITH_WARNING, "%s.", note->text);
    if (map.picture.map) {
        kith_page_picture(&page, &map.picture);
        kith_page_more(&page, "%s", map.caption);
        if (findings->colours_note) kith_page_more(&page, " %s", findings->colours_note);
    }
    if (test) tell_test(&page, test, order, run->options->repeats);
    tell_methods(&page, run, findings);
    kith_close_page(&page);
    if (map.picture.map) {
        KITH_TRY(
            kith_folder_add(run->folder, map.picture.file, KITH_SHAREABLE, &stream, run->error));
        kith_write_picture(stream, &map.picture);
    }
    kith_end_stage(run, "report");
    return KITH_OK;
}
