#include "models/trust/slopes.h"

#include "base/error.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/principal.h"
#include "kernels/products.h"
#include "kernels/sparse_product.h"

static const char PASSED[] = "trust.slopes.passed", STEPS[] = "trust.slopes.steps";

const char *kith_slopes_name(kith_sight sight) {
    static const char *const NAMES[KITH_SIGHT_COUNT] = {"trust.slopes.own", "trust.slopes.near",
                                                        "trust.slopes.far", "trust.slopes.wide"};
    return NAMES[sight];
}

/* Adds what every node sees of its scores, or passes on, to `sum`. */
static void add_up(const kith_model_data *data, const kith_smoother *smoother,
                   const kith_matrix slopes[KITH_SIGHT_COUNT], bool passed, const kith_matrix *sum,
                   kith_arena *arena) {
    kith_matrix scores[3];
    for (int32_t i = 0; i < KITH_COUNT(scores); i++)
        scores[i] = kith_new_matrix(arena, sum->rows, sum->columns);
    for (int32_t sight = passed; sight < KITH_SIGHT_COUNT && !arena->failed; sight++) {
        if (!slopes[sight].values) continue;
        if (data->sparse)
            kith_multiply_sparse(data->sparse, &slopes[sight], scores);
        else
            kith_multiply_tall(data->features, false, &slopes[sight], scores);
        kith_add_matrix(
            1,
            (passed ? kith_passed_on : kith_seen)(smoother, (kith_sight)sight, scores, scores + 1),
            sum);
    }
}

kith_matrix kith_apply_slopes(const kith_model_data *data, const kith_smoother *smoother,
                              const kith_matrix slopes[KITH_SIGHT_COUNT], kith_arena *arena) {
    int32_t classes = 0;
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++)
        classes = (int32_t)kith_max(classes, slopes[sight].columns);
    const kith_matrix sum = kith_new_matrix(arena, data->features->rows, classes);
    add_up(data, smoother, slopes, false, &sum, arena);
    return sum;
}

void kith_store_slopes(const kith_model_data *data, const kith_smoother *smoother,
                       const kith_matrix slopes[KITH_SIGHT_COUNT], kith_store *fitted,
                       kith_arena *arena) {
    const int32_t features = slopes->rows, classes = slopes->columns;
    kith_matrix stored[KITH_SIGHT_COUNT] = {0};
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++) {
        if (!slopes[sight].values) continue;
        stored[sight] =
            kith_store_add_matrix(fitted, kith_slopes_name((kith_sight)sight), features, classes);
        if (fitted->arena.failed) return;
        const float own = kith_own_share((kith_sight)sight);
        kith_add_matrix(own, &slopes[sight], &stored[KITH_OWN_SIGHT]);
        kith_add_matrix(1 - own, &slopes[sight], &stored[sight]);
    }
    if (data->sparse) return;
    int32_t *steps = kith_store_add(fitted, STEPS, KITH_INT32, 1);
    const kith_matrix passed = kith_store_add_matrix(fitted, PASSED, data->features->rows, classes);
    if (fitted->arena.failed) return;
    *steps = smoother->steps;
    add_up(data, smoother, stored, true, &passed, arena);
}

bool kith_load_slopes(const kith_model_data *data, const kith_store *fitted, int32_t class_count,
                      const kith_query *query, kith_arena *arena, kith_slopes *out) {
    const kith_matrix *features = data->features;
    const int32_t *steps = kith_store_get(fitted, STEPS, KITH_INT32, 1);
    *out = (kith_slopes){
        data, steps ? *steps : 0,
        .passed = kith_store_get_matrix(fitted, PASSED, features->rows, class_count),
        .rows = query->members ? kith_pick_rows(arena, features, query->members, query->count)
                               : *query->guests};
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++)
        out->slopes[sight] = kith_store_get_matrix(fitted, kith_slopes_name((kith_sight)sight),
                                                   features->columns, class_count);
    return data->graph && out->slopes->values && out->passed.values && out->steps >= 1 &&
           out->steps <= KITH_MOST_LAYERS;
}

void kith_score_slopes(const kith_slopes *model, const kith_sparse_matrix *means,
                       const kith_matrix *logits, kith_arena *arena) {
    const kith_matrix part = kith_new_matrix(arena, logits->rows, logits->columns);
    if (arena->failed) return;
    kith_multiply_sparse(means, &model->passed, &part);
    kith_add_matrix(1, &part, logits);
    kith_multiply(model->rows, *model->slopes, NULL, *logits, KITH_ADD);
}

kith_status kith_attribute_slopes(const kith_slopes *model, const kith_sparse_matrix *means,
                                  const kith_attribution *out, kith_arena *arena,
                                  const kith_monitor *monitor, kith_error *error) {
    const kith_matrix *features = model->data->features;
    const int32_t nodes = features->rows;
    const kith_smoother smoother = {kith_mean_links(model->data->graph, NULL, nodes, nodes, arena),
                                    model->steps};
    const kith_matrix gathered = kith_new_matrix(arena, means->rows, features->columns);
    float *pulls = KITH_NEW(arena, float, features->stride);
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++) {
        if (!model->slopes[sight].values) continue;
        const kith_matrix by_class = kith_transposed(arena, &model->slopes[sight]);
        const bool own = sight == KITH_OWN_SIGHT;
        if (arena->failed) return kith_out_of_memory(error);
        if (!own)
            KITH_TRY(kith_gather_passed(&smoother, (kith_sight)sight, features, means, &gathered,
                                        monitor, error));
        for (int64_t i = 0; i < means->rows; i++) {
            const float *values = kith_row(own ? &model->rows : &gathered, i);
            float *reasons = kith_row(own ? &out->own : &out->neighbors, i);
            kith_combine_rows(&by_class, out->contrasts + i * by_class.rows, pulls);
            for (int32_t c = 0; c < features->columns; c++) reasons[c] += pulls[c] * values[c];
        }
    }
    return KITH_OK;
}
