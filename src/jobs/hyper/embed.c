/* kith embed --hyper: a vector for each id of a list of tuples. */
#include <stdlib.h>

#include "jobs/commands.h"
#include "jobs/embed/embedding.h"
#include "jobs/embed/embedding_page.h"
#include "jobs/hyper/tuples.h"
#include "jobs/report/pages.h"

/* "drug:aspirin". Colons in a column's name are doubled, so that no two come out alike. */
static bool spell_ids(const kith_known_tuples *known, kith_dictionary *ids) {
    kith_buffer text = {0};
    bool whole = true;
    for (int32_t node = 0; whole && node < kith_node_count(&known->graph.ranges); node++) {
        const char *id = kith_id_of_node(known, node);
        text.length = 0;
        for (const char *at = known->names[kith_column_of(&known->graph.ranges, node)]; *at; at++)
            whole &= kith_buffer_add(&text, *at == ':' ? "::" : at, 1 + (*at == ':'));
        whole = whole && kith_buffer_add(&text, ":", 1) && kith_buffer_add(&text, id, strlen(id)) &&
                kith_dictionary_add(ids, text.bytes, text.length) >= 0;
    }
    free(text.bytes);
    return whole;
}

static kith_status run_stages(kith_run *run, kith_known_tuples *known, kith_dictionary *ids) {
    KITH_TRY(kith_folder_check(run->folder, KITH_EMBEDDING_FILE, run->error));
    if (!run->options->no_report)
        KITH_TRY(kith_folder_check(run->folder, KITH_REPORT_FILE, run->error));
    KITH_TRY(kith_load_tuples(run, known));
    if (!spell_ids(known, ids)) return kith_out_of_memory(run->error);
    if (ids->count < kith_node_count(&known->graph.ranges))
        return kith_fail(
            run->error, KITH_ERR_INPUT,
            "two columns' ids would be spelt alike; take the colons out of the header");
    kith_label_test test = {0};
    if (run->options->node_labels) KITH_TRY(kith_load_node_labels(run, ids, &test));
    kith_hyper_model model;
    KITH_TRY(kith_fit_tuples(run, &known->graph, true, &run->arena, &model));
    kith_end_stage(run, "embedding");
    const int32_t dimensions = model.vectors.columns;
    const char *method = model.chosen ? model.chosen : run->options->embed_method;
    const kith_embedding_findings findings = {
        kith_arena_format(&run->arena, "%s, embedded in %d dimension%s by %s", known->description,
                          dimensions, kith_plural(dimensions), method),
        method,
        kith_summary_of_hyper_method(method),
        &model.vectors,
        kith_colour_by_column(run, known),
        .test = run->options->node_labels ? &test : NULL};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    fprintf(run->text, "%s.\n", findings.answer);
    kith_tell_choice(run, &model);
    if (run->options->node_labels) KITH_TRY(kith_run_label_test(run, &model.vectors, &test));
    KITH_TRY(kith_write_embedding(run, ids, &model.vectors));
    return run->options->no_report ? KITH_OK : kith_write_vectors_page(run, &findings);
}

kith_status kith_run_hyper_embed(kith_run *run) {
    kith_known_tuples known = {0};
    kith_dictionary ids = {0};
    const kith_status status = run_stages(run, &known, &ids);
    kith_dictionary_free(&ids);
    kith_tuple_list_free(&known.list);
    return status;
}
