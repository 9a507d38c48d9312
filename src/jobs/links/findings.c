#include "jobs/links/findings.h"

#include <math.h>

#include "base/numbers.h"
#include "io/csv_writer.h"
#include "jobs/assessment.h"
#include "jobs/report/pages.h"

enum { DIGITS = 8, SHOWN = 5 };

kith_status kith_check_link_files(kith_run *run) {
    if (!run->options->no_report)
        KITH_TRY(kith_folder_check(run->folder, KITH_REPORT_FILE, run->error));
    return kith_folder_check(run->folder, KITH_LINKS_FILE, run->error);
}

static kith_status write_links(kith_run *run, const kith_proposals *proposals) {
    kith_csv_writer csv = {0};
    KITH_TRY(
        kith_folder_add_table(run->folder, KITH_LINKS_FILE, KITH_OWNER_ONLY, &csv, run->error));
    for (int32_t e = 0; e < proposals->ends; e++) kith_write_text(&csv, proposals->headings[e]);
    kith_write_words(&csv, "score,status,support");
    kith_end_row(&csv);
    for (int64_t i = 0; i < proposals->count; i++) {
        const kith_proposal link = proposals->at(proposals->user, i);
        for (int32_t e = 0; e < proposals->ends; e++) kith_write_text(&csv, link.ids[e]);
        kith_write_number(&csv, link.score, DIGITS);
        kith_write_text(&csv, link.status);
        kith_write_text(&csv, link.support);
        kith_end_row(&csv);
    }
    return KITH_OK;
}

static void put_figures(kith_run *run, json_t *object, const kith_link_figures *row) {
    kith_put_figure(run, object, "auc", row->random.auc);
    kith_put_figure(run, object, "gain", row->random.gain);
    kith_put_figure(run, object, "matched_auc", row->matched.auc);
    kith_put_figure(run, object, "matched_gain", row->matched.gain);
    kith_put(run, object, "average_precision", kith_json_number(row->random.average_precision));
    for (int32_t d = 0; d < KITH_DEPTHS; d++) {
        char key[32];
        snprintf(key, sizeof key, "precision_at_%d", kith_depth(d));
        kith_put(run, object, key, kith_json_number(row->precision[d]));
    }
    kith_put(run, object, "shortlisted", json_boolean(row->shortlisted));
}

static void record_test(kith_run *run, const kith_link_test *test) {
    json_t *metrics = kith_put(run, run->summary, "metrics", json_object());
    json_t *baselines = kith_put(run, run->summary, "baselines", json_object());
    kith_put(run, metrics, "hidden", json_integer(test->hidden));
    kith_put(run, metrics, "repeats", json_integer(test->repeats));
    put_figures(run, metrics, &test->rows[KITH_METHOD_ROW]);
    for (int32_t r = KITH_DEGREE_ROW; r < test->row_count; r++)
        put_figures(run, kith_put(run, baselines, test->rows[r].name, json_object()),
                    &test->rows[r]);
}

const char *kith_popularity_verdict(const kith_link_figures *method) {
    const bool specific = method->matched.gain.low > 0 && method->matched.auc.low > 0.5;
    if (method->random.gain.low > 0 && method->random.auc.low > 0.5)
        return specific ? "It finds more than which nodes are popular"
                        : "It may only be finding which nodes are popular";
    return specific
               ? "It sees more than popularity, but does not rank better than the degrees alone"
               : "It adds nothing to popularity that this test can show";
}

static void print_test(FILE *text, const kith_link_test *test) {
    fprintf(text, "With %lld of the links hidden", (long long)test->hidden);
    if (test->repeats > 1) fprintf(text, ", as the mean of %d splits", test->repeats);
    fprintf(text, ":\n%-18s %7s %12s %15s", "", "AUC", "matched AUC", "avg. precision");
    for (int32_t d = 0; d < KITH_DEPTHS; d++) fprintf(text, " %*s%d", 5 - d, "top ", kith_depth(d));
    for (const kith_link_figures *row = test->rows; row < test->rows + test->row_count; row++) {
        fprintf(text, "\n%-18s %7.4f %12.4f %15.4f", row->name, row->random.auc.value,
                row->matched.auc.value, row->random.average_precision);
        for (int32_t d = 0; d < KITH_DEPTHS; d++)
            if (isnan(row->precision[d]))
                fprintf(text, " %*s", 7 + d / 2, "-");
            else
                fprintf(text, " %*.1f%%", 6 + d / 2, 100 * row->precision[d]);
    }
    const kith_link_figures *method = &test->rows[KITH_METHOD_ROW];
    fprintf(text,
            "\nMatched: against false links of like degrees. Top: the share of hidden links among "
            "the best.\nAgainst the degrees alone, the AUC of %s is %+.4f (95%% interval %+.4f to "
            "%+.4f).\n%s.\n",
            method->name, method->random.gain.value, method->random.gain.low,
            method->random.gain.high, kith_popularity_verdict(method));
}

static void print_proposals(FILE *text, const kith_proposals *proposals) {
    if (proposals->count == 0) return;
    fprintf(text, "\nThe %s of the %lld in " KITH_LINKS_FILE ":\n",
            proposals->asked ? "first" : "best", (long long)proposals->count);
    for (int64_t i = 0; i < kith_min(proposals->count, SHOWN); i++) {
        const kith_proposal link = proposals->at(proposals->user, i);
        fprintf(text, isnan(link.score) ? "           " : "  %9.4g", link.score);
        for (int32_t e = 0; e < proposals->ends; e++)
            fprintf(text, "  %s", kith_show(link.ids[e]).text);
        fprintf(text, proposals->asked ? "  (%s)\n" : "\n", link.status);
    }
}

kith_status kith_write_link_findings(kith_run *run, const kith_link_findings *findings) {
    KITH_TRY(write_links(run, &findings->proposals));
    kith_put(run, run->summary, "listed", json_integer(findings->proposals.count));
    fprintf(run->text, "%s.\n", findings->graph);
    if (findings->test.repeats) {
        record_test(run, &findings->test);
        print_test(run->text, &findings->test);
    }
    print_proposals(run->text, &findings->proposals);
    if (!run->options->no_report) KITH_TRY(kith_write_link_page(run, findings));
    kith_end_stage(run, "writing");
    return KITH_OK;
}
