/* kith suggest: whom to examine next. */
#include "cohort/documents.h"
#include "io/csv_writer.h"
#include "jobs/commands.h"
#include "jobs/fit/examples.h"
#include "jobs/load/load.h"
#include "jobs/load/sparse_features.h"
#include "models/auto/choose.h"

static const char SUGGESTIONS_FILE[] = "suggestions.csv";
enum { WORDS_COMPARED = 1000 };

typedef struct {
    kith_cohort cohort;
    kith_basis basis;
    kith_store prepared;
    int32_t count;
    kith_choice *choices;
} suggestion_state;

/* Those without a diagnosis, except test rows, whose diagnoses would not be learned from. */
static kith_status list_open_rows(kith_run *run, const kith_cohort *cohort, kith_query *open) {
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows), count = 0;
    if (!rows) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++)
        if (cohort->classes[row] == KITH_UNLABELLED && kith_role_of(cohort, row) != KITH_SPLIT_TEST)
            rows[count++] = row;
    if (count == 0)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "there is nobody to suggest: no patient's diagnosis is still empty");
    if (count < run->options->count)
        kith_remark(run, "only %d patient%s no diagnosis yet", count,
                    count == 1 ? " has" : "s have");
    *open = (kith_query){.count = count, .members = rows};
    return KITH_OK;
}

static kith_status choose(kith_run *run, const kith_query *open, suggestion_state *state) {
    const kith_model *model = kith_find_model("diffusion");
    if (run->options->text) kith_weigh_commonest_words(&state->cohort, WORDS_COMPARED);
    if (state->cohort.arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_prepare_basis(run, &state->cohort, run->options->edges != NULL, &state->basis));
    const kith_model_settings settings = kith_settings_of(run, &state->basis);
    KITH_TRY(kith_prepare_model(run, model, &state->basis, &settings, &state->prepared));
    kith_describe_basis(run, &state->basis, &state->prepared);

    kith_label_sets sets;
    KITH_TRY(kith_sort_labels(run, &state->cohort, &state->basis, &sets));
    const kith_labels labels = {state->cohort.class_count, sets.known};
    const kith_model_data data = kith_data_for(model, &state->basis, &state->prepared);
    state->count = (int32_t)kith_min(run->options->count, open->count);
    state->choices = KITH_NEW(&run->arena, kith_choice, state->count);
    if (!state->choices) return kith_out_of_memory(run->error);
    KITH_TRY(kith_suggest_patients(&data, &labels, &settings, open, state->count, state->choices,
                                   run->monitor, run->error));
    kith_end_stage(run, "choosing");
    return KITH_OK;
}

static const char *reason_for(kith_run *run, const kith_cohort *cohort, const kith_choice *choice) {
    const char *doubt = choice->in_doubt ? "the diagnosis is in doubt, and " : "";
    if (cohort->sparse.columns)
        return kith_arena_format(&run->arena, "%swould teach about rows %s %s%s", doubt,
                                 choice->high ? "with" : "without",
                                 cohort->documents.column ? "the word " : "",
                                 kith_sparse_name(cohort, choice->feature).text);
    const bool category =
        cohort->columns[cohort->feature_columns[choice->feature]].type == KITH_TYPE_CATEGORY;
    const char *trait =
        category ? (choice->high ? "with" : "without") : (choice->high ? "with high" : "with low");
    return kith_arena_format(&run->arena, "%swould teach about patients %s %s", doubt, trait,
                             cohort->feature_names[choice->feature]);
}

static kith_status write_suggestions(kith_run *run, const suggestion_state *state) {
    kith_csv_writer csv = {0};
    KITH_TRY(
        kith_folder_add_table(run->folder, SUGGESTIONS_FILE, KITH_OWNER_ONLY, &csv, run->error));
    kith_write_text(&csv, "id");
    kith_write_text(&csv, "reason");
    kith_end_row(&csv);
    for (int32_t i = 0; i < state->count; i++) {
        kith_write_text(&csv, state->cohort.ids[state->choices[i].row]);
        kith_write_text(&csv, reason_for(run, &state->cohort, &state->choices[i]));
        kith_end_row(&csv);
    }
    kith_put(run, run->summary, "suggested", json_integer(state->count));
    fprintf(run->text,
            "%s names %d patient%s to examine, best first. Enter what is found, then run kith fit, "
            "or kith suggest again for more.\n",
            SUGGESTIONS_FILE, state->count, kith_plural(state->count));
    kith_remark(run, "these patients are no random sample: they teach the model most, but show "
                     "neither the prevalence nor how well it does");
    kith_end_stage(run, "writing");
    return KITH_OK;
}

static kith_status run_stages(kith_run *run, suggestion_state *state) {
    kith_query open;
    KITH_TRY(kith_folder_check(run->folder, SUGGESTIONS_FILE, run->error));
    KITH_TRY(kith_load_cohort(run, true, &state->cohort));
    kith_describe_cohort(run, &state->cohort);
    KITH_TRY(list_open_rows(run, &state->cohort, &open));
    KITH_TRY(choose(run, &open, state));
    return write_suggestions(run, state);
}

kith_status kith_run_suggest(kith_run *run) {
    suggestion_state state = {0};
    const kith_status status = run_stages(run, &state);
    kith_store_free(&state.prepared);
    kith_store_free(&state.basis.state);
    kith_cohort_free(&state.cohort);
    return status;
}
