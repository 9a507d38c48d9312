#include "jobs/embed/label_test.h"

#include "base/random.h"
#include "io/given.h"

static kith_status check_labels(kith_run *run, const kith_label_test *test) {
    const kith_node_labels *labels = &test->labels;
    const char *path = run->options->node_labels;
    if (labels->labelled == 0)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s: no edge has any of its ids, such as '%s'. Each line should hold a "
                         "node, spelt as in the edge list, and then its label",
                         path, kith_show(labels->absent ? labels->first_absent : "").text);
    int32_t largest = 0, smallest = INT32_MAX;
    for (int32_t label = 0; label < labels->of_nodes.columns; label++) {
        largest = (int32_t)kith_max(largest, test->sizes[label]);
        smallest = (int32_t)kith_min(smallest, test->sizes[label]);
    }
    if (largest > 1 && smallest < labels->labelled) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_INPUT, "%s: %s, so there is nothing to learn", path,
                     largest > 1 ? "all its nodes have the same labels"
                                 : "no two nodes of the graph share a label");
}

/* A cell such as "kinase;receptor", whose parts are labels elsewhere, is probably a list. */
static void doubt_joined_labels(kith_run *run, const kith_node_labels *labels) {
    const int32_t count = labels->of_nodes.columns;
    for (int32_t label = 0; label < count; label++) {
        const char *name = labels->names[label];
        const size_t length = strcspn(name, ",;|");
        for (int32_t other = 0; name[length] && other < count; other++) {
            if (strncmp(labels->names[other], name, length) != 0 || labels->names[other][length])
                continue;
            kith_warn(run,
                      "'%s' was read as one label. If it is several, give each a line or a column "
                      "of its own",
                      kith_show(name).text);
            return;
        }
    }
}

kith_status kith_load_node_labels(kith_run *run, const kith_dictionary *nodes,
                                  kith_label_test *test) {
    const char *path = run->options->node_labels;
    kith_node_labels *labels = &test->labels;
    KITH_TRY(kith_node_labels_read(path, run->options->encoding, nodes, &run->arena, labels,
                                   run->monitor, run->error));
    kith_record_input(run, path, labels->hash);
    test->sizes = KITH_NEW(&run->arena, int32_t, labels->of_nodes.columns);
    if (!test->sizes) return kith_out_of_memory(run->error);
    for (int64_t at = 0; at < kith_entry_count(&labels->of_nodes); at++)
        test->sizes[labels->of_nodes.indices[at]]++;
    KITH_TRY(check_labels(run, test));
    doubt_joined_labels(run, labels);
    if (labels->had_header && !kith_find_given(path))
        kith_remark(run, "The labels' first line was read as a header");
    if (labels->absent)
        (labels->absent > labels->labelled ? kith_warn : kith_remark)(
            run, "Left out of the test: %d labelled id%s that no edge has, such as '%s'",
            labels->absent, kith_plural(labels->absent), kith_show(labels->first_absent).text);
    kith_end_stage(run, "reading");
    return KITH_OK;
}

static void put_f1(kith_run *run, json_t *object, kith_f1 f1) {
    kith_put(run, object, "micro_f1", json_real(f1.micro));
    kith_put(run, object, "macro_f1", json_real(f1.macro));
}

kith_status kith_run_label_test(kith_run *run, const kith_matrix *vectors, kith_label_test *test) {
    const kith_options *options = run->options;
    const kith_label_protocol protocol = {options->labelled_share, options->repeats,
                                          kith_derive_named((uint64_t)options->seed, "label test")};
    const kith_label_scores *scores = &test->scores;
    const int32_t labels = test->labels.of_nodes.columns;
    KITH_TRY(kith_score_labels(vectors, &test->labels.of_nodes, protocol, &run->arena,
                               &test->scores, run->monitor, run->error));
    json_t *metrics = kith_put(run, run->summary, "metrics", json_object());
    put_f1(run, metrics, scores->mean);
    put_f1(run, kith_put(run, metrics, "deviation", json_object()), scores->deviation);
    put_f1(run, kith_put(run, metrics, "commonest_labels", json_object()), scores->baseline);
    kith_put(run, metrics, "labels", json_integer(labels));
    kith_put(run, metrics, "labelled_nodes", json_integer(scores->labelled));
    kith_put(run, metrics, "train_nodes", json_integer(scores->train));
    kith_put(run, metrics, "absent_nodes", json_integer(test->labels.absent));
    fprintf(run->text,
            "\n%d labels, learned from %d of the %d labelled nodes and tested on the others, in %d "
            "split%s:\n  Micro-F1  %5.1f%%   (%.1f%% for the commonest labels)\n"
            "  Macro-F1  %5.1f%%   (%.1f%%)\n",
            labels, scores->train, scores->labelled, protocol.repeats,
            kith_plural(protocol.repeats), 100 * scores->mean.micro, 100 * scores->baseline.micro,
            100 * scores->mean.macro, 100 * scores->baseline.macro);
    kith_end_stage(run, "label test");
    return KITH_OK;
}
