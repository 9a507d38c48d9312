#include "jobs/predict/nodes.h"

#include "cohort/twins.h"
#include "graph/match.h"
#include "jobs/predict/id_hashes.h"
#include "jobs/predict/placement.h"

static const char TWIN_HASHES[] = "basis.twin_hashes";

/* The fitted nodes by their values: for each the first that has the same, and for such a first one
 * whether there are others. */
typedef struct {
    int32_t *kinds;
    bool *shared, any_shared;
} node_kinds;

static kith_status sort_nodes(kith_run *run, const kith_basis *basis, node_kinds *out) {
    const int32_t nodes = basis->features.rows;
    *out = (node_kinds){KITH_NEW(&run->arena, int32_t, nodes), KITH_NEW(&run->arena, bool, nodes)};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_find_twins(KITH_ROWS_OF(basis), KITH_ROWS_OF(basis), out->kinds, run->error));
    for (int32_t node = 0; node < nodes; node++)
        if (out->kinds[node] != node) out->any_shared = out->shared[out->kinds[node]] = true;
    return KITH_OK;
}

kith_status kith_tell_twins_apart(kith_run *run, const kith_cohort *cohort,
                                  kith_predictor *predictor) {
    kith_basis *basis = &predictor->basis;
    if (!kith_data_for(predictor->model, basis, NULL).own_graph || !run->options->id)
        return KITH_OK;
    node_kinds fitted;
    KITH_TRY(sort_nodes(run, basis, &fitted));
    if (fitted.any_shared) kith_store_id_hashes(cohort, TWIN_HASHES, &basis->state);
    return basis->state.arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

/* Gives each row the fitted node that has its id and its values, which are of the kind
 * `kinds[row]`. If more rows are known by their values alone, the nodes were renamed, and the ids
 * say nothing. */
static kith_status match_by_id(kith_run *run, const kith_basis *basis, const node_kinds *fitted,
                               const kith_cohort *rows, const int32_t *kinds, int32_t *nodes,
                               bool *matched) {
    *matched = false;
    if (!run->options->id ||
        kith_count_id_hashes(&basis->state, TWIN_HASHES) != basis->features.rows)
        return KITH_OK;
    KITH_TRY(kith_find_by_id(&basis->state, TWIN_HASHES, rows, nodes, run->error));
    int32_t named = 0, renamed = 0;
    for (int32_t row = 0; row < rows->rows; row++) {
        if (nodes[row] >= 0 && fitted->kinds[nodes[row]] != kinds[row]) nodes[row] = KITH_GUEST;
        named += nodes[row] >= 0;
        renamed += nodes[row] < 0 && kinds[row] >= 0 && !fitted->shared[kinds[row]];
    }
    *matched = named >= renamed;
    return KITH_OK;
}

static kith_status match_by_links(kith_run *run, const kith_basis *basis, const node_kinds *fitted,
                                  const kith_csr *given, const int32_t *kinds, int32_t *nodes) {
    int32_t doubtful = 0;
    for (int32_t row = 0; row < given->rows; row++)
        doubtful += kinds[row] >= 0 && fitted->shared[kinds[row]];
    if (doubtful)
        kith_warn(run,
                  "%d row%s the values of several fitted nodes. Links tell which only if the whole "
                  "graph is given; to be sure, give fit and predict the same ids with --id",
                  doubtful, doubtful == 1 ? " has" : "s have");
    return kith_match_nodes(&basis->graph, fitted->kinds, given, kinds, nodes, run->error);
}

kith_status kith_find_nodes(kith_run *run, const kith_basis *basis, const kith_cohort *rows,
                            const kith_csr *given, int32_t **members) {
    node_kinds fitted;
    KITH_TRY(sort_nodes(run, basis, &fitted));
    const int32_t *kinds = *members;
    *members = KITH_NEW(&run->arena, int32_t, rows->rows);
    if (!*members) return kith_out_of_memory(run->error);
    bool matched;
    KITH_TRY(match_by_id(run, basis, &fitted, rows, kinds, *members, &matched));
    return matched ? KITH_OK : match_by_links(run, basis, &fitted, given, kinds, *members);
}
