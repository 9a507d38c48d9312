#include "jobs/edge_list.h"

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
    if (list->first_line == KITH_FIRST_IS_HEADER)
        kith_remark(run, "The first line was read as a header");
    if (list->first_line == KITH_FIRST_MAY_BE_HEADER)
        kith_remark(run,
                    "The first line was read as an edge, although '%s' and '%s' occur nowhere "
                    "else. If it is a header, put # before it",
                    kith_show(kith_dictionary_text(&list->ids, 0)).text,
                    kith_show(kith_dictionary_text(&list->ids, 1)).text);
    kith_end_stage(run, "reading");
    return KITH_OK;
}

kith_status kith_mark_origins(kith_run *run, const kith_edge_list *list, bool *marks) {
    for (int32_t i = 0; i < run->options->from.count; i++) {
        kith_substring unknown;
        if (!kith_mark_listed(&list->ids, run->options->from.items[i], marks, &unknown))
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--from names '%.*s', and no edge has that id", (int)unknown.length,
                             unknown.text);
    }
    return KITH_OK;
}
