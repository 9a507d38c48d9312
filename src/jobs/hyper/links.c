/* kith links --hyper: the tuples that may be missing from a list. */
#include "base/sort.h"
#include "hyper/search.h"
#include "hyper/support.h"
#include "jobs/commands.h"
#include "jobs/hyper/patterns.h"
#include "jobs/hyper/test.h"
#include "jobs/links/stages.h"

#define NAMED_PAGE "tuples.html"
enum { MOST_LISTED = 10000000, SMALL_LIST = 5000, SMALL_REPEATS = 5 };

typedef struct {
    kith_run *run;
    kith_known_tuples known;
    kith_tuple_list test_list, asked_list;
    kith_tuples patterns;
    kith_tuple_test test;
    kith_hypergraph all; /* with those of --test */
    kith_hyper_model model;
    kith_found_tuples listed;
    kith_link_findings findings;
} tuple_job;

static void add_support(const tuple_job *job, const int32_t *tuple, kith_proposal *out) {
    const kith_tuples *known = &job->all.known.list;
    int32_t numbers[KITH_MAX_ARITY];
    const int32_t count =
        kith_find_supporting_tuples(&job->all, &job->model.vectors, tuple, numbers);
    for (int32_t i = 0; i < count; i++) {
        const char *ids[KITH_MAX_ARITY];
        for (int32_t c = 0; c < known->arity; c++)
            ids[c] = kith_id_of_node(&job->known, kith_tuple(known, numbers[i])[c]);
        kith_add_support(out, known->arity, ids, " + ");
    }
}

static kith_link_status status_of(const tuple_job *job, int32_t index) {
    const int32_t *tuple = kith_tuple(&job->listed.tuples, index);
    if (kith_has_unknown_id(&job->listed.tuples, index)) return KITH_UNKNOWN_ID;
    if (kith_find_tuple(&job->all.known, tuple) >= 0) return KITH_KNOWN_LINK;
    return kith_is_known_reversed(&job->known.twins, &job->all.known, tuple) ? KITH_KNOWN_IN_REVERSE
                                                                             : KITH_NEW_LINK;
}

static void fill_proposal(const void *user, int64_t index, kith_proposal *out) {
    const tuple_job *job = user;
    const kith_tuple_list *asked = &job->asked_list;
    const int32_t *tuple = kith_tuple(&job->listed.tuples, index);
    for (int32_t c = 0; c < job->all.ranges.arity; c++)
        out->ids[c] = asked->count ? kith_dictionary_text(&asked->ids[c],
                                                          asked->members[index * asked->arity + c])
                                   : kith_id_of_node(&job->known, tuple[c]);
    out->status = status_of(job, (int32_t)index);
    if (out->status == KITH_UNKNOWN_ID) return;
    out->score = job->listed.scores[index];
    add_support(job, tuple, out);
}

/* The first known tuple stands in for one with an unknown id, whose score is not shown. */
static kith_status score_asked(tuple_job *job) {
    kith_run *run = job->run;
    const kith_tuples *asked = &job->listed.tuples;
    kith_tuples scored = kith_new_tuples(&run->arena, asked->arity, asked->count);
    job->listed.scores = KITH_NEW(&run->arena, float, asked->count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t t = 0; t < asked->count; t++)
        kith_push_tuple(&scored, kith_has_unknown_id(asked, t) ? job->all.known.list.nodes
                                                               : kith_tuple(asked, t));
    return kith_score_tuples(&job->model, &scored, job->listed.scores, run->monitor, run->error);
}

/* Keeps the best `top` distinct ones. */
static kith_status merge_lists(kith_run *run, kith_found_tuples *lists, int32_t top) {
    const int32_t count = lists->tuples.count;
    uint64_t *order = KITH_NEW(&run->arena, uint64_t, 2 * (int64_t)count);
    float *scores = KITH_NEW(&run->arena, float, top);
    kith_tuple_set best = kith_new_tuple_set(&run->arena, lists->tuples.arity, top);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < count; i++) order[i] = kith_keyed(-lists->scores[i], (uint32_t)i);
    kith_sort_keyed(count, order, order + count);
    for (int32_t i = 0; i < count && best.list.count < top; i++)
        if (kith_add_tuple(&best, kith_tuple(&lists->tuples, kith_item_of(order[i]))))
            scores[best.list.count - 1] = lists->scores[kith_item_of(order[i])];
    lists->tuples = best.list;
    lists->scores = scores;
    return KITH_OK;
}

static kith_status list_best(tuple_job *job) {
    kith_run *run = job->run;
    const int32_t top = run->options->top;
    const int64_t room = (int64_t)job->patterns.count * top;
    kith_found_tuples *listed = &job->listed;
    *listed = (kith_found_tuples){kith_new_tuples(&run->arena, job->patterns.arity, room),
                                  KITH_NEW(&run->arena, float, room)};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t p = 0; p < job->patterns.count; p++) {
        const kith_tuple_search search = {&job->all, &job->model,  kith_tuple(&job->patterns, p),
                                          top,       run->monitor, job->known.twins};
        kith_found_tuples found;
        KITH_TRY(kith_search_tuples(&search, &run->arena, &found, run->error));
        listed->shortlisted |= found.shortlisted;
        for (int32_t t = 0; t < found.tuples.count; t++) {
            listed->scores[listed->tuples.count] = found.scores[t];
            kith_push_tuple(&listed->tuples, kith_tuple(&found.tuples, t));
        }
    }
    kith_put(run, run->summary, "shortlisted", json_boolean(listed->shortlisted));
    if (listed->shortlisted)
        kith_remark(run, "The combinations are too many to score, so these are the best of a "
                         "shortlist. --complete scores every id in an open place");
    if (listed->tuples.count == 0)
        kith_warn_openly(run, "No tuple is missing: every combination asked for is known");
    return run->options->from.count ? merge_lists(run, listed, top) : KITH_OK;
}

static kith_status read_test_file(tuple_job *job) {
    kith_run *run = job->run;
    kith_tuples given;
    KITH_TRY(kith_load_more_tuples(run, &job->known, run->options->test, &job->test_list, &given));
    KITH_TRY(kith_give_test_tuples(run, &given, &job->test));
    return kith_build_hypergraph(&job->known.graph.ranges, &job->test.all.list, &run->arena,
                                 &job->all, run->error);
}

static kith_status read_inputs(tuple_job *job) {
    kith_run *run = job->run;
    const kith_options *options = run->options;
    if ((options->pairs != NULL) + (options->from.count > 0) + (options->complete.count > 0) > 1)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "give only one of --pairs, --from and --complete");
    if (options->test && options->repeats > 1)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--test is one fixed split; leave out --repeats");
    KITH_TRY(kith_check_link_files(run));
    if (!options->no_report) KITH_TRY(kith_folder_check(run->folder, NAMED_PAGE, run->error));
    KITH_TRY(kith_load_tuples(run, &job->known));
    KITH_TRY(kith_find_twin_columns(run, &job->known));
    job->all = job->known.graph;
    job->test.known = &job->known;
    if (options->test) KITH_TRY(read_test_file(job));
    if (options->pairs)
        KITH_TRY(kith_load_more_tuples(run, &job->known, options->pairs, &job->asked_list,
                                       &job->listed.tuples));
    KITH_TRY(kith_read_patterns(run, &job->known, &job->patterns));
    if ((int64_t)job->patterns.count * options->top > MOST_LISTED)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "that asks for more than %d tuples; lower --top", MOST_LISTED);
    return KITH_OK;
}

/* The column that the first --complete leaves open, if it is the only one; or -1. */
static int32_t open_column(const tuple_job *job) {
    int32_t column = -1, open = 0;
    for (int32_t c = 0; c < job->patterns.arity; c++) {
        if (job->patterns.nodes[c] != KITH_OPEN) continue;
        column = c;
        open++;
    }
    return open == 1 ? column : -1;
}

static const char *word_methods(const tuple_job *job, const kith_link_test *test) {
    kith_run *run = job->run;
    const char *name = run->options->embed_method;
    return kith_arena_format(
        &run->arena,
        "The links were tuples of %d ids, each counted once. The method was %s: %s.%s%s",
        job->all.ranges.arity, name, kith_summary_of_hyper_method(name),
        !test->repeats ? ""
        : run->options->test
            ? " It was tested on the tuples of a separate file, less those it had learned from."
            : " It was tested on up to a fifth of the tuples, hidden at random, but no id's last.",
        !test->repeats
            ? ""
            : " Each was set against five false tuples, made by replacing one member (or one "
              "time in ten two) with a random id of its column, and known nowhere. For the "
              "matched figures the replacement came from another hidden tuple.");
}

static kith_status test_split(const kith_run *run, void *user, int32_t repeat,
                              kith_link_test *out) {
    return kith_test_tuples(run, &((tuple_job *)user)->test, repeat, out);
}

static kith_status refit_and_list(kith_run *run, void *user) {
    tuple_job *job = user;
    KITH_TRY(kith_fit_tuples(run, &job->all, false, &run->arena, &job->model));
    kith_tell_choice(run, &job->model);
    kith_end_stage(run, "refitting");
    KITH_TRY(run->options->pairs ? score_asked(job) : list_best(job));
    job->findings.proposals.count = job->listed.tuples.count;
    const kith_node_colours colours = kith_colour_by_column(run, &job->known);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    if (!run->options->no_report)
        KITH_TRY(kith_map_nodes(run, &job->model.vectors, &colours, &job->findings.map));
    kith_end_stage(run, "listing");
    return KITH_OK;
}

static kith_status run_stages(tuple_job *job) {
    kith_run *run = job->run;
    const kith_options *options = run->options;
    KITH_TRY(read_inputs(job));
    job->test.open_column = open_column(job);
    kith_link_findings *findings = &job->findings;
    *findings = (kith_link_findings){
        job->known.description, "A higher score is a likelier tuple; it is not a probability.",
        .proposals = {job->all.ranges.arity, job->known.names, 0, fill_proposal, job},
        .confidential_page = NAMED_PAGE};
    if (options->sparsity) KITH_TRY(kith_study_sparsity(run, &job->all, &findings->sparsity));
    const int32_t count = job->all.known.list.count;
    const int32_t usual_repeats = !options->test && count < SMALL_LIST ? SMALL_REPEATS : 1;
    const kith_link_stages stages = {count, options->repeats ? options->repeats : usual_repeats,
                                     test_split,
                                     options->pairs || options->top ? refit_and_list : NULL, job};
    KITH_TRY(kith_test_and_list(run, &stages, &findings->test));
    kith_tell_of_tuple_test(run, &job->test, &findings->test);
    findings->method = word_methods(job, &findings->test);
    return kith_write_link_findings(run, findings);
}

kith_status kith_run_hyper_links(kith_run *run) {
    tuple_job job = {run};
    const kith_status status = run_stages(&job);
    kith_tuple_list_free(&job.known.list);
    kith_tuple_list_free(&job.test_list);
    kith_tuple_list_free(&job.asked_list);
    return status;
}
