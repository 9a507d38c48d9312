#include "jobs/report/pages.h"

#include "jobs/report/patients.h"
#include "jobs/report/sections.h"

kith_status kith_check_page_files(kith_run *run) {
    if (run->options->no_report && run->options->by.count)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--by adds a table to the report, which --no-report skips");
    if (run->options->no_report) return KITH_OK;
    KITH_TRY(kith_folder_check(run->folder, KITH_REPORT_FILE, run->error));
    return kith_folder_check(run->folder, KITH_PATIENTS_FILE, run->error);
}

static kith_status write_report(kith_run *run, const kith_results *results, const char *title) {
    /* Each adds nothing where it does not apply. */
    static void (*const SECTIONS[])(kith_report *) = {
        kith_report_answer,  kith_report_cohort,           kith_report_characteristics,
        kith_report_graph,   kith_report_performance,      kith_report_subgroups,
        kith_report_reasons, kith_report_leading_features, kith_report_map};
    kith_report report;
    KITH_TRY(kith_start_report(run, &results->cohort, results, title, &report));
    const bool enough = results->cohort.rows >= report.least;
    if (!enough)
        kith_page_add(&report.page, KITH_LEAD,
                      "Too few patients were scored to describe them here without giving one away. "
                      "Their risks are in the confidential files of this run.");
    for (int32_t i = 0; enough && i < KITH_COUNT(SECTIONS); i++) {
        KITH_TRY(
            kith_progress(run->monitor, "report", (double)i / KITH_COUNT(SECTIONS), run->error));
        SECTIONS[i](&report);
    }
    kith_report_methods(&report);
    return kith_finish_report(&report);
}

kith_status kith_write_pages(kith_run *run, const kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    const char *title =
        kith_arena_format(&run->arena, "%s %s", cohort->has_positive ? "Risk of" : "Predictions of",
                          kith_condition(run, cohort));
    if (!title) return kith_out_of_memory(run->error);
    KITH_TRY(write_report(run, results, title));
    kith_end_stage(run, "report");
    if (results->explanations.count == 0) return KITH_OK;
    KITH_TRY(kith_write_patients(run, results, title));
    kith_end_stage(run, "patient browser");
    return KITH_OK;
}
