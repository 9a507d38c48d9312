/* report.html for a study. */
#include "jobs/report/pages.h"
#include "jobs/report/sections.h"

static void tell_of_best(kith_page *page, const kith_study_findings *findings,
                         const kith_study_mark *best) {
    if (best->labels_per_class)
        kith_page_add(page, KITH_LEAD, "With %d label%s per class", best->labels_per_class,
                      kith_plural(best->labels_per_class));
    else
        kith_page_add(page, KITH_LEAD, "With all the training labels");
    if (findings->attacked)
        kith_page_more(page, " and %.0f false edges for every 100 true ones",
                       100 * findings->heaviest_attack);
    kith_page_more(page, ", <b>%s</b>", best->model);
    if (best->layers)
        kith_page_more(page, " with %d layer%s", best->layers, kith_plural(best->layers));
    kith_page_more(page, " %s a mean %s of <b>%.1f%%</b>.",
                   findings->tables[0].rows > 1 ? "did best, with" : "had",
                   findings->attacked ? "accuracy" : "AUC", 100 * best->score);
}

static void tell_answer(kith_report *report, const kith_study_findings *findings) {
    kith_page *page = &report->page;
    tell_of_best(page, findings, &findings->best_with_most);
    for (int32_t i = 0; i < findings->rival_count; i++) {
        const char *between = i + 1 < findings->rival_count ? "," : " or";
        kith_page_more(page, "%s %s", i == 0 ? " This study cannot tell it from" : between,
                       findings->rivals[i]);
    }
    if (findings->rival_count) kith_page_more(page, ".");
    if (!findings->attacked) kith_page_more(page, " Guessing gives 50%%.");
    if (findings->best_with_fewest.labels_per_class < findings->best_with_most.labels_per_class)
        tell_of_best(page, findings, &findings->best_with_fewest);
}

static void tell_methods(kith_report *report, const kith_study_findings *findings) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_HEADING, "Methods");
    kith_page_add(page, KITH_QUOTATION, "The data were analysed with kith " KITH_VERSION ".");
    kith_tell_preparation(report);
    kith_page_more(
        page, " In each of %d repeat%s, %s and scored on the same %d test patients by %s.",
        findings->repeats, kith_plural(findings->repeats),
        findings->best_with_most.labels_per_class
            ? "a given number of training labels per class was drawn at random, and every "
              "model was trained on the same draw"
            : "every model was trained on all the training labels",
        findings->test_rows, findings->attacked ? "accuracy" : "the area under the ROC curve");
    if (!report->cohort->splits)
        kith_page_more(page, " The test patients were drawn afresh in each repeat%s.",
                       report->run->options->group ? ", and shared no group with the others" : "");
    if (findings->attacked)
        kith_page_more(page,
                       " Before training, false edges were added between unlinked pairs chosen "
                       "at random, afresh in each repeat and the same for every model.");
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
