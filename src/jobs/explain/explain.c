/* kith explain: the reasons for the risks that predict would give. */
#include <string.h>

#include "io/dictionary.h"
#include "jobs/commands.h"
#include "jobs/explain/reason_files.h"
#include "jobs/explain/reasons.h"
#include "jobs/predict/predict.h"
#include "jobs/report/pages.h"

static kith_status refuse_id(kith_run *run, const kith_cohort *cohort, const char *id) {
    for (int32_t i = 0; i < cohort->dropped_row_count; i++)
        if (strcmp(cohort->dropped_rows[i].id, id) == 0)
            return kith_fail(run->error, KITH_ERR_USAGE, "--patients names '%s', who is %s",
                             kith_show(id).text, cohort->dropped_rows[i].reason);
    return kith_fail(run->error, KITH_ERR_USAGE, "--patients names '%s', and no row has that id%s",
                     kith_show(id).text,
                     run->options->id ? "" : ". Without --id, the ids are row numbers from 1");
}

static kith_status mark_listed(kith_run *run, const kith_cohort *cohort, const kith_dictionary *ids,
                               const char *list, bool *chosen) {
    kith_substring id;
    if (kith_mark_listed(ids, list, chosen, &id)) return KITH_OK;
    const char *copy = kith_arena_format(&run->arena, "%.*s", (int)id.length, id.text);
    return copy ? refuse_id(run, cohort, copy) : kith_out_of_memory(run->error);
}

static kith_status choose_patients(kith_run *run, const kith_cohort *cohort, bool **chosen) {
    const kith_strings lists = run->options->patients;
    if (lists.count == 0) return KITH_OK;
    *chosen = KITH_NEW(&run->arena, bool, cohort->rows);
    kith_dictionary ids = {0};
    bool ready = *chosen != NULL;
    for (int32_t row = 0; ready && row < cohort->rows; row++)
        ready = kith_dictionary_add(&ids, cohort->ids[row], strlen(cohort->ids[row])) >= 0;
    kith_status status = ready ? KITH_OK : kith_out_of_memory(run->error);
    for (int32_t i = 0; status == KITH_OK && i < lists.count; i++)
        status = mark_listed(run, cohort, &ids, lists.items[i], *chosen);
    kith_dictionary_free(&ids);
    return status;
}

static kith_status run_stages(kith_run *run, kith_results *results) {
    KITH_TRY(kith_folder_check(run->folder, KITH_EXPLANATIONS_FILE, run->error));
    KITH_TRY(kith_check_page_files(run));
    KITH_TRY(kith_predict_table(run, results));
    bool *chosen = NULL;
    KITH_TRY(choose_patients(run, &results->cohort, &chosen));
    KITH_TRY(kith_give_reasons(run, results, chosen));
    return run->options->no_report ? KITH_OK : kith_write_pages(run, results);
}

kith_status kith_run_explain(kith_run *run) {
    kith_results results = {0};
    const kith_status status = run_stages(run, &results);
    kith_results_free(&results);
    return status;
}
