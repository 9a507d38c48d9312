#include "jobs/predict/placement.h"

#include <inttypes.h>
#include <string.h>

#include "cohort/densify.h"
#include "cohort/impute.h"
#include "cohort/twins.h"
#include "graph/build.h"
#include "graph/similarity.h"
#include "jobs/load/load.h"
#include "jobs/predict/nodes.h"

static bool reads_graph(const kith_predictor *predictor) {
    return kith_data_for(predictor->model, &predictor->basis, NULL).graph != NULL;
}

static kith_status check_edges_option(kith_run *run, const kith_predictor *predictor) {
    const bool needed = reads_graph(predictor) && predictor->basis.own_graph;
    if (needed && !run->options->edges)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "this model was fitted on your own graph, so give the links of these "
                         "nodes with --edges");
    if (!needed && run->options->edges)
        kith_warn(run, "%s was not read, as the model was not fitted on a graph of your own",
                  run->options->edges);
    return KITH_OK;
}

/* `dense` gets the guests' part of basis->dense, if the basis has that. */
static kith_status gather_guests(kith_run *run, const kith_predictor *predictor,
                                 kith_placement *placement, kith_matrix *dense) {
    const kith_basis *basis = &predictor->basis;
    int32_t *rows = KITH_NEW(&run->arena, int32_t, placement->features.rows), count = 0;
    for (int32_t row = 0; rows && row < placement->features.rows; row++)
        if (placement->members[row] == KITH_GUEST) rows[count++] = row;
    *dense = placement->guests = kith_pick_rows(&run->arena, &placement->features, rows, count);
    if (basis->sparse.columns)
        placement->sparse_guests =
            kith_pick_sparse_rows(&run->arena, &placement->sparse, rows, count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    if (!basis->sparse.columns || !basis->dense.values) return KITH_OK;
    KITH_TRY(
        kith_densify(&basis->sparse, &placement->sparse_guests, &run->arena, dense, run->error));
    if (predictor->model->takes_sparse) return KITH_OK;
    placement->guests = *dense;
    placement->sparse_guests = (kith_sparse_matrix){0};
    return KITH_OK;
}

/* Keeps each guest's links to members. One between two guests would make the risk of each depend on
 * the other's being in the file. */
static kith_status link_by_edges(kith_run *run, const kith_csr *given, int32_t member_count,
                                 kith_placement *placement) {
    const int64_t links = given->offsets[given->rows];
    int32_t *from = KITH_NEW(&run->arena, int32_t, links),
            *to = KITH_NEW(&run->arena, int32_t, links);
    float *weights = given->weights ? KITH_NEW(&run->arena, float, links) : NULL;
    if (run->arena.failed) return kith_out_of_memory(run->error);
    int64_t count = 0, unused = 0;
    for (int32_t row = 0, guest = 0; row < given->rows; row++) {
        if (placement->members[row] != KITH_GUEST) continue;
        for (int64_t link = given->offsets[row]; link < given->offsets[row + 1]; link++) {
            const int32_t member = placement->members[given->neighbors[link]];
            unused += member == KITH_GUEST;
            if (member == KITH_GUEST) continue;
            if (weights) weights[count] = given->weights[link];
            from[count] = guest;
            to[count++] = member;
        }
        guest++;
    }
    if (unused)
        kith_warn(run,
                  "left out %" PRId64 " link%s between two new nodes: only links to the fitted "
                  "cohort count. To use them all, fit on the whole graph",
                  unused / 2, kith_plural(unused / 2));
    const kith_pairs pairs = {count, from, to, weights};
    return kith_links_from_pairs(placement->guests.rows, member_count, &pairs, &run->arena,
                                 &placement->guest_links, run->error);
}

static kith_status place_in_own_graph(kith_run *run, const kith_predictor *predictor,
                                      const kith_cohort *rows, kith_placement *placement) {
    const kith_basis *basis = &predictor->basis;
    kith_csr given;
    KITH_TRY(kith_load_edges(run, rows, &run->arena, &given));
    kith_apply_weight_unit(basis, &given);
    KITH_TRY(kith_find_nodes(run, basis, rows, &given, &placement->members));
    KITH_TRY(gather_guests(run, predictor, placement, &(kith_matrix){0}));
    return link_by_edges(run, &given, basis->features.rows, placement);
}

kith_status kith_place_rows(kith_run *run, const kith_predictor *predictor, const kith_cohort *rows,
                            kith_placement *placement) {
    const kith_basis *basis = &predictor->basis;
    KITH_TRY(check_edges_option(run, predictor));
    placement->features = kith_new_matrix(&run->arena, rows->rows, rows->features.columns);
    placement->members = KITH_NEW(&run->arena, int32_t, rows->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    placement->sparse = rows->sparse;
    if (rows->features.columns)
        KITH_TRY(kith_replay_imputation(&basis->state, &rows->features, &placement->features,
                                        run->monitor, run->error));
    kith_end_stage(run, "imputation");
    KITH_TRY(kith_find_twins(KITH_ROWS_OF(basis), KITH_ROWS_OF(placement), placement->members,
                             run->error));

    if (reads_graph(predictor) && basis->own_graph) {
        KITH_TRY(place_in_own_graph(run, predictor, rows, placement));
    } else {
        kith_matrix guests;
        KITH_TRY(gather_guests(run, predictor, placement, &guests));
        if (reads_graph(predictor) && placement->guests.rows > 0)
            KITH_TRY(kith_link_guests(&basis->dense, &basis->state, &guests, &run->arena,
                                      &placement->guest_links, run->monitor, run->error));
    }
    kith_end_stage(run, "graph");
    return KITH_OK;
}

kith_status kith_score_placed(kith_run *run, const kith_predictor *predictor,
                              const kith_placement *placement, float **logits) {
    const int64_t classes = predictor->class_count;
    const kith_query query = {.count = placement->guests.rows,
                              .guests = &placement->guests,
                              .guest_links =
                                  reads_graph(predictor) ? &placement->guest_links : NULL,
                              .sparse_guests = kith_if_sparse(&placement->sparse_guests)};
    float *of_guests = KITH_NEW(&run->arena, float, query.count *classes);
    *logits = KITH_NEW(&run->arena, float, placement->features.rows *classes);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    if (query.count > 0)
        KITH_TRY(kith_score(run, predictor, &predictor->fitted, &query, of_guests, run->monitor));

    for (int64_t row = 0, guest = 0; row < placement->features.rows; row++) {
        const int32_t member = placement->members[row];
        memcpy(*logits + row * classes,
               member == KITH_GUEST ? of_guests + guest++ * classes
                                    : predictor->logits + member * classes,
               (size_t)classes * sizeof(float));
    }
    kith_end_stage(run, "scoring");
    return KITH_OK;
}
