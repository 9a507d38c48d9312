/* report.html for `kith links`. It names nodes, so only its owner may read it, unless the findings
 * send the names to a page of their own. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "jobs/links/findings.h"
#include "jobs/report/pages.h"
#include "kernels/cpu.h"

enum { SHOWN = 25 };

typedef struct {
    kith_chart chart;
    kith_series series[KITH_MOST_LINK_ROWS + 1];
    kith_point points[KITH_MOST_LINK_ROWS][KITH_ROC_POINTS + 1];
    char names[KITH_MOST_LINK_ROWS][64];
} roc_figure;

static void trace_curves(const kith_link_test *test, bool matched, roc_figure *figure) {
    static const kith_point DIAGONAL[] = {{0, 0}, {100, 100}};
    for (int32_t r = 0; r < test->row_count; r++) {
        const kith_link_verdict *verdict = matched ? &test->rows[r].matched : &test->rows[r].random;
        for (int32_t p = 0; p < KITH_ROC_POINTS; p++)
            figure->points[r][p + 1] =
                (kith_point){100 * kith_false_share(p), 100 * verdict->roc[p]};
        snprintf(figure->names[r], sizeof figure->names[r], "%s, AUC %.3f", test->rows[r].name,
                 verdict->auc.value);
        figure->series[r] =
            (kith_series){figure->names[r], KITH_ROC_POINTS + 1, figure->points[r], .bare = true};
    }
    figure->series[test->row_count] = (kith_series){"guessing", 2, DIAGONAL, .guide = true};
    figure->chart = (kith_chart){"ROC curve",
                                 matched ? "False links of like degrees" : "Random false links",
                                 {"False links that pass (%)"},
                                 {"Hidden links found (%)"},
                                 test->row_count + 1,
                                 figure->series,
                                 .compact = true};
}

static void tell_answer(kith_page *page, const kith_run *run, const kith_link_findings *findings,
                        bool named) {
    const kith_link_test *test = &findings->test;
    const kith_link_figures *method = &test->rows[KITH_METHOD_ROW];
    kith_page_add(page, KITH_LEAD, "%s.", findings->graph);
    if (test->repeats)
        kith_page_more(page,
                       " With %.0f of the links hidden, <b>%s</b> ranked a hidden link above a "
                       "false one <b>%.1f%%</b> of the time, and the degrees alone did so %.1f%% "
                       "of the time. %s.",
                       (double)test->hidden, method->name, 100 * method->random.auc.value,
                       100 * test->rows[KITH_DEGREE_ROW].random.auc.value,
                       kith_popularity_verdict(method));
    const json_t *warnings = json_object_get(run->summary, "warnings");
    for (size_t i = 0; named && i < json_array_size(warnings); i++)
        kith_page_add(page, KITH_WARNING, "%s.", json_string_value(json_array_get(warnings, i)));
    for (const kith_note *note = run->open_warnings.first; !named && note; note = note->next)
        kith_page_add(page, KITH_WARNING, "%s.", note->text);
    if (!test->repeats) return;
    const kith_interval auc = method->random.auc, gain = method->random.gain;
    kith_page_add(page, KITH_TILE, "<b>%.3f</b>AUC, with a 95%% interval of %.3f to %.3f",
                  auc.value, auc.low, auc.high);
    kith_page_add(page, KITH_TILE, "<b>%+.3f</b>against the degrees alone (%+.3f to %+.3f)",
                  gain.value, gain.low, gain.high);
    kith_page_add(page, KITH_TILE, "<b>%.3f</b>AUC against false links of like degrees",
                  method->matched.auc.value);
    const int32_t depth = test->hidden >= kith_depth(1) && !isnan(method->precision[1]);
    if (!isnan(method->precision[depth]))
        kith_page_add(page, KITH_TILE, "<b>%.0f%%</b>of its best %d were hidden links",
                      100 * method->precision[depth], kith_depth(depth));
}

static void add_interval(kith_page *page, kith_interval figure, bool with_sign) {
    kith_page_add(page, KITH_NUMBER_CELL,
                  with_sign ? "%+.3f<br><small>%+.3f to %+.3f</small>"
                            : "%.3f<br><small>%.3f to %.3f</small>",
                  figure.value, figure.low, figure.high);
}

static void add_row(kith_page *page, const kith_link_figures *row, int32_t place) {
    kith_page_add(page, KITH_ROW_HEAD, place == KITH_METHOD_ROW ? "<b>%s</b>" : "%s", row->name);
    for (int32_t matched = 0; matched < 2; matched++) {
        const kith_link_verdict *verdict = matched ? &row->matched : &row->random;
        add_interval(page, verdict->auc, false);
        if (place == KITH_DEGREE_ROW)
            kith_page_add(page, KITH_NUMBER_CELL, "–");
        else
            add_interval(page, verdict->gain, true);
    }
    kith_page_add(page, KITH_NUMBER_CELL, "%.3f", row->random.average_precision);
    for (int32_t d = 0; d < KITH_DEPTHS; d++)
        kith_page_add(page, KITH_NUMBER_CELL, isnan(row->precision[d]) ? "–" : "%.0f%%%s",
                      100 * row->precision[d], row->shortlisted ? "*" : "");
}

static void tell_test(kith_page *page, const kith_link_test *test, const kith_picture *curves) {
    static const char *const HEADS[] = {"AUC", "Gain over degree", "Matched AUC", "Matched gain",
                                        "Average precision"};
    kith_page_add(page, KITH_HEADING, "How well it finds hidden links");
    kith_page_add(page, KITH_CORNER, "Score");
    for (int32_t h = 0; h < KITH_COUNT(HEADS); h++)
        kith_page_add(page, KITH_NUMBER_HEAD, "%s", HEADS[h]);
    for (int32_t d = 0; d < KITH_DEPTHS; d++)
        kith_page_add(page, KITH_NUMBER_HEAD, "Top %d", kith_depth(d));
    bool shortlisted = false;
    for (int32_t r = 0; r < test->row_count; r++) {
        add_row(page, &test->rows[r], r);
        shortlisted |= test->rows[r].shortlisted;
    }
    kith_page_add(page, KITH_ASIDE,
                  "Small figures are 95%% intervals. <i>Matched</i> figures are against false "
                  "links whose ends have about the degrees of the hidden ones, so popularity helps "
                  "little there. <i>Top</i> is the precision at k: the share of hidden links among "
                  "the best k candidates. The rest of those need not be false.%s",
                  shortlisted ? " * The best of a shortlist." : "");
    kith_page_picture(page, &curves[0]);
    kith_page_more(page,
                   "Most random false links have a little-known node, and are easy to turn down.");
    kith_page_picture(page, &curves[1]);
    kith_page_more(page, "What is left when the false links are as popular as the true ones.");
}

static void add_support(kith_page *page, const char *support) {
    kith_page_add(page, KITH_TEXT_CELL, "<small>");
    for (const char *end; *support; support = end + (*end ? 2 : 0)) {
        char line[400];
        if (!(end = strstr(support, "; "))) end = support + strlen(support);
        const size_t length = (size_t)kith_min(end - support, sizeof line - 1);
        snprintf(line, sizeof line, "%.*s", (int)kith_valid_length(support, length), support);
        kith_page_more(page, *end ? "%s<br>" : "%s", line);
    }
    kith_page_more(page, "</small>");
}

static void tell_proposals(kith_page *page, kith_link_findings *findings, bool asked) {
    kith_proposals *proposals = &findings->proposals;
    const int32_t shown = (int32_t)kith_min(proposals->count, SHOWN);
    kith_page_add(page, KITH_HEADING, "%s", asked ? "The links asked about" : "The best new links");
    kith_page_add(page, KITH_PARAGRAPH,
                  "These come from a refit on all known links. " KITH_LINKS_FILE " lists %.0f. %s",
                  (double)proposals->count, findings->scores);
    for (int32_t e = 0; e < proposals->ends; e++)
        kith_page_add(page, e ? KITH_TEXT_HEAD : KITH_CORNER, "%.40s", proposals->headings[e]);
    kith_page_add(page, KITH_NUMBER_HEAD, "score");
    if (asked) kith_page_add(page, KITH_TEXT_HEAD, "status");
    kith_page_add(page, KITH_TEXT_HEAD, "known links that support it");
    for (int32_t i = 0; i < shown; i++) {
        const kith_proposal *link = kith_proposal_at(proposals, i);
        for (int32_t e = 0; e < proposals->ends; e++)
            kith_page_add(page, e ? KITH_TEXT_CELL : KITH_ROW_HEAD, "%.80s", link->ids[e]);
        kith_page_add(page, KITH_NUMBER_CELL, isnan(link->score) ? "–" : "%.4g", link->score);
        if (asked)
            kith_page_add(page, KITH_TEXT_CELL, "%s", kith_name_of_link_status(link->status));
        add_support(page, kith_support_of(link));
    }
}

static kith_status write_page(kith_run *run, kith_link_findings *findings,
                              const kith_picture *curves, const char *file, bool named) {
    FILE *stream = NULL;
    KITH_TRY(kith_folder_add(run->folder, file, named ? KITH_OWNER_ONLY : KITH_SHAREABLE, &stream,
                             run->error));
    kith_page page =
        kith_open_page(stream, "Links that may be missing",
                       named ? "A report by kith " KITH_VERSION
                               ". It names nodes: share it only as you would the edge list."
                             : "A report by kith " KITH_VERSION ". It holds no id.",
                       false);
    tell_answer(&page, run, findings, named);
    if (findings->test.repeats) tell_test(&page, &findings->test, curves);
    if (findings->sparsity) {
        kith_page_picture(&page, findings->sparsity);
        kith_page_more(&page,
                       "A curve that still rises at its end means that more data would help.");
    }
    if (findings->proposals.count && named) tell_proposals(&page, findings, run->options->pairs);
    if (findings->proposals.count && !named) {
        kith_page_add(&page, KITH_HEADING, "The links by name");
        kith_page_add(&page, KITH_PARAGRAPH,
                      "An id may be a patient's, so the %.0f links and the known ones that support "
                      "them are in " KITH_LINKS_FILE
                      ", and the first of them in %s. Both are confidential.",
                      (double)findings->proposals.count, findings->confidential_page);
    }
    if (findings->map.picture.map) {
        kith_page_add(&page, KITH_HEADING, "A map of the nodes");
        kith_page_picture(&page, &findings->map.picture);
        kith_page_more(&page, "%s", findings->map.caption);
    }
    kith_page_add(&page, KITH_HEADING, "Methods");
    kith_page_add(&page, KITH_QUOTATION, "Links were predicted with kith " KITH_VERSION ". %s",
                  findings->method);
    kith_page_add(&page, KITH_ASIDE,
                  "At CPU level %s, with seed %d. " KITH_SUMMARY_FILE
                  " has the options, and a hash of each input.",
                  kith_cpu_level_name(), run->options->seed);
    kith_close_page(&page);
    return KITH_OK;
}

kith_status kith_write_link_page(kith_run *run, kith_link_findings *findings) {
    roc_figure *figures = KITH_NEW(&run->arena, roc_figure, 2);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    const kith_picture curves[] = {{"roc.svg", &figures[0].chart},
                                   {"roc_matched.svg", &figures[1].chart}};
    const bool tested = findings->test.repeats > 0;
    for (int32_t i = 0; tested && i < 2; i++) trace_curves(&findings->test, i, &figures[i]);

    const char *apart = findings->confidential_page;
    KITH_TRY(write_page(run, findings, curves, KITH_REPORT_FILE, !apart));
    if (apart && findings->proposals.count)
        KITH_TRY(write_page(run, findings, curves, apart, true));
    const kith_picture *const saved[] = {tested ? &curves[0] : NULL, tested ? &curves[1] : NULL,
                                         findings->sparsity,
                                         findings->map.picture.map ? &findings->map.picture : NULL};
    for (int32_t i = 0; i < KITH_COUNT(saved); i++) {
        if (!saved[i]) continue;
        FILE *stream = NULL;
        KITH_TRY(kith_folder_add(run->folder, saved[i]->file, KITH_SHAREABLE, &stream, run->error));
        kith_write_picture(stream, saved[i]);
    }
    return KITH_OK;
}
