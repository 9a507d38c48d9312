/* report.html for a study. */
#include "jobs/report/pages.h"
#include "jobs/report/sections.h"

static void tell_of_best(kith_page *page, const kith_study_mark *best) {
    kith_page_add(page, KITH_LEAD, "With %d label%s per class, <b>%s</b>", best->labels_per_class,
                  kith_plural(best->labels_per_class), best->model);
    if (best->layers)
        kith_page_more(page, " with %d layer%s", best->layers, kith_plural(best->layers));
    kith_page_more(page, " did best, with a mean AUC of <b>%.1f%%</b>.", 100 * best->auc);
}

static void tell_answer(kith_report *report, const kith_study_findings *findings) {
    kith_page *page = &report->page;
    tell_of_best(page, &findings->best_with_most);
    kith_page_more(page, " Guessing gives 50%%.");
    for (int32_t i = 0; i < findings->rival_count; i++) {
        const char *between = i + 1 < findings->rival_count ? "," : " or";
        kith_page_more(page, "%s %s", i == 0 ? " This study cannot tell it from" : between,
                       findings->rivals[i]);
    }
    if (findings->rival_count) kith_page_more(page, ".");
    if (findings->best_with_fewest.labels_per_class < findings->best_with_most.labels_per_class)
        tell_of_best(page, &findings->best_with_fewest);
}

static void tell_methods(kith_report *report, const kith_study_findings *findings) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_HEADING, "Methods");
    kith_page_add(page, KITH_QUOTATION, "The data were analysed with kith " KITH_VERSION ".");
    kith_tell_preparation(report);
    kith_page_more(page,
                   " In each of %d repeat%s, a given number of training labels per class was drawn "
                   "at random, and every model was trained on the same draw and scored on the same "
                   "%d test patients by the area under the ROC curve.",
                   findings->repeats, kith_plural(findings->repeats), findings->test_rows);
    if (findings->val_rows)
        kith_page_more(page, " Another %d labels served for validation.", findings->val_rows);
    kith_page_more(page, " Differences between models are paired by repeat, with 95%% intervals "
                         "from Student's t.");
    kith_report_command(report);
}

kith_status kith_write_study_page(kith_run *run, const kith_cohort *cohort,
                                  const kith_study_findings *findings) {
    const char *title =
        kith_arena_format(&run->arena, "A study of models for %s", kith_condition(run, cohort));
    kith_report report;
    KITH_TRY(kith_start_report(run, cohort, NULL, title, &report));
    kith_page *page = &report.page;
    if (findings->test_rows < report.least) {
        kith_page_add(page, KITH_LEAD,
                      "The test patients are too few to be described here. The "
                      "study's figures are in results.csv.");
        kith_report_command(&report);
        return kith_finish_report(&report);
    }
    tell_answer(&report, findings);
    kith_report_warnings(&report);
    kith_page_add(page, KITH_HEADING, "Results");
    for (int32_t i = 0; i < findings->chart_count; i++)
        kith_page_picture(page, &(kith_picture){.chart = &findings->charts[i]});
    for (int32_t i = 0; i < findings->table_count; i++)
        kith_add_figure_table(page, &findings->tables[i]);
    kith_report_cohort(&report);
    tell_methods(&report, findings);
    return kith_finish_report(&report);
}
