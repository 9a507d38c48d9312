/* The sparsity study: how the AUC grows with the share of the tuples that is learned from. */
#include "io/csv_writer.h"
#include "jobs/hyper/test.h"

enum { STEPS = 9, DIGITS = 6 };

typedef struct {
    kith_hold_out held;
    kith_tuples shuffled; /* each step learns from more of these */
    int32_t total;
    kith_series series[KITH_MOST_LINK_ROWS];
    kith_point points[KITH_MOST_LINK_ROWS][STEPS];
    int32_t series_count;
    kith_csv_writer csv;
    kith_chart chart;
    kith_picture picture;
} study;

static kith_status take_step(kith_run *run, study *s, int32_t step, kith_arena *arena) {
    kith_tuples some = s->shuffled;
    some.count = (int32_t)kith_pieces((int64_t)some.count * (step + 1), STEPS);
    kith_hypergraph graph;
    kith_hyper_model method, models[KITH_MOST_LINK_ROWS];
    const char *names[KITH_MOST_LINK_ROWS];
    KITH_TRY(kith_build_hypergraph(&s->held.rest.ranges, &some, arena, &graph, run->error));
    KITH_TRY(kith_fit_tuples(run, &graph, false, arena, &method));
    s->series_count = kith_line_up_models(run, &graph, &method, models, names);
    for (int32_t r = 0; r < s->series_count; r++) {
        const double share = (double)some.count / s->total;
        double auc;
        KITH_TRY(kith_trial_auc(&models[r], &s->held.trial, &auc, run->monitor, run->error));
        s->points[r][step] = (kith_point){100 * share, auc};
        s->series[r] = (kith_series){names[r], STEPS, s->points[r]};
        kith_write_text(&s->csv, names[r]);
        kith_write_number(&s->csv, share, DIGITS);
        kith_write_integer(&s->csv, some.count);
        kith_write_number(&s->csv, auc, DIGITS);
        kith_end_row(&s->csv);
    }
    return KITH_OK;
}

/* The hold-out leaves the tuples that it could not hide at the front, so they are shuffled again.
 */
static kith_status prepare(kith_run *run, const kith_hypergraph *graph, study *s) {
    const uint64_t key = kith_derive_named((uint64_t)run->options->seed, "sparsity");
    s->total = graph->known.list.count;
    KITH_TRY(kith_hold_out_tuples(graph, s->total / (STEPS + 1), key, &run->arena, &s->held,
                                  run->error));
    KITH_TRY(kith_require_sound_trial(&s->held.trial, run->error));
    s->shuffled = kith_shuffled_tuples(&s->held.rest.known.list, key, &run->arena);
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

kith_status kith_study_sparsity(kith_run *run, const kith_hypergraph *graph,
                                const kith_picture **out) {
    study *s = KITH_NEW(&run->arena, study, 1);
    if (!s) return kith_out_of_memory(run->error);
    KITH_TRY(prepare(run, graph, s));
    KITH_TRY(
        kith_folder_add_table(run->folder, "sparsity.csv", KITH_SHAREABLE, &s->csv, run->error));
    kith_write_words(&s->csv, "method,share,tuples,auc");
    kith_end_row(&s->csv);
    for (int32_t step = 0; step < STEPS; step++) {
        kith_arena arena = {0};
        const kith_status status = take_step(run, s, step, &arena);
        kith_arena_free(&arena);
        KITH_TRY(status);
    }
    s->chart = (kith_chart){"How many tuples it needs",
                            "The same hidden tuples at every share",
                            {"Tuples learned from (%)"},
                            {"AUC"},
                            s->series_count,
                            s->series};
    s->picture = (kith_picture){"sparsity.svg", &s->chart};
    *out = &s->picture;
    const kith_point *own = s->points[KITH_METHOD_ROW];
    kith_remark(
        run,
        "The AUC goes from %.4f with %.0f%% of the tuples to %.4f with %.0f%%: see sparsity.csv",
        own[0].y, own[0].x, own[STEPS - 1].y, own[STEPS - 1].x);
    kith_end_stage(run, "sparsity");
    return KITH_OK;
}
