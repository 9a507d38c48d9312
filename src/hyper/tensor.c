/* A tuple's score is the sum over the components of the product of its members' factors. The tensor
 * is never formed. */
#include "hyper/tensor.h"

#include <math.h>

#include "base/monitor.h"
#include "base/tasks.h"
#include "hyper/trial.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"
#include "kernels/tuples.h"

/* A column's nodes are cut into the same parts at any thread count, and a part into blocks. */
enum { MOST_SWEEPS = 50, PARTS = 16, BLOCK = 96 };
static const float RIDGE = 1e-3f;
static const double SETTLED = 1e-5;

typedef struct {
    const kith_hypergraph *graph;
    kith_matrix factors;
    int32_t *others; /* for each entry of the incidence matrix, the rest of its tuple */
    kith_matrix grams[KITH_MAX_ARITY]; /* F' F of each column's factors */
    kith_matrix system, root, inverse, part_grams[PARTS];
    float *scales;
    double part_fits[PARTS]; /* after a sweep, their sum is that of the known tuples' scores */
    int32_t column;
    bool solving; /* false: the factors stay, and only their Gram matrix is found */
} decomposition;

/* Adds a' a to `sum`, on and below its diagonal. */
static void add_lower_square(const kith_matrix *a, const kith_matrix *sum) {
    for (int32_t first = 0; first < sum->rows; first += KITH_PAD)
        kith_dense()->multiply(&(kith_product){sum->rows - first, KITH_PAD, a->rows,
                                               a->values + first, 1, a->stride, a->values + first,
                                               a->stride, kith_row(sum, first) + first, sum->stride,
                                               .accumulate = true});
}

static void mirror(const kith_matrix *square) {
    for (int32_t r = 0; r < square->rows; r++)
        for (int32_t c = 0; c < r; c++) kith_row(square, c)[r] = kith_row(square, r)[c];
}

static void clear(const kith_matrix *matrix) {
    memset(matrix->values, 0, (size_t)matrix->rows * matrix->stride * sizeof(float));
}

static double solve_block(const decomposition *d, int32_t first, const kith_matrix *block,
                          float *sums) {
    const int32_t stride = block->stride;
    kith_tuple_loops()->sum_products(&d->factors, d->graph->ranges.arity - 1, d->others,
                                     d->graph->incidence.offsets + first,
                                     &(kith_matrix){block->rows, block->columns, stride, sums});
    kith_dense()->multiply(&(kith_product){block->rows, stride, block->columns, sums, stride, 1,
                                           d->inverse.values, stride, block->values, stride});
    if (d->column < d->graph->ranges.arity - 1) return 0;
    return kith_dense()->dot((int64_t)block->rows * stride, sums, block->values);
}

static kith_status update_part(void *user, int64_t part, void *scratch, kith_error *error) {
    (void)error;
    decomposition *d = user;
    const int64_t start = d->graph->ranges.first[d->column];
    const int64_t size = kith_column_size(&d->graph->ranges, d->column);
    const int64_t end = start + size * (part + 1) / PARTS;
    const kith_matrix *gram = &d->part_grams[part];
    const uint64_t mode = kith_flush_denormals();
    clear(gram);
    d->part_fits[part] = 0;
    for (int64_t first = start + size * part / PARTS; first < end; first += BLOCK) {
        const kith_matrix block = {(int32_t)kith_min(BLOCK, end - first), d->factors.columns,
                                   d->factors.stride, kith_row(&d->factors, first)};
        if (d->solving) d->part_fits[part] += solve_block(d, (int32_t)first, &block, scratch);
        add_lower_square(&block, gram);
    }
    kith_restore_float_mode(mode);
    return KITH_OK;
}

/* The product, entry by entry, of the Gram matrices of all columns but `skipped`. */
static double gram_product(const decomposition *d, int32_t skipped, int32_t r, int32_t s) {
    double product = 1;
    for (int32_t c = 0; c < d->graph->ranges.arity; c++)
        if (c != skipped) product *= kith_row(&d->grams[c], r)[s];
    return product;
}

/* The factorisation works on a unit diagonal: that keeps within floats whatever the arity, and a
 * small ridge then covers their rounding where the rank exceeds that of the data. */
static void invert_system(decomposition *d) {
    const int32_t rank = d->factors.columns;
    for (int32_t r = 0; r < rank; r++)
        d->scales[r] = (float)(1 / sqrt(gram_product(d, d->column, r, r) + RIDGE));
    for (int32_t r = 0; r < rank; r++)
        for (int32_t s = 0; s < rank; s++) {
            kith_row(&d->system, r)[s] =
                r == s ? 1
                       : (float)(gram_product(d, d->column, r, s) * d->scales[r] * d->scales[s]);
            kith_row(&d->root, r)[s] = r == s ? d->scales[r] : 0;
        }
    kith_cholesky(&d->system, 1e-6f * (float)rank);
    kith_solve_lower(&d->system, &d->root);
    clear(&d->inverse);
    add_lower_square(&d->root, &d->inverse);
    mirror(&d->inverse);
}

static kith_status update_column(decomposition *d, int32_t column, const kith_monitor *monitor,
                                 kith_error *error) {
    d->column = column;
    if (d->solving) invert_system(d);
    const kith_tasks tasks = {PARTS, update_part, d, sizeof(float) * BLOCK * d->factors.stride,
                              .light = d->graph->known.list.count < 5000};
    KITH_TRY(kith_run_tasks(&tasks, monitor, error));
    const int64_t entries = (int64_t)d->factors.columns * d->factors.stride;
    clear(&d->grams[column]);
    for (int32_t part = 0; part < PARTS; part++)
        kith_dense()->add_scaled(entries, 1, d->part_grams[part].values, d->grams[column].values);
    mirror(&d->grams[column]);
    return KITH_OK;
}

static double squared_error(const decomposition *d) {
    double sum = d->graph->known.list.count;
    for (int32_t part = 0; part < PARTS; part++) sum -= 2 * d->part_fits[part];
    for (int32_t r = 0; r < d->factors.columns; r++)
        for (int32_t s = 0; s < d->factors.columns; s++) sum += gram_product(d, -1, r, s);
    return sum;
}

/* Gives each component the same norm in every column, which changes no score. */
static void balance(const decomposition *d, float *norms) {
    const kith_node_ranges *ranges = &d->graph->ranges;
    const int32_t rank = d->factors.columns;
    for (int32_t r = 0; r < rank; r++)
        norms[r] = (float)pow(gram_product(d, -1, r, r), 0.5 / ranges->arity);
    for (int32_t c = 0; c < ranges->arity; c++) {
        for (int32_t r = 0; r < rank; r++)
            d->scales[r] = norms[r] > 0 ? norms[r] / sqrtf(kith_row(&d->grams[c], r)[r]) : 0;
        const kith_matrix factors = {kith_column_size(ranges, c), rank, d->factors.stride,
                                     kith_row(&d->factors, ranges->first[c])};
        kith_rowwise()->scale_columns(&factors, d->scales, NULL, &factors, false);
        for (int32_t r = 0; r < rank; r++)
            for (int32_t s = 0; s < rank; s++)
                kith_row(&d->grams[c], r)[s] *= d->scales[r] * d->scales[s];
    }
}

static void list_others(const kith_hypergraph *graph, int32_t *others) {
    const kith_tuples *known = &graph->known.list;
    for (int64_t at = 0; at < kith_entry_count(&graph->incidence); at++)
        for (int32_t c = 0; c < known->arity; c++)
            if (c != at / known->count)
                *others++ = kith_tuple(known, graph->incidence.indices[at])[c];
}

static kith_status alternate(const kith_hyper_problem *problem, const kith_matrix *factors,
                             int32_t sweeps, kith_arena *scratch, kith_error *error) {
    const kith_node_ranges *ranges = &problem->graph->ranges;
    const int32_t rank = factors->columns;
    decomposition d = {problem->graph,
                       *factors,
                       KITH_NEW(scratch, int32_t,
                                kith_entry_count(&problem->graph->incidence) * (ranges->arity - 1)),
                       .system = kith_new_matrix(scratch, rank, rank),
                       .root = kith_new_matrix(scratch, rank, rank),
                       .inverse = kith_new_matrix(scratch, rank, rank),
                       .scales = KITH_NEW(scratch, float, factors->stride)};
    float *norms = KITH_NEW(scratch, float, rank);
    for (int32_t c = 0; c < ranges->arity; c++) d.grams[c] = kith_new_matrix(scratch, rank, rank);
    for (int32_t p = 0; p < PARTS; p++) d.part_grams[p] = kith_new_matrix(scratch, rank, rank);
    if (scratch->failed) return kith_out_of_memory(error);

    list_others(problem->graph, d.others);

    /* The first column is solved for before it is read. */
    kith_random random = {.key = kith_derive_named(problem->key, "factors")};
    for (int32_t i = ranges->first[1]; i < factors->rows; i++)
        for (int32_t r = 0; r < rank; r++) kith_row(factors, i)[r] = (float)kith_uniform(&random);
    for (int32_t c = 1; c < ranges->arity; c++)
        KITH_TRY(update_column(&d, c, problem->monitor, error));
    d.solving = true;
    double previous = INFINITY;
    for (int32_t sweep = 0; sweep < sweeps; sweep++) {
        KITH_TRY(kith_progress(problem->monitor, "tensor", (double)sweep / sweeps, error));
        for (int32_t c = 0; c < ranges->arity; c++)
            KITH_TRY(update_column(&d, c, problem->monitor, error));
        const double current = squared_error(&d);
        balance(&d, norms);
        if (!problem->epochs && fabs(previous - current) < SETTLED * current) break;
        previous = current;
    }
    return KITH_OK;
}

static void score(const kith_hyper_model *model, const kith_tuples *tuples, float *scores,
                  void *scratch) {
    const kith_matrix *factors = &model->vectors;
    for (int32_t t = 0; t < tuples->count; t++) {
        kith_tuple_loops()->sum_products(
            factors, tuples->arity - 1, kith_tuple(tuples, t) + 1, (int64_t[]){0, 1},
            &(kith_matrix){1, factors->columns, factors->stride, scratch});
        scores[t] = kith_dense()->dot(factors->stride, scratch,
                                      kith_row(factors, kith_tuple(tuples, t)[0]));
    }
}

kith_status kith_decompose_tensor(const kith_hyper_problem *problem, int32_t rank, int32_t sweeps,
                                  kith_arena *arena, kith_hyper_model *out, kith_error *error) {
    const int32_t nodes = kith_node_count(&problem->graph->ranges);
    *out = (kith_hyper_model){kith_new_matrix(arena, nodes, rank), score,
                              .scratch_bytes = sizeof(float) * kith_padded(rank)};
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = alternate(problem, &out->vectors, sweeps, &scratch, error);
    kith_arena_free(&scratch);
    return status;
}

static int32_t sweeps_of(const kith_hyper_problem *problem) {
    return problem->epochs ? problem->epochs : MOST_SWEEPS;
}

/* Leaves `rank` as it is if there are too few tuples to tell. */
static kith_status choose_rank(const kith_hyper_problem *problem, kith_arena *scratch,
                               int32_t *rank, kith_error *error) {
    kith_hold_out held;
    kith_hyper_problem rest;
    KITH_TRY(kith_hold_out_for_tuning(problem, scratch, &held, &rest, error));
    double best = 0;
    for (int32_t tried = 1; tried <= KITH_HYPER_DIMENSIONS && kith_trial_is_sound(&held.trial);
         tried *= 2) {
        kith_hyper_model model;
        double auc;
        KITH_TRY(kith_decompose_tensor(&rest, tried, sweeps_of(problem), scratch, &model, error));
        KITH_TRY(kith_trial_auc(&model, &held.trial, &auc, problem->monitor, error));
        if (auc > best) *rank = tried;
        best = fmax(best, auc);
    }
    return KITH_OK;
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    int32_t rank = kith_hyper_dimensions(problem);
    const bool chooses = !problem->settings.dimensions && !problem->for_vectors;
    if (chooses) KITH_TRY(choose_rank(problem, scratch, &rank, error));
    KITH_TRY(kith_decompose_tensor(problem, rank, sweeps_of(problem), arena, out, error));
    if (chooses) out->chosen = kith_arena_format(arena, "rank %d", rank);
    return KITH_OK;
}

const kith_hyper_method kith_tensor_method = {"tensor", "CP decomposition of the tensor of tuples",
                                              fit};
