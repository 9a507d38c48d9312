/* The Lanczos iteration over the members. Each step needs sums over all of them and is little work,
 * so the whole iteration is one call. */
#include "nn/ops/lanczos.h"

#include <math.h>

#include "kernels/algebra.h"
#include "kernels/products.h"
#include "nn/op.h"

/* BASIS has a row for each member, in the cohort's order, so that a probe can use it. VECTORS (q)
 * and IMAGES (y = S q) have a row for each step, in the view's order. */
enum { START, ENTRIES, BASIS, TRIDIAGONAL, VECTORS, IMAGES, D_VECTORS, D_IMAGE };
enum { ROWS = ENTRIES };

static const float least_length = 1e-4f;

typedef struct {
    const kith_links *links;
    bool learned;
} matrix_source;

static const kith_links *links_of(const kith_call *call) {
    return ((const matrix_source *)call->settings)->links;
}

static void apply_matrix(const kith_call *call, const float *from, float *to) {
    const matrix_source *source = call->settings;
    const kith_links *links = source->links;
    const float *entries = source->learned ? call->value[ENTRIES].values : links->weights;
    const int32_t guests = call->view->guests;
    for (int32_t row = guests; row < call->view->rows; row++) {
        float sum = 0;
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++)
            sum += entries[link] * from[links->sources[link] - guests];
        to[row - guests] = sum;
    }
}

/* Takes from `vector` its parts along the first `count` rows of q, and notes their sizes. */
static void orthogonalise(const kith_matrix *q, int32_t count, float *vector, float *parts) {
    for (int32_t i = 0; i < count; i++) {
        parts[i] = kith_dense()->dot(q->columns, kith_row(q, i), vector);
        kith_dense()->add_scaled(q->columns, -parts[i], kith_row(q, i), vector);
    }
}

/* Returns the length that it had, or 0 after clearing a vector too short to have a direction. */
static float normalise(int32_t count, float *vector) {
    const float length = sqrtf(kith_dense()->dot(count, vector, vector));
    const bool found = length >= least_length;
    kith_scale(count, found ? 1 / length : 0, vector);
    return found ? length : 0;
}

static void iterate(const kith_call *call) {
    const kith_matrix *q = &call->value[VECTORS], *t = &call->value[TRIDIAGONAL];
    const int32_t *member = call->view->member + call->view->guests, members = q->columns;
    float parts[KITH_MOST_LANCZOS_STEPS];
    for (int32_t i = 0; i < members; i++) q->values[i] = call->value[START].values[member[i]];
    normalise(members, q->values);
    for (int32_t j = 0; j < q->rows; j++) {
        float *image = kith_row(&call->value[IMAGES], j);
        apply_matrix(call, kith_row(q, j), image);
        kith_row(t, j)[j] = kith_dense()->dot(members, kith_row(q, j), image);
        if (j + 1 == q->rows) break;
        float *next = memcpy(kith_row(q, j + 1), image, (size_t)members * sizeof(float));
        for (int pass = 0; pass < 2; pass++) orthogonalise(q, j + 1, next, parts);
        kith_row(t, j)[j + 1] = kith_row(t, j + 1)[j] = normalise(members, next);
    }
    for (int32_t i = 0; i < members; i++)
        for (int32_t j = 0; j < q->rows; j++)
            kith_row(&call->value[BASIS], member[i])[j] = kith_row(q, j)[i];
}

/* From q[j + 1] and its length back to y[j] and the earlier vectors. It follows the orthogonalising
 * against all of those: the three-term recurrence alone would multiply rounding errors at every
 * step once an eigenvalue has converged. */
static void next_vector_backward(const kith_call *call, int32_t j, float *d_image) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *q = &call->value[VECTORS], *d_q = &call->value[D_VECTORS];
    const kith_matrix *t = &call->value[TRIDIAGONAL], *d_t = &call->gradient[TRIDIAGONAL];
    const int32_t members = q->columns;
    const float length = kith_row(t, j)[j + 1], *next = kith_row(q, j + 1);
    const float d_length = kith_row(d_t, j)[j + 1] + kith_row(d_t, j + 1)[j];
    const float along = dense->dot(members, kith_row(d_q, j + 1), next);
    dense->add_scaled(members, 1 / length, kith_row(d_q, j + 1), d_image);
    dense->add_scaled(members, d_length - along / length, next, d_image);
    for (int32_t i = (int32_t)kith_max(j - 1, 0); i <= j; i++)
        dense->add_scaled(members, -kith_row(t, j)[i], d_image, kith_row(d_q, i));
    float parts[KITH_MOST_LANCZOS_STEPS];
    orthogonalise(q, j + 1, d_image, parts);
    for (int32_t i = 0; i <= j; i++)
        dense->add_scaled(members, -parts[i], kith_row(&call->value[IMAGES], j), kith_row(d_q, i));
}

static void apply_matrix_backward(const kith_call *call, const float *from, const float *d_to,
                                  float *d_from) {
    const kith_links *links = links_of(call);
    const float *entries = call->value[ENTRIES].values;
    float *d_entries = call->gradient[ENTRIES].values;
    const int32_t guests = call->view->guests;
    for (int32_t row = guests; row < call->view->rows; row++) {
        const float d_own = d_to[row - guests];
        float sum = 0;
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const int32_t source = links->sources[link] - guests;
            d_entries[link] += d_own * from[source];
            sum += entries[link] * d_to[source]; /* the matrix is symmetric */
        }
        d_from[row - guests] += sum;
    }
}

static void iterate_backward(const kith_call *call) {
    const kith_matrix *q = &call->value[VECTORS], *d_q = &call->value[D_VECTORS];
    const int32_t *member = call->view->member + call->view->guests, members = q->columns;
    float *d_image = call->value[D_IMAGE].values;
    for (int32_t i = 0; i < members; i++)
        for (int32_t j = 0; j < q->rows; j++)
            kith_row(d_q, j)[i] = kith_row(&call->gradient[BASIS], member[i])[j];
    for (int32_t j = q->rows - 1; j >= 0; j--) {
        kith_clear(call->value[D_IMAGE]);
        if (j + 1 < q->rows && kith_row(&call->value[TRIDIAGONAL], j)[j + 1] > 0)
            next_vector_backward(call, j, d_image);
        const float d_diagonal = kith_row(&call->gradient[TRIDIAGONAL], j)[j];
        kith_dense()->add_scaled(members, d_diagonal, kith_row(q, j), d_image);
        kith_dense()->add_scaled(members, d_diagonal, kith_row(&call->value[IMAGES], j),
                                 kith_row(d_q, j));
        apply_matrix_backward(call, kith_row(q, j), d_image, kith_row(d_q, j));
    }
}

static void place_basis(const kith_call *call) {
    const kith_matrix *out = &call->value[ROWS];
    kith_clear(*out);
    for (int32_t row = (int32_t)kith_max(call->begin, call->view->guests); row < call->end; row++)
        memcpy(kith_row(out, row - call->begin),
               kith_row(&call->value[BASIS], call->view->member[row]),
               (size_t)out->stride * sizeof(float));
}

static void place_basis_backward(const kith_call *call) {
    const kith_matrix *d_out = &call->gradient[ROWS];
    for (int32_t row = call->view->guests; row < d_out->rows; row++)
        kith_dense()->add_scaled(d_out->stride, 1, kith_row(d_out, row),
                                 kith_row(&call->gradient[BASIS], call->view->member[row]));
}

kith_krylov kith_lanczos(kith_tape *tape, kith_tensor *affinities, kith_tensor *start,
                         int32_t steps) {
    enum { RESULTS = VALUE(BASIS) | VALUE(TRIDIAGONAL), HISTORY = VALUE(VECTORS) | VALUE(IMAGES) };
    static const kith_op_type fixed = {
        .forward = {{iterate, KITH_ONCE, .reads = VALUE(START), .writes = RESULTS | HISTORY}}};
    static const kith_op_type learned = {
        .forward = {{iterate, KITH_ONCE, .reads = VALUE(START) | VALUE(ENTRIES),
                     .writes = RESULTS | HISTORY}},
        .backward = {
            {iterate_backward, KITH_ONCE,
             .reads = VALUE(ENTRIES) | VALUE(TRIDIAGONAL) | HISTORY | GRADIENTS_OF(RESULTS),
             .writes = VALUE(D_VECTORS) | VALUE(D_IMAGE) | GRADIENT(ENTRIES)}}};
    static const kith_op_type placing = {
        .forward = {{place_basis, .reads = VALUE(BASIS), .writes = VALUE(ROWS)}},
        .backward = {{place_basis_backward, KITH_ONCE, .gathers = GRADIENT(ROWS),
                      .writes = GRADIENT(BASIS)}}};
    const matrix_source source = {kith_tape_links(tape), affinities != NULL};
    const int32_t members = start->columns;
    kith_op op = {affinities ? &learned : &fixed, {start, affinities}, KITH_SETTINGS(source)};
    op.operands[BASIS] = kith_shared_tensor(tape, members, steps);
    op.operands[TRIDIAGONAL] = kith_shared_tensor(tape, steps, steps);
    for (int i = VECTORS; i <= D_IMAGE; i++)
        op.operands[i] = kith_shared_tensor(tape, i == D_IMAGE ? 1 : steps, members);
    kith_record(tape, &op);
    kith_tensor *rows = kith_row_tensor(tape, steps);
    kith_record(tape, &(kith_op){&placing, {[ROWS] = rows, [BASIS] = op.operands[BASIS]}});
    return (kith_krylov){rows, op.operands[TRIDIAGONAL]};
}

enum { X, DIRECTIONS, OUT, D_TRANSPOSED };

static void project(const kith_call *call) {
    kith_multiply(call->value[DIRECTIONS], call->value[X], NULL, call->value[OUT],
                  KITH_TRANSPOSE_A | KITH_ADD);
}

static void transpose_gradient(const kith_call *call) {
    kith_transpose(call->gradient[OUT], call->value[D_TRANSPOSED]);
}

static void projected_backward(const kith_call *call) {
    kith_multiply(call->value[DIRECTIONS], call->gradient[OUT], NULL, call->gradient[X], KITH_ADD);
}

static void directions_backward(const kith_call *call) {
    kith_multiply(call->value[X], call->value[D_TRANSPOSED], NULL, call->gradient[DIRECTIONS],
                  KITH_ADD);
}

kith_tensor *kith_project(kith_tape *tape, kith_tensor *basis, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{project, KITH_OVER_MEMBERS, .reads = VALUE(X) | VALUE(DIRECTIONS),
                     .writes = VALUE(OUT)}},
        .backward = {
            {transpose_gradient, KITH_ONCE, .reads = GRADIENT(OUT), .writes = VALUE(D_TRANSPOSED)},
            {projected_backward, KITH_OVER_MEMBERS, .reads = VALUE(DIRECTIONS) | GRADIENT(OUT),
             .writes = GRADIENT(X)},
            {directions_backward, KITH_OVER_MEMBERS, .reads = VALUE(X) | VALUE(D_TRANSPOSED),
             .writes = GRADIENT(DIRECTIONS)}}};
    kith_tensor *out = kith_shared_tensor(tape, basis->columns, x->columns);
    kith_tensor *transposed = kith_shared_tensor(tape, x->columns, basis->columns);
    kith_record(tape, &(kith_op){&type, {x, basis, out, transposed}});
    return out;
}
