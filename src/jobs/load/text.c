#include "jobs/load/text.h"

#include <inttypes.h>

#include "cohort/documents.h"

kith_status kith_check_text_options(const kith_run *run) {
    const kith_options *options = run->options;
    const struct {
        bool given;
        const char *name;
    } others[] = {{options->features != NULL, "features"}, {options->edges != NULL, "edges"},
                  {options->graph != NULL, "graph"},       {options->write_graph, "write-graph"},
                  {options->attacks.count > 0, "attack"},  {options->shareable, "shareable"}};
    for (int32_t i = 0; options->text && i < KITH_COUNT(others); i++)
        if (others[i].given)
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--text makes its own features and graph, so it cannot go with --%s",
                             others[i].name);
    return KITH_OK;
}

kith_status kith_prepare_text(kith_run *run, const kith_cohort *cohort, kith_basis *basis) {
    const kith_sparse_matrix tokens = kith_tokens_of(cohort, cohort->sparse.columns);
    kith_save_documents(cohort, &basis->state);
    const char *name = run->options->model; /* a study has none */
    const kith_model *model = name ? kith_find_model_for(KITH_FROM_TEXT, name) : NULL;
    kith_arena *arena = &basis->state.arena;
    if (model && model->reads_words_alone) {
        basis->words = (kith_word_graph){cohort->sparse.columns,
                                         .rarities = kith_find_rarities(&cohort->sparse, arena)};
        return arena->failed ? kith_out_of_memory(run->error) : KITH_OK;
    }
    KITH_TRY(
        kith_link_words(&cohort->sparse, &tokens, arena, &basis->words, run->monitor, run->error));
    kith_end_stage(run, "graph");
    return KITH_OK;
}

const char *kith_lack_of_words(const kith_cohort *cohort, int32_t row) {
    const kith_documents *documents = &cohort->documents;
    const int64_t known = documents->offsets[row + 1] - documents->offsets[row];
    if (documents->lengths[row] == 0) return "too little data: the text is empty";
    if (known == 0) return "too little data: the model knows none of its words";
    return 4 * known < documents->lengths[row] && cohort->replayed
               ? "too little data: the model knows few of its words"
               : NULL;
}

void kith_describe_documents(kith_run *run, const kith_cohort *cohort) {
    const kith_documents *documents = &cohort->documents;
    const int32_t empty = documents->empty;
    const int64_t read = documents->words_read;
    json_t *facts = kith_put(run, run->summary, "text", json_object());
    kith_put(run, facts, "column", kith_json_text(documents->column));
    kith_put(run, facts, "words_read", json_integer(read));
    kith_put(run, facts, "words_used", json_integer(documents->words_used));
    kith_put(run, facts, "empty", json_integer(empty));
    fprintf(run->text, "%d text%s of %" PRId64 " word%s in all, read with a vocabulary of %d.",
            cohort->rows, kith_plural(cohort->rows), read, kith_plural(read),
            cohort->sparse.columns);
    if (empty) fprintf(run->text, " %d %s empty.", empty, empty == 1 ? "is" : "are");
}
