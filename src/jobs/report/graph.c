/* What the report says of the user's own graph. */
#include "eval/homophily.h"
#include "jobs/fit/examples.h"
#include "jobs/report/sections.h"

/* Of the links between nodes whose labels the model knew. */
static void tell_of_agreement(kith_report *report, const kith_csr *graph) {
    const kith_cohort *cohort = report->cohort;
    kith_arena *arena = &report->run->arena;
    int32_t *rows = KITH_NEW(arena, int32_t, cohort->rows), count = 0;
    int32_t *classes = KITH_NEW(arena, int32_t, cohort->rows);
    if (arena->failed) return;
    for (int32_t row = 0; row < cohort->rows; row++) {
        rows[count] = row;
        classes[count] = cohort->classes[row];
        count += kith_is_known(cohort, row);
    }
    const kith_homophily found = kith_measure_homophily(
        graph, &(kith_examples){count, rows, classes}, cohort->class_count, arena);
    if (found.nodes < 2 * report->least) return;
    kith_page_more(
        &report->page,
        " Of the links between patients whose diagnoses the model knew, <b>%.0f%%</b> join two "
        "of one class, where chance gives %.0f%%. Most graph models count on a clear lead.",
        100 * found.alike.value, 100 * found.chance);
}

void kith_report_graph(kith_report *report) {
    const kith_predictor *predictor = &report->results->predictor;
    if (report->cohort->replayed || !predictor->basis.own_graph) return;
    const kith_csr graph = predictor->basis.graph;
    const json_t *facts = json_object_get(report->run->summary, "graph");
    const int32_t isolated = (int32_t)json_integer_value(json_object_get(facts, "isolated"));
    kith_page_add(&report->page, KITH_HEADING, "The graph");
    kith_page_add(
        &report->page, KITH_PARAGRAPH, "It has %.0f links, and a patient has %.1f on average.",
        (double)graph.offsets[graph.rows] / 2, (double)graph.offsets[graph.rows] / graph.rows);
    if (isolated)
        kith_page_more(&report->page, " %s%d patients have none.",
                       isolated < report->least ? "Fewer than " : "",
                       (int32_t)kith_max(isolated, report->least));
    tell_of_agreement(report, &graph);
}
