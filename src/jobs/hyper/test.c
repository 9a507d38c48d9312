#include "jobs/hyper/test.h"

#include "hyper/search.h"

enum { FOUND_AMONG = 10, MOST_COMPLETED = 500, FEWEST_COMPLETED = 30, COMPLETION_BUDGET = 1000000 };

/* One division into tuples that are learned from and tuples that are looked for. */
typedef struct {
    const kith_run *run;
    kith_arena *arena;
    const kith_hypergraph *seen;
    const kith_tuple_set *known; /* both kinds */
    kith_tuple_set hidden;
    kith_trial trial;
    uint64_t key;
    kith_twin_columns twins;
    kith_link_test figures;
    kith_hyper_model models[KITH_MOST_LINK_ROWS];
} division;

int32_t kith_line_up_models(const kith_run *run, const kith_hypergraph *graph,
                            const kith_hyper_model *method, kith_hyper_model *models,
                            const char **names) {
    const char *scoring = run->options->scoring;
    models[KITH_METHOD_ROW] = models[KITH_THIRD_ROW] = *method;
    names[KITH_METHOD_ROW] = run->options->embed_method;
    models[KITH_DEGREE_ROW] = kith_degree_model(graph);
    names[KITH_DEGREE_ROW] = "degree";
    if (!method->other_score) return KITH_THIRD_ROW;
    kith_swap_scorers(&models[KITH_THIRD_ROW]);
    names[KITH_THIRD_ROW] = scoring && strcmp(scoring, "min") == 0 ? "mean scoring" : "min scoring";
    return KITH_MOST_LINK_ROWS;
}

/* The true tuples' scores first, and then the false ones'. */
static kith_status score_apart(const division *d, int32_t row, const kith_trial *trial,
                               float **out) {
    float *mixed = KITH_NEW(d->arena, float, trial->tuples.count);
    *out = KITH_NEW(d->arena, float, trial->tuples.count);
    if (d->arena->failed) return kith_out_of_memory(d->run->error);
    KITH_TRY(
        kith_score_tuples(&d->models[row], &trial->tuples, mixed, d->run->monitor, d->run->error));
    int32_t next[2] = {trial->true_count, 0};
    for (int32_t i = 0; i < trial->tuples.count; i++) (*out)[next[trial->truth[i]]++] = mixed[i];
    return KITH_OK;
}

static kith_status judge(division *d, const kith_trial *trial, bool matched) {
    float *scores[KITH_MOST_LINK_ROWS] = {0};
    for (int32_t r = 0; r < d->figures.row_count; r++)
        KITH_TRY(score_apart(d, r, trial, &scores[r]));
    for (int32_t r = 0; r < d->figures.row_count; r++) {
        kith_link_figures *row = &d->figures.rows[r];
        const kith_link_trial scored = {trial->true_count, trial->tuples.count - trial->true_count,
                                        scores[r], scores[KITH_DEGREE_ROW]};
        KITH_TRY(kith_judge_links(&scored, matched ? &row->matched : &row->random, d->run->error));
    }
    return KITH_OK;
}

static kith_status search(const division *d, int32_t row, const int32_t *pattern, int32_t wanted,
                          kith_found_tuples *found) {
    const kith_tuple_search search = {d->seen, &d->models[row], pattern,
                                      wanted,  d->run->monitor, d->twins};
    return kith_search_tuples(&search, d->arena, found, d->run->error);
}

static kith_status measure_precision(division *d, int32_t row) {
    int32_t anything[KITH_MAX_ARITY];
    for (int32_t c = 0; c < KITH_MAX_ARITY; c++) anything[c] = KITH_OPEN;
    kith_found_tuples best;
    KITH_TRY(search(d, row, anything, KITH_DEEPEST, &best));
    bool hits[KITH_DEEPEST];
    for (int32_t i = 0; i < best.tuples.count; i++)
        hits[i] = kith_find_tuple(&d->hidden, kith_tuple(&best.tuples, i)) >= 0;
    kith_measure_precision(hits, best.tuples.count, &d->figures.rows[row]);
    d->figures.rows[row].shortlisted = best.shortlisted;
    return KITH_OK;
}

static kith_status measure(division *d) {
    kith_hyper_model method;
    const char *names[KITH_MOST_LINK_ROWS] = {0};
    KITH_TRY(kith_fit_tuples(d->run, d->seen, false, d->arena, &method));
    d->figures = (kith_link_test){1, d->hidden.list.count};
    d->figures.row_count = kith_line_up_models(d->run, d->seen, &method, d->models, names);
    const kith_falsifier alike = {&d->seen->ranges, d->known, &d->hidden.list};
    const kith_trial matched =
        kith_draw_trial(&alike, &d->hidden.list, kith_derive_named(d->key, "matched"), d->arena);
    if (d->arena->failed) return kith_out_of_memory(d->run->error);
    KITH_TRY(judge(d, &d->trial, false));
    /* In a list that is nearly complete, the only false tuples may be the unpopular ones. */
    KITH_TRY(judge(d, kith_trial_is_sound(&matched) ? &matched : &d->trial, true));
    for (int32_t r = 0; r < d->figures.row_count; r++) {
        d->figures.rows[r].name = names[r];
        KITH_TRY(measure_precision(d, r));
    }
    return KITH_OK;
}

static kith_status test_completion(const division *d, kith_tuple_test *test) {
    const int32_t column = test->open_column;
    const kith_tuples *hidden = &d->hidden.list;
    const int64_t affordable = COMPLETION_BUDGET / kith_column_size(&d->seen->ranges, column);
    const int32_t count = (int32_t)kith_min(
        hidden->count, kith_min(MOST_COMPLETED, kith_max(FEWEST_COMPLETED, affordable)));
    test->completed = count;
    for (int32_t i = 0; i < 2 * count; i++) {
        const int32_t *tuple = kith_tuple(hidden, (int64_t)(i / 2) * hidden->count / count);
        int32_t pattern[KITH_MAX_ARITY];
        kith_copy_tuple(hidden->arity, tuple, pattern);
        pattern[column] = KITH_OPEN;
        kith_found_tuples best;
        KITH_TRY(search(d, i % 2, pattern, FOUND_AMONG, &best));
        for (int32_t t = 0; t < best.tuples.count; t++) {
            if (kith_tuple(&best.tuples, t)[column] != tuple[column]) continue;
            test->firsts[i % 2] += t == 0;
            test->among_best[i % 2]++;
        }
    }
    return KITH_OK;
}

/* Published figures count every row of a test file, even one that was learned from. */
static kith_status judge_all_rows(const division *d, kith_tuple_test *test) {
    const kith_falsifier how = {&d->seen->ranges, d->known};
    const kith_trial trial = kith_draw_trial(&how, &test->rows, d->key, d->arena);
    if (d->arena->failed) return kith_out_of_memory(d->run->error);
    for (int32_t r = 0; r < d->figures.row_count; r++)
        KITH_TRY(kith_trial_auc(&d->models[r], &trial, &test->all_rows_aucs[r], d->run->monitor,
                                d->run->error));
    return KITH_OK;
}

static uint64_t key_of_split(const kith_run *run, int32_t repeat) {
    return kith_derive(kith_derive_named((uint64_t)run->options->seed, "test"), (uint64_t)repeat);
}

kith_status kith_give_test_tuples(kith_run *run, const kith_tuples *given, kith_tuple_test *test) {
    const kith_hypergraph *graph = &test->known->graph;
    const kith_tuples *seen = &graph->known.list;
    kith_arena *arena = &run->arena;
    test->rows = kith_new_tuples(arena, seen->arity, given->count);
    test->hidden = kith_new_tuple_set(arena, seen->arity, given->count);
    test->all = kith_new_tuple_set(arena, seen->arity, (int64_t)seen->count + given->count);
    if (arena->failed) return kith_out_of_memory(run->error);
    for (int32_t t = 0; t < seen->count; t++) kith_add_tuple(&test->all, kith_tuple(seen, t));
    for (int32_t t = 0; t < given->count; t++) {
        if (kith_has_unknown_id(given, t)) continue;
        kith_push_tuple(&test->rows, kith_tuple(given, t));
        if (kith_add_tuple(&test->all, kith_tuple(given, t)))
            kith_add_tuple(&test->hidden, kith_tuple(given, t));
    }
    if (test->hidden.list.count < KITH_FEWEST_HIDDEN)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s: a test needs %d tuples that are new, and whose ids are all in the "
                         "known tuples; it has %d",
                         run->options->test, KITH_FEWEST_HIDDEN, test->hidden.list.count);
    if (test->rows.count < given->count)
        kith_warn_openly(
            run, "Left out of the test: %d of its %d rows, for an id that no known tuple has",
            given->count - test->rows.count, given->count);
    test->trial = kith_draw_trial(&(kith_falsifier){&graph->ranges, &test->all}, &test->hidden.list,
                                  key_of_split(run, 0), arena);
    if (arena->failed) return kith_out_of_memory(run->error);
    return kith_require_sound_trial(&test->trial, run->error);
}

static kith_status hide_a_fifth(division *d) {
    d->known = &d->seen->known;
    kith_hold_out *held = KITH_NEW(d->arena, kith_hold_out, 1);
    const int32_t wanted = d->known->list.count / 5;
    d->hidden = kith_new_tuple_set(d->arena, d->known->list.arity, wanted);
    if (d->arena->failed) return kith_out_of_memory(d->run->error);
    KITH_TRY(kith_hold_out_tuples(d->seen, wanted, d->key, d->arena, held, d->run->error));
    d->seen = &held->rest;
    d->trial = held->trial;
    for (int32_t t = 0; t < held->hidden.count; t++)
        kith_add_tuple(&d->hidden, kith_tuple(&held->hidden, t));
    return KITH_OK;
}

static kith_status test_split(division *d, kith_tuple_test *test, bool first) {
    if (!test->rows.count) KITH_TRY(hide_a_fifth(d));
    if (!kith_trial_is_sound(&d->trial)) return KITH_OK;
    KITH_TRY(measure(d));
    if (!first) return KITH_OK;
    const char *chosen = d->models[KITH_METHOD_ROW].chosen;
    if (chosen) snprintf(test->chosen, sizeof test->chosen, "%s", chosen);
    if (test->rows.count > test->hidden.list.count) KITH_TRY(judge_all_rows(d, test));
    return test->open_column >= 0 ? test_completion(d, test) : KITH_OK;
}

kith_status kith_test_tuples(const kith_run *run, kith_tuple_test *test, int32_t repeat,
                             kith_link_test *out) {
    kith_arena arena = {0};
    division d = {run,          &arena,      &test->known->graph,       &test->all,
                  test->hidden, test->trial, key_of_split(run, repeat), test->known->twins};
    const kith_status status = test_split(&d, test, repeat == 0);
    kith_arena_free(&arena);
    *out = d.figures;
    return status;
}

static void tell_of_completion(kith_run *run, const kith_tuple_test *test) {
    json_t *entry = kith_put(run, run->summary, "completion", json_object());
    kith_put(run, entry, "tuples", json_integer(test->completed));
    double firsts[2], shares[2];
    for (int32_t r = 0; r < 2; r++) {
        firsts[r] = test->firsts[r] / test->completed;
        shares[r] = test->among_best[r] / test->completed;
        kith_put(run, entry, r ? "degree_hits_at_1" : "hits_at_1", json_real(firsts[r]));
        kith_put(run, entry, r ? "degree_hits_at_10" : "hits_at_10", json_real(shares[r]));
    }
    kith_remark(
        run,
        "With '%s' left open in %d hidden tuples, the right id came first in %.0f%% and among "
        "the best %d in %.0f%%; by the degrees alone, in %.0f%% and %.0f%%",
        kith_show(test->known->names[test->open_column]).text, test->completed, 100 * firsts[0],
        FOUND_AMONG, 100 * shares[0], 100 * firsts[1], 100 * shares[1]);
}

void kith_tell_of_tuple_test(kith_run *run, const kith_tuple_test *test,
                             const kith_link_test *figures) {
    if (!figures->repeats)
        kith_warn_openly(run,
                         "The scores are untested: too few tuples can be hidden without "
                         "leaving an id in none, or too few combinations are left to be false");
    if (*test->chosen) kith_put(run, run->summary, "chosen_in_test", json_string(test->chosen));
    if (test->completed) tell_of_completion(run, test);
    const int32_t repeated = test->rows.count - test->hidden.list.count;
    if (!repeated) return;
    json_t *entry = kith_put(run, run->summary, "all_test_rows_auc", json_object());
    for (int32_t r = 0; r < figures->row_count; r++)
        kith_put(run, entry, figures->rows[r].name, kith_json_number(test->all_rows_aucs[r]));
    kith_warn_openly(run,
                     "Of %d test rows, %d repeat a tuple that was learned from, or an earlier row. "
                     "The figures leave them out; with them the AUC would be %.4f",
                     test->rows.count, repeated, test->all_rows_aucs[KITH_METHOD_ROW]);
}
