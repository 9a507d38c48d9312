#include "jobs/links/findings.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/csv_writer.h"
#include "jobs/assess/assessment.h"

enum { DIGITS = 8, SHOWN = 5 };

static const struct {
    const char *name, *reason; /* why it has no score */
} STATUSES[KITH_LINK_STATUSES] = {{"new"},
                                  {"known"},
                                  {"known in reverse"},
                                  {"unknown id", "an id has no link in the list"},
                                  {"same node", "both ids are the same"},
                                  {"same side", "both ids are on one side"}};

const char *kith_name_of_link_status(kith_link_status status) {
    return STATUSES[status].name;
}

static void add_text(kith_proposal *proposal, const char *text) {
    if (kith_buffer_add(&proposal->support, text, strlen(text) + 1))
        proposal->support.length--;
    else
        proposal->failed = true;
}

void kith_add_support(kith_proposal *proposal, int32_t count, const char *const *words,
                      const char *joint) {
    if (proposal->support.length) add_text(proposal, "; ");
    for (int32_t i = 0; i < count; i++) {
        if (i) add_text(proposal, joint);
        add_text(proposal, words[i]);
    }
}

const kith_proposal *kith_proposal_at(kith_proposals *proposals, int64_t index) {
    proposals->latest.score = NAN;
    proposals->latest.support.length = 0;
    proposals->fill(proposals->user, index, &proposals->latest);
    return &proposals->latest;
}

static void account_for_asked(kith_run *run, const int64_t counts[KITH_LINK_STATUSES]) {
    const bool hyper = run->options->hyper;
    const char *noun = hyper ? "tuples" : "pairs";
    json_t *object = kith_put(run, run->summary, "pairs", json_object());
    for (int32_t s = 0; s < KITH_LINK_STATUSES; s++) {
        if (hyper ? s > KITH_UNKNOWN_ID : s == KITH_KNOWN_IN_REVERSE) continue;
        kith_put(run, object, STATUSES[s].name, json_integer(counts[s]));
        if (STATUSES[s].reason && counts[s])
            kith_warn_openly(run, "No score for %lld of the %s, in which %s", (long long)counts[s],
                             noun, STATUSES[s].reason);
    }
    if (counts[KITH_KNOWN_LINK])
        kith_remark(run,
                    "Already in the list: %lld of the %s. The method has seen those, so their "
                    "scores do not test it",
                    (long long)counts[KITH_KNOWN_LINK], noun);
}

static kith_status write_links(kith_run *run, kith_proposals *proposals) {
    kith_csv_writer csv = {0};
    KITH_TRY(
        kith_folder_add_table(run->folder, KITH_LINKS_FILE, KITH_OWNER_ONLY, &csv, run->error));
    for (int32_t e = 0; e < proposals->ends; e++) kith_write_text(&csv, proposals->headings[e]);
    kith_write_words(&csv, "score,status,support");
    kith_end_row(&csv);
    int64_t counts[KITH_LINK_STATUSES] = {0};
    for (int64_t i = 0; i < proposals->count; i++) {
        const kith_proposal *link = kith_proposal_at(proposals, i);
        counts[link->status]++;
        for (int32_t e = 0; e < proposals->ends; e++) kith_write_text(&csv, link->ids[e]);
        kith_write_number(&csv, link->score, DIGITS);
        kith_write_text(&csv, STATUSES[link->status].name);
        kith_write_text(&csv, kith_support_of(link));
        kith_end_row(&csv);
    }
    if (run->options->pairs) account_for_asked(run, counts);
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

static void print_proposals(FILE *text, kith_proposals *proposals, bool asked) {
    if (proposals->count == 0) return;
    fprintf(text, "\nThe %s of the %lld in " KITH_LINKS_FILE ":\n", asked ? "first" : "best",
            (long long)proposals->count);
    for (int64_t i = 0; i < kith_min(proposals->count, SHOWN); i++) {
        const kith_proposal *link = kith_proposal_at(proposals, i);
        fprintf(text, isnan(link->score) ? "           " : "  %9.4g", link->score);
        for (int32_t e = 0; e < proposals->ends; e++)
            fprintf(text, "  %s", kith_show(link->ids[e]).text);
        fprintf(text, asked ? "  (%s)\n" : "\n", STATUSES[link->status].name);
    }
}

static kith_status write_findings(kith_run *run, kith_link_findings *findings) {
    KITH_TRY(write_links(run, &findings->proposals));
    kith_put(run, run->summary, "listed", json_integer(findings->proposals.count));
    fprintf(run->text, "%s.\n", findings->graph);
    if (findings->test.repeats) {
        record_test(run, &findings->test);
        print_test(run->text, &findings->test);
    }
    print_proposals(run->text, &findings->proposals, run->options->pairs);
    if (!run->options->no_report) KITH_TRY(kith_write_link_page(run, findings));
    kith_end_stage(run, "writing");
    return findings->proposals.latest.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

kith_status kith_write_link_findings(kith_run *run, kith_link_findings *findings) {
    if (run->arena.failed) return kith_out_of_memory(run->error);
    const kith_status status = write_findings(run, findings);
    free(findings->proposals.latest.support.bytes);
    return status;
}
