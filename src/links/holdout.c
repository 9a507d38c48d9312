#include "links/holdout.h"

#include "base/random.h"
#include "links/sampling.h"

enum { PARTS = 5, MOST_JUDGED = 100000 };

typedef struct {
    kith_hiding hiding;
    kith_links pairs;      /* hidden links, as many matched false ones, and random false ones */
    int32_t links, others; /* how many of the first kind, and of the last */
    float *scores, *degrees;
} exam;

static kith_status set_pairs(const kith_network *network, uint64_t key, exam *e,
                             kith_link_context context) {
    kith_links parts[3] = {kith_some_links(&e->hiding.hidden, MOST_JUDGED,
                                           kith_derive_named(key, "judged"), context.arena)};
    KITH_TRY(kith_draw_unlinked(network, parts[0].count, kith_derive_named(key, "random"),
                                &parts[2], context));
    KITH_TRY(kith_draw_matched(network, &e->hiding.rest.graph, &parts[0],
                               kith_derive_named(key, "matched"), &parts[1], context));
    e->others = parts[2].count;
    e->links = parts[0].count;
    e->pairs = kith_join_links(context.arena, 3, parts);
    e->scores = KITH_NEW(context.arena, float, e->pairs.count);
    e->degrees = KITH_NEW(context.arena, float, e->pairs.count);
    return context.arena->failed ? kith_out_of_memory(context.error) : KITH_OK;
}

/* Exchanges the random false links with the matched ones. */
static void swap_others(const exam *e, float *scores) {
    for (int32_t i = 0; i < e->others; i++) {
        const float matched = scores[e->links + i];
        scores[e->links + i] = scores[2 * e->links + i];
        scores[2 * e->links + i] = matched;
    }
}

static kith_status judge(const exam *e, const kith_scorer *scorer, kith_link_figures *out,
                         kith_link_context context) {
    kith_best best;
    KITH_TRY(kith_score_beside_best(scorer, &e->pairs, e->scores, KITH_DEEPEST, &best, context));
    kith_link_trial trial = {e->links, e->links, e->scores, e->degrees};
    KITH_TRY(kith_judge_links(&trial, &out->matched, context.error));
    swap_others(e, e->scores);
    swap_others(e, e->degrees);
    trial.others = e->others;
    KITH_TRY(kith_judge_links(&trial, &out->random, context.error));
    swap_others(e, e->degrees);

    bool hits[KITH_DEEPEST];
    for (int32_t i = 0; i < best.count; i++)
        hits[i] = kith_has_link(&e->hiding.hidden, best.items[i].link);
    kith_measure_precision(hits, best.count, out);
    out->name = scorer->name;
    out->shortlisted = !best.exact;
    return KITH_OK;
}

static kith_status hold_out(const kith_network *network, const kith_link_method *method,
                            uint64_t key, kith_link_test *out, kith_link_context context) {
    exam e;
    KITH_TRY(
        kith_hide_links(network, 0, PARTS, kith_derive_named(key, "hidden"), &e.hiding, context));
    if (kith_min(e.hiding.hidden.count, kith_unlinked_count(network)) < KITH_FEWEST_TESTED)
        return KITH_OK;
    KITH_TRY(set_pairs(network, key, &e, context));
    kith_scorer scorers[KITH_MOST_LINK_ROWS];
    const kith_network *rest = &e.hiding.rest;
    KITH_TRY(kith_fit_link_method(rest, method, key, &scorers[KITH_METHOD_ROW], context));
    KITH_TRY(kith_fit_degrees(rest, &scorers[KITH_DEGREE_ROW], context));
    KITH_TRY(kith_fit_path_counts(rest, &scorers[KITH_THIRD_ROW], context));
    KITH_TRY(kith_score_links(&scorers[KITH_DEGREE_ROW], &e.pairs, e.degrees, context));
    for (int32_t r = 0; r < KITH_MOST_LINK_ROWS; r++)
        KITH_TRY(judge(&e, &scorers[r], &out->rows[r], context));
    out->repeats = 1;
    out->hidden = e.hiding.hidden.count;
    return KITH_OK;
}

kith_status kith_hold_out_links(const kith_network *network, const kith_link_method *method,
                                uint64_t key, kith_link_test *out, const kith_monitor *monitor,
                                kith_error *error) {
    kith_arena arena = {0};
    *out = (kith_link_test){.row_count = KITH_MOST_LINK_ROWS};
    const kith_status status =
        hold_out(network, method, key, out, (kith_link_context){&arena, monitor, error});
    kith_arena_free(&arena);
    return status;
}
