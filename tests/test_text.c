/* --text: from words to the graph, the models and the commands. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "cohort/documents.h"
#include "io/words.h"
#include "models/model.h"
#include "support/given.h"
#include "support/program.h"

static const char *words_of(const char *text) {
    kith_buffer words = {0};
    assert_true(kith_split_words(text, &words));
    const char *all = "";
    for (size_t at = 0; at < words.length; at += strlen(words.bytes + at) + 1)
        all = spelled("%s%s|", all, words.bytes + at);
    free(words.bytes);
    return all;
}

static void notes_are_cut_into_words(void **state) {
    (void)state;
    assert_string_equal(words_of("Pt. DOESN'T smoke;HbA1c=7.5\r\n(no SOB)"),
                        "pt|doesnt|smoke|hba1c|7|5|no|sob|");
    assert_string_equal(words_of("doesn’t—ÖDEM, O\xcc\x88"
                                 "dem ﬁ\xc2\xad"
                                 "brosis\xc2\xa0Ｂ１２"),
                        "doesnt|ödem|ödem|fibrosis|b12|");
    assert_string_equal(words_of("Кашель🙂 发热3天"), "кашель|发|热|3|天|");
    assert_string_equal(words_of(spelled("a %061d ' ... b", 7)), "a|b|");
    assert_string_equal(words_of(spelled("%060d %059dé é%061d x", 0, 7, 7)),
                        spelled("%060d|x|", 0));
}

enum { DOCUMENTS = 30, WORDS = 42, NODES = WORDS + DOCUMENTS, WINDOW = 20 };

typedef struct {
    kith_cohort cohort;
    kith_word_graph words;
    double plain[NODES][NODES]; /* the graph, by sliding every window */
} corpus;

static void slide_windows(corpus *c) {
    const kith_documents *documents = &c->cohort.documents;
    double together[WORDS][WORDS] = {0}, holding[WORDS] = {0}, holders[WORDS] = {0}, windows = 0;
    for (int d = 0; d < DOCUMENTS; d++) {
        const int64_t first = documents->offsets[d], end = documents->offsets[d + 1];
        for (int64_t at = first; at < end; at++)
            holders[documents->tokens[at]] += c->plain[WORDS + d][documents->tokens[at]]++ == 0;
        for (int64_t start = first; start < end && (start == first || start + WINDOW <= end);
             start++) {
            double counts[WORDS] = {0};
            for (int64_t at = start; at < kith_min(start + WINDOW, end); at++)
                counts[documents->tokens[at]]++;
            windows++;
            for (int i = 0; i < WORDS; i++) {
                holding[i] += counts[i] > 0;
                for (int j = 0; j < WORDS; j++)
                    together[i][j] += i == j ? 0 : counts[i] * counts[j];
            }
        }
    }
    for (int i = 0; i < WORDS; i++) {
        for (int j = 0; j < WORDS; j++) {
            const double information = log(together[i][j] * windows / holding[i] / holding[j]);
            c->plain[i][j] = information > 2 ? 5 * information : 0;
        }
        for (int d = WORDS; d < NODES; d++)
            if (c->plain[d][i] > 0)
                c->plain[i][d] = c->plain[d][i] =
                    (1 + log(c->plain[d][i])) * log(DOCUMENTS / holders[i]);
    }
}

/* Documents of 0 to 58 words. Odd ones favour the later words, and three end in a phrase. */
static corpus *new_corpus(void) {
    const char *texts[DOCUMENTS];
    kith_random random = {.key = 2};
    for (int d = 0; d < DOCUMENTS; d++) {
        texts[d] = spelled("always only%d", d);
        for (int i = 0; i < 2 * d; i++)
            texts[d] = spelled("%s w%d", texts[d], kith_below(&random, WORDS - 12) + d % 2 * 10);
        if (d % 9 == 5) texts[d] = spelled("%s rare phrase", texts[d]);
    }
    corpus *c = KITH_ALLOCATE(corpus, 1);
    kith_table table = {0};
    kith_error error;
    assert_ok(table_from_memory(&(kith_column_data){"note", .texts = texts}, 1, DOCUMENTS,
                                &(kith_read_options){.text = "note"}, &table, &error),
              error);
    assert_ok(
        kith_cohort_plan(&table, &(kith_cohort_options){.text = "note"}, &c->cohort, NULL, &error),
        error);
    assert_ok(kith_read_documents(&table, "note", &c->cohort, NULL, &error), error);
    kith_table_free(&table);
    assert_int_equal(c->cohort.sparse.columns, WORDS);
    const kith_sparse_matrix tokens = kith_tokens_of(&c->cohort, WORDS);
    assert_ok(
        kith_link_words(&c->cohort.sparse, &tokens, &c->cohort.arena, &c->words, NULL, &error),
        error);
    slide_windows(c);
    return c;
}

static void free_corpus(corpus *c) {
    kith_cohort_free(&c->cohort);
    free(c);
}

static void the_graph_is_that_of_sliding_windows(void **state) {
    (void)state;
    corpus *c = new_corpus();
    const kith_csr *graph = &c->words.graph;
    assert_true(c->plain[WORDS - 2][WORDS - 1] > 10);
    for (int i = 0; i < NODES; i++) {
        double row[NODES] = {0};
        for (int64_t at = graph->offsets[i]; at < graph->offsets[i + 1]; at++)
            row[graph->neighbors[at]] = graph->weights[at];
        for (int j = 0; j < NODES; j++) assert_true(fabs(row[j] - c->plain[i][j]) < 1e-4);
    }
    free_corpus(c);
}

/* The documents' rows of the squared, normalised graph, scaled as docs/text.md says. */
static void square_graph(const corpus *c, double features[DOCUMENTS][NODES]) {
    double degrees[NODES] = {0}, step[NODES][NODES];
    for (int i = 0; i < NODES * NODES; i++)
        degrees[i / NODES] += c->plain[i / NODES][i % NODES] + (i / NODES == i % NODES);
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++)
            step[i][j] = (c->plain[i][j] + (i == j)) / sqrt(degrees[i] * degrees[j]);
    for (int j = 0; j < NODES; j++) {
        double largest = 0;
        for (int d = 0; d < DOCUMENTS; d++) {
            features[d][j] = 0;
            for (int k = 0; k < NODES; k++) features[d][j] += step[WORDS + d][k] * step[k][j];
            if (step[WORDS + d][j] > 0) largest = fmax(largest, features[d][j]);
        }
        if (j >= WORDS) features[j - WORDS][j] -= step[j][j] * step[j][j];
        for (int d = 0; d < DOCUMENTS; d++) features[d][j] /= largest;
    }
}

/* Plain gradient descent on the features written out must end at the same log-odds. */
static void sgc_is_logistic_regression_on_the_squared_graph(void **state) {
    (void)state;
    enum { LABELS = 20 };
    corpus *c = new_corpus();
    int32_t rows[DOCUMENTS], classes[DOCUMENTS];
    for (int d = 0; d < DOCUMENTS; d++) classes[d] = (rows[d] = d) % 2;
    const kith_model *model = kith_find_model_for(KITH_FROM_TEXT, "sgc");
    kith_store prepared = {0}, fitted = {0};
    const kith_model_data data = {&(kith_matrix){DOCUMENTS}, .prepared = &prepared,
                                  .sparse = &c->cohort.sparse, .words = &c->words};
    const kith_model_settings settings = {0};
    float logits[DOCUMENTS][2];
    kith_error error;
    assert_ok(model->prepare(&data, &settings, &prepared, NULL, &error), error);
    assert_ok(model->fit(model, &data, &(kith_labels){2, {LABELS, rows, classes}}, &settings,
                         &fitted, NULL, &error),
              error);
    assert_ok(model->score(model, &data, &fitted, 2, &(kith_query){DOCUMENTS, rows},
                           (float *)logits, NULL, &error),
              error);

    double features[DOCUMENTS][NODES], weights[NODES] = {0}, odds[DOCUMENTS], bias = 0;
    square_graph(c, features);
    for (int j = 0; j < NODES; j++) {
        double mean = 0;
        for (int d = 0; d < LABELS; d++) mean += features[d][j] / LABELS;
        for (int d = 0; d < DOCUMENTS; d++) features[d][j] -= mean;
    }
    for (int step = 0; step < 3000;
         step++) { /* a penalty of 1 on two classes is 1/2 on their difference */
        for (int d = 0; d < DOCUMENTS; d++) {
            odds[d] = bias;
            for (int j = 0; j < NODES; j++) odds[d] += weights[j] * features[d][j];
        }
        for (int j = 0; j < NODES; j++) weights[j] *= 1 - 0.02 / 2;
        bias *= 1 - 0.02 / 2;
        for (int d = 0; d < LABELS; d++) {
            const double pull = 0.02 * (classes[d] - 1 / (1 + exp(-odds[d])));
            bias += pull;
            for (int j = 0; j < NODES; j++) weights[j] += pull * features[d][j];
        }
    }
    assert_true(odds[DOCUMENTS - 1] > 1 && odds[DOCUMENTS - 2] < -1);
    double mean = 0;
    for (int d = 0; d < DOCUMENTS; d++) mean += odds[d] / DOCUMENTS;
    odds[0] = mean; /* it has no word */
    for (int d = 0; d < DOCUMENTS; d++)
        assert_true(fabs(logits[d][1] - logits[d][0] - odds[d]) < 0.05);
    kith_store_free(&prepared);
    kith_store_free(&fitted);
    free_corpus(c);
}

/* Every third patient is ill. Patient 5's note is empty, and some ill ones name a rare doctor or a
 * ward's number. */
static void write_notes(const char *path, int first, int count, int labelled) {
    static const char *const SIGNS[2][4] = {{"Well", "rested,", "“normal”", "walks."},
                                            {"FEVER!", "cough;", "Ödem", "dyspnoea"}};
    FILE *file = fopen(path, "w");
    fputs("id,age,note,y\n", file);
    for (int p = first; p < first + count; p++) {
        kith_random random = {.key = (uint64_t)p};
        const int ill = p % 3 == 0;
        fprintf(file, "P%d,50,\"", p);
        for (int i = 0; i < 6 && p != 5; i++)
            fprintf(file, "%s \"\"filler%c\"\"%s",
                    SIGNS[ill ^ (kith_below(&random, 8) == 0)][kith_below(&random, 4)],
                    'a' + kith_below(&random, 26), i == 2 ? "\r\n" : " ");
        fprintf(file, "%s%s\",%s\n", ill && p < 24 ? " Dr Quibble" : "",
                ill && p % 2 ? " 40417" : "",
                p >= first + labelled ? ""
                : ill                 ? "1"
                                      : "0");
    }
    fclose(file);
}

static double share_right(const char *folder, int first) {
    const char *const *predicted = column_of(spelled("%s/predictions.csv", folder), "predicted");
    int right = 0, count = 0;
    for (; predicted[count]; count++)
        right += (number_in(predicted[count]) == 1) == ((first + count) % 3 == 0);
    return (double)right / count;
}

static void each_model_learns_from_a_few_raw_notes(void **state) {
    (void)state;
    write_notes("notes.csv", 0, 150, 24);
    write_notes("new.csv", 1000, 60, 0);
    write_notes("one.csv", 1007, 1, 0);
    static const char *const MODELS[] = {"auto", "sgc", "gcn", "lr"};
    for (int m = 0; m < KITH_COUNT(MODELS); m++) {
        assert_runs("fit notes.csv --id id --label y --text note --model %s --no-report -o out",
                    MODELS[m]);
        assert_runs("predict out/model.kith new.csv --id id --no-report -o new");
        assert_runs("predict out/model.kith one.csv --id id --no-report -o one");
        assert_true(share_right("out", 0) > 0.88 && share_right("new", 1000) > 0.88);
        assert_string_equal(column_of("one/predictions.csv", "risk")[0],
                            column_of("new/predictions.csv", "risk")[7]);
    }
    assert_contains(column_of("out/predictions.csv", "caution")[5], "the text is empty");
}

static void reasons_add_up_and_the_report_names_only_common_words(void **state) {
    (void)state;
    write_notes("notes.csv", 0, 260, 240);
    assert_runs("fit notes.csv --id id --label y --text note --threads 1 -o out");
    assert_runs("fit notes.csv --id id --label y --text note --threads 2 --no-report -o two");
    assert_string_equal(read_whole("out/predictions.csv", NULL),
                        read_whole("two/predictions.csv", NULL));
    const char *const *ids = column_of("out/explanations.csv", "id"), *const *values = column_of(
                                                                          "out/explanations.csv",
                                                                          "value");
    double sum = 0;
    for (int i = 0; ids[i]; i++) sum += strcmp(ids[i], "P2") == 0 ? number_in(values[i]) : 0;
    const double risk = number_in(column_of("out/predictions.csv", "risk")[2]);
    assert_true(fabs(sum - log(risk / (1 - risk))) < 1e-2);

    const char *reasons = read_whole("out/explanations.csv", NULL),
               *report = read_whole("out/report.html", NULL);
    assert_contains(reasons, ",quibble,");
    assert_contains(reasons, ",40417,");
    assert_contains(report, "ödem");
    assert_true(!strcasestr(report, "quibble") && !strstr(report, "40417"));

    write_string(
        "odd.csv",
        "id,remarks\nA,\"Quite other, words\"\nB,NA\nC,fever COUGH\nD,\"Fever,\ncough.\"\n");
    assert_refused(1, "note", "predict out/model.kith odd.csv --id id -o odd");
    assert_runs("predict out/model.kith odd.csv --id id --text remarks -o odd");
    const char *const *cautions = column_of("odd/predictions.csv", "caution"),
                      *const *risks = column_of("odd/predictions.csv", "risk");
    assert_contains(cautions[0], "none of its words");
    assert_contains(cautions[1], "empty");
    assert_string_equal(risks[2], risks[3]);
}

/* Of thirty topics the first is common. A note has five words, each of its own topic 3 times in 5.
 */
static void many_uneven_classes_need_no_folds(void **state) {
    (void)state;
    enum { NOTES = 900, LABELLED = 630, TOPICS = 30 };
    FILE *file = fopen("notes.csv", "w");
    fputs("note,y\n", file);
    kith_random random = {.key = 1};
    int topics[NOTES], right = 0;
    for (int n = 0; n < NOTES; n++) {
        topics[n] = n % 3 ? 0 : n / 3 % TOPICS;
        for (int i = 0; i < 5; i++) {
            const int topic = kith_below(&random, 5) < 3 ? topics[n] : kith_below(&random, TOPICS);
            fprintf(file, "w%d ", 2 * topic + kith_below(&random, 2));
        }
        fprintf(file, n < LABELLED ? ",t%d\n" : ",\n", topics[n]);
    }
    fclose(file);
    assert_runs("fit notes.csv --label y --text note --model lr --folds 1 --no-report -o out");
    const char *const *predicted = column_of("out/predictions.csv", "predicted");
    for (int n = LABELLED; n < NOTES; n++) right += number_in(predicted[n] + 1) == topics[n];
    assert_in_range(right, 254, NOTES - LABELLED); /* the common topic alone gets 183 */
}

static void a_study_of_text_resumes(void **state) {
    (void)state;
    write_notes("notes.csv", 0, 120, 120);
    assert_runs("study notes.csv --label y --text note --labels-per-class 5 --repeats 2 -o study");
    assert_runs("study notes.csv --label y --text note --labels-per-class 5 --repeats 3 -o study");
    assert_true(summary_number("study", "cells_reused") == 6);
    for (const char *const *auc = column_of("study/comparison.csv", "auc"); *auc; auc++)
        assert_true(number_in(*auc) > 0.9);
}

static void suggestions_name_open_notes_and_a_word(void **state) {
    (void)state;
    write_notes("notes.csv", 0, 60, 12);
    assert_runs("suggest notes.csv --id id --label y --text note --count 4 -o next");
    const char *const *ids = column_of("next/suggestions.csv", "id");
    for (int i = 0; i < 4; i++) assert_in_range(number_in(ids[i] + 1), 12, 59);
    size_t size;
    assert_contains(read_whole("next/suggestions.csv", &size), " the word ");
}

static void what_cannot_work_is_named(void **state) {
    (void)state;
    write_notes("notes.csv", 0, 30, 30);
#define FIT "fit notes.csv --label y -o out "
    assert_refused(2, "choose auto, sgc, gcn or lr", FIT "--text note --model gat");
    assert_refused(2, "cannot go with --edges", FIT "--text note --edges notes.csv");
    assert_refused(2, "the same column", FIT "--text y");
    assert_refused(1, "no word that some rows share", FIT "--text age");
    assert_refused(1, "'note'", FIT "--text notes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(notes_are_cut_into_words),
        scratch_test(the_graph_is_that_of_sliding_windows),
        scratch_test(sgc_is_logistic_regression_on_the_squared_graph),
        scratch_test(each_model_learns_from_a_few_raw_notes),
        scratch_test(reasons_add_up_and_the_report_names_only_common_words),
        scratch_test(many_uneven_classes_need_no_folds),
        scratch_test(a_study_of_text_resumes),
        scratch_test(suggestions_name_open_notes_and_a_word),
        scratch_test(what_cannot_work_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
